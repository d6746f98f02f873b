/* Resolving and planning, again and again until the kernel takes the plan. */
#include <assert.h>
#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "measure/measurement.h"
#include "measure/roster.h"
#include "tool/tool.h"

/* CPUs on which a group did not run join the trials one by one; past this many, all do. */
enum {
	MAX_TRIAL_CPUS = 4,
	SPARE_DESCRIPTORS = 8
};

static void leave_out_supplied(struct measurement *m)
{
	EACH(event, m->graph->events)
		if (m->request.is_supplied(*event, &m->target))
			(*event)->use.need = NEED_NONE;
}

static bool resolve_request(struct measurement *m, enum selection_share share, struct error *error)
{
	struct resolve_request request = { .catalog = m->catalog,
					   .target = &m->target,
					   .selection = &m->request.selection,
					   .refusals = &m->refusals,
					   .share = share };

	m->graph = resolve(m->arena, &request, error);
	if (m->graph && m->request.is_supplied)
		leave_out_supplied(m);
	if (!m->graph && error->code == REASON_NO_COUNTERS)
		error_set(error, ERROR_FAILED, "%s\n  %s", text_copy(m->arena, error->message),
			  advice_without_counters(m));
	return m->graph;
}

/* Whether all that a command is to be counted with belongs to the machine, as its energy does. */
static bool needs_whole_machine(const struct measurement *m)
{
	bool has_uncore = false;

	if (m->target.kind != TARGET_WORKLOAD || !m->request.command ||
	    m->request.target.every_thread || m->request.selection.sampled)
		return false;
	EACH(tally, m->graph->tallies) {
		if (!(*tally)->events.count || (*tally)->global)
			continue;
		if ((*tally)->events.at[0]->pmu->kind != PMU_UNCORE)
			return false;
		has_uncore = true;
	}
	return has_uncore;
}

static bool turn_to_machine(struct measurement *m, struct error *error)
{
	m->request.target.all_cpus = true;
	NOTE(&m->notes, REASON_WHOLE_MACHINE);
	return target_find(m->arena, m->machine, &m->request.target, &m->target, error) &&
	       resolve_request(m, SHARE_ALL, error);
}

static bool resolve_what_opens(struct measurement *m, struct error *error)
{
	bool learned = true;

	while (learned) {
		learned = false;
		if (!resolve_request(m, SHARE_ALL, error))
			return false;
		if (needs_whole_machine(m) && !turn_to_machine(m, error))
			return false;
		if (!m->request.cpu_model && !refusal_vet(m, &learned, error))
			return false;
	}
	if (!check_measurable(m, error))
		return false;
	return m->request.share == SHARE_ALL || resolve_request(m, m->request.share, error);
}

static void add_trial_cpu(struct measurement *m, int cpu)
{
	cpuset *cpus = &m->trial_cpus;

	if (cpus->count == MAX_TRIAL_CPUS)
		*cpus = m->target.cpus;
	else
		cpuset_parse(m->arena,
			     arena_printf(m->arena, "%s,%d", cpuset_format(m->arena, *cpus), cpu),
			     cpus);
}

/* A cgroup's groups, and those of later passes, cannot be tried once they are open. */
static int cpu_that_fails_plan(struct measurement *m)
{
	if (m->request.cpu_model || m->target.kind != TARGET_CPUS)
		return -1;
	if (!m->target.cgroups.count && m->plan->passes == 1)
		return -1;
	return trial_verify(m->scratch, m->plan, m->trial_cpus);
}

static bool plan_request(struct measurement *m, struct error *error)
{
	struct plan_request request = { .machine = m->machine,
					.target = &m->target,
					.options = m->request.plan };

	if (!resolve_what_opens(m, error))
		return false;
	request.graph = m->graph;
	if (!m->request.cpu_model)
		request.judge = trial_judge(m->scratch, &m->target, &m->trial_cpus);
	request.judge.tries_later = m->is_hopeful;
	for (;;) {
		int cpu;

		m->plan = plan_make(m->arena, &request);
		cpu = cpu_that_fails_plan(m);
		if (cpu < 0)
			break;
		add_trial_cpu(m, cpu);
	}
	arena_reset(m->scratch); /* puts this thread back on its CPUs */
	return true;
}

/* With KVM's mediated PMU, an open event that includes guests keeps any vCPU from being made. */
static bool guests_own_counters(struct machine *machine)
{
	static const char modules[][sizeof("kvm_intel")] = { "kvm_intel", "kvm_amd" };

	if (machine->arch != &arch_x86 || !pmus_core(machine).count)
		return false;
	for (size_t i = 0; i < LENGTH(modules); i++) {
		const char *setting = machine_read(
			machine, "sys/module/%s/parameters/enable_mediated_pmu", modules[i]);

		if (same(setting, "Y"))
			return true;
	}
	return false;
}

/* Whether counters_verify() will try every core group. */
static bool is_verified_once_open(const struct measurement *m)
{
	const struct measure_request *request = &m->request;

	if (m->target.kind != TARGET_CPUS || m->target.cgroups.count)
		return false;
	return !request->plan.passes && !request->selection.sampled;
}

static struct measure_request completed(struct measure_request request)
{
	const struct bucket_kind *kind = bucket_kind_of(request.result.bucket_kind);

	request.target.has_workload |= request.command != NULL;
	request.target.every_thread = kind->basis == BUCKETS_OF_THREADS;
	request.target.by_process = kind->is_process;
	request.selection.split_instances = kind->is_one_cpu;
	request.result.time_scaling = request.plan.time_scaling;
	request.plan.by_thread = request.target.every_thread;
	request.plan.each_once = request.result.no_scale;
	return request;
}

struct measurement *measure_new(struct arena *arena, const struct measure_request *request,
				struct error *error)
{
	struct measurement *m = NEW(arena, struct measurement);
	strings *warnings = request->warnings ? request->warnings : NEW(arena, strings);

	*m = (struct measurement){ .arena = arena,
				   .scratch = arena_child(arena),
				   .request = completed(*request),
				   .notes = { .arena = arena },
				   .poll_at = NEVER };
	m->catalog = catalog_open(arena, request->events_path, request->cpu_model, warnings, error);
	if (!m->catalog)
		return NULL;
	m->machine = m->catalog->machine;
	if (!target_find(arena, m->machine, &m->request.target, &m->target, error))
		return NULL;
	if (request->first_cgroup_only)
		m->target.cgroups.count = MIN(m->target.cgroups.count, 1);
	if (m->target.kind == TARGET_WORKLOAD && request->command && m->target.threads.count)
		m->target.threads.at[0].name = file_name(request->command[0]);
	m->refusals.user_only = request->user_only;
	m->refusals.exclude_guest = !request->cpu_model && guests_own_counters(m->machine);
	m->is_hopeful = request->opens_next && is_verified_once_open(m);
	if (!plan_request(m, error))
		return NULL;
	if (request->selection.sampled && !sampling_prepare(m, error))
		return NULL;
	return m;
}

struct setup measure_setup(const struct measurement *m)
{
	return (struct setup){ .request = &m->request,
			       .catalog = m->catalog,
			       .machine = m->machine,
			       .target = &m->target,
			       .refusals = &m->refusals,
			       .graph = m->graph,
			       .plan = m->plan,
			       .notes = &m->notes.all };
}

static bool fail_for_descriptors(struct measurement *m, struct error *error)
{
	size_t needed =
		(plan_descriptors(m->plan) + m->target.cgroups.count) * (m->parts.count + 1);
	struct rlimit limit = { 0 };

	/* A sampled thread has its events, and one that tracks it, on every CPU. */
	if (m->sampler && !target_has_cpus(&m->target))
		needed = (needed + m->target.threads.count + 1) * sampler_cpus(m->sampler).count;
	needed += SPARE_DESCRIPTORS + TOOL_SPARE_DESCRIPTORS;
	getrlimit(RLIMIT_NOFILE, &limit);
	if (needed <= limit.rlim_cur)
		return FAIL(
			error, ERROR_FAILED,
			"this measurement needs about %zu file descriptors, and the process has "
			"too few left of its %llu; close some, or raise that with 'ulimit -n %llu'",
			needed, (unsigned long long)limit.rlim_cur,
			(unsigned long long)limit.rlim_cur + needed);
	return FAIL(
		error, ERROR_FAILED,
		"this measurement needs about %zu file descriptors, and the limit is %llu; "
		"raise it with 'ulimit -n %zu' (as root, if that is over the hard limit), or count fewer events or CPUs",
		needed, (unsigned long long)limit.rlim_cur, needed);
}

bool measure_fail_to_open(struct measurement *m, const struct open_failure *failure,
			  struct error *error)
{
	if (!failure->event) {
		*error = failure->error;
		return false;
	}
	if (failure->cause == EMFILE)
		return fail_for_descriptors(m, error);
	errno = failure->cause;
	return FAIL(error, ERROR_FAILED, "cannot open %s again: %m", failure->event->name);
}

/* Returns whether another plan may do better. */
static bool learn_from(struct measurement *m, const struct open_failure *failure,
		       struct error *error)
{
	if (failure->event && failure->cause != EMFILE)
		return refusal_learn(m, failure, error);
	if (!failure->cannot_share)
		return measure_fail_to_open(m, failure, error);
	m->refusals.no_sharing = true;
	NOTE(&m->notes, REASON_NOT_SHARED, .text = failure->error.message);
	return true;
}

static struct counters *try_to_open(struct measurement *m, struct arena *arena, unsigned pass,
				    bool start_on_exec, struct open_failure *failure)
{
	struct count_request request = part_request(m, m->plan, &m->target);

	request.pass = pass;
	request.start_on_exec = start_on_exec;
	return counters_attach(arena, &request, failure);
}

/* Plan again until the counters open, and run on every CPU. */
static struct counters *open_first(struct measurement *m, struct arena *arena, bool start_on_exec,
				   struct error *error)
{
	for (;;) {
		struct open_failure failure;
		struct counters *counters = try_to_open(m, arena, 0, start_on_exec, &failure);
		int cpu = counters ? counters_verify(counters, m->trial_cpus) : -1;

		if (counters && cpu < 0)
			return counters;
		arena_reset(arena);
		if (counters)
			add_trial_cpu(m, cpu);
		else if (!m->is_hopeful && !learn_from(m, &failure, error))
			return NULL;
		m->is_hopeful = false;
		if (!plan_request(m, error))
			return NULL;
	}
}

static bool settle(struct measurement *m, bool start_on_exec, struct error *error)
{
	struct arena *counting = arena_child(m->arena);
	struct counters *counters = open_first(m, counting, start_on_exec, error);
	struct result_request request = { .graph = m->graph,
					  .plan = m->plan,
					  .target = &m->target,
					  .machine = m->machine,
					  .options = m->request.result,
					  .notes = &m->notes };

	if (!counters)
		return false;
	arena_free(m->holder);
	m->holder = NULL;
	measure_explain_plan(m);
	m->aggregator = aggregator_new(m->arena, &request, error);
	if (!m->aggregator)
		return false;
	m->first = part_new(m, m->arena, m->plan, &m->target);
	m->opened_at = parts_clock(m);
	m->first->counting = counting;
	m->first->counters = counters;
	if (m->target.kind == TARGET_THREADS || m->request.target.every_thread)
		m->roster = roster_new(m);
	return true;
}

bool measure_open_pass(struct measurement *m, unsigned pass, bool start_on_exec,
		       struct error *error)
{
	struct open_failure failure;

	if (!m->aggregator)
		return settle(m, start_on_exec, error);
	assert(m->first && !m->first->counters);
	if (m->roster)
		roster_start_pass(m->roster, pass);
	m->first->counters = try_to_open(m, m->first->counting, pass, start_on_exec, &failure);
	if (m->first->counters)
		return true;
	measure_close(m);
	return measure_fail_to_open(m, &failure, error);
}

bool measure_open(struct measurement *m, struct error *error)
{
	return measure_open_pass(m, 0, false, error);
}

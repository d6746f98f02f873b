/* Resolving and planning, again and again until the kernel takes the plan. */
#include "measure/measure.h"

#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "measure/notes.h"
#include "measure/verdict.h"

/* CPUs on which a group did not run join the trials one by one; past this many, all do. */
enum {
	MAX_TRIAL_CPUS = 4,
	SPARE_DESCRIPTORS = 8
};

static bool resolve_request(struct measurement *m, struct error *error)
{
	struct resolve_request request = { m->catalog, &m->target, &m->request.selection,
					   &m->verdicts };

	m->graph = resolve(m->arena, &request, error);
	if (!m->graph && name_ends_with(error->message, NO_COUNTERS))
		error_set(error, ERROR_FAILED, "%s\n  %s", text_copy(m->arena, error->message),
			  notes_without_counters(m->arena));
	return m->graph;
}

/* Returns whether `cpu`, on which a group did not run, calls for another plan. */
static bool add_trial_cpu(struct measurement *m, int cpu)
{
	cpuset *cpus = &m->trial_cpus;

	if (cpu >= 0 && cpus->count == MAX_TRIAL_CPUS)
		*cpus = m->target.cpus;
	else if (cpu >= 0)
		cpuset_parse(m->arena,
			     arena_printf(m->arena, "%s,%d", cpuset_format(m->arena, *cpus), cpu),
			     cpus);
	return cpu >= 0;
}

static bool plan_request(struct measurement *m, struct error *error)
{
	bool live = !m->request.cpu_model, learned = true;
	struct plan_request request;

	while (learned) {
		learned = false;
		if (!resolve_request(m, error) || (live && !verdict_vet(m, &learned, error)))
			return false;
	}
	if (!notes_check_measurable(m, error))
		return false;
	request = (struct plan_request){ m->graph, m->machine, &m->target, m->request.plan, { 0 } };
	if (live)
		request.judge = trial_judge(m->scratch, &m->target, &m->trial_cpus);
	do
		m->plan = plan_make(m->arena, &request);
	while (live && m->target.kind == TARGET_CPUS &&
	       (m->target.cgroups.count || m->plan->passes > 1) &&
	       add_trial_cpu(m, trial_verify(m->scratch, m->plan, m->trial_cpus)));
	arena_reset(m->scratch); /* puts this thread back on its CPUs */
	return true;
}

/* With KVM's mediated PMU, an open event that includes guests keeps any vCPU from being made. */
static bool guests_own_counters(struct machine *machine)
{
	static const char *const modules[] = { "kvm_intel", "kvm_amd" };

	if (machine->arch != &arch_x86 || !pmus_core(machine).count)
		return false;
	for (size_t i = 0; i < LENGTH(modules); i++)
		if (same(machine_read(machine, "sys/module/%s/parameters/enable_mediated_pmu",
				      modules[i]),
			 "Y"))
			return true;
	return false;
}

struct measurement *measure_new(struct arena *arena, const struct measure_request *request,
				struct error *error)
{
	struct measurement *m = NEW(arena, struct measurement);
	strings *warnings = request->warnings ? request->warnings : NEW(arena, strings);

	m->arena = arena;
	m->scratch = arena_child(arena);
	m->request = *request;
	m->request.target.has_workload |= request->command != NULL;
	m->request.target.every_thread = request->result.aggregation == BY_THREAD;
	m->request.selection.split_instances = request->result.aggregation == BY_CPU;
	m->request.result.time_scaling = request->plan.time_scaling;
	m->catalog = catalog_open(arena, request->events_path, request->cpu_model, warnings, error);
	m->machine = m->catalog ? m->catalog->machine : NULL;
	if (!m->catalog || !target_find(arena, m->machine, &m->request.target, &m->target, error))
		return NULL;
	m->verdicts.exclude_guest = !request->cpu_model && guests_own_counters(m->machine);
	if (m->target.kind == TARGET_WORKLOAD && request->command)
		m->target.threads.at[0].name = file_name(request->command[0]);
	return plan_request(m, error) ? m : NULL;
}

static bool fail_for_descriptors(struct measurement *m, struct error *error)
{
	size_t needed = plan_descriptors(m->plan) + m->target.cgroups.count + SPARE_DESCRIPTORS;
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return FAIL(
		error, ERROR_FAILED,
		"this measurement needs about %zu file descriptors, and the limit is %llu; "
		"raise it with 'ulimit -n %zu' (as root, if that is over the hard limit), or count fewer events or CPUs",
		needed, (unsigned long long)limit.rlim_cur, needed);
}

/* Returns whether another plan may do better. */
static bool learn_from(struct measurement *m, const struct open_failure *failure,
		       struct error *error)
{
	if (failure->event && failure->cause == EMFILE)
		return fail_for_descriptors(m, error);
	if (failure->event && m->digest) {
		errno = failure->cause;
		return FAIL(error, ERROR_FAILED, "cannot open %s again: %m", failure->event->name);
	}
	if (failure->event)
		return verdict_learn(m, failure, error);
	*error = failure->error;
	if (!failure->cannot_share || m->digest)
		return false;
	m->verdicts.no_sharing = true;
	PUSH(m->arena, m->notes,
	     arena_printf(m->arena, "using ordinary counters: %s", error->message));
	return true;
}

bool measure_covers_workload(const struct measurement *m)
{
	return m->target.kind == TARGET_WORKLOAD && m->target.inherit && !m->request.timing.delay &&
	       !m->request.control;
}

static bool settle(struct measurement *m, struct error *error)
{
	struct digest_request request = { m->graph,   m->plan,		 &m->target,
					  m->machine, m->request.result, measure_covers_workload(m),
					  &m->notes };

	arena_free(m->holder);
	m->holder = NULL;
	notes_add(m);
	m->cells = NEW_ARRAY(m->arena, uint64_t, m->plan->cells);
	m->digest = digest_new(m->arena, &request, error);
	return m->digest;
}

struct counters *measure_open(struct measurement *m, struct arena *arena, unsigned pass,
			      bool start_on_exec, struct error *error)
{
	for (;;) {
		struct count_request request = {
			.plan = m->plan,
			.target = &m->target,
			.machine = m->machine,
			.pass = pass,
			.start_on_exec = start_on_exec,
			.sample_latency = m->request.selection.sample_latency,
			.latency_mode = m->request.selection.latency_mode,
			.no_user_read = m->request.no_user_read,
			.per_thread = m->request.result.aggregation == BY_THREAD,
			.notes = &m->notes,
		};
		struct arena *attempt = arena_child(arena);
		struct open_failure failure;
		struct counters *counters = counters_open(attempt, &request, &failure);

		if (counters &&
		    (m->digest || !add_trial_cpu(m, counters_verify(counters, m->trial_cpus))))
			return m->digest || settle(m, error) ? counters : NULL;
		arena_free(attempt);
		if ((!counters && !learn_from(m, &failure, error)) || !plan_request(m, error))
			return NULL;
	}
}

/* Each thread's user and system time: its own clock, split as tool/cpu_time.c does for a target. */
#include "count/census_state.h"
#include "tool/cpu_time.h"

/* Reading a file takes about 10 microseconds. */
#define REST_PER_FILE MILLISECOND
#define REST_PER_THREAD (MILLISECOND / 1000)

enum {
	DOUBT_TICKS = 4
};

bool is_of_cpu_time(const struct group *group)
{
	return group->source == SOURCE_TOOL &&
	       provider_of(group->members.at[0]->encoding.config[0]) == &cpu_time_provider;
}

static void gather(struct census *census, struct tracked *tracked)
{
	struct proc proc = { .arena = census->scratch,
			     .root = census->counters->request.machine->procfs };
	struct task_stat stat;

	census->rested_at += REST_PER_THREAD;
	if (!tracked || tracked->has_ended)
		return;
	if (proc_task_stat(proc, tracked->thread.pid, tracked->thread.tid, &stat)) {
		uint64_t user = excess(stat.own.times.user, tracked->in_proc.user);
		uint64_t system = excess(stat.own.times.system, tracked->in_proc.system);

		if (census->counters->on && tracked->times_known) {
			tracked->evidence.user += user;
			tracked->evidence.system += system;
			census->evidence.user += user;
			census->evidence.system += system;
		}
		tracked->in_proc = stat.own.times;
		tracked->times_known = true;
	}
	census->rested_at += REST_PER_FILE;
	arena_reset(census->scratch);
}

void thread_times_gather(struct census *census, bool now)
{
	if (!census->has_times || (!now && system_now() < census->rested_at))
		return;
	census->rested_at = system_now();
	EACH(root, census->roots)
		gather(census, *root);
	EACH(born, census->born)
		gather(census, *born);
}

void thread_times_read(struct census *census, struct tracked *tracked, const struct group *group,
		       struct reading *reading)
{
	const struct counters *counters = census->counters;
	const struct reading *clock = reading_in(tracked, &census->slots.at[CLOCK_SLOT]);
	struct cpu_times evidence = tracked->evidence;
	uint64_t time = clock->values[0], seen = cpu_total(evidence);

	/* A thread that was hardly seen is taken to be like the whole. */
	if (time > 2 * seen && counters->ended && counters->request.target->kind == TARGET_WORKLOAD)
		evidence = usage_from(&counters->usage).times;
	else if (time > 2 * seen)
		evidence = census->evidence;
	if (time > 2 * seen + from_ticks(DOUBT_TICKS))
		census_note(census, REASON_SPLIT_GUESSED, group);
	cpu_times_extend(&tracked->split, evidence, excess(time, cpu_total(tracked->split)));
	reading->state = clock->state;
	reading->enabled = reading->running = counters_time_enabled(counters);
	for (size_t i = 0; i < group->members.count; i++) {
		bool is_user = group->members.at[i]->encoding.config[0] == TOOL_USER_TIME;

		reading->values[i] = is_user ? tracked->split.user : tracked->split.system;
	}
}

#include "top/seats.h"

#include <sys/resource.h>

enum {
	/* Scans. One that works now and then keeps its counters, and so is counted when it does. */
	PATIENCE = 60,
	RETRY_AFTER = 10,
	/* Those that leave and those that come overlap, and others need descriptors too. */
	SHARE_OF_DESCRIPTORS = 3
};

/* How much busier than one that has counters another must be to take them. */
#define INCUMBENCY 2.0

struct seats {
	struct arena *arena;
	struct measurement *m;
	size_t room;
	bool has_levels; /* which even an idle owner has values of */
	VEC(struct applicant) applicants;
	VEC(struct part *) leaving;
};

static size_t room_for(const struct plan *plan, size_t most)
{
	struct rlimit limit = { 0 };
	size_t each = plan_descriptors(plan) + 1;

	if (!plan->groups.count)
		return 0;
	getrlimit(RLIMIT_NOFILE, &limit);
	return MIN(MAX(limit.rlim_cur / SHARE_OF_DESCRIPTORS / each, 1), most);
}

struct seats *seats_new(struct arena *arena, struct measurement *m, size_t most)
{
	const struct plan *plan = measure_setup(m).plan;
	struct seats *seats = NEW(arena, struct seats);

	*seats = (struct seats){ .arena = arena, .m = m, .room = room_for(plan, most) };
	EACH(group, plan->groups)
		seats->has_levels |= group->members.at[0]->use.is_level;
	return seats;
}

void seats_leave(struct seats *seats, struct seat *seat)
{
	if (seat->part)
		PUSH(seats->arena, seats->leaving, seat->part);
	seat->part = NULL;
}

void seats_apply(struct seats *seats, struct applicant applicant, uint64_t cpu_time)
{
	struct seat *seat = applicant.seat;
	bool keeps_seat;

	seat->load = seat->load / 2 + (double)cpu_time;
	seat->idle_for = cpu_time ? 0 : MIN(seat->idle_for + 1, PATIENCE);
	if (seat->refused_for) {
		seat->refused_for--;
		if (seat->refused_for)
			return;
	}
	keeps_seat = seat->part && seat->idle_for < PATIENCE;
	if (seats->room && (cpu_time || keeps_seat || seats->has_levels))
		PUSH(seats->arena, seats->applicants, applicant);
	else
		seats_leave(seats, seat);
}

static double claim_of(const struct applicant *applicant)
{
	const struct seat *seat = applicant->seat;

	return seat->part ? INCUMBENCY * (seat->load + 1) : seat->load;
}

static int strongest_first(const void *a, const void *b)
{
	return COMPARE(claim_of(b), claim_of(a));
}

static void open_seat(struct seats *seats, struct applicant *applicant)
{
	struct target one = *measure_setup(seats->m).target;
	struct error ignored; /* the row says that it was refused */

	if (one.kind == TARGET_THREADS) {
		one.threads = (thread_list){ .at = &applicant->thread, .count = 1 };
	} else {
		one.cgroups.at = &applicant->cgroup;
		one.cgroups.count = 1;
	}
	applicant->seat->part = measure_add(seats->m, &one, &ignored);
	if (!applicant->seat->part)
		applicant->seat->refused_for = RETRY_AFTER;
}

void seats_give(struct seats *seats)
{
	struct arena *scratch = arena_child(seats->arena);

	SORT(scratch, seats->applicants, strongest_first);
	arena_free(scratch);
	for (size_t rank = 0; rank < seats->applicants.count; rank++) {
		struct applicant *applicant = &seats->applicants.at[rank];

		if (rank >= seats->room)
			seats_leave(seats, applicant->seat);
		else if (!applicant->seat->part)
			open_seat(seats, applicant);
	}
	seats->applicants.count = 0;
}

void seats_clear(struct seats *seats)
{
	EACH(part, seats->leaving)
		measure_remove(seats->m, *part);
	seats->leaving.count = 0;
}

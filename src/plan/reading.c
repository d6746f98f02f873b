#include "plan/reading.h"

#include <string.h>

struct reading *reading_new(struct arena *arena, const struct group *group)
{
	return arena_alloc(arena, 1, reading_bytes(group));
}

void reading_add(const struct group *group, struct reading *sum, const struct reading *more)
{
	sum->enabled += more->enabled;
	sum->running += more->running;
	for (size_t i = 0; i < group->members.count; i++)
		sum->values[i] += more->values[i];
}

void readings_make_room(struct plan *plan, struct group *group)
{
	group->offset = plan->cells;
	plan->cells += group->sites.count * reading_cells(group);
}

void readings_lay_out(struct plan *plan)
{
	plan->cells = 0;
	EACH(group, plan->groups)
		readings_make_room(plan, group);
}

uint64_t *readings_new(struct arena *arena, const struct plan *plan)
{
	return NEW_ARRAY(arena, uint64_t, plan->cells);
}

void readings_copy(const struct plan *plan, uint64_t *to, const uint64_t *from)
{
	if (from)
		memcpy(to, from, plan->cells * sizeof(*to));
	else
		memset(to, 0, plan->cells * sizeof(*to));
}

/* Nothing shrinks, though the kernel can move a little of a topdown event's count back. */
void readings_advance(const struct plan *plan, uint64_t *before, const uint64_t *now,
		      uint64_t *growth)
{
	for (size_t i = 0; i < plan->cells; i++) {
		growth[i] = now[i] - MIN(before[i], now[i]);
		before[i] += growth[i];
	}
}

const bool *readings_level_mask(struct arena *arena, const struct plan *plan)
{
	uint64_t *marks = readings_new(arena, plan);
	bool *mask = NEW_ARRAY(arena, bool, plan->cells);

	EACH(group, plan->groups) {
		for (size_t site = 0; site < group->sites.count; site++) {
			struct reading *reading = reading_of(marks, group, site);

			reading->state = true;
			for (size_t i = 0; i < group->members.count; i++)
				reading->values[i] = group->members.at[i]->use.is_level;
		}
	}
	for (size_t i = 0; i < plan->cells; i++)
		mask[i] = marks[i];
	return mask;
}

void readings_mark(uint64_t *cells, const struct group *group, enum reading_state state)
{
	for (size_t site = 0; site < group->sites.count; site++)
		reading_of(cells, group, site)->state = state;
}

static bool have_state_between(const struct plan *plan, const uint64_t *cells, uint64_t least,
			       uint64_t most)
{
	EACH(group, plan->groups) {
		for (size_t site = 0; site < group->sites.count; site++) {
			uint64_t state = reading_of(cells, group, site)->state;

			if (state >= least && state <= most)
				return true;
		}
	}
	return false;
}

bool readings_have_state(const struct plan *plan, const uint64_t *cells, enum reading_state state)
{
	return have_state_between(plan, cells, state, state);
}

bool readings_are_valid(const struct plan *plan, const uint64_t *cells)
{
	return !have_state_between(plan, cells, READING_STATE_COUNT, UINT64_MAX);
}

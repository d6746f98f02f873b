#include "plan/members.h"

#include <linux/perf_event.h>

#include "machine/core_pmu.h"

static members with_room(struct arena *arena, size_t room)
{
	return (members){ .at = NEW_ARRAY(arena, const struct event *, room), .room = room };
}

members members_join(struct arena *arena, members a, members b)
{
	members both = with_room(arena, a.count + b.count);

	EACH(event, a)
		both.at[both.count++] = *event;
	EACH(event, b)
		both.at[both.count++] = *event;
	return both;
}

members members_without(struct arena *arena, members list, const struct event *event)
{
	members rest = with_room(arena, list.count);

	EACH(member, list)
		if (*member != event)
			rest.at[rest.count++] = *member;
	return rest;
}

bool members_have(members list, const struct event *event)
{
	EACH(member, list)
		if (*member == event)
			return true;
	return false;
}

static struct encoding encoding_for(struct pmu *core, enum quantity quantity)
{
	static const uint64_t legacy[QUANTITY_COUNT] = {
		[QUANTITY_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
		[QUANTITY_REFERENCE_CYCLES] = PERF_COUNT_HW_REF_CPU_CYCLES,
		[QUANTITY_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
	};
	uint64_t code = core_code_for(core, quantity);

	if (code)
		return (struct encoding){ .type = core->type, .config = { code } };
	return (struct encoding){ .type = PERF_TYPE_HARDWARE, .config = { legacy[quantity] } };
}

static const struct event *new_helper(struct arena *arena, const struct event *like,
				      enum quantity quantity)
{
	static const char names[][sizeof("core-ref-cycles")] = {
		[QUANTITY_CYCLES] = "cycles",
		[QUANTITY_REFERENCE_CYCLES] = "ref-cycles",
		[QUANTITY_INSTRUCTIONS] = "instructions",
		[QUANTITY_SLOTS] = "slots",
		[QUANTITY_CORE_REFERENCE_CYCLES] = "core-ref-cycles",
	};
	struct event helper = { .name = names[quantity],
				.index = NO_INDEX,
				.pmu = like->pmu,
				.encoding = encoding_for(like->pmu, quantity),
				.use = { .cpus = like->use.cpus,
					 .cgroup = like->use.cgroup,
					 .scope = like->use.scope,
					 .need = NEED_VALUE } };

	helper.encoding.flags = like->encoding.flags & EXCLUDES;
	helper.constraints.rule =
		core_rule(like->pmu, helper.encoding.type, helper.encoding.config[0]);
	event_identify(arena, &helper);
	return CLONE(arena, &helper);
}

members members_with_variances(struct arena *arena, members events)
{
	members all = members_join(arena, events, NO_MEMBERS);

	EACH(event, events) {
		struct event variance = **event;

		variance.index = NO_INDEX;
		variance.encoding.config[1] = 1; /* for a key of its own */
		event_identify(arena, &variance);
		PUSH(arena, all, CLONE(arena, &variance));
	}
	return all;
}

const struct event *helper_event(struct arena *arena, members events, const struct event *like,
				 enum quantity quantity)
{
	const struct event *found = NULL;

	EACH(event, events) {
		if (!event_counts(*event, quantity) || !same_modes(*event, like))
			continue;
		if ((*event)->use.need == NEED_VALUE)
			return *event;
		if (!found)
			found = *event;
	}
	return found ? found : new_helper(arena, like, quantity);
}

members members_led_by_slots(struct arena *arena, members events)
{
	EACH(event, events) {
		const struct event *slots;

		if (!event_counts(*event, QUANTITY_TOPDOWN))
			continue;
		slots = helper_event(arena, events, *event, QUANTITY_SLOTS);
		return members_join(arena, ONLY(slots), members_without(arena, events, slots));
	}
	return events;
}

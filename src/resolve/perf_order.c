#include "base/text.h"
#include "resolve/perf_layout.h"

static const char *core_type_of(const struct draft_row *draft)
{
	const struct tally *tally = draft->row.tally;

	return tally_is_of(tally, PMU_CORE) ? tally->events.at[0]->pmu->name : "";
}

static int by_core_type(const void *a, const void *b)
{
	return strcmp(core_type_of(a), core_type_of(b));
}

/* Other events go with the first core type. */
void order_by_core_type(struct resolver *r, draft_rows *rows)
{
	draft_rows early = { 0 }, late = { 0 };
	const char *first = NULL;

	EACH(draft, *rows)
		if (*core_type_of(draft) && (!first || strcmp(core_type_of(draft), first) < 0))
			first = core_type_of(draft);
	EACH(draft, *rows) {
		if (!*core_type_of(draft) || same(core_type_of(draft), first))
			PUSH(r->arena, early, *draft);
		else
			PUSH(r->arena, late, *draft);
	}
	SORT(r->arena, late, by_core_type);
	EACH(draft, late)
		PUSH(r->arena, early, *draft);
	*rows = early;
}

static bool row_counts(const struct draft_row *draft, enum quantity quantity)
{
	return *core_type_of(draft) && event_counts(draft->row.tally->events.at[0], quantity);
}

static const char *levels_of(const struct event *event)
{
	if (event->encoding.flags & EXCLUDE_USER)
		return "k";
	return event->encoding.flags & EXCLUDE_KERNEL ? "u" : NULL;
}

/* The planner would add it anyway. NULL if the PMU has no such name. */
static struct tally *slots_for(struct resolver *r, const struct event *topdown)
{
	struct context context = { .core = topdown->pmu,
				   .modifiers = levels_of(topdown),
				   .scope = topdown->use.scope,
				   .cgroup = topdown->use.cgroup,
				   .written = topdown->use.written };
	struct error ignored;
	struct tally *slots = tally_of_text(r, &context, "slots", &ignored);

	if (!slots || slots->refusal ||
	    (slots->events.at[0]->encoding.flags ^ topdown->encoding.flags) & EXCLUDES)
		return NULL;
	return tally_parts(r, slots).at[0];
}

static struct draft_row *first_that_counts(const draft_rows *rows, enum quantity quantity)
{
	EACH(draft, *rows)
		if (row_counts(draft, quantity))
			return draft;
	return NULL;
}

static void gather_behind(struct resolver *r, draft_rows *rows, const struct draft_row *slots,
			  bool is_group)
{
	draft_rows before = { 0 }, led = { 0 }, after = { 0 };
	bool is_reached = is_group;

	PUSH(r->arena, led, *slots);
	EACH(draft, *rows) {
		bool is_led = is_group || row_counts(draft, QUANTITY_TOPDOWN);

		is_reached |= is_led || draft == slots;
		if (draft == slots)
			continue;
		if (is_led)
			PUSH(r->arena, led, *draft);
		else if (is_reached)
			PUSH(r->arena, after, *draft);
		else
			PUSH(r->arena, before, *draft);
	}
	EACH(draft, led) {
		draft->leader = slots->row.name;
		PUSH(r->arena, before, *draft);
	}
	EACH(draft, after)
		PUSH(r->arena, before, *draft);
	*rows = before;
}

void order_behind_slots(struct resolver *r, draft_rows *rows, bool is_group)
{
	const struct draft_row *topdown = first_that_counts(rows, QUANTITY_TOPDOWN);
	const struct draft_row *slots = first_that_counts(rows, QUANTITY_SLOTS);
	struct draft_row added = { 0 };

	if (!topdown)
		return;
	if (!slots) {
		added.row.tally = slots_for(r, topdown->row.tally->events.at[0]);
		if (!added.row.tally)
			return;
		added.row.name = added.row.tally->name;
		slots = &added;
	}
	gather_behind(r, rows, slots, is_group);
}

static int default_rank(const struct draft_row *draft)
{
	int rank = draft->row.heading ? 3 : 1;

	if (tally_is_of(draft->row.tally, PMU_SOFTWARE))
		return 0;
	return starts_with(core_type_of(draft), "cpu_") && !same(core_type_of(draft), "cpu_core")
		       ? rank + 1
		       : rank;
}

/* Without the PMU that a hybrid CPU's rows start with. */
static const char *bare_leader(const struct draft_row *draft)
{
	const char *slash = strchr(draft->leader, '/');

	return slash ? slash + 1 : draft->leader;
}

static int by_default_order(const void *a, const void *b)
{
	const struct draft_row *x = a, *y = b;
	int order = COMPARE(default_rank(x), default_rank(y));

	if (!order && x->row.heading)
		order = strcmp(x->row.heading, y->row.heading);
	return order ? order : strcmp(bare_leader(x), bare_leader(y));
}

void order_default_set(struct resolver *r, draft_rows *rows)
{
	SORT(r->arena, *rows, by_default_order);
}

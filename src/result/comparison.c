#include "result/comparison.h"

#include <assert.h>
#include <math.h>

#include "base/text.h"
#include "catalog/common.h"

/* A 95% interval reaches this many standard errors from its value. */
#define ERRORS_IN_MARGIN 1.96

static const char *label_of(struct arena *arena, size_t side)
{
	enum {
		LETTERS = 26
	};
	int last = 'A' + (int)(side % LETTERS);

	if (side < LETTERS)
		return arena_printf(arena, "%c", last);
	return arena_printf(arena, "%s%c", label_of(arena, side / LETTERS - 1), last);
}

static const char *key_of(const struct comparison *c, const char *kind, const char *name,
			  const char *bucket)
{
	if (!*kind && !bucket)
		return name;
	return arena_printf(c->scratch, "%s\n%s\n%s", kind, name, or_else(bucket, ""));
}

const struct compared *comparison_row(const struct comparison *c, const char *name,
				      const char *bucket)
{
	const struct compared *row = map_get(&c->by_key, key_of(c, "", name, bucket));

	return row ? row : map_get(&c->by_key, key_of(c, "common", name, bucket));
}

static struct compared *add_row(struct comparison *c, const struct entry_of_run *entry)
{
	struct compared *row = NEW(c->arena, struct compared);

	*row = (struct compared){
		.name = text_copy(c->arena, entry->name),
		.unit = text_copy(c->arena, entry->unit),
		.bucket = entry->bucket ? text_copy(c->arena, entry->bucket) : NULL,
		.names = NEW_ARRAY(c->arena, const char *, c->sides.count),
		.observed = NEW_ARRAY(c->arena, struct observed, c->sides.count),
		.changes = NEW_ARRAY(c->arena, struct change, c->sides.count),
	};
	for (size_t side = 0; side < c->sides.count; side++)
		row->observed[side].coverage = 1;
	PUSH(c->arena, c->rows, row);
	return row;
}

/* Another side's row of the same common name, which then goes by that name. */
static struct compared *join_by_common_name(struct comparison *c, size_t side,
					    const struct entry_of_run *entry)
{
	struct compared *row;

	if (!entry->common_name)
		return NULL;
	row = map_get(&c->by_key, key_of(c, "common", entry->common_title, entry->bucket));
	if (!row || row->names[side])
		return NULL;
	row->name = row->common_title;
	return row;
}

static void give_common_name(struct comparison *c, struct compared *row,
			     const struct entry_of_run *entry)
{
	const char *key = key_of(c, "common", entry->common_title, entry->bucket);

	row->common_name = entry->common_name;
	row->common_title = text_copy(c->arena, entry->common_title);
	if (!map_get(&c->by_key, key))
		map_put(c->arena, &c->by_key, text_copy(c->arena, key), row);
}

static const char *unit_of_common(const char *name)
{
	double scale;

	return scale_unit_split(common_name_find(name)->scale_unit, &scale);
}

/* A row is found by its name, and else by its common name. */
static struct compared *row_for(struct comparison *c, size_t side, const struct entry_of_run *entry)
{
	const char *key =
		key_of(c, entry->redefines_common ? "own" : "", entry->name, entry->bucket);
	struct compared *row = map_get(&c->by_key, key);

	if (!row) {
		row = join_by_common_name(c, side, entry);
		if (!row)
			row = add_row(c, entry);
		map_put(c->arena, &c->by_key, text_copy(c->arena, key), row);
	}
	if (!row->names[side])
		row->names[side] = text_copy(c->arena, entry->name);
	if (!entry->common_name)
		return row;
	if (!row->common_name)
		give_common_name(c, row, entry);
	if (!same(row->unit, entry->unit)) /* two spellings of one unit */
		row->unit = unit_of_common(entry->common_name);
	return row;
}

struct comparison *comparison_new(struct arena *arena, strings titles)
{
	struct comparison *c = NEW(arena, struct comparison);

	*c = (struct comparison){ .arena = arena,
				  .scratch = arena_child(arena),
				  .notes.arena = arena,
				  .margin = DEFAULT_MARGIN,
				  .looks = 1 };
	EACH(title, titles)
		PUSH(arena, c->sides,
		     { .label = label_of(arena, c->sides.count),
		       .title = *title,
		       .notes.arena = arena });
	EACH(side, c->sides)
		side->lack = NEW_REASON(arena, REASON_ONE_SIDE_ONLY, .text = side->label);
	row_for(c, 0, &(struct entry_of_run){ .name = ELAPSED, .unit = "s" });
	return c;
}

void comparison_add_entry(struct comparison *c, size_t side, const struct entry_of_run *entry)
{
	struct compared *row = row_for(c, side, entry);
	struct observed *observed = &row->observed[side];
	unsigned run = c->sides.at[side].runs;
	double error = entry->margin / ERRORS_IN_MARGIN;

	if (entry->formula && !entry->common_name && !observed->formula)
		observed->formula = text_copy(c->arena, entry->formula);
	if (entry->doubt && !observed->doubt)
		observed->doubt = reason_copy(c->arena, entry->doubt);
	if (entry->reason && !observed->reason)
		observed->reason = reason_copy(c->arena, entry->reason);
	if (entry->reason || observed->last_run == run) /* it may have been asked for twice */
		return;
	PUSH(c->arena, observed->values, entry->value);
	observed->last_run = run;
	observed->lacks_kernel = entry->lacks_kernel;
	observed->variance += error * error;
	observed->time_shares += entry->time_share;
	if (entry->core_type && !row->core_type)
		row->core_type = text_copy(c->arena, entry->core_type);
	observed->coverage = MIN(observed->coverage, entry->coverage);
}

/* The kernel's clocks, and tool events, are of all modes whatever they are asked for. */
static bool lacks_kernel(const struct tally *tally)
{
	const struct event *event = tally->events.count ? tally->events.at[0] : NULL;

	if (!event || event->pmu->kind == PMU_TOOL || event_is_clock(event))
		return false;
	return event->encoding.flags & EXCLUDE_KERNEL;
}

static bool any_lacks_kernel(tally_list inputs)
{
	EACH(input, inputs)
		if (lacks_kernel(*input))
			return true;
	return false;
}

/* A run that was idle in a bucket, or never came to a core type, has a count of 0 there. */
static struct entry_of_run entry_of_count(const struct tally *tally, const struct count *count)
{
	struct entry_of_run entry = { .name = tally->name,
				      .unit = tally->unit,
				      .lacks_kernel = lacks_kernel(tally),
				      .time_share = count->time_share,
				      .coverage = 1,
				      .doubt = count->doubt };

	if (count->time_share < 1)
		entry.core_type = tally->events.at[0]->pmu->name;
	if (count->state == COUNT_IDLE ||
	    (count->reason && count->reason->code == REASON_NEVER_HERE))
		return entry;
	entry.value = count->value * tally->scale;
	entry.margin = bounds_margin(count->bounds, count->value) * tally->scale;
	entry.coverage = count_coverage(count);
	entry.reason = count->reason;
	return entry;
}

static struct entry_of_run entry_of_metric(struct arena *arena, const struct output *output,
					   const struct metric_value *value)
{
	const struct metric *metric = output->metric;
	struct metric as_common = *metric;

	as_common.name = or_else(output->common_name, metric->name);
	return (struct entry_of_run){ .name = metric_full_name(arena, metric),
				      .unit = metric->unit,
				      .common_name = output->common_name,
				      .common_title = metric_full_name(arena, &as_common),
				      .formula = metric->entry->field[FIELD_EXPR],
				      .redefines_common = output->redefines_common,
				      .lacks_kernel = any_lacks_kernel(output->inputs),
				      .value = value->value,
				      .margin = bounds_margin(value->bounds, value->value),
				      .coverage = value->coverage,
				      .reason = value->reason,
				      .doubt = value->doubt };
}

void comparison_add_bucket(struct comparison *c, size_t side, const struct results *run,
			   size_t bucket, const char *title)
{
	EACH(shown, run->graph->shown) {
		const struct count *count = results_count(run, bucket, shown->tally);
		struct entry_of_run entry = entry_of_count(shown->tally, count);

		entry.bucket = title;
		if (shown->asked && (!title || count->state != COUNT_ELSEWHERE))
			comparison_add_entry(c, side, &entry);
	}
	EACH(output, run->graph->outputs) {
		const struct metric_value *value = results_value(run, bucket, output);
		struct entry_of_run entry = entry_of_metric(c->scratch, output, value);

		entry.bucket = title;
		if (!title || value->present)
			comparison_add_entry(c, side, &entry);
	}
}

/* A thread has another id in each run, so it goes by its name: "worker", then "worker#2". */
static const char *lasting_label(struct arena *arena, const struct results *run,
				 const struct bucket *bucket, struct map *namesakes)
{
	const char *dash = bucket->label ? strrchr(bucket->label, '-') : NULL, *name;
	unsigned *seen;

	if (!dash || run->kind->basis != BUCKETS_OF_THREADS)
		return bucket->label;
	name = arena_text(arena, bucket->label, (size_t)(dash - bucket->label));
	seen = map_get(namesakes, name);
	if (!seen) {
		seen = NEW(arena, unsigned);
		map_put(arena, namesakes, name, seen);
	}
	return ++*seen == 1 ? name : arena_printf(arena, "%s#%u", name, *seen);
}

/* The threads of earlier runs keep their buckets. */
static bool has_reading(const struct results *run, size_t bucket)
{
	EACH(tally, run->graph->tallies)
		if (results_count(run, bucket, *tally)->state != COUNT_ELSEWHERE)
			return true;
	return false;
}

static const char *title_of(struct arena *arena, const char *label, const char *cgroup)
{
	if (!cgroup || !*cgroup)
		return label;
	return label ? arena_printf(arena, "%s %s", label, cgroup) : cgroup;
}

/* The row of the same common name that is for no one core type. NULL if there is none. */
static struct compared *row_of_all_cores(const struct comparison *c, const struct compared *row)
{
	const char *bracket = row->common_title ? strstr(row->common_title, " [") : NULL, *title;

	if (!bracket || common_name_find(row->common_name)->adds_up)
		return NULL;
	title = arena_text(c->scratch, row->common_title, (size_t)(bracket - row->common_title));
	return map_get(&c->by_key, key_of(c, "common", title, row->bucket));
}

/* A CPU with one core type is compared with each of a hybrid's, and then needs no row of its own.
 */
static void match_core_types(struct comparison *c)
{
	size_t kept = 0;

	EACH(each, c->rows) {
		struct compared *row = *each;
		struct compared *whole = row_of_all_cores(c, row);

		for (size_t side = 0; whole && side < c->sides.count; side++) {
			if (row->names[side] || !whole->names[side])
				continue;
			row->observed[side] = whole->observed[side];
			row->name = row->common_title;
			row->unit = unit_of_common(row->common_name);
			whole->is_shared_out = true;
		}
	}
	EACH(row, c->rows)
		if (!(*row)->is_shared_out)
			c->rows.at[kept++] = *row;
	c->rows.count = kept;
}

void comparison_add(struct comparison *c, size_t side, const struct results *run, double elapsed)
{
	struct map namesakes = { 0 };

	assert(side < c->sides.count);
	c->sides.at[side].runs++;
	comparison_add_entry(
		c, side,
		&(struct entry_of_run){
			.name = ELAPSED, .unit = "s", .value = elapsed, .coverage = 1 });
	for (size_t i = 0; i < run->buckets.count; i++) {
		const struct bucket *bucket = &run->buckets.at[i];
		const char *label;

		if (bucket->label && !has_reading(run, i))
			continue;
		label = lasting_label(c->scratch, run, bucket, &namesakes);
		comparison_add_bucket(c, side, run, i, title_of(c->scratch, label, bucket->cgroup));
	}
	match_core_types(c);
	/* A note's numbers may differ from run to run, and it is still the one note. */
	EACH(note, *run->notes) {
		bool is_known = false;

		EACH(known, c->sides.at[side].notes.all)
			is_known |= (*known)->code == (*note)->code &&
				    same((*known)->text, (*note)->text) && !(*note)->names.count &&
				    !(*note)->cause;
		if (!is_known)
			notes_add(&c->sides.at[side].notes, *note);
	}
	arena_reset(c->scratch);
}

const char *compared_title(struct arena *arena, const struct compared *row)
{
	return row->bucket ? arena_printf(arena, "%s %s", row->bucket, row->name) : row->name;
}

struct summary observed_summary(struct arena *scratch, const struct observed *observed)
{
	numbers sorted = numbers_sorted(scratch, observed->values);
	struct series series = { 0 };

	assert(sorted.count);
	EACH(value, observed->values)
		series_add(&series, *value);
	return (struct summary){ .mean = series.mean,
				 .deviation = series_error(&series) * sqrt(series.count),
				 .median = numbers_median(sorted),
				 .least = sorted.at[0],
				 .most = sorted.at[sorted.count - 1] };
}

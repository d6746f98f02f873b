/*
 * A sample is on a line of its own, and on the line of each call that was inlined on the way there.
 * The latter matter most in C++ and Rust, where nearly all the former are in library headers.
 */
#include "profile/annotation.h"

#include "base/text.h"

#define LEAST_FUNCTION_SHARE 0.01
/* Of the function. A line in another file needs more, and its inlined calls do not count. */
#define LEAST_LINE_SHARE 0.01
#define LEAST_FOREIGN_SHARE 0.03

enum {
	MOST_FUNCTIONS = 30,
	LINES_AROUND = 3,
	FOREIGN_LINES_AROUND = 1,
};

struct line_tally {
	struct annotated_line line;
	const struct profile_count *last; /* so that a line is charged once for each count */
	bool is_foreign, is_shown;
};

struct annotator {
	struct arena *arena;
	const struct profile_table *table;
	const struct profile_row *row;
	VEC(const struct profile_count *) counts;
	double total;
	const char *home; /* the function's own file */
	struct map by_place;
	VEC(struct line_tally *) lines;
	struct tabulator *tabulator;
};

size_t annotated_rows(const struct profile_table *table)
{
	size_t most = MIN(table->results->buckets.count, MOST_FUNCTIONS), rows = 0;

	while (rows < most && table->rows[rows].share >= LEAST_FUNCTION_SHARE &&
	       !results_count(table->results, rows, table->lead)->reason)
		rows++;
	return rows;
}

static struct line_tally *line_at(struct annotator *a, const char *file, unsigned line)
{
	const char *key = arena_printf(a->arena, "%u %s", line, file);
	struct line_tally *tally = map_get(&a->by_place, key);

	if (tally)
		return tally;
	tally = NEW(a->arena, struct line_tally);
	tally->line = (struct annotated_line){ .source = { .file = file, .line = line },
					       .bucket = NO_INDEX };
	tally->is_foreign = !same(file, a->home);
	map_put(a->arena, &a->by_place, key, tally);
	PUSH(a->arena, a->lines, tally);
	return tally;
}

static source_frames frames_of(const struct annotator *a, const struct profile_count *count)
{
	return place_of_stack(a->table->profile, count->origin)->frames;
}

static double weight_of_count(const struct annotator *a, const struct profile_count *count)
{
	return weights_apply(a->table->weights, a->table->lead, count);
}

/* A function may be spread over files by #include, and then its home is where it is hottest. */
static void gather_counts(struct annotator *a)
{
	const struct profile *profile = a->table->profile;
	double heaviest = 0;

	EACH(count, profile->by_stack) {
		const struct profile_place *place = place_of_stack(profile, count->origin);
		source_frames frames = place->frames;
		double weight;

		if (function_of_place(profile, place) != a->row->function ||
		    count->stream.cgroup != a->row->cgroup)
			continue;
		weight = weight_of_count(a, count);
		a->total += weight;
		PUSH(a->arena, a->counts, count);
		if (weight > heaviest && frames.count && frames.at[frames.count - 1].file) {
			heaviest = weight;
			a->home = frames.at[frames.count - 1].file;
		}
	}
}

static void charge(struct annotator *a, const struct profile_count *count)
{
	source_frames frames = frames_of(a, count);
	double share = weight_of_count(a, count) / a->total;

	EACH(frame, frames) {
		struct line_tally *tally;

		if (!frame->file || !frame->line)
			continue;
		tally = line_at(a, frame->file, frame->line);
		if (tally->last == count)
			continue;
		tally->last = count;
		if (tally->line.bucket == NO_INDEX)
			tally->line.bucket =
				tabulator_add_bucket(a->tabulator, frame->file, a->row->cgroup);
		tabulator_add(a->tabulator, tally->line.bucket, count);
		tally->line.with_inlined += share;
		if (frame == frames.at)
			tally->line.own += share;
	}
}

static bool is_hot(const struct line_tally *tally)
{
	if (tally->is_foreign)
		return tally->line.own >= LEAST_FOREIGN_SHARE;
	return tally->line.with_inlined >= LEAST_LINE_SHARE;
}

static void choose_lines(struct annotator *a)
{
	size_t sampled = a->lines.count;

	for (size_t i = 0; i < sampled; i++) {
		const struct line_tally *tally = a->lines.at[i];
		struct source_line hot = tally->line.source;
		unsigned around = tally->is_foreign ? FOREIGN_LINES_AROUND : LINES_AROUND;
		uint64_t last = MIN((uint64_t)hot.line + around, UINT32_MAX);

		if (!is_hot(tally))
			continue;
		for (uint64_t line = hot.line > around ? hot.line - around : 1; line <= last;
		     line++)
			line_at(a, hot.file, (unsigned)line)->is_shown = true;
	}
}

static double share_shown(struct annotator *a)
{
	double shown = 0;

	EACH(count, a->counts) {
		source_frames frames = frames_of(a, *count);
		bool is_shown = false;

		EACH(frame, frames)
			if (frame->file && frame->line)
				is_shown |= line_at(a, frame->file, frame->line)->is_shown;
		if (is_shown)
			shown += weight_of_count(a, *count) / a->total;
	}
	return shown;
}

static int in_reading_order(const void *a, const void *b)
{
	const struct line_tally *x = *(struct line_tally *const *)a;
	const struct line_tally *y = *(struct line_tally *const *)b;

	if (x->is_foreign != y->is_foreign)
		return COMPARE(x->is_foreign, y->is_foreign);
	if (!same(x->line.source.file, y->line.source.file))
		return strcmp(x->line.source.file, y->line.source.file);
	return COMPARE(x->line.source.line, y->line.source.line);
}

struct annotation annotation_of(struct arena *arena, const struct profile_table *table, size_t row)
{
	struct annotator a = { .arena = arena,
			       .table = table,
			       .row = &table->rows[row],
			       .tabulator = tabulator_new(arena, table->weights) };
	struct annotation annotation = { 0 };

	gather_counts(&a);
	if (!a.home)
		return annotation;
	EACH(count, a.counts)
		charge(&a, *count);
	choose_lines(&a);
	annotation.total = a.total;
	annotation.shown = share_shown(&a);
	EACH(known, a.row->function->source)
		line_at(&a, known->file, known->line)->line.source.text = known->text;
	SORT(arena, a.lines, in_reading_order);
	EACH(tally, a.lines)
		if ((*tally)->is_shown)
			PUSH(arena, annotation.lines, (*tally)->line);
	if (annotation.lines.count)
		annotation.results = tabulator_results(a.tabulator, table->results->kind);
	return annotation;
}

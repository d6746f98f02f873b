/* Every index is checked against what has been read before it. */
#include <limits.h>

#include "base/text.h"
#include "record/profile.h"

/* Far more than any count, and small enough that sums of them stay finite. */
#define LARGEST_SUM 1e60

/* After a fault, reading goes on with harmless values to the end of the row. */
struct row_reader {
	struct arena *arena;
	const struct header *header;
	struct recorded_profile *recorded;
	struct profile *profile;
	bool is_damaged;
};

static long long checked(struct row_reader *r, json_t *value, long long least, long long end)
{
	if (json_is_integer(value) && json_integer_value(value) >= least &&
	    json_integer_value(value) < end)
		return json_integer_value(value);
	r->is_damaged = true;
	return least;
}

static long long number_at(struct row_reader *r, json_t *row, size_t at, long long least,
			   size_t end)
{
	return checked(r, json_array_get(row, at), least, (long long)end);
}

static double sum_at(struct row_reader *r, json_t *row, size_t at)
{
	json_t *value = json_array_get(row, at);
	double sum = json_number_value(value);

	r->is_damaged |= !json_is_number(value) || sum < 0 || sum > LARGEST_SUM;
	return sum;
}

static const char *optional_text_at(struct row_reader *r, json_t *row, size_t at)
{
	strings *texts = &r->recorded->texts;
	json_t *value = json_array_get(row, at);
	size_t number = texts->count;

	if (json_is_null(value))
		return NULL;
	if (json_is_string(value))
		PUSH(r->arena, *texts, text_copy(r->arena, json_string_value(value)));
	else
		number = (size_t)number_at(r, row, at, 0, texts->count);
	return number < texts->count ? texts->at[number] : NULL;
}

static const char *text_at(struct row_reader *r, json_t *row, size_t at)
{
	const char *text = optional_text_at(r, row, at);

	r->is_damaged |= !text;
	return or_else(text, "");
}

/* Texts are numbered in the order in which they are read, which an initialiser does not fix. */
static struct source_line read_source_line(struct row_reader *r, json_t *row)
{
	struct source_line line = { .line = (unsigned)number_at(r, row, 2, 0, INT_MAX) };

	line.text = text_at(r, row, 0);
	line.file = text_at(r, row, 1);
	return line;
}

static void read_function(struct row_reader *r, json_t *row)
{
	struct profile_function function = { .is_kernel = json_is_true(json_array_get(row, 4)) };
	json_t *line;
	size_t i;

	function.name = text_at(r, row, 0);
	function.short_name = text_at(r, row, 1);
	function.label = text_at(r, row, 2);
	function.module = text_at(r, row, 3);
	json_array_foreach(json_array_get(row, 5), i, line)
		PUSH(r->arena, function.source, read_source_line(r, line));
	PUSH(r->arena, r->profile->functions, function);
}

static struct source_frame read_frame(struct row_reader *r, json_t *row)
{
	struct source_frame frame = { .line = (unsigned)number_at(r, row, 2, 0, UINT_MAX) };

	frame.function = text_at(r, row, 0);
	frame.file = optional_text_at(r, row, 1);
	return frame;
}

static void read_place(struct row_reader *r, json_t *row)
{
	struct profile_place place = { .text = optional_text_at(r, row, 1) };
	json_t *frame;
	size_t i;

	place.function = (uint32_t)number_at(r, row, 0, 0, r->profile->functions.count);
	json_array_foreach(json_array_get(row, 2), i, frame)
		PUSH(r->arena, place.frames, read_frame(r, frame));
	PUSH(r->arena, r->profile->places, place);
}

static size_t depth_of(const struct profile *profile, uint32_t stack)
{
	size_t depth = 0;

	for (; stack != NO_CALLER; stack = profile->stacks.at[stack].caller)
		depth++;
	return depth;
}

static void read_stack(struct row_reader *r, json_t *row)
{
	long long caller = number_at(r, row, 1, -1, r->profile->stacks.count);
	struct profile_stack stack = {
		.place = (uint32_t)number_at(r, row, 0, 0, r->profile->places.count),
		.caller = caller < 0 ? NO_CALLER : (uint32_t)caller,
		.command = text_at(r, row, 2),
	};

	r->is_damaged |= depth_of(r->profile, stack.caller) >= MAX_FRAMES;
	PUSH(r->arena, r->profile->stacks, stack);
}

static void read_thread(struct row_reader *r, json_t *row)
{
	struct profile_thread thread = { .pid = (pid_t)number_at(r, row, 0, -1, INT_MAX),
					 .tid = (pid_t)number_at(r, row, 1, -1, INT_MAX) };

	thread.name = text_at(r, row, 2);
	thread.process_name = text_at(r, row, 3);
	PUSH(r->arena, r->profile->threads, thread);
}

static struct profile_count read_count(struct row_reader *r, json_t *row, size_t origins)
{
	const struct plan *plan = r->header->plan;
	size_t group = (size_t)number_at(r, row, 1, 0, plan->groups.count);
	size_t members_count = r->is_damaged ? 0 : plan->groups.at[group].members.count;

	return (struct profile_count){
		.origin = (uint32_t)number_at(r, row, 0, 0, origins),
		.stream = { .group = (unsigned)group,
			    .member = (unsigned)number_at(r, row, 2, 0, members_count),
			    .cgroup = (int)number_at(r, row, 3, -1,
						     r->header->target.cgroups.count) },
		.sum = { .samples = (uint64_t)checked(r, json_array_get(row, 4), 1, LLONG_MAX),
			 .periods = sum_at(r, row, 5),
			 .squares = sum_at(r, row, 6) },
	};
}

static void read_stack_count(struct row_reader *r, json_t *row)
{
	PUSH(r->arena, r->profile->by_stack, read_count(r, row, r->profile->stacks.count));
}

static void read_thread_count(struct row_reader *r, json_t *row)
{
	PUSH(r->arena, r->profile->by_thread, read_count(r, row, r->profile->threads.count));
}

static uint64_t number_named(struct row_reader *r, json_t *section, const char *key, long long end)
{
	return (uint64_t)checked(r, json_object_get(section, key), 0, end);
}

static void read_summary(struct row_reader *r, json_t *section)
{
	const char *kind = json_string_value(json_object_get(section, "by"));

	r->recorded->kind = bucket_kind_of_samples(or_else(kind, ""));
	if (!r->recorded->kind)
		r->recorded->kind = bucket_kind_of(BY_FUNCTION);
	r->profile->sampling = (struct sampling){
		.frequency =
			(unsigned)checked(r, json_object_get(section, "frequency"), 1, UINT_MAX),
		.period = (unsigned)number_named(r, section, "period", UINT_MAX),
		.call_chains = json_is_true(json_object_get(section, "call_chains")),
	};
	if (json_object_get(section, "cycle_rate"))
		r->profile->sampling.cycle_rate =
			(unsigned)number_named(r, section, "cycle_rate", INT_MAX);
	r->profile->totals = (struct sampler_totals){
		.taken = number_named(r, section, "taken", LLONG_MAX),
		.lost = number_named(r, section, "lost", LLONG_MAX),
		.throttles = number_named(r, section, "throttles", LLONG_MAX),
		.throttled_time = number_named(r, section, "throttled_time", LLONG_MAX),
	};
}

static void read_rows(struct row_reader *r, const char *name, json_t *section)
{
	const struct profile *profile = r->profile;
	const struct {
		const char *name;
		size_t so_far;
		void (*read)(struct row_reader *r, json_t *row);
	} tables[] = {
		{ "profile_functions", profile->functions.count, read_function },
		{ "profile_places", profile->places.count, read_place },
		{ "profile_stacks", profile->stacks.count, read_stack },
		{ "profile_threads", profile->threads.count, read_thread },
		{ "profile_by_stack", profile->by_stack.count, read_stack_count },
		{ "profile_by_thread", profile->by_thread.count, read_thread_count },
	};
	json_t *rows = json_object_get(section, "rows");

	for (size_t table = 0; table < LENGTH(tables); table++) {
		if (!same(name, tables[table].name))
			continue;
		r->is_damaged |=
			number_named(r, section, "first", LLONG_MAX) != tables[table].so_far;
		for (size_t i = 0; i < json_array_size(rows) && !r->is_damaged; i++)
			tables[table].read(r, json_array_get(rows, i));
	}
}

bool recording_take_profile(struct recording *recording, json_t *section)
{
	const char *name = json_string_value(json_object_get(section, "section"));
	struct row_reader r = { .arena = recording->arena, .header = &recording->header };

	if (!recording->header.selection.sampled)
		return true;
	if (!recording->profile)
		recording->profile = NEW(r.arena, struct recorded_profile);
	r.recorded = recording->profile;
	r.profile = &r.recorded->profile;
	if (same(name, "profile"))
		read_summary(&r, section);
	else
		read_rows(&r, name, section);
	if (r.is_damaged)
		recording->profile = NULL;
	return !r.is_damaged;
}

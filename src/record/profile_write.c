#include "base/json_writer.h"
#include "record/profile.h"

enum {
	ROWS_IN_LINE = 1000
};

struct profile_writer {
	struct arena *arena;
	struct json_writer json;
	const struct profile *profile;
	struct map numbers; /* of the texts so far */
	size_t texts;
};

typedef void row_writer(struct profile_writer *w, size_t index);

/* Paths and names recur in thousands of rows. Each is written once, and then by its number. */
static void put_shared(struct profile_writer *w, const char *text)
{
	const size_t *number = text ? map_get(&w->numbers, text) : NULL;

	if (number) {
		json_put_u64(&w->json, NULL, *number);
		return;
	}
	json_put_text(&w->json, NULL, text);
	if (!text)
		return;
	map_put(w->arena, &w->numbers, text, CLONE(w->arena, &w->texts));
	w->texts++;
}

static void put_line(struct profile_writer *w, const char *text, const char *file, unsigned line)
{
	json_open_array(&w->json, NULL);
	put_shared(w, text);
	put_shared(w, file);
	json_put_u64(&w->json, NULL, line);
	json_close(&w->json);
}

static void write_function(struct profile_writer *w, size_t index)
{
	const struct profile_function *function = &w->profile->functions.at[index];

	put_shared(w, function->name);
	put_shared(w, function->short_name);
	put_shared(w, function->label);
	put_shared(w, function->module);
	json_put_bool(&w->json, NULL, function->is_kernel);
	json_open_array(&w->json, NULL);
	EACH(line, function->source)
		put_line(w, line->text, line->file, line->line);
	json_close(&w->json);
}

static void write_place(struct profile_writer *w, size_t index)
{
	const struct profile_place *place = &w->profile->places.at[index];

	json_put_u64(&w->json, NULL, place->function);
	put_shared(w, place->text);
	json_open_array(&w->json, NULL);
	EACH(frame, place->frames)
		put_line(w, frame->function, frame->file, frame->line);
	json_close(&w->json);
}

static void write_stack(struct profile_writer *w, size_t index)
{
	const struct profile_stack *stack = &w->profile->stacks.at[index];

	json_put_u64(&w->json, NULL, stack->place);
	json_put_int(&w->json, NULL, stack->caller == NO_CALLER ? -1 : (int64_t)stack->caller);
	put_shared(w, stack->command);
}

static void write_thread(struct profile_writer *w, size_t index)
{
	const struct profile_thread *thread = &w->profile->threads.at[index];

	json_put_int(&w->json, NULL, thread->pid);
	json_put_int(&w->json, NULL, thread->tid);
	put_shared(w, thread->name);
	put_shared(w, thread->process_name);
}

static void write_count(struct json_writer *json, const struct profile_count *count)
{
	json_put_u64(json, NULL, count->origin);
	json_put_u64(json, NULL, count->stream.group);
	json_put_u64(json, NULL, count->stream.member);
	json_put_int(json, NULL, count->stream.cgroup);
	json_put_u64(json, NULL, count->sum.samples);
	json_put_real(json, NULL, count->sum.periods);
	json_put_real(json, NULL, count->sum.squares);
}

static void write_stack_count(struct profile_writer *w, size_t index)
{
	write_count(&w->json, &w->profile->by_stack.at[index]);
}

static void write_thread_count(struct profile_writer *w, size_t index)
{
	write_count(&w->json, &w->profile->by_thread.at[index]);
}

static void write_rows(struct profile_writer *w, const char *section, size_t count,
		       row_writer *write_row)
{
	for (size_t first = 0; first < count; first += ROWS_IN_LINE) {
		json_open_object(&w->json, NULL);
		json_put_text(&w->json, "section", section);
		json_put_u64(&w->json, "first", first);
		json_open_array(&w->json, "rows");
		for (size_t i = first; i < MIN(first + ROWS_IN_LINE, count); i++) {
			json_open_array(&w->json, NULL);
			write_row(w, i);
			json_close(&w->json);
		}
		json_close(&w->json);
		json_close(&w->json);
	}
}

static void write_summary(struct json_writer *json, const struct profile *profile,
			  const struct bucket_kind *kind)
{
	json_open_object(json, NULL);
	json_put_text(json, "section", "profile");
	json_put_text(json, "by", kind->name);
	json_put_u64(json, "frequency", profile->sampling.frequency);
	json_put_u64(json, "period", profile->sampling.period);
	json_put_u64(json, "cycle_rate", profile->sampling.cycle_rate);
	json_put_bool(json, "call_chains", profile->sampling.call_chains);
	json_put_u64(json, "taken", profile->totals.taken);
	json_put_u64(json, "lost", profile->totals.lost);
	json_put_u64(json, "throttles", profile->totals.throttles);
	json_put_u64(json, "throttled_time", profile->totals.throttled_time);
	json_close(json);
}

void record_profile(struct arena *arena, struct out *out, const struct profile *profile,
		    const struct bucket_kind *kind)
{
	struct profile_writer w = { .arena = arena_child(arena),
				    .json.out = out,
				    .profile = profile };

	write_summary(&w.json, profile, kind);
	write_rows(&w, "profile_functions", profile->functions.count, write_function);
	write_rows(&w, "profile_places", profile->places.count, write_place);
	write_rows(&w, "profile_stacks", profile->stacks.count, write_stack);
	write_rows(&w, "profile_threads", profile->threads.count, write_thread);
	write_rows(&w, "profile_by_stack", profile->by_stack.count, write_stack_count);
	write_rows(&w, "profile_by_thread", profile->by_thread.count, write_thread_count);
	arena_free(w.arena);
}

/* Folded stacks, as flame-graph tools read them: "command;main;inlined_[i];read_[k] 1500000". */
#include "base/text.h"
#include "render/profile.h"

struct folded_line {
	const char *frames;
	double weight;
};

struct folder {
	struct arena *arena, *scratch;
	const struct profile *profile;
	struct map by_frames;
	VEC(struct folded_line *) lines;
};

/* The format has no escapes, so a name's own semicolons must go. */
static void add_frame(struct folder *f, strings *frames, const char *name, const char *mark)
{
	char *frame = arena_printf(f->scratch, "%s%s", name, mark);

	for (char *c = strchr(frame, ';'); c; c = strchr(c, ';'))
		*c = ':';
	PUSH(f->scratch, *frames, frame);
}

static const char *frames_of(struct folder *f, uint32_t stack)
{
	const struct profile *profile = f->profile;
	strings outwards = { 0 }, inwards = { 0 };

	for (uint32_t at = stack; at != NO_CALLER; at = profile->stacks.at[at].caller) {
		const struct profile_place *place = place_of_stack(profile, at);
		const struct profile_function *function = function_of_place(profile, place);

		for (size_t i = 0; i + 1 < place->frames.count; i++)
			add_frame(f, &outwards, place->frames.at[i].function, "_[i]");
		add_frame(f, &outwards, function->name, function->is_kernel ? "_[k]" : "");
	}
	add_frame(f, &outwards, profile->stacks.at[stack].command, "");
	for (size_t i = outwards.count; i--;)
		PUSH(f->scratch, inwards, outwards.at[i]);
	return text_join(f->scratch, inwards, ";");
}

static void add_stack(struct folder *f, uint32_t stack, double weight)
{
	const char *frames = frames_of(f, stack);
	struct folded_line *line = map_get(&f->by_frames, frames);

	if (!line) {
		line = NEW(f->arena, struct folded_line);
		line->frames = text_copy(f->arena, frames);
		map_put(f->arena, &f->by_frames, line->frames, line);
		PUSH(f->arena, f->lines, line);
	}
	line->weight += weight;
	arena_reset(f->scratch);
}

static int by_frames(const void *a, const void *b)
{
	return strcmp((*(struct folded_line *const *)a)->frames,
		      (*(struct folded_line *const *)b)->frames);
}

void render_folded(struct arena *arena, struct out *out, const struct profile_table *table)
{
	struct folder f = { .arena = arena,
			    .scratch = arena_child(arena),
			    .profile = table->profile };

	EACH(count, table->profile->by_stack) {
		double weight = weights_apply(table->weights, table->lead, count);

		if (weight > 0)
			add_stack(&f, count->origin, weight);
	}
	SORT(arena, f.lines, by_frames);
	EACH(line, f.lines) {
		out_text(out, (*line)->frames);
		out_char(out, ' ');
		out_fixed(out, (*line)->weight, 0);
		out_char(out, '\n');
	}
}

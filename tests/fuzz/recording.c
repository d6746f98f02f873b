/* The input is a recording. It is reported in every format, as it is and for other metrics. */
#include "base/text.h"
#include "fuzz.h"
#include "record/replay.h"
#include "render/html.h"

static const struct render_options styles[] = {
	{ FORMAT_TEXT, .verbose = true, .table = true, .terminal = true, .colour = true },
	{ FORMAT_TEXT, .metric_only = true, .grouped_digits = true },
	{ FORMAT_PERF_CSV, .separator = "," },
	{ FORMAT_PERF_CSV, .separator = ",", .metric_only = true },
	{ FORMAT_PERF_JSON },
	{ FORMAT_PERF_JSON, .metric_only = true },
	{ FORMAT_CSV },
	{ FORMAT_JSON },
};

static struct renderer *renderer_for(struct arena *arena, const struct replay *replay,
				     struct render_options style)
{
	const struct header *header = &replay->recording->header;

	style.title = header->title;
	style.cpuid = header->catalog->machine->cpuid;
	style.has_intervals = header->has_intervals;
	style.has_repeats = header->has_repeats;
	style.has_cgroups = header->target.cgroups.count;
	return renderer_new(arena, out_gathering(arena), &style, replay->graph);
}

static void render_all(struct renderer *const *renderers, const struct results *results)
{
	for (size_t i = 0; i < LENGTH(styles); i++) {
		render(renderers[i], results);
		renderer_take_notes(renderers[i]);
	}
}

static void report(struct arena *arena, struct replay *replay)
{
	struct renderer *renderers[LENGTH(styles)];
	struct timeline *timeline = NULL;
	struct snapshot snapshot;
	bool any = false;

	for (size_t i = 0; i < LENGTH(styles); i++)
		renderers[i] = renderer_for(arena, replay, styles[i]);
	for (; replay_next(replay, &snapshot); any = true) {
		const struct results *interval;

		if (!replay->recording->header.has_intervals)
			continue;
		interval = aggregator_interval(replay->aggregator);
		render_all(renderers, interval);
		timeline = timeline ? timeline : timeline_new(arena, interval);
		timeline_add(timeline, interval);
	}
	if (any)
		render_all(renderers, aggregator_total(replay->aggregator));
	render_html(renderer_for(arena, replay, styles[0]), replay->catalog->machine,
		    aggregator_total(replay->aggregator), timeline);
	for (size_t i = 0; i < LENGTH(styles); i++)
		if (styles[i].format == FORMAT_JSON || styles[i].format == FORMAT_PERF_JSON)
			require_json_lines(arena, out_gathered(renderers[i]->out));
}

static bool replay_as(struct arena *arena, const char *path, const struct replay_request *request)
{
	struct error error = { 0 };
	struct recording *recording = recording_open(arena, path, &error);
	struct replay *replay;

	if (!succeeded(recording, &error))
		return false;
	replay = replay_new(arena, recording, request, &error);
	if (succeeded(replay, &error))
		report(arena, replay);
	return true;
}

void fuzz_input(struct arena *arena, const char *text, size_t size)
{
	const char *path = scratch_file(arena, "input.hwm", text, size);
	struct replay_request other = { .events_path = "",
					.result.bucket_kind = size % 9 /* kinds */,
					.bucket_kind_given = true,
					.hybrid_merge = true };

	PUSH(arena, other.metrics, "Default");
	if (replay_as(arena, path, &(struct replay_request){ .events_path = "" }))
		replay_as(arena, path, &other);
}

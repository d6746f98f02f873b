/* The input is a recording of a profile. It is shown in every way, and compared with itself. */
#include "render/profile.h"
#include "base/text.h"
#include "fuzz.h"
#include "profile/recorded.h"
#include "render/profile_comparison.h"

static struct renderer *renderer_for(struct arena *arena, const struct replay *replay,
				     enum output_format format)
{
	const struct header *header = &replay->recording->header;
	struct render_options style = { .format = format,
					.title = header->title,
					.cpuid = header->catalog->machine->cpuid,
					.has_cgroups = header->target.cgroups.count };

	return renderer_new(arena, out_gathering(arena), &style, replay->graph);
}

static void show_for_programs(struct renderer *renderer, const struct profile_table *table)
{
	render(renderer, table->results);
	render_profile_totals(renderer, table->totals);
	if (renderer->options.format == FORMAT_JSON)
		require_json_lines(renderer->arena, out_gathered(renderer->out));
}

static void show(struct arena *arena, const struct replay *replay, const struct profiled_run *run,
		 const struct bucket_kind *kind)
{
	struct profile_table functions =
		profile_tabulate(arena, run, bucket_kind_of(BY_FUNCTION), USUAL_PAGE_ROWS);
	struct profile_table table = profile_tabulate(arena, run, kind, USUAL_PROFILE_ROWS);

	render_profile_text(renderer_for(arena, replay, FORMAT_TEXT), &table,
			    profile_hotspots(arena, &table));
	show_for_programs(renderer_for(arena, replay, FORMAT_JSON), &table);
	show_for_programs(renderer_for(arena, replay, FORMAT_CSV), &table);
	render_folded(arena, discarding(arena), &functions);
	render_profile_page(renderer_for(arena, replay, FORMAT_TEXT), &functions, &table);
}

static void compare_with_itself(struct arena *arena, const struct profiled_run *run)
{
	const char *titles[] = { "before", "after" };
	const struct profiled_run runs[] = { *run, *run };
	struct comparison *comparison = comparison_new(arena, (strings){ titles, 2, 2 });
	struct comparison_view view = { .comparison = comparison };
	const struct profile_difference *difference;
	struct error error = { 0 };

	EACH(side, comparison->sides) {
		side->is_recording = true;
		side->is_profile = true;
	}
	difference = profiles_compare(arena, runs, comparison, &error);
	if (!succeeded(difference, &error))
		return;
	view.rulings = gate_rule(comparison, (condition_list){ 0 });
	for (view.format = COMPARISON_TEXT; view.format <= COMPARISON_CSV; view.format++)
		render_profile_comparison(arena, discarding(arena), &view, difference);
}

void fuzz_input(struct arena *arena, const char *text, size_t size)
{
	const char *path = scratch_file(arena, "input.hwm", text, size);
	struct error error = { 0 };
	struct recording *recording = recording_open(arena, path, &error);
	struct profiled_run run;
	struct snapshot snapshot;
	struct replay *replay;

	if (!succeeded(recording, &error))
		return;
	replay =
		replay_new(arena, recording, &(struct replay_request){ .events_path = "" }, &error);
	if (!succeeded(replay, &error) || !replay_is_profile(replay) ||
	    !succeeded(profile_replay(replay, &run, &snapshot, &error), &error))
		return;
	show(arena, replay, &run, recording->profile->kind);
	compare_with_itself(arena, &run);
}

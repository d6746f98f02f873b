/* The last run of stat --drill: a profile, to find the code in which the bottleneck is. */
#include "base/text.h"
#include "cli/profile_view.h"
#include "cli/stat.h"
#include "profile/profiler.h"

enum {
	DRILL_ROWS = 5,
	/* A profile has these levels anyway. */
	USUAL_LEVELS = 2,
};

static struct measure_request request_for(const struct stat_options *options)
{
	struct measure_request request = options->asked.request;

	request.selection.metrics = (strings){ 0 };
	request.plan = (struct plan_options){ 0 };
	request.timing.repeats = 1;
	request.timing.warmups = 0;
	request.target.every_thread = false;
	request.warnings = NULL;
	return request;
}

static bool take_and_show(struct stat_options *options, const struct run_hooks *hooks,
			  node_path path, struct error *error)
{
	struct profile_view view = { .kind = bucket_kind_of(BY_FUNCTION), .limit = DRILL_ROWS };
	struct measure_request request = request_for(options);
	struct arena *arena = options->asked.arena;
	struct run_hooks own = *hooks;
	struct profiler *profiler;
	strings deeper = { 0 };

	EACH(node, path) {
		const struct output *output = (*node)->output;

		if (output->of_time)
			continue;
		view.focus = output->metric->name;
		if (output->level > USUAL_LEVELS)
			PUSH(arena, deeper, view.focus);
	}
	own.start = NULL;
	own.slice = NULL;
	profiler = profiler_new(arena, &request, deeper, error);
	if (!profiler || !profiler_run(profiler, &own, error))
		return false;
	return !profiler->has_profile || profile_view_show(&view, &options->display, &profiler->run,
							   profiler->collector, error);
}

bool drill_to_code(struct stat_options *options, const struct run_hooks *hooks, node_path path,
		   struct error *error)
{
	struct display *display = &options->display;
	struct error cause;

	if (take_and_show(options, hooks, path, &cause))
		return true;
	out_paragraph(display->output.out, " No functions are shown: ", 3, cause.message);
	return destination_flush(&display->output, error);
}

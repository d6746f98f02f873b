#include "cli/top_detail.h"

#include "base/text.h"
#include "cli/profile_view.h"
#include "profile/profiler.h"
#include "top/choice.h"

enum {
	PROFILE_ROWS = 12
};

static struct render_options text_options(const struct top_detail *detail, size_t width)
{
	return (struct render_options){
		.title = detail->title, .grouped_digits = true, .width = width, .inline_notes = true
	};
}

static void set_text(struct top_detail *detail, const struct results *results, size_t width)
{
	struct render_options options = text_options(detail, width);
	struct out *out;

	options.title = NULL; /* the screen has it */
	arena_reset(detail->text_arena);
	out = out_gathering(detail->text_arena);
	render(renderer_new(detail->text_arena, out, &options, results->graph), results);
	detail->text = out_gathered(out);
	detail->verdict = verdict_cell(detail->text_arena, results, 0);
}

struct top_detail *top_detail_new(struct arena *parent, const struct top_view *view,
				  const struct top_sheet *sheet, size_t row)
{
	const struct top_row *own = &sheet->rows.at[row];
	struct arena *arena = arena_child(parent);
	struct top_detail *detail = NEW(arena, struct top_detail);
	struct results alone =
		*results_of_buckets(arena, sheet->results, (indexes){ .at = &row, .count = 1 });

	*detail = (struct top_detail){
		.arena = arena,
		.text_arena = arena_child(arena),
		.title = text_copy(arena, own->id ? own->bucket.label : own->name),
		.request = board_request_for(arena, view->board, own),
	};
	alone.is_interval = false;
	alone.kind = bucket_kind_of(BY_MACHINE);
	alone.buckets.at[0] = (struct bucket){ 0 };
	alone.times = (struct run_times){ .elapsed = (double)sheet->stretch * 1e-9 };
	set_text(detail, &alone, 0);
	return detail;
}

static void stop_counting(struct top_detail *detail)
{
	arena_free(detail->counting);
	detail->counting = NULL;
	detail->m = NULL;
}

static const char *with_failure(struct arena *arena, const char *text, const char *label,
				const struct error *error)
{
	struct out *out = out_gathering(arena);

	out_char(out, '\n');
	out_paragraph(out, label, 3, error->message);
	out_raw(out, text);
	return out_gathered(out);
}

void top_detail_count(struct top_detail *detail)
{
	struct measure_request request = detail->request;
	struct error error;

	stop_counting(detail);
	detail->counting = arena_child(detail->arena);
	choose_for_one_row(detail->counting, &request);
	detail->m = measure_new(detail->counting, &request, &error);
	if (detail->m && measure_open(detail->m, &error)) {
		measure_enable(detail->m, true);
		return;
	}
	stop_counting(detail);
	detail->text =
		with_failure(detail->text_arena, detail->text, " It is not counted on: ", &error);
}

void top_detail_refresh(struct top_detail *detail, size_t width)
{
	struct results total;

	if (!detail->m)
		return;
	measure_read(detail->m);
	total = *measure_total(detail->m);
	total.buckets = (bucket_list){ .at = &(struct bucket){ 0 }, .count = 1 };
	set_text(detail, &total, width);
}

const char *top_detail_profile(struct top_detail *detail, struct program *program,
			       const struct run_hooks *hooks, size_t width)
{
	struct profile_view view = { .kind = bucket_kind_of(BY_FUNCTION), .limit = PROFILE_ROWS };
	struct out *out = out_gathering(program->arena);
	struct display display = { .program = program,
				   .render = text_options(detail, width),
				   .output = destination_of(out, -1, "the screen") };
	struct measure_request request = detail->request;
	struct profiler *profiler;
	struct error error;

	stop_counting(detail);
	request.selection.metrics = (strings){ 0 };
	request.selection.events.count = 0;
	request.selection.events.room = 0;
	request.timing = (struct timing){ .timeout = PROFILE_SECONDS * SECOND, .repeats = 1 };
	profiler = profiler_new(program->arena, &request, (strings){ 0 }, &error);
	if (!profiler || !profiler_run(profiler, hooks, &error) ||
	    (profiler->has_profile &&
	     !profile_view_show(&view, &display, &profiler->run, profiler->collector, &error)))
		return with_failure(program->arena, "", " No functions are shown: ", &error);
	return out_gathered(out);
}

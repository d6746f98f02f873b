#include "base/text.h"
#include "render/rows.h"

const char *tally_pmu(struct arena *arena, const struct tally *tally)
{
	const struct pmu *first;
	const char *family;

	if (!tally->events.count)
		return CORE_PMU;
	first = tally->events.at[0]->pmu;
	if (tally->events.count == 1)
		return first->name;
	if (first->kind == PMU_CORE)
		return CORE_PMU;
	family = pmu_family(arena, first->name);
	if (starts_with(first->name, "uncore_"))
		return arena_printf(arena, "uncore_%s", family);
	return family;
}

static int pmu_rank(const struct tally *tally)
{
	static const int ranks[] = {
		[PMU_CORE] = 0,	    [PMU_UNCORE] = 1, [PMU_OTHER] = 2,
		[PMU_SOFTWARE] = 3, [PMU_TOOL] = 4,
	};

	return ranks[tally->events.at[0]->pmu->kind];
}

/* That of its entry; else of its inputs, the cores' before any other. */
static const char *output_pmu(struct arena *arena, const struct output *output)
{
	const struct tally *best = NULL;

	if (output->metric->pmu)
		return output->metric->pmu;
	EACH(input, output->inputs)
		if (!best || pmu_rank(*input) < pmu_rank(best))
			best = *input;
	return best ? tally_pmu(arena, best) : CORE_PMU;
}

struct renderer *renderer_new(struct arena *arena, struct out *out,
			      const struct render_options *options, const struct graph *graph)
{
	struct renderer *r = NEW(arena, struct renderer);

	*r = (struct renderer){ .arena = arena,
				.scratch = arena_child(arena),
				.out = out,
				.options = *options,
				.graph = graph,
				.layout = layout_of(arena, graph),
				.labels = NEW_ARRAY(arena, const char *, graph->outputs.count),
				.pmus = NEW_ARRAY(arena, const char *, graph->outputs.count) };
	for (size_t i = 0; i < graph->outputs.count; i++) {
		const struct output *output = &graph->outputs.at[i];
		const struct metric *metric = output->metric;

		r->labels[i] = options->as_perf ? metric_title(arena, metric) : metric->name;
		if (metric->entry->field[FIELD_SCALE_UNIT])
			r->labels[i] = arena_printf(arena, "%s  %s", metric->unit, r->labels[i]);
		r->pmus[i] = output_pmu(arena, output);
	}
	return r;
}

void render(struct renderer *r, const struct results *results)
{
	r->notes = results->notes;
	if (r->options.clear && results->is_interval && r->options.format == FORMAT_TEXT)
		out_raw(r->out, "\033[H\033[2J");
	if (r->options.format == FORMAT_TEXT)
		render_text(r, results);
	else if (r->options.format == FORMAT_PERF_TEXT)
		render_perf_text(r, results);
	else if (r->options.format == FORMAT_PERF_CSV)
		render_perf_csv(r, results);
	else if (r->options.format == FORMAT_PERF_JSON)
		render_perf_json(r, results);
	else
		render_schema(r, results);
	r->blocks++;
	arena_reset(r->scratch);
}

reason_list renderer_take_notes(struct renderer *r)
{
	reason_list fresh = { 0 };

	if (!r->notes || r->notes->count == r->notes_done)
		return fresh;
	fresh.at = r->notes->at + r->notes_done;
	fresh.count = r->notes->count - r->notes_done;
	r->notes_done = r->notes->count;
	return fresh;
}

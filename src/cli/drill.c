/* stat --drill: each level as it is measured, then the path that was taken. */
#include "base/text.h"
#include "cli/stat.h"
#include "result/topdown.h"

/* In percent. */
#define LEAST_RUNNING 20

/* A metric that a run measured as some node's next step. */
struct step {
	const struct metric *metric;
	const struct metric_value *value;
};

struct drilling {
	struct program *program;
	struct stat_options *options;
	struct run_hooks stat;
	struct finding of_time; /* what the latest run says, if no pipeline takes the path on */
	finding_list trails;	/* the heaviest branch so far, for each core type */
	struct map shares;	/* by core type: its share of the run that gave its trail */
	VEC(struct step) steps;
	struct catalog *catalog;
	const struct results *latest;
	unsigned level;
	int status;
	bool is_off_cpu;   /* so that a profile would not show where the time went */
	bool has_snapshot; /* of the level in hand */
};

static struct finding *trail_of(struct drilling *d, const char *pmu)
{
	EACH(trail, d->trails)
		if (same(trail->pmu, pmu))
			return trail;
	PUSH(d->program->arena, d->trails, { .pmu = pmu });
	return &d->trails.at[d->trails.count - 1];
}

/* Nodes come largest first. A level with an impossible value has no child to follow. */
static const struct node *next_step(const struct topdown *tree, const struct node *parent)
{
	const struct node *step = NULL;

	EACH(each, tree->nodes) {
		const struct node *node = *each;

		if (node->parent != parent || (!parent && node->output->level != 1))
			continue;
		if (node->out_of_range || node->starved || node->value->doubt)
			return NULL;
		if (!step && node->value->threshold == THRESHOLD_BAD &&
		    !is_useful_work(node->output))
			step = node;
	}
	return step;
}

/* Code that runs for a good part of the time is worth finding, whatever holds it up more. */
static bool is_off_cpu(const struct topdown *time)
{
	EACH(node, time->nodes)
		if (same_name((*node)->output->metric->name, "running") && !(*node)->value->reason)
			return (*node)->value->value < LEAST_RUNNING &&
			       time_rules_out_pipeline(time);
	return time_rules_out_pipeline(time);
}

/* A run that was on a core type far less than an earlier one saw other work there, such as a start.
 */
static bool saw_enough(struct drilling *d, const struct topdown *tree)
{
	const double *before = tree->pmu ? map_get(&d->shares, tree->pmu) : NULL;
	double share = 0;

	EACH(tally, tree->bottleneck->output->inputs)
		if ((*tally)->events.count && (*tally)->events.at[0]->pmu->kind == PMU_CORE)
			share = MAX(share, results_count(d->latest, 0, *tally)->time_share);
	if (before && share < *before / 4)
		return false;
	if (tree->pmu)
		map_put(d->program->arena, &d->shares, tree->pmu, CLONE(d->program->arena, &share));
	return true;
}

/* A run that names no bottleneck on a core type, as when it ran elsewhere, keeps an earlier path.
 */
static void follow(struct drilling *d, const struct topdown *tree)
{
	struct arena *arena = d->program->arena;
	struct finding *trail;

	if (tree->of_time) {
		d->of_time = (struct finding){ .path = topdown_path(arena, tree),
					       .reason = tree->verdict ? tree->verdict
								       : tree->open_below };
		d->is_off_cpu = is_off_cpu(tree);
		if (time_rules_out_pipeline(tree)) {
			d->trails.count = 0;
			d->shares = (struct map){ 0 };
		}
		return;
	}
	if (tree->is_under_time && !tree->above)
		return;
	trail = trail_of(d, tree->pmu);
	if (!tree->bottleneck) {
		trail->reason = trail->path.count ? NULL : tree->verdict;
		return;
	}
	if (!saw_enough(d, tree))
		return;
	*trail = (struct finding){ .pmu = tree->pmu };
	if (tree->above)
		PUSH(arena, trail->path, tree->above);
	for (const struct node *node = next_step(tree, NULL); node; node = next_step(tree, node))
		PUSH(arena, trail->path, node);
}

static void keep_steps(struct drilling *d, const struct results *results)
{
	EACH(output, results->graph->outputs) {
		const struct metric_value *value = results_value(results, 0, output);

		if (!output->of_time && !output->level && !value_caveat(value))
			PUSH(d->program->arena, d->steps,
			     { .metric = output->metric, .value = value });
	}
}

/* The levels above have been shown already. */
static const struct results *only_level(struct arena *arena, const struct results *all, int level)
{
	struct results *results = CLONE(arena, all);
	size_t outputs = all->graph->outputs.count, count = all->buckets.count * outputs;

	results->values = arena_copy(arena, all->values, count * sizeof(*all->values));
	for (size_t i = 0; level > 1 && i < count; i++) {
		const struct output *output = &all->graph->outputs.at[i % outputs];

		if (output->of_time || (output->level && output->level < level))
			results->values[i].present = false;
	}
	return results;
}

static bool level_done(void *context, struct measurement *m, struct error *error)
{
	struct drilling *d = context;
	struct renderer *renderer = d->options->display.renderer;
	const struct results *results;
	topdown_list trees;

	if (!d->has_snapshot) /* a signal came before the level started */
		return true;
	d->has_snapshot = false;
	results = d->latest = measure_total(m);
	trees = topdown_trees(d->program->arena, results, 0);
	d->level++;
	d->status = measure_status(m);
	EACH(tree, trees)
		follow(d, tree);
	keep_steps(d, results);
	d->catalog = measure_setup(m).catalog;
	renderer->options.title =
		arena_printf(d->program->arena, "%s, level %u", renderer->options.title, d->level);
	renderer->options.no_verdict = true;
	/* One header is enough. */
	renderer->blocks = d->level > 1 && !renderer->options.metric_only;
	return display_show(&d->options->display,
			    only_level(d->program->arena, results, (int)d->level), error);
}

/* The kernel's tables name the event only in their descriptions. */
static const char *sample_event(struct arena *arena, const struct entry *entry)
{
	const char *text =
		or_else(entry->field[FIELD_LONG], or_else(entry->field[FIELD_BRIEF], ""));
	const char *name = strstr(text, "Sample with: ");
	size_t length;

	if (entry->field[FIELD_SAMPLE_EVENT] || !name)
		return entry->field[FIELD_SAMPLE_EVENT];
	name += strlen("Sample with: ");
	length = strcspn(name, "; ,");
	if (length && name[length - 1] == '.')
		length--;
	if (length > strlen("_PS") && starts_with(name + length - strlen("_PS"), "_PS"))
		length -= strlen("_PS");
	return arena_text(arena, name, length);
}

static const char *steps_of(struct arena *arena, node_path path)
{
	strings steps = { 0 };
	char room[NUMBER_ROOM];

	EACH(node, path)
		PUSH(arena, steps,
		     arena_printf(arena, "%s (%s%%)", (*node)->output->metric->name,
				  format_fixed(room, (*node)->value->value, 1, false)));
	return text_join(arena, steps, " > ");
}

static void write_step(struct drilling *d, struct out *out, const struct step *step)
{
	struct arena *arena = d->program->arena;
	const struct metric *metric = step->metric;
	const char *event = metric->entry->field[FIELD_SAMPLE_EVENT];
	char room[NUMBER_ROOM];

	out_paragraph(out, " Next step: ", 3,
		      arena_printf(arena, "%s (%s %s) is past its threshold", metric->name,
				   format_fixed(room, step->value->value, 2, false), metric->unit));
	render_advice(out, metric->entry);
	if (event)
		out_paragraph(
			out, "   To find the code: ", 3,
			arena_printf(arena, "hwmetric profile -e %s", text_lower(arena, event)));
}

/* Rates of different things cannot be ranked, so they come in the table's order. */
static void write_steps(struct drilling *d, struct out *out, const struct metric *node)
{
	strings names = resolve_next_steps(d->catalog, node->entry);

	EACH(name, names) {
		const struct step *latest = NULL;

		EACH(step, d->steps)
			if (same(step->metric->name, *name) && same(step->metric->pmu, node->pmu))
				latest = step;
		if (latest && latest->value->threshold == THRESHOLD_BAD)
			write_step(d, out, latest);
	}
}

static bool is_built_in_leaf(struct drilling *d, const struct entry *node)
{
	const char *group = arena_printf(d->program->arena, "%s_group", node->field[FIELD_NAME]);

	return !resolve_is_of_time(node) && !catalog_has_vendors(d->catalog) &&
	       !catalog_group(d->catalog, group).count;
}

static void write_trail(struct drilling *d, struct out *out, const struct finding *trail)
{
	struct arena *arena = d->program->arena;
	const char *label = " Path: ", *event;
	const struct entry *last;

	if (trail->pmu)
		label = arena_printf(arena, " Path on %s: ", trail->pmu);
	if (!trail->path.count) {
		out_paragraph(out, label, 3,
			      arena_printf(arena, "none; %s",
					   or_else(reason_text(arena, trail->reason),
						   "nothing is over its threshold")));
		return;
	}
	last = trail->path.at[trail->path.count - 1]->output->metric->entry;
	out_paragraph(out, label, 3, steps_of(arena, trail->path));
	render_advice(out, last);
	event = sample_event(arena, last);
	if (event && trail->pmu)
		event = arena_printf(arena, "%s/%s/", trail->pmu, event);
	if (event)
		out_paragraph(
			out, "   To find the code: ", 3,
			arena_printf(arena, "hwmetric profile -e %s", text_lower(arena, event)));
	write_steps(d, out, trail->path.at[trail->path.count - 1]->output->metric);
	if (is_built_in_leaf(d, last))
		out_paragraph(out, "   To go deeper: ", 3, catalog_advice(d->catalog));
}

static bool on_start(void *context, struct measurement *m, struct error *error)
{
	struct drilling *d = context;

	return d->stat.start(d->stat.context, m, error);
}

static bool on_snapshot(void *context, const struct snapshot *snapshot)
{
	struct drilling *d = context;

	d->has_snapshot = true;
	return d->stat.snapshot(d->stat.context, snapshot);
}

static void on_slice(void *context, const uint64_t *cells)
{
	struct drilling *d = context;

	d->stat.slice(d->stat.context, cells);
}

/* The time's own path is the answer unless a pipeline's takes it further. */
static finding_list answers_of(const struct drilling *d)
{
	finding_list answers = { 0 };
	bool goes_on = false;

	EACH(trail, d->trails)
		goes_on |= trail->path.count > 0;
	if (!goes_on && (d->of_time.path.count || d->of_time.reason)) {
		PUSH(d->program->arena, answers, d->of_time);
		if (d->of_time.path.count)
			return answers;
	}
	EACH(trail, d->trails)
		PUSH(d->program->arena, answers, *trail);
	return answers;
}

static bool write_trails(struct drilling *d, struct error *error)
{
	struct display *display = &d->options->display;
	enum output_format format = display->render.format;
	finding_list answers = answers_of(d);

	if (!d->level || display->quiet)
		return true;
	EACH(answer, answers) {
		if (format == FORMAT_TEXT)
			write_trail(d, display->output.out, answer);
		else if (format == FORMAT_PERF_CSV)
			render_perf_csv_finding(display->renderer, d->latest, answer);
		else
			render_finding(display->renderer, d->latest, 0, answer);
	}
	return destination_flush(&display->output, error);
}

/* Programs that read the other formats expect no functions. */
static bool show_code(struct drilling *d, struct error *error)
{
	const struct stat_options *o = d->options;
	finding_list answers = answers_of(d);

	if (o->display.quiet || o->display.render.format != FORMAT_TEXT)
		return true;
	if (!d->level || d->is_off_cpu || process_signal() || o->asked.request.target.bpf_program)
		return true;
	EACH(answer, answers)
		if (answer->path.count)
			return drill_to_code(d->options, &d->stat, answer->path, error);
	return drill_to_code(d->options, &d->stat, (node_path){ 0 }, error);
}

int stat_drill(struct program *program, struct stat_options *options, const struct run_hooks *hooks)
{
	struct drilling d = { .program = program, .options = options, .stat = *hooks };
	struct drill_hooks drilling = { .run = *hooks, .level_done = level_done };
	struct error error;

	drilling.run.context = &d;
	drilling.run.start = on_start;
	drilling.run.snapshot = on_snapshot;
	drilling.run.slice = on_slice;
	drilling.run.progress = NULL;
	if (!measure_drill(program->arena, &options->asked.request, &drilling, &error) ||
	    !write_trails(&d, &error) || !show_code(&d, &error))
		return program_fail(program, &error);
	return status_or_signal(d.status);
}

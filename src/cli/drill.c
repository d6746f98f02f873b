/* stat --drill: each level as it is measured, then the path that was taken. */
#include "base/text.h"
#include "cli/stat.h"
#include "result/topdown.h"

/* The heaviest branch so far, for one core type. */
struct trail {
	const char *pmu;
	strings steps;
	const struct metric *last;
	const char *doubt; /* in words */
};

struct drilling {
	struct program *program;
	struct stat_options *options;
	struct run_hooks stat;
	VEC(struct trail) trails;
	unsigned level;
	int status;
	bool has_snapshot; /* of the level in hand */
};

static struct trail *trail_of(struct drilling *d, const char *pmu)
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

/* A run that names no bottleneck on a core type, as when it ran elsewhere, keeps an earlier path.
 */
static void follow(struct drilling *d, const struct topdown *tree)
{
	struct arena *arena = d->program->arena;
	struct trail *trail = trail_of(d, tree->pmu);
	char room[NUMBER_ROOM];

	if (!tree->bottleneck) {
		trail->doubt = reason_text(arena, tree->verdict);
		return;
	}
	trail->steps = (strings){ 0 };
	for (const struct node *node = next_step(tree, NULL); node; node = next_step(tree, node)) {
		trail->last = node->output->metric;
		PUSH(arena, trail->steps,
		     arena_printf(arena, "%s (%s%%)", trail->last->name,
				  format_fixed(room, node->value->value, 1, false)));
	}
}

/* The levels above have been shown already. */
static const struct results *only_level(struct arena *arena, const struct results *all, int level)
{
	struct results *results = CLONE(arena, all);
	size_t outputs = all->graph->outputs.count, count = all->buckets.count * outputs;

	results->values = arena_copy(arena, all->values, count * sizeof(*all->values));
	for (size_t i = 0; level > 1 && i < count; i++)
		if (all->graph->outputs.at[i % outputs].level < level)
			results->values[i].present = false;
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
	results = measure_total(m);
	trees = topdown_trees(d->program->arena, results, 0);
	d->level++;
	d->status = measure_status(m);
	EACH(tree, trees)
		follow(d, tree);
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

static void write_trail(struct drilling *d, struct out *out, const struct trail *trail)
{
	struct arena *arena = d->program->arena;
	const char *label = " Path: ", *event;

	if (trail->pmu)
		label = arena_printf(arena, " Path on %s: ", trail->pmu);
	if (!trail->last) {
		out_paragraph(out, label, 3,
			      arena_printf(arena, "none; %s",
					   or_else(trail->doubt, "nothing is over its threshold")));
		return;
	}
	out_paragraph(out, label, 3, text_join(arena, trail->steps, " > "));
	render_advice(out, trail->last->entry);
	event = sample_event(arena, trail->last->entry);
	if (event && trail->pmu)
		event = arena_printf(arena, "%s/%s/", trail->pmu, event);
	if (event)
		out_paragraph(out, "   To find the code: ", 3,
			      arena_printf(arena, "perf record -e %s", text_lower(arena, event)));
}

static bool on_start(void *context, struct measurement *m, struct error *error)
{
	struct drilling *d = context;

	return d->stat.start(d->stat.context, m, error);
}

static bool on_snapshot(void *context, const struct snapshot *snapshot)
{
	struct drilling *d = context;

	(void)snapshot;
	d->has_snapshot = true;
	return true;
}

static bool write_trails(struct drilling *d, struct error *error)
{
	struct display *display = &d->options->display;
	bool is_text = display->render.format == FORMAT_TEXT;

	if (!d->level || display->quiet)
		return true;
	EACH(trail, d->trails)
		write_trail(d, is_text ? display->output.out : d->program->out, trail);
	return destination_flush(&display->output, error);
}

int stat_drill(struct program *program, struct stat_options *options, const struct run_hooks *hooks)
{
	struct drilling d = { .program = program, .options = options, .stat = *hooks };
	struct drill_hooks drilling = { .run = *hooks, .level_done = level_done };
	struct error error;

	drilling.run.context = &d;
	drilling.run.start = on_start;
	drilling.run.snapshot = on_snapshot;
	drilling.run.progress = NULL;
	if (!measure_drill(program->arena, &options->asked.request, &drilling, &error) ||
	    !write_trails(&d, &error))
		return program_fail(program, &error);
	return status_or_signal(d.status);
}

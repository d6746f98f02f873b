/* The top-down tree as text, in 80 columns. */
#include <stdio.h>

#include "base/text.h"
#include "render/rows.h"

/* In percent. The default set leaves out causes with less of the time than this. */
#define LEAST_SHOWN 0.5

enum {
	NAME_WIDTH = 40,
	SHARE_WIDTH = 7,
	MARGIN_WIDTH = 5,
	BAR_WIDTH = 10,
	INDENT = 2
};

static void write_bar(struct renderer *r, double percent)
{
	static const char *const eighths[] = { " ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	int left = (int)(MIN(MAX(percent, 0), 100) / 100 * BAR_WIDTH * 8 + 0.5);

	out_char(r->out, ' ');
	for (int i = 0; i < BAR_WIDTH; i++, left -= 8)
		out_raw(r->out, eighths[MIN(MAX(left, 0), 8)]);
}

static const char *node_colour(const struct node *node)
{
	if (node->value->doubt)
		return COLOUR_ODD;
	if (node->value->threshold == THRESHOLD_BAD && !is_useful_work(node->output))
		return COLOUR_BAD;
	return NULL;
}

/* It is padded only if something follows. */
static void write_margin(struct renderer *r, const struct metric_value *value)
{
	const char *margin = margin_text(r->scratch, value->bounds, value->value, 1);
	bool is_last = !r->options.terminal && !r->options.verbose && !r->options.has_repeats &&
		       value->threshold != THRESHOLD_BAD && !value->doubt && !value->undecided;

	if (is_last && !*margin)
		return;
	out_char(r->out, ' ');
	out_column(r->out, margin, is_last ? 0 : MARGIN_WIDTH);
}

static void write_share(struct renderer *r, const struct node *node, bool has_margins)
{
	const struct metric_value *value = node->value;
	/* The bar and the coverage together leave no room in 80 columns. */
	bool has_room =
		value->coverage >= FULL_COVERAGE || (value->bounds.known && !r->options.verbose);
	char room[NUMBER_ROOM];

	if (value->reason) {
		out_column(r->out, "n/a", -SHARE_WIDTH + 1);
		return;
	}
	out_column(r->out, format_fixed(room, value->value, 1, false), -SHARE_WIDTH + 1);
	out_char(r->out, '%');
	if (has_margins)
		write_margin(r, value);
	if (r->options.terminal && !value->doubt && has_room)
		write_bar(r, value->value);
}

static void write_row(struct renderer *r, const struct tree_row *row, bool has_margins)
{
	const struct node *node = row->node;
	const struct metric_value *value = node->value;
	bool bad = value->threshold == THRESHOLD_BAD;
	ptrdiff_t indent = (ptrdiff_t)INDENT * row->depth;

	if (row->heading) {
		out_char(r->out, '\n');
		out_paragraph(r->out, " ", 1, row->heading);
	}
	out_spaces(r->out, 1 + INDENT + indent);
	text_colour(r, node_colour(node));
	out_column(r->out, metric_title(r->scratch, node->output->metric), NAME_WIDTH - indent);
	write_share(r, node, has_margins);
	if (value->doubt)
		out_printf(r->out, " %s", doubt_mark(value->doubt));
	else if (bad)
		out_raw(r->out, " *");
	else if (value->undecided)
		out_raw(r->out, " ~");
	text_colour(r, COLOUR_OFF);
	if (!bad && !value->undecided && !value->doubt && !value->reason &&
	    (r->options.verbose || r->options.has_repeats))
		out_raw(r->out, "  ");
	text_trust(r, value);
	out_char(r->out, '\n');
}

void render_advice(struct out *out, const struct entry *entry)
{
	const char *brief = entry->field[FIELD_BRIEF], *advice = entry->field[FIELD_ADVICE];
	char sentence[1024];

	if (brief && snprintf(sentence, sizeof(sentence), "%s.", brief) > 0)
		out_paragraph(out, "   ", 3, sentence);
	if (advice && snprintf(sentence, sizeof(sentence), "%s.", advice) > 0)
		out_paragraph(out, "   Try: ", 3, sentence);
}

static void write_verdict(struct renderer *r, const struct topdown *tree, bool briefly)
{
	strings path = path_names(r->scratch, topdown_path(r->scratch, tree));

	if (tree->verdict)
		out_paragraph(r->out,
			      tree->is_under_time ? "\n No pipeline bottleneck is named: "
						  : "\n No bottleneck is named: ",
			      3, reason_text(r->scratch, tree->verdict));
	if (!tree->bottleneck || tree->goes_on)
		return;
	out_char(r->out, '\n');
	text_colour(r, COLOUR_BOLD);
	out_paragraph(r->out, " Bottleneck: ", 3, text_join(r->scratch, path, " > "));
	text_colour(r, COLOUR_OFF);
	if (tree->open_below)
		out_paragraph(
			r->out, "   Below it, ", 3,
			arena_printf(r->scratch, "%s.", reason_text(r->scratch, tree->open_below)));
	if (!briefly)
		render_advice(r->out, tree->bottleneck->output->metric->entry);
}

static const char *key_to_marks(const struct topdown *tree)
{
	bool over = false, undecided = false;

	EACH(node, tree->nodes) {
		if (is_minor_default((*node)->output, (*node)->value))
			continue;
		over |= (*node)->value->threshold == THRESHOLD_BAD && !(*node)->value->doubt;
		undecided |= (*node)->value->undecided && !(*node)->value->doubt;
	}
	if (over && undecided)
		return " (* is over its threshold, ~ may be)";
	if (undecided)
		return " (~ may be over its threshold)";
	return over ? " (* is over its threshold)" : "";
}

bool is_minor_default(const struct output *output, const struct metric_value *value)
{
	return output->of_time && output->by_default && output->level > 1 && !value_caveat(value) &&
	       value->value < LEAST_SHOWN;
}

/* The metrics that go with the tree of the time, but are no shares of it. */
static void write_parallelism(struct renderer *r, const struct results *results, size_t bucket,
			      bool has_margins)
{
	char room[NUMBER_ROOM];

	EACH(output, results->graph->outputs) {
		const struct metric_value *value = results_value(results, bucket, output);

		if (!output->of_time || is_topdown_share(output) || !value->present)
			continue;
		out_spaces(r->out, 1 + INDENT);
		out_column(r->out, metric_title(r->scratch, output->metric), NAME_WIDTH);
		out_column(r->out,
			   value->reason ? "n/a" : format_fixed(room, value->value, 2, false),
			   -SHARE_WIDTH);
		out_char(r->out, ' ');
		if (has_margins)
			out_column(r->out, margin_text(r->scratch, value->bounds, value->value, 2),
				   MARGIN_WIDTH + 1);
		out_text(r->out, output->metric->unit);
		text_trust(r, value);
		out_char(r->out, '\n');
	}
}

void render_trees(struct renderer *r, const struct results *results, size_t bucket, bool of_time)
{
	topdown_list trees = topdown_trees(r->scratch, results, bucket);

	EACH(tree, trees) {
		tree_rows rows = layout_tree(r->scratch, tree);
		bool has_margins = false;

		if (tree->of_time != of_time)
			continue;
		EACH(node, tree->nodes)
			has_margins |= (*node)->value->bounds.known;
		out_raw(r->out, "\n ");
		out_text(r->out, tree_title(r->scratch, trees, tree));
		out_printf(r->out, "%s%s\n", of_time && has_margins ? ", ± where sampled" : "",
			   key_to_marks(tree));
		EACH(row, rows)
			if (!is_minor_default(row->node->output, row->node->value))
				write_row(r, row, has_margins);
		if (of_time)
			write_parallelism(r, results, bucket, has_margins);
		if (!r->options.no_verdict)
			write_verdict(r, tree, results->buckets.count > 1);
	}
}

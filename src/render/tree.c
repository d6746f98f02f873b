/* The top-down tree as text, in 80 columns. */
#include <stdio.h>

#include "base/text.h"
#include "render/rows.h"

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
	if (has_margins) {
		out_char(r->out, ' ');
		out_column(r->out, margin_text(r->scratch, value->bounds, value->value, 1),
			   MARGIN_WIDTH);
	}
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
	const char *path;

	if (tree->verdict)
		out_paragraph(r->out, "\n No bottleneck is named: ", 3,
			      reason_text(r->scratch, tree->verdict));
	if (!tree->bottleneck)
		return;
	path = tree->bottleneck->output->metric->name;
	for (const struct node *node = tree->bottleneck->parent; node; node = node->parent)
		path = arena_printf(r->scratch, "%s > %s", node->output->metric->name, path);
	out_char(r->out, '\n');
	text_colour(r, COLOUR_BOLD);
	out_paragraph(r->out, " Bottleneck: ", 3, path);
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
		over |= (*node)->value->threshold == THRESHOLD_BAD && !(*node)->value->doubt;
		undecided |= (*node)->value->undecided && !(*node)->value->doubt;
	}
	if (over && undecided)
		return " (* is over its threshold, ~ may be)";
	if (undecided)
		return " (~ may be over its threshold)";
	return over ? " (* is over its threshold)" : "";
}

void render_tree(struct renderer *r, const struct results *results, size_t bucket)
{
	topdown_list trees = topdown_trees(r->scratch, results, bucket);

	EACH(tree, trees) {
		tree_rows rows = layout_tree(r->scratch, tree);
		bool has_margins = false;

		EACH(node, tree->nodes)
			has_margins |= (*node)->value->bounds.known;
		out_raw(r->out, "\n ");
		out_text(r->out, tree_title(r->scratch, trees, tree));
		out_printf(r->out, "%s\n", key_to_marks(tree));
		EACH(row, rows)
			write_row(r, row, has_margins);
		if (!r->options.no_verdict)
			write_verdict(r, tree, results->buckets.count > 1);
	}
}

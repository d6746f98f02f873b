/* The top-down of a bucket on a profile's page: its colour, its words and its bar. */
#include "base/text.h"
#include "render/profile_page.h"

/* Light enough for black text, in either colour scheme. */
static const struct {
	const char *class, *colour, *legend;
} hues[HUES] = {
	[HUE_RETIRING] = { .class = "re", .colour = "#8fd6a0", .legend = "retiring" },
	[HUE_FRONT_END] = { .class = "fe", .colour = "#86b9f5", .legend = "front end" },
	[HUE_SPECULATION] = { .class = "sp", .colour = "#f5dd62", .legend = "bad speculation" },
	[HUE_MEMORY] = { .class = "me", .colour = "#f5837a", .legend = "memory" },
	[HUE_CORE] = { .class = "co", .colour = "#c7a2f0", .legend = "core" },
	[HUE_BACK_END] = { .class = "be", .colour = "#f7b267", .legend = "back end" },
	[HUE_OTHER] = { .class = "ot", .colour = "#7fd6d2", .legend = "other" },
	[HUE_UNCLEAR] = { .class = "un", .colour = "#d4d8de", .legend = "no clear bottleneck" },
	[HUE_USER] = { .class = "us", .colour = "#f5c08a", .legend = "user code" },
	[HUE_INLINED] = { .class = "il", .colour = "#fbe3c4", .legend = "inlined" },
	[HUE_KERNEL] = { .class = "ke", .colour = "#a9c4e6", .legend = "kernel" },
	[HUE_THREAD] = { .class = "th", .colour = "#d4d8de", .legend = "thread" },
};

const char *hue_class(struct page *page, enum hue hue)
{
	page->hue_is_used[hue] = true;
	return hues[hue].class;
}

void write_hue_styles(struct out *out)
{
	for (size_t hue = 0; hue < HUES; hue++)
		out_printf(out, ".%s{background:%s}", hues[hue].class, hues[hue].colour);
}

void write_hue_legend(struct page *page)
{
	struct out *out = page->r->out;

	out_raw(out, "<p class=legend>");
	for (size_t hue = 0; hue < HUES; hue++) {
		if (page->hue_is_used[hue])
			out_printf(out, "<span><i class=%s></i>%s</span> ", hues[hue].class,
				   hues[hue].legend);
		page->hue_is_used[hue] = false;
	}
	out_raw(out, "</p>\n");
}

static bool is_named(const struct node *node, const char *word)
{
	return strcasestr(node->output->metric->name, word);
}

/* The back end is told apart at level 2, as memory and the core call for quite different work. */
static enum hue hue_of(const struct node *node)
{
	const struct node *second = NULL;

	for (; node->parent; node = node->parent)
		second = node;
	if (is_named(node, "retiring"))
		return HUE_RETIRING;
	if (is_named(node, "front"))
		return HUE_FRONT_END;
	if (is_named(node, "spec"))
		return HUE_SPECULATION;
	if (!is_named(node, "back"))
		return HUE_OTHER;
	if (second && is_named(second, "mem"))
		return HUE_MEMORY;
	if (second && (is_named(second, "core") || is_named(second, "cpu")))
		return HUE_CORE;
	return HUE_BACK_END;
}

struct diagnosis diagnose(struct arena *arena, const struct results *results, size_t bucket)
{
	const struct topdown *tree = main_tree(arena, results, bucket);
	const struct node *node = tree ? node_to_name(tree) : NULL;
	struct diagnosis diagnosis = { .hue = HUE_UNCLEAR, .brief = "" };

	if (!tree) {
		diagnosis.text = arena_printf(arena, "No top-down: %s",
					      reason_text(arena, reason_of(REASON_FEW_SAMPLES)));
		return diagnosis;
	}
	diagnosis.text = or_else(verdict_text(arena, tree), "No bottleneck is named");
	if (node) {
		diagnosis.hue = hue_of(node);
		diagnosis.brief = tree->bottleneck ? node->output->metric->name : "no stall";
	}
	return diagnosis;
}

static double size_of(const struct node *node)
{
	return MAX(node->value->value, 0);
}

/* Its children share a node's length, if they are all known. */
static void add_lengths(const struct topdown *tree, const struct node *top, double *lengths)
{
	bool is_whole = true;
	double sum = 0;

	EACH(child, tree->nodes) {
		if ((*child)->parent != top)
			continue;
		is_whole &= !value_caveat((*child)->value);
		sum += size_of(*child);
	}
	if (!is_whole || sum < size_of(top) / 2 || sum <= 0) {
		lengths[hue_of(top)] += size_of(top);
		return;
	}
	EACH(child, tree->nodes)
		if ((*child)->parent == top)
			lengths[hue_of(*child)] += size_of(top) * size_of(*child) / sum;
}

static bool has_level_1(const struct topdown *tree)
{
	bool has_any = false;

	EACH(node, tree->nodes) {
		if ((*node)->output->level != 1)
			continue;
		if ((*node)->value->reason)
			return false;
		has_any = true;
	}
	return has_any;
}

static void write_values(struct renderer *r, const struct topdown *tree)
{
	tree_rows rows = layout_tree(r->scratch, tree);

	EACH(row, rows) {
		const struct metric_value *value = row->node->value;

		if (value->reason)
			continue;
		out_spaces(r->out, 3 * (ptrdiff_t)row->depth);
		html_element(r->out, "", row->node->output->metric->name,
			     value->doubt ? " ?" : " ");
		html_element(r->out, "",
			     estimate_text(r->scratch, value->value,
					   bounds_margin(value->bounds, value->value)),
			     "%&#10;");
	}
}

/* Estimates need not add up to 100%, so each part gets its share of what they do add up to. */
static void write_bar(struct page *page, const struct topdown *tree)
{
	struct out *out = page->r->out;
	double lengths[HUES] = { 0 };

	EACH(node, tree->nodes)
		if ((*node)->output->level == 1)
			add_lengths(tree, *node, lengths);
	out_raw(out, "<div class=parts title='");
	write_values(page->r, tree);
	out_raw(out, "'>");
	for (enum hue hue = 0; hue < HUES; hue++)
		if (lengths[hue] >= 0.05)
			out_printf(out, "<i class=%s style='flex:%.1f'></i>", hue_class(page, hue),
				   lengths[hue]);
	out_raw(out, "</div>");
}

void write_topdown_cells(struct page *page, const struct results *results, size_t bucket)
{
	struct renderer *r = page->r;
	const struct topdown *tree = main_tree(r->scratch, results, bucket);
	struct diagnosis diagnosis = diagnose(r->scratch, results, bucket);

	if (tree && has_level_1(tree)) {
		out_raw(r->out, "<td>");
		write_bar(page, tree);
	} else {
		html_element(r->out, "<td class=dim title='", diagnosis.text, "'>n/a");
	}
	html_element(r->out, "<td title='", diagnosis.text, "'>");
	out_html(r->out, diagnosis.brief);
}

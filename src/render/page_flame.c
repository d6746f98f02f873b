/*
 * A flame graph of plain elements, with its roots at the top. A frame's place is in its style, as
 * parts of the whole, so that the page needs no script to be read, and zooming only sets two
 * numbers.
 */
#include "base/text.h"
#include "profile/flame.h"
#include "render/profile_page.h"
#include "symbols/demangle.h"

static const char script[] =
	"<script>for(const graph of document.querySelectorAll('.flame')){"
	"const figure=graph.parentNode,frames=[...graph.children],"
	"search=figure.querySelector('input'),found=figure.querySelector('output'),"
	"caption=figure.querySelector('figcaption'),hint=caption.textContent,"
	"place=(frame,name)=>+frame.style.getPropertyValue(name);"
	"graph.onmouseover=event=>caption.textContent=event.target.title||hint;"
	"graph.onmouseleave=()=>caption.textContent=hint;"
	"graph.onclick=event=>{const isFrame=event.target!=graph;"
	"graph.style.setProperty('--from',isFrame?place(event.target,'--x'):0);"
	"graph.style.setProperty('--span',isFrame?place(event.target,'--w'):1)};"
	"search.hidden=false;"
	"search.oninput=()=>{const word=search.value.toLowerCase(),spans=[];let sum=0,end=0;"
	"for(const frame of frames){"
	"const matches=frame.title.split('\\n')[0].toLowerCase().includes(word);"
	"frame.classList.toggle('faded',!matches);"
	"if(matches)spans.push([place(frame,'--x'),place(frame,'--x')+place(frame,'--w')])}"
	"for(const[from,to]of spans.sort((a,b)=>a[0]-b[0])){"
	"sum+=Math.max(to-Math.max(from,end),0);end=Math.max(end,to)}"
	"found.textContent=word?(100*sum).toFixed(1)+'% is in the frames that match':''}}"
	"</script>\n";

static enum hue hue_of_code(const struct flame_frame *frame)
{
	if (!frame->function)
		return HUE_THREAD;
	if (frame->function->is_kernel)
		return HUE_KERNEL;
	return frame->is_inlined ? HUE_INLINED : HUE_USER;
}

static const char *label_of(struct arena *arena, const struct flame_frame *frame)
{
	if (frame->is_inlined)
		return name_briefly(arena, frame->name);
	return frame->function ? frame->function->short_name : frame->name;
}

static const char *whereabouts(struct arena *arena, const struct flame_frame *frame)
{
	if (!frame->function)
		return "threads of this name";
	if (!frame->is_inlined)
		return frame->function->module;
	return arena_printf(arena, "inlined in %s", frame->function->short_name);
}

static const char *share_of_frame(struct page *page, const struct flame *flame, size_t index)
{
	const struct count *count = results_count(flame->results, index, page->functions->lead);
	struct arena *arena = page->r->scratch;

	if (count->reason)
		return reason_text(arena, count->reason);
	return arena_printf(
		arena, "%s of %s",
		share_text(arena, flame->frames.at[index].share, share_margin(count, flame->total)),
		lead_name(page->functions));
}

static void write_frame(struct page *page, const struct flame *flame, size_t index)
{
	const struct flame_frame *frame = &flame->frames.at[index];
	struct diagnosis diagnosis = { .hue = hue_of_code(frame) };
	struct arena *arena = page->r->scratch;
	struct out *out = page->r->out;

	if (page->has_topdown)
		diagnosis = diagnose(arena, flame->results, index);
	out_printf(out, "<div class='%s%s' style='--x:%.6f;--w:%.6f;--d:%u'",
		   hue_class(page, diagnosis.hue), frame->is_inlined ? " inlined" : "",
		   frame->start, frame->share, frame->depth);
	html_element(out, " title='", frame->name, "&#10;");
	html_element(out, "", whereabouts(arena, frame), ": ");
	out_html(out, share_of_frame(page, flame, index));
	if (diagnosis.text)
		html_element(out, "&#10;", diagnosis.text, "");
	html_element(out, "'>", label_of(arena, frame), "</div>\n");
	arena_reset(arena);
}

static void write_hint(struct page *page, const struct flame *flame)
{
	struct out *out = page->r->out;

	html_element(out, "<figcaption class=dim>A frame's width is its share of ",
		     lead_name(page->functions), ", with what it calls");
	out_raw(out, page->has_topdown ? "; its colour is their bottleneck. " : ". ");
	out_raw(out, "Click one to zoom in, and the top one to zoom out.");
	if (flame->least_share > 0)
		out_printf(out, " Those under %.2f%% are left out.", 100 * flame->least_share);
	if (page->functions->profile->sampling.call_chains)
		out_raw(out, " Code without a frame pointer hides its caller, or all its callers.");
	else
		out_raw(out, " There are no callers, as the profile was taken without -g.");
	out_raw(out, "</figcaption>");
}

static void write_graph(struct page *page, const struct flame *flame, const char *cgroup)
{
	unsigned rows = flame->frames.at[flame->frames.count - 1].depth + 1;
	struct out *out = page->r->out;

	html_element(out, "<figure><header><h2>Flame graph <span class=dim>", or_else(cgroup, ""),
		     "</span></h2><output class=dim></output>");
	out_raw(out, "<input type=search placeholder='Find a function' hidden></header>\n");
	out_printf(out, "<div class=flame style='--rows:%u'>\n", rows);
	for (size_t i = 0; i < flame->frames.count; i++)
		write_frame(page, flame, i);
	out_raw(out, "</div>");
	write_hue_legend(page);
	write_hint(page, flame);
	out_raw(out, "</figure>\n");
}

void write_flame_graphs(struct page *page)
{
	bucket_list wholes = page->functions->whole->buckets;

	for (size_t i = 0; i < wholes.count; i++) {
		struct arena *arena = arena_child(page->r->arena);
		const char *cgroup = wholes.at[i].cgroup;
		struct flame flame = flame_of(arena, page->functions, cgroup ? (int)i : -1);

		if (flame.frames.count)
			write_graph(page, &flame, cgroup);
		arena_free(arena);
	}
	out_raw(page->r->out, script);
}

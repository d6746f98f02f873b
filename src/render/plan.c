/* A plan, for --dry-run. */
#include "base/json_writer.h"
#include "base/text.h"
#include "render/rows.h"

struct view {
	struct arena *arena;
	struct out *out;
	const struct plan *plan;
	strings *users; /* by event: the metrics that use it */
};

static const char *purpose(const struct group *group, size_t member)
{
	const struct event *event = group->members.at[member];

	if (member == group->clock)
		return "clock";
	if (event->index == NO_INDEX)
		return event->constraints.rule.quantity == QUANTITY_SLOTS ? "leader" : "reference";
	return event->use.need == NEED_THRESHOLD ? "threshold" : "value";
}

static strings users_of(const struct view *v, const struct event *event)
{
	return event->index == NO_INDEX ? (strings){ 0 } : v->users[event->index];
}

static const char *cpus_of(struct arena *arena, const struct group *group)
{
	cpuset cpus = { 0 };

	EACH(site, group->sites)
		if (site->cpu >= 0 && (!cpus.count || site->cpu > cpus.at[cpus.count - 1]))
			PUSH(arena, cpus, site->cpu);
	return cpus.count ? cpuset_format(arena, cpus) : NULL;
}

static void write_json_group(const struct view *v, struct json_writer *w, const struct group *group)
{
	json_open_object(w, NULL);
	json_put_text(w, "pmu", group->members.at[0]->pmu->name);
	json_put_text(w, "cpus", cpus_of(v->arena, group));
	json_put_u64(w, "pass", group->pass + 1);
	json_put_bool(w, "pinned", group->pinned);
	json_put_real(w, "time_share", 1.0 / group->rivals);
	json_open_array(w, "events");
	for (size_t i = 0; i < group_counted(group).count; i++) {
		const struct event *event = group->members.at[i];

		json_wrap(w, "\n      ");
		json_open_object(w, NULL);
		json_put_text(w, "name", event->name);
		json_put_text(w, "encoding", event_encoding(v->arena, event));
		json_put_text(w, "purpose", purpose(group, i));
		json_put_texts(w, "metrics", users_of(v, event));
		json_close(w);
	}
	json_close(w);
	json_close(w);
}

static void text_group(const struct view *v, const struct group *group)
{
	const char *cpus = cpus_of(v->arena, group);
	struct out *out = v->out;

	out_printf(out, "\nGroup %zu: ", (size_t)(group - v->plan->groups.at) + 1);
	out_text(out, arena_printf(v->arena, "%s%s%s", group->members.at[0]->pmu->name,
				   cpus ? ", CPUs " : "", or_else(cpus, "")));
	if (v->plan->passes > 1)
		out_printf(out, ", pass %u", group->pass + 1);
	out_printf(out, "%s, about %u%% of the time\n", group->pinned ? ", pinned" : "",
		   (100 + group->rivals / 2) / group->rivals);
	for (size_t i = 0; i < group_counted(group).count; i++) {
		const struct event *event = group->members.at[i];
		strings users = users_of(v, event);

		out_raw(out, "  ");
		out_column(out, event->name, 40);
		out_char(out, ' ');
		out_text(out, event_encoding(v->arena, event));
		if (!same(purpose(group, i), "value"))
			out_printf(out, " (%s)", purpose(group, i));
		out_char(out, '\n');
		if (users.count)
			out_paragraph(out, "      for ", 10, text_join(v->arena, users, ", "));
	}
}

static strings absences(struct arena *arena, const struct graph *graph)
{
	strings lines = { 0 };

	EACH(output, graph->outputs)
		if (metric_refusal(output->metric))
			PUSH(arena, lines,
			     arena_printf(arena, "%s: %s", output->metric->name,
					  reason_text(arena, metric_refusal(output->metric))));
	EACH(shown, graph->shown)
		if (shown->tally->refusal)
			PUSH(arena, lines,
			     arena_printf(arena, "%s: %s", shown->tally->name,
					  reason_text(arena, shown->tally->refusal)));
	return lines;
}

static void write_json(const struct view *v, strings absent, strings left_out, strings notes)
{
	struct json_writer w = { .out = v->out, .spacing = SPACING_AFTER };

	json_open_object(&w, NULL);
	json_wrap(&w, "\n  ");
	json_put_text(&w, "schema", "hwmetric-plan");
	json_put_int(&w, "version", SCHEMA_VERSION);
	json_put_u64(&w, "passes", v->plan->passes);
	json_put_u64(&w, "descriptors", plan_descriptors(v->plan));
	json_wrap(&w, "\n  ");
	json_open_array(&w, "groups");
	EACH(group, v->plan->groups) {
		json_wrap(&w, "\n    ");
		write_json_group(v, &w, group);
	}
	json_close(&w);
	json_wrap(&w, "\n  ");
	json_put_texts(&w, "unmeasurable", absent);
	json_wrap(&w, "\n  ");
	json_put_texts(&w, "left_out", left_out);
	json_wrap(&w, "\n  ");
	json_put_texts(&w, "notes", notes);
	json_wrap(&w, "\n");
	json_close(&w);
}

void render_plan(struct arena *arena, struct out *out, const struct graph *graph,
		 const struct plan *plan, reason_list all_notes, bool json)
{
	strings notes = reason_texts(arena, all_notes);
	struct view v = { .arena = arena,
			  .out = out,
			  .plan = plan,
			  .users = NEW_ARRAY(arena, strings, graph->events.count) };
	strings absent = absences(arena, graph), left_out = { 0 };

	EACH(output, graph->outputs)
		EACH(tally, output->inputs)
			EACH(event, (*tally)->events)
				strings_add_once(arena, &v.users[(*event)->index],
						 output->metric->name);
	EACH(event, plan->left_out)
		PUSH(arena, left_out, (*event)->name);
	if (json) {
		write_json(&v, absent, left_out, notes);
		return;
	}
	out_printf(out, "Plan: %zu group%s in %u pass%s, with %zu descriptor%s\n",
		   plan->groups.count, plural(plan->groups.count), plan->passes,
		   plan->passes == 1 ? "" : "es", plan_descriptors(plan),
		   plural(plan_descriptors(plan)));
	EACH(group, plan->groups)
		text_group(&v, group);
	if (absent.count || left_out.count || notes.count)
		out_char(out, '\n');
	EACH(line, absent)
		out_paragraph(out, "cannot be measured: ", 2, *line);
	if (left_out.count)
		out_paragraph(out, "left out, as only thresholds need them: ", 2,
			      text_join(arena, left_out, ", "));
	EACH(note, notes)
		out_paragraph(out, "note: ", 2, *note);
}

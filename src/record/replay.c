#include "record/replay.h"

#include "base/text.h"
#include "base/wording.h"
#include "result/newcomers.h"

/* Today's tables lie under the recorded definitions, and the user's drop-ins over them. */
static struct catalog *widen_catalog(struct arena *arena, const struct catalog *recorded,
				     const char *events_path, strings *warnings,
				     struct error *error)
{
	struct machine *machine = recorded->machine;
	struct layer_request request = { arena, machine->arch, pmus_core(machine).count > 1,
					 warnings };
	struct catalog *catalog = catalog_new(arena, machine);
	layers all;

	if (!catalog_layers(&request, catalog_paths(arena, events_path), &all, error))
		return NULL;
	EACH(layer, all) {
		bool is_last_compiled =
			!layer->path && (layer == &all.at[all.count - 1] || layer[1].path);

		if (!catalog_add_layer(catalog, layer, error))
			return NULL;
		for (size_t i = recorded->shelves.count; is_last_compiled && i--;)
			catalog_add_table(catalog, recorded->shelves.at[i], error);
	}
	return catalog;
}

static struct map counted_keys(struct arena *arena, const struct plan *plan)
{
	struct map keys = { 0 };

	EACH(group, plan->groups)
		EACH(event, group->members)
			map_add(arena, &keys, (*event)->key);
	return keys;
}

/* An event that a written group has twice is told from the first by its identity alone. */
static void add_copies(struct arena *arena, struct map *keys, const struct plan *plan)
{
	EACH(group, plan->groups)
		EACH(event, group->members)
			map_add(arena, keys, (*event)->identity);
}

static struct map *counted_by_likeness(struct arena *arena, const struct plan *plan)
{
	struct map *events = NEW(arena, struct map);

	EACH(group, plan->groups) {
		EACH(event, group->members) {
			const char *likeness = event_likeness(arena, *event);

			if (likeness && !map_get(events, likeness))
				map_put(arena, events, likeness, (void *)*event);
		}
	}
	return events;
}

/* An event of the graph takes the members with its identity or, if there are none, its key. */
static void bind_members(struct arena *arena, struct plan *plan, const struct graph *graph)
{
	const struct group **first = NEW_ARRAY(arena, const struct group *, graph->events.count);

	for (int by_key = 0; by_key < 2; by_key++) {
		struct map wanted = { 0 };

		EACH(event, graph->events)
			if (!first[(*event)->index] && !(*event)->use.refusal &&
			    (!by_key || (*event)->use.need))
				map_put(arena, &wanted, by_key ? (*event)->key : (*event)->identity,
					*event);
		EACH(group, plan->groups) {
			EACH(member, group->members) {
				const struct event *event = map_get(
					&wanted, by_key ? (*member)->key : (*member)->identity);

				if (!event || (*member)->index != NO_INDEX)
					continue;
				first[event->index] =
					first[event->index] ? first[event->index] : group;
				if (first[event->index]->sites.count == group->sites.count &&
				    !memcmp(first[event->index]->sites.at, group->sites.at,
					    group->sites.count * sizeof(struct site)))
					*member = event;
			}
		}
	}
}

static bool check_measurable(struct arena *arena, const struct replay *replay, struct error *error)
{
	const struct graph *graph = replay->graph;
	const char *path = replay->recording->path, *name;
	const struct reason *lack;

	EACH(output, graph->outputs)
		if (!metric_refusal(output->metric))
			return true;
	if (!graph->outputs.count)
		return true;
	name = graph->outputs.at[0].metric->name;
	lack = metric_refusal(graph->outputs.at[0].metric);
	if (lack->code == REASON_NOT_RECORDED && lack->names.count)
		return FAIL(
			error, ERROR_FAILED,
			"%s cannot give %s: %s is not in the recording; record again with -M %s",
			path, name, lack->names.at[0], name);
	return FAIL(error, ERROR_FAILED, "%s cannot give %s: %s", path, name,
		    reason_text(arena, lack));
}

static void leave_out_time(strings *groups)
{
	size_t kept = 0;

	EACH(group, *groups)
		if (!same(*group, TIME_GROUP))
			groups->at[kept++] = *group;
	groups->count = kept;
}

/* Metrics that are chosen now bring their own notes, which replace those of the same kind. */
static void note_chosen_metrics(struct notes *notes, reason_list fresh)
{
	reason_list recorded = notes->all;

	notes->all = (reason_list){ 0 };
	EACH(note, recorded)
		if (!reasons_have_code(fresh, *note))
			PUSH(notes->arena, notes->all, *note);
	EACH(note, fresh)
		notes_add(notes, *note);
}

/* The run noted its own formulas, but an early release did not know that the fractions mislead. */
static void note_recorded_metrics(struct notes *notes, reason_list fresh)
{
	EACH(note, fresh)
		if ((*note)->code == REASON_FRACTIONS && !reasons_have_code(notes->all, *note))
			notes_add(notes, *note);
}

static bool apply_options(struct recording *recording, const struct replay_request *request,
			  struct error *error)
{
	struct header *header = &recording->header;
	const struct bucket_kind *recorded = bucket_kind_of(header->result.bucket_kind);

	if (request->bucket_kind_given) {
		header->result.bucket_kind = request->result.bucket_kind;
		header->result.cache_level = request->result.cache_level;
	}
	if (header->selection.sampled && header->result.bucket_kind != BY_MACHINE)
		return FAIL(error, ERROR_INVALID, "%s is a profile, and cannot be split by %s",
			    recording->path, bucket_kind_of(header->result.bucket_kind)->name);
	if (bucket_kind_of(header->result.bucket_kind)->is_process &&
	    recorded->basis != BUCKETS_OF_THREADS)
		return FAIL(error, ERROR_INVALID,
			    "%s does not tell processes apart; record with --per-process",
			    recording->path);
	header->result.no_scale |= request->result.no_scale;
	header->result.time_scaling |= request->result.time_scaling;
	header->selection.perf_layout = request->perf_layout;
	header->selection.hybrid_merge |= request->hybrid_merge;
	header->selection.split_instances = bucket_kind_of(header->result.bucket_kind)->is_one_cpu;
	return true;
}

/* A thread that idles beside one that works holds nothing up, so their times make no sum. */
static bool check_time_divides(const struct replay *replay, struct error *error)
{
	EACH(output, replay->graph->outputs)
		if (output->of_time)
			return FAIL(
				error, ERROR_INVALID,
				"where the time went can be shown only by the buckets that %s was "
				"recorded with; choose other metrics with -M",
				replay->recording->path);
	return true;
}

static bool start_summing(struct arena *arena, struct replay *replay, struct error *error)
{
	struct recording *recording = replay->recording;
	struct header *header = &recording->header;
	struct result_request summing = { .graph = replay->graph,
					  .plan = header->plan,
					  .target = &header->target,
					  .machine = header->catalog->machine,
					  .options = header->result,
					  .notes = &header->notes };

	replay->aggregator = aggregator_new(arena, &summing, error);
	if (!replay->aggregator)
		return false;
	replay->feed =
		aggregator_add_feed(replay->aggregator, arena, header->plan, &header->target);
	recording->feed = replay->feed;
	if (recording->one_thread)
		replay->newcomers = newcomer_feeds_new(arena, replay->aggregator, header->plan,
						       &header->target);
	return true;
}

struct replay *replay_new(struct arena *arena, struct recording *recording,
			  const struct replay_request *request, struct error *error)
{
	struct header *header = &recording->header;
	struct replay *replay = NEW(arena, struct replay);
	struct resolve_request resolving = { .catalog = header->catalog,
					     .target = &header->target,
					     .selection = &header->selection,
					     .refusals = &header->refusals };
	bool regroups_tasks = request->bucket_kind_given && !target_has_cpus(&header->target) &&
			      request->result.bucket_kind != header->result.bucket_kind;

	replay->recording = recording;
	if (!apply_options(recording, request, error))
		return NULL;
	add_copies(arena, &recording->keys, header->plan);
	header->refusals.recorded = &recording->keys;
	if (request->as_perf || regroups_tasks)
		leave_out_time(&header->selection.default_groups);
	if (request->metrics.count) {
		/* A profile's own events say what its time is, and what it is ranked by. */
		bool needs_events =
			header->selection.sampled && !header->selection.default_groups.count;

		if (!needs_events && !request->keeps_events)
			header->selection.events.count = 0;
		header->selection.default_groups.count = 0;
		header->selection.recorded_metrics = header->selection.metrics;
		header->selection.metrics = request->metrics;
		header->selection.no_merge = false;
		recording->keys = counted_keys(arena, header->plan);
		header->refusals.alike = counted_by_likeness(arena, header->plan);
		resolving.catalog = widen_catalog(arena, header->catalog, request->events_path,
						  &replay->warnings, error);
	}
	replay->catalog = resolving.catalog;
	replay->graph = resolving.catalog ? resolve(arena, &resolving, error) : NULL;
	if (!replay->graph || (request->metrics.count && !check_measurable(arena, replay, error)))
		return NULL;
	if (regroups_tasks && !check_time_divides(replay, error))
		return NULL;
	if (request->metrics.count)
		note_chosen_metrics(&header->notes, graph_notes(arena, replay->graph));
	else
		note_recorded_metrics(&header->notes, graph_notes(arena, replay->graph));
	bind_members(arena, header->plan, replay->graph);
	if (!start_summing(arena, replay, error))
		return NULL;
	return replay;
}

bool replay_next(struct replay *replay, struct snapshot *snapshot)
{
	if (!recording_next(replay->recording, snapshot))
		return false;
	aggregator_take(replay->aggregator, replay->feed, snapshot->cells);
	if (replay->newcomers)
		newcomer_feeds_take(replay->newcomers, snapshot->newcomers);
	aggregator_end_stretch(replay->aggregator, snapshot);
	return true;
}

const struct reason *replay_damage(const struct replay *replay)
{
	const struct recording *recording = replay->recording;

	return NEW_REASON(recording->arena, REASON_RECORDING_DAMAGED, .text = recording->path,
			  .number = (double)recording->line_number);
}

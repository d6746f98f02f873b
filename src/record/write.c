#include "base/json_writer.h"
#include "base/text.h"
#include "base/wording.h"
#include "plan/threads.h"
#include "record/fields.h"
#include "tool/tool.h"

/* A text that is NULL and a flag that is false are left out. */
static void put_text(struct json_writer *w, const char *key, const char *value)
{
	if (value)
		json_put_text(w, key, value);
}

static void put_flag(struct json_writer *w, const char *key, bool value)
{
	if (value)
		json_put_bool(w, key, true);
}

/* The same, for a key that is not the program's own. */
static void put_pair(struct json_writer *w, const char *key, const char *value)
{
	if (!value)
		return;
	json_put_key(w, key);
	json_put_text(w, NULL, value);
}

/* Of /proc only the settings are kept: the rest is large, and says more than a recording should. */
static void write_machine(struct json_writer *w, const struct header *header)
{
	struct machine *machine = header->catalog->machine;

	machine_read_topology(machine);
	machine_origin(machine);
	tool_read_constants(machine, &header->target);
	EACH(group, header->plan->groups)
		EACH(event, group->members)
			pmu_read_all((*event)->pmu);
	put_text(w, "cpuid", machine->cpuid);
	json_open_object(w, "files");
	EACH(file, machine->files)
		if (!starts_with(file->path, "proc/") || starts_with(file->path, "proc/sys/"))
			put_pair(w, file->path, file->text);
	json_close(w);
}

static void write_entries(struct json_writer *w, const struct catalog *catalog,
			  const struct shelf *shelf, enum kind kind)
{
	json_open_array(w, kind_names[kind]);
	EACH(entry, catalog->used[kind]) {
		if ((*entry)->table != shelf->table)
			continue;
		json_open_object(w, NULL);
		json_put_int(w, "line", (*entry)->line);
		for (enum field field = 0; field < FIELD_COUNT; field++)
			put_text(w, field_names[field], (*entry)->field[field]);
		json_close(w);
	}
	json_close(w);
}

static void write_tables(struct json_writer *w, const struct catalog *catalog)
{
	json_open_array(w, "tables");
	for (size_t i = catalog->shelves.count; i--;) {
		const struct shelf *shelf = &catalog->shelves.at[i];

		json_open_object(w, NULL);
		put_text(w, "arch", shelf->table->arch);
		put_text(w, "folder", shelf->table->folder);
		json_put_int(w, "scope", shelf->table->scope);
		json_put_int(w, "origin", shelf->table->origin);
		for (enum kind kind = 0; kind < KIND_COUNT; kind++)
			write_entries(w, catalog, shelf, kind);
		json_close(w);
	}
	json_close(w);
}

static void write_target(struct arena *arena, struct json_writer *w, const struct target *target)
{
	json_put_int(w, "target", target->kind);
	put_text(w, "cpus", cpuset_format(arena, target->cpus));
	json_open_array(w, "threads");
	EACH(thread, target->threads) {
		json_open_object(w, NULL);
		json_put_int(w, "tid", thread->tid);
		json_put_int(w, "pid", thread->pid);
		put_text(w, "name", thread->name);
		json_close(w);
	}
	json_close(w);
	json_open_array(w, "cgroups");
	EACH(cgroup, target->cgroups)
		put_text(w, NULL, cgroup->name);
	json_close(w);
}

static void write_selection(struct json_writer *w, const struct selection *selection)
{
	json_open_array(w, "events");
	EACH(option, selection->events) {
		json_open_object(w, NULL);
		put_text(w, "list", option->list);
		put_text(w, "filter", option->filter);
		put_text(w, "cgroups", option->cgroups);
		json_close(w);
	}
	json_close(w);
	json_put_texts(w, "metrics", selection->metrics);
	json_put_texts(w, "default_groups", selection->default_groups);
	put_text(w, "core_type", selection->core_type);
	put_text(w, "modifiers", selection->modifiers);
	json_put_int(w, "latency_mode", selection->latency_mode);
}

/* A reason is stored in words, which need no table to be shown, and with its code. */
static void write_refusals(struct arena *arena, struct json_writer *w,
			   const struct refusals *refusals, const struct graph *graph)
{
	const struct map_slot *slots = refusals->refused.slots;

	put_text(w, "denied", reason_text(arena, refusals->denied));
	put_text(w, "denied_code", reason_code_name(refusals->denied));
	json_open_object(w, "refused");
	for (size_t i = 0; i < refusals->refused.size; i++)
		put_pair(w, slots[i].key, reason_text(arena, slots[i].value));
	json_close(w);
	json_open_object(w, "refused_codes");
	for (size_t i = 0; i < refusals->refused.size; i++)
		put_pair(w, slots[i].key, reason_code_name(slots[i].value));
	json_close(w);
	json_open_array(w, "known");
	EACH(event, graph->events)
		put_text(w, NULL, (*event)->key);
	json_close(w);
}

static void write_sites(struct json_writer *w, const struct group *group)
{
	json_open_array(w, "sites");
	EACH(site, group->sites) {
		json_open_array(w, NULL);
		json_put_int(w, NULL, site->cpu);
		json_put_int(w, NULL, site->thread);
		json_put_int(w, NULL, site->cgroup);
		json_close(w);
	}
	json_close(w);
}

/* The format knows the quantities up to the topdown events. A later one shows in its key. */
static int stored_quantity(const struct event *event)
{
	enum quantity quantity = event->constraints.rule.quantity;

	return (int)(quantity <= QUANTITY_TOPDOWN ? quantity : QUANTITY_NONE);
}

static void write_group(struct json_writer *w, const struct group *group, bool starts_family)
{
	json_open_object(w, NULL);
	json_put_int(w, "source", group->source);
	json_put_int(w, "pass", group->pass);
	json_put_int(w, "rivals", group->rivals);
	json_put_int(w, "clock", group->clock == NO_INDEX ? -1 : (long long)group->clock);
	put_flag(w, "pinned", group->pinned);
	put_flag(w, "written", group->written);
	put_flag(w, "variances", group->has_variances);
	put_flag(w, "part_time", group->part_time);
	if (starts_family)
		write_sites(w, group);
	json_open_array(w, "members");
	EACH(event, group->members) {
		json_open_object(w, NULL);
		put_text(w, "name", (*event)->name);
		put_text(w, "identity", (*event)->identity);
		put_text(w, "key", (*event)->key);
		put_text(w, "pmu", (*event)->pmu->name);
		json_put_int(w, "flags", (*event)->encoding.flags);
		json_put_int(w, "duty", stored_quantity(*event));
		json_close(w);
	}
	json_close(w);
	json_close(w);
}

static void write_version(struct arena *arena, struct json_writer *w, const struct header *header)
{
	strings needs = { 0 };

	for (size_t i = 0; i < LENGTH(stored_needs); i++)
		if (stored_needs[i].applies(header))
			PUSH(arena, needs, stored_needs[i].name);
	json_put_int(w, "version", needs.count || header->has_sections ? RECORDING_VERSION : 1);
	if (needs.count)
		json_put_texts(w, "needs", needs);
}

void record_header(struct arena *arena, struct out *out, const struct header *header,
		   const struct graph *graph)
{
	struct json_writer w = { .out = out };
	const struct plan *plan = header->plan;

	json_open_object(&w, NULL);
	put_text(&w, "format", RECORDING_FORMAT);
	write_version(arena, &w, header);
	put_text(&w, "title", header->title);
	json_put_texts(&w, "notes", reason_texts(arena, header->notes.all));
	json_open_array(&w, "note_codes");
	EACH(note, header->notes.all)
		json_put_text(&w, NULL, reason_code_name(*note));
	json_close(&w);
	for (size_t i = 0; i < LENGTH(stored_flags); i++)
		put_flag(&w, stored_flags[i].name,
			 *(const bool *)((const char *)header + stored_flags[i].offset));
	json_put_int(&w, "aggregation", header->result.bucket_kind);
	json_put_int(&w, "cache_level", header->result.cache_level);
	write_target(arena, &w, &header->target);
	write_selection(&w, &header->selection);
	write_refusals(arena, &w, &header->refusals, graph);
	json_open_array(&w, "groups");
	for (size_t g = 0; g < plan->groups.count; g++)
		write_group(&w, &plan->groups.at[g], plan->groups.at[g].family == g);
	json_close(&w);
	write_tables(&w, header->catalog);
	write_machine(&w, header);
	json_close(&w);
}

static void write_cells(struct json_writer *w, const uint64_t *cells, size_t count)
{
	json_open_array(w, "cells");
	for (size_t i = 0; i < count; i++)
		json_put_u64(w, NULL, MIN(cells[i], INT64_MAX));
	json_close(w);
}

static void write_newcomers(struct json_writer *w, const struct plan *plan, newcomer_list newcomers)
{
	size_t cells = cells_of_one_thread(plan);

	json_open_array(w, "newcomers");
	EACH(newcomer, newcomers) {
		json_open_object(w, NULL);
		json_put_u64(w, "number", newcomer->number);
		json_put_int(w, "tid", newcomer->thread.tid);
		json_put_int(w, "pid", newcomer->thread.pid);
		put_text(w, "name", newcomer->thread.name);
		write_cells(w, newcomer->cells, cells);
		json_close(w);
	}
	json_close(w);
}

void record_snapshot(struct out *out, const struct plan *plan, const struct snapshot *snapshot)
{
	struct json_writer w = { .out = out };

	json_open_object(&w, NULL);
	json_put_u64(&w, "time", snapshot->time);
	if (snapshot->lag)
		json_put_u64(&w, "lag", snapshot->lag);
	put_flag(&w, "ends_run", snapshot->ends_run);
	if (snapshot->ends_run && snapshot->times.has_usage) {
		json_put_real(&w, "user", snapshot->times.user);
		json_put_real(&w, "system", snapshot->times.system);
	}
	if (snapshot->status)
		json_put_int(&w, "status", snapshot->status);
	write_cells(&w, snapshot->cells, plan->cells);
	if (snapshot->newcomers.count)
		write_newcomers(&w, plan, snapshot->newcomers);
	json_close(&w);
}

void record_slice(struct out *out, const struct plan *plan, const uint64_t *cells)
{
	struct json_writer w = { .out = out };

	json_open_object(&w, NULL);
	json_put_text(&w, "section", "slice");
	write_cells(&w, cells, plan->cells);
	json_close(&w);
}

void record_note(struct arena *arena, struct out *out, const struct reason *note)
{
	struct json_writer w = { .out = out };

	json_open_object(&w, NULL);
	json_put_text(&w, "note", reason_text(arena, note));
	json_put_text(&w, "code", reason_code_name(note));
	json_close(&w);
}

void record_end(struct out *out)
{
	struct json_writer w = { .out = out };

	json_open_object(&w, NULL);
	json_put_bool(&w, "complete", true);
	json_close(&w);
}

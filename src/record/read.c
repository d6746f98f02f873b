/* A recording comes from anywhere, so every index in it is checked before it is used. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/text.h"
#include "plan/reading.h"
#include "plan/threads.h"
#include "record/fields.h"
#include "record/profile.h"

#define MAGIC "{\"format\":\"" RECORDING_FORMAT "\""

enum {
	MAX_CELLS = 1 << 26,
	MAX_PASSES = 1 << 16
};

/* The first fault is kept, and reading goes on with harmless values. */
struct reader {
	struct arena *arena;
	struct header *header;
	const char *fault;
};

static const char *text_of(json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static const char *checked_text(struct reader *r, json_t *value, const char *what)
{
	r->fault = or_else(r->fault, json_is_string(value) ? NULL : what);
	return or_else(json_string_value(value), "");
}

static const char *needed_text(struct reader *r, json_t *object, const char *key)
{
	return checked_text(r, json_object_get(object, key), key);
}

static int checked_number(struct reader *r, json_t *value, long long least, long long end,
			  const char *what)
{
	if (json_is_integer(value) && json_integer_value(value) >= least &&
	    json_integer_value(value) < end)
		return (int)json_integer_value(value);
	r->fault = or_else(r->fault, what);
	return (int)least;
}

static int number_below(struct reader *r, json_t *object, const char *key, long long end)
{
	return checked_number(r, json_object_get(object, key), 0, end, key);
}

static strings texts_of(struct reader *r, json_t *object, const char *key)
{
	strings list = { 0 };
	json_t *value;
	size_t i;

	json_array_foreach(json_object_get(object, key), i, value)
		PUSH(r->arena, list, checked_text(r, value, key));
	return list;
}

static void read_entries(struct reader *r, json_t *list, enum kind kind, struct table *table)
{
	json_t *object;
	size_t i;

	json_array_foreach(list, i, object) {
		struct entry entry = { .table = table,
				       .line = number_below(r, object, "line", INT_MAX) };

		for (enum field field = 0; field < FIELD_COUNT; field++)
			entry.field[field] = text_of(object, field_names[field]);
		entry.field[FIELD_NAME] = needed_text(r, object, "name");
		if (kind == KIND_METRIC || kind == KIND_EVENT)
			needed_text(r, object, kind == KIND_METRIC ? "expr" : "terms");
		table_add(table, kind, CLONE(r->arena, &entry));
	}
}

static void read_catalog(struct reader *r, json_t *root)
{
	struct machine *machine = machine_empty(r->arena, needed_text(r, root, "cpuid"));
	struct error unused;
	const char *path;
	json_t *value;
	size_t i;

	json_object_foreach(json_object_get(root, "files"), path, value)
		machine_add_file(machine, path, checked_text(r, value, "files"));
	r->header->catalog = catalog_new(r->arena, machine);
	json_array_foreach(json_object_get(root, "tables"), i, value) {
		struct table *table = NEW(r->arena, struct table);

		*table = (struct table){ .arena = r->arena,
					 .arch = text_of(value, "arch"),
					 .folder = needed_text(r, value, "folder"),
					 .scope = number_below(r, value, "scope", SCOPE_STANDARD),
					 .origin = number_below(r, value, "origin",
								ORIGIN_DROPIN + 1) };
		for (enum kind kind = 0; kind < KIND_COUNT; kind++)
			read_entries(r, json_object_get(value, kind_names[kind]), kind, table);
		table_sort(table);
		catalog_add_table(r->header->catalog, (struct shelf){ table, NULL }, &unused);
	}
}

static struct thread read_thread(struct reader *r, json_t *object)
{
	return (struct thread){ .tid = number_below(r, object, "tid", INT_MAX),
				.pid = number_below(r, object, "pid", INT_MAX),
				.name = needed_text(r, object, "name") };
}

static void read_target(struct reader *r, json_t *root)
{
	struct target *target = &r->header->target;
	strings cgroups = texts_of(r, root, "cgroups");
	json_t *thread;
	size_t i;

	target->kind = number_below(r, root, "target", TARGET_BPF_PROGRAM + 1);
	target->inherit = true; /* it is not stored, and the counts may include children */
	if (!cpuset_parse(r->arena, needed_text(r, root, "cpus"), &target->cpus))
		r->fault = "cpus";
	json_array_foreach(json_object_get(root, "threads"), i, thread)
		PUSH(r->arena, target->threads, read_thread(r, thread));
	EACH(name, cgroups)
		PUSH(r->arena, target->cgroups, { *name, *name });
}

/* The first release stored no codes. */
static const struct reason *recorded(struct arena *arena, const char *text, json_t *code)
{
	if (!text)
		return NULL;
	return NEW_REASON(arena, REASON_RECORDED, .text = text, .detail = json_string_value(code));
}

static void read_reasons(struct reader *r, json_t *root)
{
	struct header *header = r->header;
	json_t *note_codes = json_object_get(root, "note_codes");
	json_t *refused_codes = json_object_get(root, "refused_codes");
	strings notes = texts_of(r, root, "notes");
	const char *key;
	json_t *value;

	header->notes.arena = r->arena;
	for (size_t i = 0; i < notes.count; i++)
		PUSH(r->arena, header->notes.all,
		     recorded(r->arena, notes.at[i], json_array_get(note_codes, i)));
	header->refusals.denied =
		recorded(r->arena, text_of(root, "denied"), json_object_get(root, "denied_code"));
	json_object_foreach(json_object_get(root, "refused"), key, value)
		map_put(r->arena, &header->refusals.refused, key,
			recorded(r->arena, checked_text(r, value, "refused"),
				 json_object_get(refused_codes, key)));
}

static void read_request(struct reader *r, json_t *root)
{
	struct header *header = r->header;
	struct selection *selection = &header->selection;
	json_t *value;
	size_t i;

	for (i = 0; i < LENGTH(stored_flags); i++)
		*(bool *)((char *)header + stored_flags[i].offset) =
			json_is_true(json_object_get(root, stored_flags[i].name));
	header->title = needed_text(r, root, "title");
	header->result.bucket_kind = number_below(r, root, "aggregation", INT_MAX);
	if (!bucket_kind_of(header->result.bucket_kind) ||
	    !bucket_kind_of(header->result.bucket_kind)->of_site)
		r->fault = or_else(r->fault, "aggregation");
	header->result.cache_level = number_below(r, root, "cache_level", INT_MAX);
	json_array_foreach(json_object_get(root, "events"), i, value)
		PUSH(r->arena, selection->events,
		     { needed_text(r, value, "list"), text_of(value, "filter"),
		       text_of(value, "cgroups") });
	selection->metrics = texts_of(r, root, "metrics");
	selection->default_groups = texts_of(r, root, "default_groups");
	selection->core_type = text_of(root, "core_type");
	selection->modifiers = text_of(root, "modifiers");
	selection->latency_mode = number_below(r, root, "latency_mode", LATENCY_MAX + 1);
}

static site_list read_sites(struct reader *r, json_t *list)
{
	const struct target *target = &r->header->target;
	bool has_cpus = target_has_cpus(target);
	site_list sites = { 0 };
	json_t *site;
	size_t i;

	json_array_foreach(list, i, site)
		PUSH(r->arena, sites,
		     { checked_number(r, json_array_get(site, 0), has_cpus ? 0 : -1, MAX_CPUS,
				      "sites"),
		       checked_number(r, json_array_get(site, 1), has_cpus ? -1 : 0,
				      has_cpus ? 0 : (long long)target->threads.count, "sites"),
		       checked_number(r, json_array_get(site, 2), -1,
				      (long long)target->cgroups.count, "sites") });
	return sites;
}

/* Members are stand-ins until a replay binds them to the events of its graph. */
static members read_members(struct reader *r, json_t *list)
{
	members all = { 0 };
	json_t *member;
	size_t i;

	json_array_foreach(list, i, member) {
		struct event event = { .name = needed_text(r, member, "name"),
				       .key = needed_text(r, member, "key"),
				       .identity = needed_text(r, member, "identity"),
				       .index = NO_INDEX,
				       .pmu = pmu_named(r->header->catalog->machine,
							needed_text(r, member, "pmu")),
				       .encoding.flags =
					       (unsigned)number_below(r, member, "flags", INT_MAX),
				       .constraints.rule.quantity = number_below(
					       r, member, "duty", QUANTITY_TOPDOWN + 1) };

		r->fault = or_else(r->fault, event.pmu ? NULL : "pmu");
		event.constraints.rule.whole_core = event_rule_by_key(&event).whole_core;
		PUSH(r->arena, all, CLONE(r->arena, &event));
	}
	return all;
}

static void read_plan(struct reader *r, json_t *root)
{
	struct plan *plan = r->header->plan = NEW(r->arena, struct plan);
	struct group group = { 0 };
	json_t *value;
	size_t i;

	plan->passes = 1;
	r->fault =
		or_else(r->fault, json_is_array(json_object_get(root, "groups")) ? NULL : "groups");
	json_array_foreach(json_object_get(root, "groups"), i, value) {
		if (json_object_get(value, "sites")) {
			group.sites = read_sites(r, json_object_get(value, "sites"));
			group.family = i;
		}
		group.members = read_members(r, json_object_get(value, "members"));
		group.source = number_below(r, value, "source", SOURCE_COUNT);
		group.pass = (unsigned)number_below(r, value, "pass", MAX_PASSES);
		group.rivals = (unsigned)number_below(r, value, "rivals", INT_MAX);
		group.clock = (size_t)checked_number(r, json_object_get(value, "clock"), -1,
						     (long long)group.members.count, "clock");
		group.pinned = json_is_true(json_object_get(value, "pinned"));
		group.written = json_is_true(json_object_get(value, "written"));
		group.has_variances = json_is_true(json_object_get(value, "variances"));
		group.part_time = json_is_true(json_object_get(value, "part_time"));
		r->fault = or_else(r->fault,
				   group.sites.count && group.members.count ? NULL : "groups");
		plan->passes = MAX(plan->passes, group.pass + 1);
		PUSH(r->arena, plan->groups, group);
	}
	readings_lay_out(plan);
	r->fault = or_else(r->fault, plan->cells <= MAX_CELLS ? NULL : "groups");
}

static void close_recording(void *state)
{
	struct recording *recording = state;

	free(recording->line);
	fclose(recording->file);
}

/* The next whole line, or NULL. */
static json_t *next_line(struct recording *recording, struct arena *arena)
{
	struct error ignored;
	ssize_t length;
	int line;

	do {
		errno = 0;
		length = getline(&recording->line, &recording->line_room, recording->file);
		recording->line_number++;
		if (length < 0 && errno == ENOMEM)
			arena_fail(arena);
		if (length < 0 && recording->line)
			*recording->line = '\0';
	} while (length > 0 && !recording->line[strspn(recording->line, " \r\n")]);
	return length > 0 ? json_parse(arena, recording->line, (size_t)length, &line, &ignored)
			  : NULL;
}

static bool is_known_need(const char *name)
{
	for (size_t i = 0; i < LENGTH(stored_needs); i++)
		if (same(stored_needs[i].name, name))
			return true;
	return false;
}

static bool check_version(struct reader *r, json_t *root, struct error *error)
{
	long long version = json_integer_value(json_object_get(root, "version"));
	strings needs = texts_of(r, root, "needs");

	if (version < 1 || version > RECORDING_VERSION)
		return FAIL(
			error, ERROR_FAILED,
			"the recording has format version %lld; this hwmetric reads versions 1 to %d",
			version, RECORDING_VERSION);
	EACH(need, needs)
		if (!r->fault && !is_known_need(*need))
			return FAIL(error, ERROR_FAILED,
				    "the recording has \"%s\", which needs a later hwmetric",
				    *need);
	return true;
}

static bool read_header(struct recording *recording, struct error *error)
{
	struct reader r = { recording->arena, &recording->header, NULL };
	json_t *root = next_line(recording, r.arena);
	strings known;

	if (!root && recording->line &&
	    !strncmp(recording->line, MAGIC, MIN(strlen(recording->line), strlen(MAGIC))))
		return FAIL(
			error, ERROR_FAILED,
			"the recording is cut off or damaged in its header, before any reading");
	if (recording->line && starts_with(recording->line, "PERFILE2"))
		return FAIL(error, ERROR_FAILED,
			    "this is in perf's own format, which only the real perf reads");
	if (!same(text_of(root, "format"), RECORDING_FORMAT))
		return FAIL(error, ERROR_FAILED,
			    "this is not a recording; 'hwmetric stat --save FILE' makes one");
	if (!check_version(&r, root, error))
		return false;
	read_catalog(&r, root);
	read_target(&r, root);
	read_request(&r, root);
	read_reasons(&r, root);
	read_plan(&r, root);
	known = texts_of(&r, root, "known");
	EACH(key, known)
		map_add(r.arena, &recording->keys, *key);
	return !r.fault ||
	       FAIL(error, ERROR_FAILED, "the recording's header is damaged, at \"%s\"", r.fault);
}

struct recording *recording_open(struct arena *arena, const char *path, struct error *error)
{
	struct recording *recording = NEW(arena, struct recording);

	*recording = (struct recording){ .arena = arena, .path = path, .file = fopen(path, "re") };
	if (!recording->file) {
		error_set(error, ERROR_FAILED, "cannot read %s: %m", path);
		return NULL;
	}
	arena_defer(arena, close_recording, recording);
	if (!read_header(recording, error)) {
		error_prefix(error, "%s", path);
		return NULL;
	}
	recording->scratch = arena_child(arena);
	recording->cells = readings_new(arena, recording->header.plan);
	if (!target_has_cpus(&recording->header.target) && recording->header.plan->groups.count)
		recording->one_thread = plan_for_one_thread(arena, recording->header.plan);
	return recording;
}

static bool read_cells(const struct plan *plan, json_t *object, uint64_t *cells)
{
	json_t *list = json_object_get(object, "cells");
	json_t *cell;
	size_t i;

	if (!json_is_array(list) || json_array_size(list) != plan->cells)
		return false;
	json_array_foreach(list, i, cell) {
		if (!json_is_integer(cell) || json_integer_value(cell) < 0)
			return false;
		cells[i] = (uint64_t)json_integer_value(cell);
	}
	return readings_are_valid(plan, cells);
}

static bool read_newcomers(const struct recording *recording, json_t *list, newcomer_list *all)
{
	struct reader r = { .arena = recording->scratch };
	long long least = 0;
	json_t *object;
	size_t i;

	if (list && (!json_is_array(list) || !recording->one_thread))
		return false;
	json_array_foreach(list, i, object) {
		uint64_t *cells = readings_new(r.arena, recording->one_thread);
		int number = checked_number(&r, json_object_get(object, "number"), least, INT_MAX,
					    "number");

		PUSH(r.arena, *all,
		     { .number = (uint64_t)number,
		       .thread = read_thread(&r, object),
		       .cells = cells });
		if (r.fault || !read_cells(recording->one_thread, object, cells))
			return false;
		least = number + 1;
	}
	return true;
}

static bool take_slice(struct recording *recording, json_t *line)
{
	if (!read_cells(recording->header.plan, line, recording->cells))
		return false;
	if (recording->feed)
		feed_slice(recording->feed, recording->cells);
	return true;
}

/* Returns whether the line is a note or a sound section. One that is not known is passed over. */
static bool take_aside(struct recording *recording, json_t *line)
{
	const char *note = text_of(line, "note");

	if (same(text_of(line, "section"), "slice"))
		return take_slice(recording, line);
	if (text_of(line, "section"))
		return recording_take_profile(recording, line);
	if (note)
		notes_add(&recording->header.notes,
			  recorded(recording->scratch, note, json_object_get(line, "code")));
	return note;
}

bool recording_next(struct recording *recording, struct snapshot *snapshot)
{
	newcomer_list newcomers = { 0 };
	json_t *line;

	do {
		arena_reset(recording->scratch);
		line = next_line(recording, recording->scratch);
	} while (take_aside(recording, line));
	recording->complete = json_is_true(json_object_get(line, "complete"));
	if (!read_cells(recording->header.plan, line, recording->cells) ||
	    !read_newcomers(recording, json_object_get(line, "newcomers"), &newcomers))
		return false;
	*snapshot = (struct snapshot){
		.cells = recording->cells,
		.newcomers = newcomers,
		.time = (uint64_t)json_integer_value(json_object_get(line, "time")),
		.lag = (uint64_t)json_integer_value(json_object_get(line, "lag")),
		.status = (int)json_integer_value(json_object_get(line, "status")),
		.ends_run = json_is_true(json_object_get(line, "ends_run"))
	};
	snapshot->times = (struct run_times){ (double)snapshot->time * 1e-9,
					      json_number_value(json_object_get(line, "user")),
					      json_number_value(json_object_get(line, "system")),
					      json_object_get(line, "user") };
	return true;
}

bool is_recording(const char *path)
{
	char start[sizeof(MAGIC)] = "";
	FILE *file = fopen(path, "re");
	bool is = file && fgets(start, sizeof(start), file) && same(start, MAGIC);

	if (file)
		fclose(file);
	return is;
}

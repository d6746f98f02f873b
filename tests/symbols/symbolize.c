/*
 * Drives src/symbols from standard input, so that tests choose what happens between a record and a
 * look-up. Each line is a JSON object with a "do", and is answered by a line of JSON.
 */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "symbols/symbols.h"

struct driver {
	struct arena *arena, *scratch;
	struct symbols *symbols;
	VEC(struct place) places;
};

static const char *text_at(const json_t *request, const char *key)
{
	return json_string_value(json_object_get(request, key));
}

static uint64_t number_at(const json_t *request, const char *key)
{
	return (uint64_t)json_integer_value(json_object_get(request, key));
}

static pid_t pid_at(const json_t *request, const char *key)
{
	return (pid_t)number_at(request, key);
}

/* Each byte as the character of that number, since names need not be UTF-8. */
static json_t *bytes_of(struct arena *arena, const char *text)
{
	char *spelled, *end;

	if (!text)
		return json_null();
	spelled = end = arena_alloc(arena, 2, strlen(text) + 1);
	for (const unsigned char *byte = (const void *)text; *byte; byte++) {
		if (*byte >= 0x80)
			*end++ = (char)(0xc0 | *byte >> 6);
		*end++ = (char)(*byte >= 0x80 ? *byte & 0xbf : *byte);
	}
	return json_string(spelled);
}

static void map(struct driver *driver, const json_t *request)
{
	const json_t *id = json_object_get(request, "build_id");
	uint8_t bytes[20];
	struct mapping_record record = { .pid = pid_at(request, "pid"),
					 .time = number_at(request, "time"),
					 .start = number_at(request, "start"),
					 .length = number_at(request, "length"),
					 .file_offset = number_at(request, "offset"),
					 .path = text_at(request, "path"),
					 .build_id = bytes,
					 .build_id_size = MIN(json_array_size(id), sizeof(bytes)),
					 .inode = number_at(request, "inode"),
					 .generation = number_at(request, "generation") };

	for (size_t i = 0; i < record.build_id_size; i++)
		bytes[i] = (uint8_t)json_integer_value(json_array_get(id, i));
	symbols_map(driver->symbols, &record);
}

static json_t *sample(struct driver *driver, const json_t *request)
{
	uint64_t address = number_at(request, "address");
	pid_t pid = pid_at(request, "pid");

	PUSH(driver->arena, driver->places,
	     pid ? symbols_place(driver->symbols, pid, address)
		 : symbols_kernel_place(driver->symbols, address));
	return json_integer((json_int_t)driver->places.count - 1);
}

static json_t *name(struct driver *driver, struct place place)
{
	const struct function *function = symbols_function(driver->symbols, place);

	return json_pack(
		"{so so so sI sI sI ss?}", "name", bytes_of(driver->scratch, function->name),
		"short_name", bytes_of(driver->scratch, function->short_name), "module",
		bytes_of(driver->scratch, function->module->name), "module_index",
		(json_int_t)function->module->index, "identity", (json_int_t)(intptr_t)function,
		"offset", (json_int_t)place.offset, "unnamed", reason_code_name(function->unnamed));
}

static json_t *frames(struct driver *driver, struct place place)
{
	source_frames found = symbols_frames(driver->symbols, driver->scratch, place);
	json_t *list = json_array();

	EACH(frame, found)
		json_array_append_new(
			list, json_pack("[ooi]", bytes_of(driver->scratch, frame->function),
					bytes_of(driver->scratch, frame->file), (int)frame->line));
	return list;
}

static json_t *source(struct driver *driver, struct place place, const char *file)
{
	strings lines = symbols_source(driver->symbols, driver->scratch, place.module, file);
	json_t *list = json_array();

	EACH(line, lines)
		json_array_append_new(list, bytes_of(driver->scratch, *line));
	return list;
}

static json_t *look_up(struct driver *driver, const char *verb, const json_t *request)
{
	size_t index = number_at(request, "place");

	if (index >= driver->places.count)
		abort();
	if (same(verb, "name"))
		return name(driver, driver->places.at[index]);
	if (same(verb, "frames"))
		return frames(driver, driver->places.at[index]);
	return source(driver, driver->places.at[index], text_at(request, "file"));
}

static void read_ahead(struct driver *driver, size_t place)
{
	if (place < driver->places.count)
		symbols_read_ahead(driver->symbols, driver->places.at[place].module);
}

static json_t *answer(struct driver *driver, const json_t *request)
{
	const char *verb = text_at(request, "do");
	struct task_record task = { .pid = pid_at(request, "pid"),
				    .tid = pid_at(request, "tid"),
				    .parent_pid = pid_at(request, "parent"),
				    .time = number_at(request, "time") };

	if (same(verb, "map"))
		map(driver, request);
	else if (same(verb, "fork"))
		symbols_fork(driver->symbols, &task);
	else if (same(verb, "exec"))
		symbols_exec(driver->symbols, task.pid, task.time);
	else if (same(verb, "exit"))
		symbols_exit(driver->symbols, &task);
	else if (same(verb, "refresh"))
		symbols_refresh(driver->symbols);
	else if (same(verb, "ahead"))
		read_ahead(driver, number_at(request, "place"));
	else if (same(verb, "read_all"))
		symbols_read_all_processes(driver->symbols);
	else if (same(verb, "read"))
		return json_boolean(symbols_read_process(driver->symbols, task.pid));
	else if (same(verb, "sample"))
		return sample(driver, request);
	else
		return look_up(driver, verb, request);
	return json_null();
}

static void serve(struct arena *arena)
{
	struct driver driver = { .arena = arena,
				 .scratch = arena_child(arena),
				 .symbols = symbols_new(arena) };
	char line[16384];

	while (fgets(line, sizeof(line), stdin)) {
		json_t *request = json_loads(line, 0, NULL), *reply = answer(&driver, request);

		json_dumpf(reply, stdout, JSON_ENCODE_ANY);
		putchar('\n');
		fflush(stdout);
		json_decref(request);
		json_decref(reply);
		arena_reset(driver.scratch);
	}
}

int main(void)
{
	static jmp_buf guard;
	struct arena *arena;

	if (setjmp(guard))
		abort();
	arena = arena_new(&guard);
	serve(arena);
	arena_free(arena);
	return 0;
}

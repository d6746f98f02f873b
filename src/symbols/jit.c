/*
 * Names for the code that a process generates, from its /tmp/perf-PID.map. Both /tmp and PID are
 * as the process sees them. Anyone can write in /tmp, and maps are left behind there for the next
 * process with that pid, so one counts only if its owner and its time fit the process.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/jit_map.h"
#include "symbols/module.h"
#include "tool/proc.h"

#define LARGEST_MAP (1 << 30)
#define LARGEST_STATUS (1 << 20)
/* In ns. Files are stamped by a clock that moves in ticks, and a process's birth is too. */
#define STAMP_SLACK 50000000

struct jit_module {
	const char *path;
	uid_t owner;
	int64_t born, ended; /* stamps */
	uint64_t samples;
	struct arena *arena; /* of `map`; NULL until it is read */
	struct jit_map map;
	struct stat read_as;
	bool may_have_grown;
};

/* The last number on the line, which is the pid in the innermost namespace. */
static pid_t own_pid(const char *status, pid_t otherwise)
{
	const char *line = strstr(status, "\nNSpid:"), *number;

	if (!line)
		return otherwise;
	number = strchrnul(line + 1, '\n');
	while (is_digit(number[-1]))
		number--;
	return (pid_t)strtol(number, NULL, 10);
}

/* The 22nd field of /proc/PID/stat. The second is a name in brackets, and may hold anything. */
static int64_t birth_of(struct arena *scratch, pid_t pid)
{
	const char *path = arena_printf(scratch, "/proc/%d/stat", pid);
	const char *stat = file_read(scratch, path, LARGEST_STATUS, NULL);
	strings fields = text_split(scratch, stat ? strrchr(stat, ')') : NULL, " ");
	uint64_t ticks;

	if (fields.count <= 20 || !parse_u64(fields.at[20], &ticks))
		return 0;
	return stamp_of_boot() + (int64_t)from_ticks(ticks);
}

struct module_state *jit_new(struct symbols *symbols, pid_t pid, int64_t born)
{
	struct module_state *module = module_new(symbols, MODULE_JIT, "[jit]");
	struct jit_module *jit = NEW(symbols->arena, struct jit_module);
	struct arena *scratch = arena_child(symbols->arena);
	const char *status = file_read(scratch, arena_printf(scratch, "/proc/%d/status", pid),
				       LARGEST_STATUS, NULL);

	jit->path =
		arena_printf(symbols->arena, "/tmp/perf-%d.map", own_pid(or_else(status, ""), pid));
	jit->owner = status ? (uid_t)number_after(status, "\nUid:") : geteuid();
	jit->born = born ? born : birth_of(scratch, pid);
	jit->ended = INT64_MAX - STAMP_SLACK;
	module->jit = jit;
	module->root = process_root(symbols, pid);
	module->unnamed = NEW_REASON(symbols->arena, REASON_NO_JIT_MAP, .text = jit->path);
	arena_free(scratch);
	return module;
}

static bool belongs(const struct jit_module *jit, const struct stat *status)
{
	int64_t written = stamp_of(status->st_mtim);

	if (status->st_uid != jit->owner && status->st_uid != geteuid() && status->st_uid != 0)
		return false;
	return written >= jit->born - STAMP_SLACK && written <= jit->ended + STAMP_SLACK;
}

static int open_map(const struct module_state *module)
{
	struct stat status;
	int fd = open_regular(module->root, module->jit->path, O_NOFOLLOW, &status);

	if (fd < 0 || belongs(module->jit, &status))
		return fd;
	close(fd);
	return -1;
}

/* It is held, since a container's /tmp goes with the container. */
static void look_for_map(struct symbols *symbols, struct module_state *module)
{
	int fd = module->fd < 0 ? open_map(module) : -1;

	if (fd >= 0)
		module_hold(symbols, module, fd);
}

void jit_sampled(struct symbols *symbols, struct module_state *module)
{
	uint64_t samples = ++module->jit->samples;

	if (!(samples & (samples - 1)) || samples % 1024 == 0)
		look_for_map(symbols, module);
}

void jit_ended(struct symbols *symbols, struct module_state *module, int64_t stamp)
{
	module->jit->ended = stamp;
	look_for_map(symbols, module);
}

void jit_refresh(struct module_state *module)
{
	module->jit->may_have_grown = true;
}

static void read_map_from(struct jit_module *jit, int fd)
{
	struct stat status;
	size_t size;
	char *text;

	if (fd < 0 || is_unchanged(fd, &jit->read_as))
		return;
	if (fstat(fd, &status) || !belongs(jit, &status) || status.st_size > LARGEST_MAP)
		return;
	jit->map = (struct jit_map){ 0 };
	arena_reset(jit->arena);
	size = (size_t)status.st_size;
	text = read_start(jit->arena, fd, &size);
	jit->map = jit_map_parse(jit->arena, text, size);
	jit->read_as = status;
}

/* The path goes first, as some runtimes write a new map in the place of the old. */
static void read_map(struct symbols *symbols, struct module_state *module)
{
	struct arena *holder = arena_child(symbols->arena);
	int fd = arena_own_fd(holder, open_map(module));

	if (!module->jit->arena)
		module->jit->arena = arena_child(symbols->arena);
	module->jit->may_have_grown = false;
	read_map_from(module->jit, fd >= 0 ? fd : module->fd);
	arena_free(holder);
}

/* A function that is compiled again, at another address, is still the same function. */
const struct function *jit_function(struct symbols *symbols, struct module_state *module,
				    uint64_t address)
{
	struct function *function;
	const char *name;

	if (!module->jit->arena || module->jit->may_have_grown)
		read_map(symbols, module);
	name = jit_map_find(&module->jit->map, address);
	if (!name)
		return function_of_whole(symbols, module);
	function = map_get(&module->functions, name);
	if (function)
		return function;
	function = NEW(symbols->arena, struct function);
	function->name = function->short_name = text_copy(symbols->arena, name);
	function->module = &module->public;
	map_put(symbols->arena, &module->functions, function->name, function);
	return function;
}

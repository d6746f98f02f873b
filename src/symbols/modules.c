/*
 * Which file is behind a mapping. A path is only a hint: by the time that names are wanted it may
 * lead nowhere, or to a newer build, and inside a container it never led to the same place. So a
 * file is found as soon as it is mapped, checked against what the kernel said of it, and held open.
 */
#include "symbols/module.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define DELETED " (deleted)"

static void close_files(void *state)
{
	const struct symbols *symbols = state;

	EACH(module, symbols->modules)
		if ((*module)->fd >= 0)
			close((*module)->fd);
}

struct symbols *symbols_new(struct arena *arena)
{
	struct symbols *symbols = NEW(arena, struct symbols);
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	symbols->arena = arena;
	symbols->most_open_files = MIN(limit.rlim_cur / 4, 4096);
	arena_defer(arena, close_files, symbols);
	symbols->processes = processes_new(symbols);
	symbols->unknown = module_new(symbols, MODULE_UNKNOWN, "[unknown]");
	symbols->unknown->unnamed = reason_of(REASON_NOT_MAPPED);
	symbols->kernel = module_new(symbols, MODULE_KERNEL, "[kernel]");
	symbols->vdso = module_new(symbols, MODULE_VDSO, "[vdso]");
	return symbols;
}

struct module_state *module_new(struct symbols *symbols, enum module_kind kind, const char *path)
{
	struct module_state *module = NEW(symbols->arena, struct module_state);

	module->public.kind = kind;
	module->public.index = symbols->modules.count;
	module->public.path = text_copy(symbols->arena, path);
	module->public.name = file_name(module->public.path);
	module->root = OWN_ROOT;
	module->fd = -1;
	PUSH(symbols->arena, symbols->modules, module);
	return module;
}

void module_lacks_names(struct symbols *symbols, struct module_state *module, enum reason_code code)
{
	if (!module->unnamed || module->unnamed->code != code)
		module->unnamed = NEW_REASON(symbols->arena, code, .text = module->public.path);
}

char *hexadecimal(struct arena *arena, const uint8_t *bytes, size_t size)
{
	char *text = arena_alloc(arena, 1, size * 2 + 1);

	for (size_t i = 0; i < size; i++) {
		text[i * 2] = "0123456789abcdef"[bytes[i] >> 4];
		text[i * 2 + 1] = "0123456789abcdef"[bytes[i] & 15];
	}
	return text;
}

void module_hold(struct symbols *symbols, struct module_state *module, int fd)
{
	if (symbols->open_files >= symbols->most_open_files) {
		close(fd);
		return;
	}
	module->fd = fd;
	symbols->open_files++;
}

static void let_go(struct symbols *symbols, struct module_state *module)
{
	if (module->fd < 0)
		return;
	close(module->fd);
	module->fd = -1;
	symbols->open_files--;
}

void module_unmapped(struct symbols *symbols, struct module_state *module)
{
	if (!--module->mappings && !module->is_sampled)
		let_go(symbols, module);
}

/* File systems give a new file the inode of one just deleted, with another generation. */
static bool has_generation(int fd, uint64_t generation)
{
	union {
		long room; /* the request's size says long, but an int is written */
		uint32_t value;
	} found = { 0 };

	return !generation || ioctl(fd, FS_IOC_GETVERSION, &found) ||
	       found.value == (uint32_t)generation;
}

/*
 * Devices are not compared: on btrfs and overlayfs, stat gives another than the kernel's records.
 * A file's ctime cannot be set back as its mtime can, but deleting the file moves it too.
 */
static bool is_file_of(struct symbols *symbols, struct arena *scratch,
		       const struct identity *identity, int fd, const struct stat *status)
{
	struct timespec written = status->st_nlink ? status->st_ctim : status->st_mtim;

	if (identity->build_id)
		return same(identity->build_id, elf_build_id_of(symbols, scratch, fd));
	return status->st_ino == identity->inode && stamp_of(written) <= identity->mapped &&
	       has_generation(fd, identity->generation);
}

struct search {
	struct symbols *symbols;
	struct arena *scratch;
	struct identity identity;
	int fd; /* belongs to `scratch` */
	struct stat status;
};

static bool try_path(struct search *search, int root, const char *path)
{
	struct arena *holder = arena_child(search->scratch);
	int fd = arena_own_fd(holder, open_regular(root, path, 0, &search->status));

	if (fd >= 0 &&
	    is_file_of(search->symbols, holder, &search->identity, fd, &search->status)) {
		search->fd = fd;
		return true;
	}
	arena_free(holder);
	return false;
}

/*
 * The kernel's records give a path from the process's root, and /proc gives it from ours. A file
 * that has no path now can still be reached through /proc; map_files is only for root.
 */
static bool find_file(struct search *search, const struct mapping_record *record, int root,
		      const char *path)
{
	const char *program = arena_printf(search->scratch, "/proc/%d/exe", record->pid);
	const char *mapped =
		arena_printf(search->scratch, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
			     record->pid, record->start, record->start + record->length);

	if (root != OWN_ROOT && try_path(search, root, path))
		return true;
	return try_path(search, OWN_ROOT, path) || try_path(search, OWN_ROOT, mapped) ||
	       try_path(search, OWN_ROOT, program);
}

static bool is_module_of(const struct module_state *module, const struct identity *identity)
{
	const struct identity *known = &module->identity;

	if (identity->build_id)
		return same(known->build_id, identity->build_id);
	if (known->inode != identity->inode)
		return false;
	return !known->generation || !identity->generation ||
	       known->generation == identity->generation;
}

static struct module_state *find_module(const struct symbols *symbols, const char *path,
					const struct identity *identity)
{
	struct module_state *module = map_get(&symbols->modules_by_path, path);

	while (module && !is_module_of(module, identity))
		module = module->same_path;
	return module;
}

static struct module_state *add_module(struct symbols *symbols, const char *path,
				       const struct identity *identity)
{
	struct module_state *module = module_new(symbols, MODULE_FILE, path);

	module->identity = *identity;
	if (identity->build_id)
		module->identity.build_id = text_copy(symbols->arena, identity->build_id);
	module->public.build_id = module->identity.build_id;
	module->same_path = map_get(&symbols->modules_by_path, path);
	map_put(symbols->arena, &symbols->modules_by_path, module->public.path, module);
	return module;
}

static bool is_held_intact(const struct module_state *module)
{
	return module && module->fd >= 0 && is_unchanged(module->fd, &module->status);
}

static bool was_found_as(const struct module_state *module, const struct stat *status)
{
	return module->was_found && module->status.st_size == status->st_size &&
	       stamp_of(module->status.st_mtim) == stamp_of(status->st_mtim);
}

/* The module of a file that has just been found, which holds it from now on. */
static struct module_state *adopt(struct search *search, int root, const char *path)
{
	struct symbols *symbols = search->symbols;
	struct identity *identity = &search->identity;
	struct module_state *module;
	int fd;

	/* So that one build is one module, whether or not its record had the build id. */
	if (!identity->build_id)
		identity->build_id = elf_build_id_of(symbols, search->scratch, search->fd);
	module = find_module(symbols, path, identity);
	if (!module || (!identity->build_id && !was_found_as(module, &search->status)))
		module = add_module(symbols, path, identity);
	/* One that has been read is still reading from the descriptor that it had. */
	if (is_held_intact(module) || module->elf)
		return module;
	let_go(symbols, module);
	module->root = root;
	module->status = search->status;
	module->was_found = true;
	fd = fcntl(search->fd, F_DUPFD_CLOEXEC, 0);
	if (fd >= 0)
		module_hold(symbols, module, fd);
	return module;
}

static struct module_state *look_for_module(struct search *search,
					    const struct mapping_record *record, const char *path)
{
	struct symbols *symbols = search->symbols;
	struct module_state *module = find_module(symbols, path, &search->identity);
	int root;

	if (is_held_intact(module))
		return module;
	root = process_root(symbols, record->pid);
	if (find_file(search, record, root, path))
		return adopt(search, root, path);
	/* Without a build id, what was found before may have been written over since. */
	if (module && (search->identity.build_id || !module->was_found))
		return module;
	module = add_module(symbols, path, &search->identity);
	module->root = root;
	return module;
}

struct module_state *module_of_file(struct symbols *symbols, const struct mapping_record *record)
{
	struct search search = { .symbols = symbols,
				 .scratch = arena_child(symbols->arena),
				 .identity.mapped = stamp_of_monotonic(record->time),
				 .fd = -1 };
	size_t length = strlen(record->path);
	struct module_state *module;

	if (record->build_id_size) {
		search.identity.build_id =
			hexadecimal(search.scratch, record->build_id, record->build_id_size);
	} else {
		search.identity.inode = record->inode;
		search.identity.generation = record->generation;
	}
	if (name_ends_with(record->path, DELETED))
		length -= strlen(DELETED);
	module = look_for_module(&search, record, arena_text(search.scratch, record->path, length));
	arena_free(search.scratch);
	return module;
}

static void explain_absence(struct symbols *symbols, struct module_state *module)
{
	const char *path = module->public.path;
	struct stat status;
	int fd = open_regular(module->root, path, 0, &status);

	if (fd >= 0) {
		close(fd);
		module_lacks_names(symbols, module, REASON_MODULE_REBUILT);
		return;
	}
	module->unnamed =
		NEW_REASON(symbols->arena, REASON_MODULE_UNREADABLE, .text = path,
			   .detail = errno == EINVAL ? "it is not a regular file"
						     : arena_printf(symbols->arena, "%m"));
}

int module_open(struct symbols *symbols, struct arena *arena, struct module_state *module)
{
	struct search search = {
		.symbols = symbols, .scratch = arena, .identity = module->identity, .fd = -1
	};

	/* The build id is read again, as a copy over the file may have kept its size and time. */
	if (is_held_intact(module) &&
	    same(module->identity.build_id, elf_build_id_of(symbols, arena, module->fd)))
		return module->fd;
	if (try_path(&search, module->root, module->public.path) ||
	    try_path(&search, OWN_ROOT, module->public.path))
		return search.fd;
	explain_absence(symbols, module);
	return -1;
}

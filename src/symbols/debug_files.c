/*
 * Finds separate debug files where GDB does: by build id, and by the name in .gnu_debuglink. One
 * is used only if it is proved to be of the same build. Nothing is ever fetched from a network.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/elf_file.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

struct wanted {
	struct symbols *symbols;
	struct arena *arena;
	const struct module_state *module;
	const char *build_id; /* if NULL, the checksum is the proof */
	uint32_t checksum;
	strings paths;
};

/* The CRC-32 of gzip. */
static uint32_t checksum_of(int fd)
{
	uint32_t table[256], sum = UINT32_MAX;
	uint8_t buffer[16384];
	ssize_t got;

	for (uint32_t byte = 0; byte < LENGTH(table); byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
	}
	for (off_t at = 0; (got = pread(fd, buffer, sizeof(buffer), at)) > 0; at += got)
		for (ssize_t i = 0; i < got; i++)
			sum = table[(sum ^ buffer[i]) & 255] ^ sum >> 8;
	return ~sum;
}

static int open_if_wanted(const struct wanted *wanted, int root, const char *path)
{
	struct arena *holder = arena_child(wanted->arena);
	struct stat status;
	int fd = arena_own_fd(holder, open_regular(root, path, 0, &status));
	/* A link often names a file just as the module is named, and so leads to the module. */
	bool is_wanted = fd >= 0 && (status.st_ino != wanted->module->status.st_ino ||
				     status.st_dev != wanted->module->status.st_dev);

	if (is_wanted && wanted->build_id)
		is_wanted = same(wanted->build_id, elf_build_id_of(wanted->symbols, holder, fd));
	else if (is_wanted)
		is_wanted = checksum_of(fd) == wanted->checksum;
	if (is_wanted)
		return fd;
	arena_free(holder);
	return -1;
}

/* A container's own debug files go first, but the host may have them when it does not. */
static int open_wanted(const struct wanted *wanted)
{
	EACH(path, wanted->paths) {
		int fd = open_if_wanted(wanted, wanted->module->root, *path);

		if (fd < 0 && wanted->module->root != OWN_ROOT)
			fd = open_if_wanted(wanted, OWN_ROOT, *path);
		if (fd >= 0)
			return fd;
	}
	return -1;
}

static strings debug_folders(struct arena *arena)
{
	strings folders = text_split(arena, getenv("HWMETRIC_DEBUG_PATH"), ":");

	PUSH(arena, folders, SYSTEM_FOLDER);
	return folders;
}

static void add_build_id_paths(struct wanted *wanted)
{
	strings folders = debug_folders(wanted->arena);

	if (!wanted->build_id)
		return;
	EACH(folder, folders)
		PUSH(wanted->arena, wanted->paths,
		     arena_printf(wanted->arena, "%s/.build-id/%.2s/%s.debug", *folder,
				  wanted->build_id, wanted->build_id + 2));
}

/* The section holds a name, padding to four bytes, and the checksum. */
static void add_link_paths(struct wanted *wanted, const struct elf_file *file)
{
	struct arena *arena = wanted->arena;
	const char *beside = file_folder(arena, wanted->module->public.path), *name;
	strings folders = debug_folders(arena);
	struct section section;
	const Elf_Data *link;

	if (!elf_file_section_named(file, ".gnu_debuglink", &section))
		return;
	link = elf_file_contents(file, &section);
	if (!link || link->d_size < 8 || !memchr(link->d_buf, '\0', link->d_size - 4))
		return;
	name = link->d_buf;
	if (strchr(name, '/'))
		return;
	wanted->checksum = elf_file_word(file, name + link->d_size - 4);
	PUSH(arena, wanted->paths, file_join(arena, beside, name));
	PUSH(arena, wanted->paths, arena_printf(arena, "%s/.debug/%s", beside, name));
	EACH(folder, folders) {
		PUSH(arena, wanted->paths, arena_printf(arena, "%s%s/%s", *folder, beside, name));
		PUSH(arena, wanted->paths, file_join(arena, *folder, name));
	}
}

int find_debug_file(struct symbols *symbols, struct arena *arena, const struct module_state *module,
		    const struct elf_file *file)
{
	struct wanted wanted = { .symbols = symbols,
				 .arena = arena,
				 .module = module,
				 .build_id = elf_file_build_id(arena, file) };

	add_build_id_paths(&wanted);
	add_link_paths(&wanted, file);
	return open_wanted(&wanted);
}

int find_shared_debug_file(struct symbols *symbols, struct arena *arena,
			   const struct module_state *module, const char *path,
			   const char *build_id)
{
	struct wanted wanted = {
		.symbols = symbols, .arena = arena, .module = module, .build_id = build_id
	};

	add_build_id_paths(&wanted);
	if (path[0] != '/')
		path = file_join(arena, file_folder(arena, module->public.path), path);
	PUSH(arena, wanted.paths, path);
	return open_wanted(&wanted);
}

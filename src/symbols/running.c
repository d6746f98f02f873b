/* What processes had mapped before the records began. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/module.h"
#include "tool/proc.h"

enum {
	LARGEST_MAPS = 1 << 28
};

/* As in "7f10-7f20 r-xp 00026000 fe:00 1835 /usr/lib/libc.so.6". */
static void read_mapping(struct symbols *symbols, pid_t pid, const char *line)
{
	struct mapping_record record = { .pid = pid };
	const char *rights = strchr(line, ' ');
	int path_at = 0;
	uint64_t end;

	if (!rights || strlen(rights) < 4 || rights[3] != 'x')
		return;
	/* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers */
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n",
		   &record.start, &end, &record.file_offset, &record.inode, &path_at) != 4)
		return;
	record.length = end - record.start;
	record.path = line + path_at;
	symbols_map(symbols, &record);
}

static bool read_mappings(struct symbols *symbols, struct arena *scratch, pid_t pid,
			  const char *tid)
{
	const char *path = arena_printf(scratch, "/proc/%d/task/%s/maps", pid, tid);
	char *rest = file_read(scratch, path, LARGEST_MAPS, NULL);

	if (!rest || !*rest)
		return false;
	while (rest)
		read_mapping(symbols, pid, strsep(&rest, "\n"));
	return true;
}

static bool read_process(struct symbols *symbols, struct arena *scratch, pid_t pid)
{
	bool is_read = false;
	strings threads;

	if (!file_list(scratch, arena_printf(scratch, "/proc/%d/task", pid), &threads))
		return false;
	/* The first thread may have ended before the others, and then it shows no mappings. */
	for (size_t i = 0; i < threads.count && !is_read; i++)
		is_read = read_mappings(symbols, scratch, pid, threads.at[i]);
	if (!is_read)
		return false;
	EACH(thread, threads)
		process_add_thread(symbols, pid, (pid_t)strtol(*thread, NULL, 10));
	return true;
}

bool symbols_read_process(struct symbols *symbols, pid_t task)
{
	struct arena *scratch = arena_child(symbols->arena);
	const char *status = file_read(scratch, arena_printf(scratch, "/proc/%d/status", task),
				       LARGEST_MAPS, NULL);
	bool is_read = false;

	if (status)
		is_read = read_process(symbols, scratch, (pid_t)number_after(status, "\nTgid:"));
	arena_free(scratch);
	return is_read;
}

void symbols_read_all_processes(struct symbols *symbols)
{
	struct arena *listing = arena_child(symbols->arena), *scratch = arena_child(listing);
	strings names;

	file_list(listing, "/proc", &names);
	EACH(name, names) {
		uint64_t pid;

		if (parse_u64(*name, &pid))
			read_process(symbols, scratch, (pid_t)pid);
		arena_reset(scratch);
	}
	arena_free(listing);
}

/* libFuzzer's entry point, and the checks and files that a target needs around it. */
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "fuzz.h"

static char scratch[PATH_MAX];

void require(bool holds, const char *property)
{
	if (holds)
		return;
	fprintf(stderr, "this does not hold: %s\n", property);
	abort();
}

bool succeeded(bool good, struct error *error)
{
	require(good || *error->message, "a failure has a message");
	*error->message = '\0';
	return good;
}

void require_json_lines(struct arena *arena, const char *text)
{
	strings lines = text_split(arena, text, "\n");

	EACH(line, lines) {
		json_t *json = json_loads(*line, JSON_DECODE_INT_AS_REAL, NULL);

		require(json, "each line of the JSON formats is JSON");
		json_decref(json);
	}
}

static int discard(void *context, const char *data, size_t size)
{
	(void)context, (void)data, (void)size;
	return 0;
}

struct out *discarding(struct arena *arena)
{
	return out_new(arena, discard, NULL);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

static void remove_scratch(void)
{
	nftw(scratch, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(struct arena *arena, const char *name)
{
	if (!*scratch) {
		snprintf(scratch, sizeof(scratch), "%s/hwmetric-fuzz-XXXXXX",
			 or_else(getenv("TMPDIR"), "/tmp"));
		require(mkdtemp(scratch), "a scratch folder can be made");
		atexit(remove_scratch);
	}
	return file_join(arena, scratch, name);
}

const char *scratch_file(struct arena *arena, const char *name, const char *data, size_t size)
{
	const char *path = scratch_path(arena, name);
	int fd;

	for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
		mkdir(scratch_path(arena, arena_text(arena, name, (size_t)(slash - name))), 0700);
	/* O_TRUNC would make ext4 write the file out at each close. */
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	require(fd >= 0 && write(fd, data, size) == (ssize_t)size && !ftruncate(fd, (off_t)size) &&
			!close(fd),
		"a scratch file can be written");
	return path;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	jmp_buf guard;
	struct arena *arena = arena_new(&guard);

	if (setjmp(guard))
		require(false, "a small input does not run out of memory");
	fuzz_input(arena, arena_text(arena, (const char *)data, size), size);
	arena_free(arena);
	return 0;
}

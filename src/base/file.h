/* Whole files and folders. On failure these leave the cause in errno. */
#pragma once

#include <sys/stat.h>

#include "base/arena.h"

/* The file's bytes with a NUL after them, or NULL; EFBIG if there are more than `limit`. */
char *file_read(struct arena *arena, const char *path, size_t limit, size_t *size);
/* The sorted names in a folder, without hidden ones. */
bool file_list(struct arena *arena, const char *path, strings *names);
bool file_exists(const char *path);
bool file_is_folder(const char *path);
const char *file_name(const char *path);
char *file_folder(struct arena *arena, const char *path);
char *file_join(struct arena *arena, const char *folder, const char *name);

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

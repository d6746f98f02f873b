#include "catalog/folder.h"

#include <limits.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "catalog/source.h"
#include "schema.h"

struct gathering {
	struct arena *arena;
	strings paths;
	struct map file_names;
	strings open; /* real paths of the folders whose lists are being read, outermost first */
	struct map visited; /* those, and the folders that are done */
	struct error *error;
};

static bool add_folder(struct gathering *g, const char *folder);

static void add_file(struct gathering *g, const char *path)
{
	if (map_add(g->arena, &g->file_names, file_name(path)))
		PUSH(g->arena, g->paths, path);
}

static bool add_included(struct gathering *g, const char *folder, const char *name,
			 const char *place)
{
	const char *path = *name == '/' ? name : file_join(g->arena, folder, name);
	char real[PATH_MAX];

	if (!realpath(path, real))
		return FAIL(g->error, ERROR_INVALID, "%s: cannot include %s: %m", place, name);
	if (!file_is_folder(path)) {
		if (!name_ends_with(name, ".json"))
			return FAIL(
				g->error, ERROR_INVALID,
				"%s: cannot include %s: it is neither a .json file nor a folder",
				place, name);
		add_file(g, path);
		return true;
	}
	if (strings_have(g->open, real))
		return FAIL(g->error, ERROR_INVALID,
			    "%s: cannot include %s: the lists include each other in a cycle", place,
			    name);
	if (!map_add(g->arena, &g->visited, text_copy(g->arena, real)))
		return true;
	return add_folder(g, path);
}

static bool read_list(struct gathering *g, const char *folder)
{
	const char *list = file_join(g->arena, folder, INCLUDE_LIST);
	char real[PATH_MAX];
	strings lines;

	if (!source_lines(g->arena, list, &lines, g->error))
		return false;
	if (!realpath(folder, real))
		return FAIL(g->error, ERROR_INVALID, "%s: %m", folder);
	PUSH(g->arena, g->open, text_copy(g->arena, real));
	for (size_t i = 0; i < lines.count; i++) {
		const char *name = lines.at[i];

		if (!*name || *name == '#')
			continue;
		if (!add_included(g, folder, name, arena_printf(g->arena, "%s:%zu", list, i + 1)))
			return false;
	}
	g->open.count--;
	return true;
}

static bool add_folder(struct gathering *g, const char *folder)
{
	strings names;

	if (!file_list(g->arena, folder, &names))
		return FAIL(g->error, ERROR_INVALID, "%s: %m", folder);
	EACH(name, names)
		if (name_ends_with(*name, ".json"))
			add_file(g, file_join(g->arena, folder, *name));
	if (strings_have(names, INCLUDE_LIST))
		return read_list(g, folder);
	return true;
}

static int by_file_name(const void *a, const void *b)
{
	return strcmp(file_name(*(const char *const *)a), file_name(*(const char *const *)b));
}

bool folder_files(struct arena *arena, const char *folder, strings *paths, struct error *error)
{
	struct gathering g = { .arena = arena, .error = error };

	if (!add_folder(&g, folder))
		return false;
	SORT(arena, g.paths, by_file_name);
	*paths = g.paths;
	return true;
}

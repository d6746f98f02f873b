#include "catalog/stack.h"

#include <limits.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "catalog/compiled.h"

/* scripts/get-catalog leaves this in each folder that it installs. */
#define INSTALLED "installed-by-get-catalog"

enum {
	DEEPEST_IN_ARM_TREE = 3
};

struct stack {
	const struct layer_request *request;
	struct arena *arena;
	layers *all;
	struct error *error;
};

static void add_data_folder(struct arena *arena, strings *paths, const char *folder)
{
	const char *path = file_join(arena, folder, "hwmetric/pmu-events");

	if (*folder == '/' && file_exists(path))
		strings_add_once(arena, paths, path);
}

strings catalog_paths(struct arena *arena, const char *option)
{
	const char *list = option ? option : secure_getenv("HWMETRIC_EVENTS_PATH");
	const char *own = secure_getenv("XDG_DATA_HOME"), *home = secure_getenv("HOME");
	const char *shared = secure_getenv("XDG_DATA_DIRS");
	strings paths = { 0 }, folders;

	if (list)
		return text_split(arena, list, ":");
	if (!shared || !*shared)
		shared = "/usr/local/share:/usr/share";
	folders = text_split(arena, shared, ":");
	/* XDG lists the most important first, and a later layer wins. */
	for (size_t i = folders.count; i--;)
		add_data_folder(arena, &paths, folders.at[i]);
	if (own && *own)
		add_data_folder(arena, &paths, own);
	else if (home)
		add_data_folder(arena, &paths, file_join(arena, home, ".local/share"));
	return paths;
}

static const char *real_path(struct arena *arena, const char *path)
{
	char real[PATH_MAX];

	return path && realpath(path, real) ? text_copy(arena, real) : "";
}

/* The first of the folders, a list with ';', that `path` has; or NULL. */
static const char *folder_in(struct arena *arena, const char *path, const char *list)
{
	strings names = text_split(arena, list, ";");

	EACH(name, names) {
		const char *inner = file_join(arena, path, *name);

		if (file_is_folder(inner))
			return inner;
	}
	return NULL;
}

static bool gather_files(struct stack *s, const char *folder, int depth, strings *paths)
{
	strings names;

	if (!file_list(s->arena, folder, &names))
		return FAIL(s->error, ERROR_INVALID, "%s: %m", folder);
	EACH(name, names) {
		const char *path = file_join(s->arena, folder, *name);

		if (name_ends_with(*name, ".json"))
			PUSH(s->arena, *paths, path);
		else if (depth && file_is_folder(path) && !gather_files(s, path, depth - 1, paths))
			return false;
	}
	return true;
}

/* Where Arm's repository keeps its CPUs, if `path` is that folder or one above it; or NULL. */
static const char *arm_tree_in(struct arena *arena, const char *path)
{
	const char *real = real_path(arena, path);

	if (name_ends_with(real, "/data/pmu/cpu"))
		return path;
	if (name_ends_with(real, "/data/pmu"))
		return folder_in(arena, path, "cpu");
	return folder_in(arena, path, "data/pmu/cpu;pmu/cpu");
}

static bool add_arm_tree(struct stack *s, const char *folder)
{
	strings paths = { 0 };

	if (!gather_files(s, folder, DEEPEST_IN_ARM_TREE, &paths))
		return false;
	PUSH(s->arena, *s->all, layer_of_files(s->request, folder, paths));
	return true;
}

static bool add_path(struct stack *s, const char *path);

/* What get-catalog took from one source. A vendor's is of no use on another architecture. */
static bool add_installed(struct stack *s, const char *path, const char *name,
			  const struct arch *arch)
{
	const char *folder = file_join(s->arena, path, name);

	if (arch && s->request->arch && s->request->arch != arch)
		return true;
	return !file_exists(file_join(s->arena, folder, INSTALLED)) || add_path(s, folder);
}

static bool add_if_there(struct stack *s, const char *path, const char *name)
{
	const char *folder = folder_in(s->arena, path, name);

	return !folder || add_path(s, folder);
}

/* From the source that says least to that which says most. */
static bool add_parts(struct stack *s, const char *path)
{
	if (!add_installed(s, path, "perf", NULL) || !add_if_there(s, path, "arch"))
		return false;
	if (!add_installed(s, path, "intel", &arch_x86) ||
	    !add_installed(s, path, "arm", &arch_arm64))
		return false;
	if (!folder_in(s->arena, path, "events"))
		return true;
	return add_if_there(s, path, "events") && add_if_there(s, path, "metrics");
}

/*
 * A path may be above its tables: a repository, or one of Intel's model folders. What stands beside
 * their folders is the user's own, and is a layer over them.
 */
static bool add_path(struct stack *s, const char *path)
{
	const char *below = folder_in(s->arena, path, "tools/perf/pmu-events;pmu-events");
	size_t before = s->all->count;
	struct layer layer;

	if (below)
		return add_path(s, below);
	below = arm_tree_in(s->arena, path);
	if (below)
		return add_arm_tree(s, below);
	if (!add_parts(s, path) || !layer_of_path(s->request, path, &layer, s->error))
		return false;
	if (s->all->count == before || layer.rows.count || layer.tables.count)
		PUSH(s->arena, *s->all, layer);
	return true;
}

/* If `path` is among the metrics of one of Intel's models, the folder of its events; or NULL. */
static const char *events_beside(struct stack *s, const char *path)
{
	const char *folder = file_is_folder(path) ? path : file_folder(s->arena, path);
	const char *real = real_path(s->arena, folder), *events;
	strings names = { 0 };

	if (!name_ends_with(real, "/metrics") && !name_ends_with(real, "/metrics/perf"))
		return NULL;
	events = folder_in(s->arena, folder, "../events;../../events");
	if (!events)
		return NULL;
	EACH(layer, *s->all)
		if (same(real_path(s->arena, layer->path), real_path(s->arena, events)))
			return NULL;
	file_list(s->arena, events, &names);
	EACH(name, names)
		if (name_ends_with(*name, "_core.json"))
			return events;
	return NULL;
}

bool catalog_layers(const struct layer_request *request, strings paths, layers *all,
		    struct error *error)
{
	struct stack s = {
		.request = request, .arena = request->arena, .all = all, .error = error
	};

	*all = (layers){ 0 };
	for (unsigned number = 0; number < compiled_layer_count; number++)
		PUSH(s.arena, *all, layer_compiled(request, number));
	EACH(path, paths) {
		const char *events = events_beside(&s, *path);

		if ((events && !add_path(&s, events)) || !add_path(&s, *path))
			return false;
	}
	return true;
}

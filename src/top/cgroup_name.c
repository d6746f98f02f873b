/* Container runtimes are not asked. Their names are read from the files that they keep. */
#include "top/cgroup_name.h"

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#define HEX_DIGITS "0123456789abcdef"
#define KUBERNETES_LOGS "/var/log/containers"
#define DOCKER_CONFIG "/var/lib/docker/containers/%s/config.v2.json"
#define PODMAN_LIST "/var/lib/containers/storage/overlay-containers/containers.json"
#define LXC_PREFIX "lxc.payload."
enum {
	ID_LENGTH = 64,
	SHORT_ID_LENGTH = 12,
	MAX_JSON_FILE = 16 << 20
};

static json_t *read_json(struct arena *arena, const char *path)
{
	size_t size;
	const char *text = file_read(arena, path, MAX_JSON_FILE, &size);
	struct error ignored;
	int line;

	return text ? json_parse(arena, text, size, &line, &ignored) : NULL;
}

/* The kubelet links each container's log as POD_NAMESPACE_CONTAINER-ID.log. */
static const char *kubernetes_name(struct arena *arena, const char *id)
{
	const char *suffix = arena_printf(arena, "-%s.log", id);
	strings logs = { 0 };

	file_list(arena, KUBERNETES_LOGS, &logs);
	EACH(log, logs) {
		strings parts;

		if (!name_ends_with(*log, suffix))
			continue;
		parts = text_split(arena, arena_text(arena, *log, strlen(*log) - strlen(suffix)),
				   "_");
		if (parts.count == 3)
			return arena_printf(arena, "%s/%s/%s", parts.at[1], parts.at[0],
					    parts.at[2]);
	}
	return NULL;
}

static const char *docker_name(struct arena *arena, const char *id)
{
	json_t *config = read_json(arena, arena_printf(arena, DOCKER_CONFIG, id));
	const char *name = json_string_value(json_object_get(config, "Name"));

	return name ? arena_printf(arena, "docker:%s", name + strspn(name, "/")) : NULL;
}

static const char *podman_name(struct arena *arena, const char *id)
{
	json_t *containers = read_json(arena, PODMAN_LIST);

	for (size_t i = 0; i < json_array_size(containers); i++) {
		json_t *container = json_array_get(containers, i);
		const char *name =
			json_string_value(json_array_get(json_object_get(container, "names"), 0));

		if (name && same(json_string_value(json_object_get(container, "id")), id))
			return arena_printf(arena, "podman:%s", name);
	}
	return NULL;
}

/* Failing all those, its first process says the most. */
static const char *container_name(struct proc proc, const struct cgroup *cgroup, const char *id)
{
	const char *name = kubernetes_name(proc.arena, id), *program = NULL;
	struct proc own = { .arena = proc.arena, .root = cgroup->path };
	uint64_t pid;

	if (!name)
		name = docker_name(proc.arena, id);
	if (!name)
		name = podman_name(proc.arena, id);
	if (name)
		return name;
	if (scan_columns(proc_read(own, "cgroup.procs"), &pid, 1))
		program = proc_read(proc, "%d/comm", (int)pid);
	program = program ? text_trim(proc.arena, program, strlen(program)) : "container";
	return arena_printf(proc.arena, "%s:%.*s", program, SHORT_ID_LENGTH, id);
}

/* It is the whole of a folder's name, or as in docker-ID.scope. NULL if there is none. */
static const char *container_id(struct arena *arena, const char *folder)
{
	const char *dash = strrchr(folder, '-'), *id = dash ? dash + 1 : folder;

	if (strspn(id, HEX_DIGITS) != ID_LENGTH || strstr(folder, "conmon"))
		return NULL;
	return arena_text(arena, id, ID_LENGTH);
}

/* systemd writes a character that it keeps for itself as \xNN. */
static const char *unescaped(struct arena *arena, const char *unit)
{
	char *text = text_copy(arena, unit), *end = text;
	uint64_t code;

	while (*unit) {
		bool is_escape = starts_with(unit, "\\x") && strspn(unit + 2, HEX_DIGITS) >= 2 &&
				 parse_u64(arena_printf(arena, "0x%.2s", unit + 2), &code) && code;

		*end++ = (char)(is_escape ? code : (unsigned char)*unit);
		unit += is_escape ? strlen("\\x2d") : 1;
	}
	*end = '\0';
	return text;
}

/* NULL if the folder is no unit and no container. */
static const char *title_of_folder(struct proc proc, const struct cgroup *cgroup,
				   const char *folder)
{
	const char *id = container_id(proc.arena, folder);

	if (id)
		return container_name(proc, cgroup, id);
	if (starts_with(folder, LXC_PREFIX))
		return arena_printf(proc.arena, "lxc:%s", folder + strlen(LXC_PREFIX));
	if (name_ends_with(folder, ".service") || name_ends_with(folder, ".scope"))
		return unescaped(proc.arena, folder);
	return NULL;
}

static bool is_container(struct arena *arena, const char *folder)
{
	return container_id(arena, folder) || starts_with(folder, LXC_PREFIX);
}

/* What lies above the last unit or container is left out, and so are slices in a container. */
const char *cgroup_title(struct proc proc, const struct cgroup *cgroup)
{
	strings folders = text_split(proc.arena, cgroup->name, "/"), kept = { 0 };
	bool in_container = false;

	EACH(folder, folders) {
		const char *title = title_of_folder(proc, cgroup, *folder);

		if (title && !in_container)
			kept.count = 0;
		if (!in_container || !name_ends_with(*folder, ".slice"))
			PUSH(proc.arena, kept, or_else(title, *folder));
		in_container |= is_container(proc.arena, *folder);
	}
	return kept.count ? text_join(proc.arena, kept, "/") : cgroup->name;
}

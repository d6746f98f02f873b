#include "tool/controller.h"

#include "base/file.h"
#include "base/text.h"

struct mount {
	const char *point;
	const char *root; /* the cgroup that is at that point; in a container, not the top one */
	bool is_version_1;
};

/* A controller belongs to version 2 unless version 1 has it. */
static struct mount find_mount(struct proc proc, const char *name)
{
	enum {
		ROOT = 3,
		POINT = 4,
		TYPE = 1,
		OPTIONS = 3
	};
	strings lines = text_split(proc.arena, proc_read(proc, "self/mountinfo"), "\n");
	struct mount unified = { 0 };

	EACH(line, lines) {
		const char *dash = strstr(*line, " - cgroup");
		strings before, after;
		struct mount mount;

		if (!dash)
			continue;
		before = text_split(proc.arena, *line, " ");
		after = text_split(proc.arena, dash, " ");
		if (before.count <= POINT || after.count <= OPTIONS)
			continue;
		mount = (struct mount){ .point = before.at[POINT],
					.root = before.at[ROOT],
					.is_version_1 = same(after.at[TYPE], "cgroup") };
		if (!mount.is_version_1 && !unified.point)
			unified = mount;
		if (mount.is_version_1 && name &&
		    strings_have(text_split(proc.arena, after.at[OPTIONS], ","), name))
			return mount;
	}
	return unified;
}

/* The lines of /proc/PID/cgroup are "id:controllers:path", and version 2 names no controllers. */
static const char *path_of_process(struct proc proc, pid_t pid, const char *name)
{
	strings lines = text_split(proc.arena, proc_read(proc, "%d/cgroup", pid), "\n");

	EACH(line, lines) {
		const char *first = strchr(*line, ':');
		const char *second = first ? strchr(first + 1, ':') : NULL;
		strings names;

		if (!second)
			continue;
		names = text_split(proc.arena,
				   arena_text(proc.arena, first + 1, (size_t)(second - first - 1)),
				   ",");
		if (name ? strings_have(names, name) : !names.count)
			return second + 1;
	}
	return NULL;
}

static struct controller below_mount(struct arena *arena, struct mount mount, const char *path)
{
	while (*path == '/')
		path++;
	return (struct controller){ .folder = *path ? file_join(arena, mount.point, path)
						    : text_copy(arena, mount.point),
				    .mount_length = strlen(mount.point),
				    .is_version_1 = mount.is_version_1 };
}

struct controller controller_of_process(struct arena *arena, struct proc proc, pid_t pid,
					const char *name)
{
	struct mount mount = find_mount(proc, name);
	const char *path = path_of_process(proc, pid, mount.is_version_1 ? name : NULL);

	if (!mount.point || !path || !starts_with(path, mount.root))
		return (struct controller){ 0 };
	return below_mount(arena, mount, path + strlen(mount.root));
}

/* Under version 1, the cgroups of one name in each hierarchy are taken to be the same. */
struct controller controller_of_site(const struct tool_group *group, struct tool_site site,
				     const char *name)
{
	struct mount mount;

	if (!site.cgroup)
		return controller_of_process(group->arena, group->proc, site.thread->pid, name);
	mount = find_mount(group->proc, name);
	if (!mount.point)
		return (struct controller){ 0 };
	return below_mount(group->arena, mount, site.cgroup->name);
}

const char *controller_read(struct proc proc, struct controller controller, const char *file)
{
	const char *text;

	if (!controller.folder)
		return NULL;
	proc.root = controller.folder;
	text = proc_read(proc, "%s", file);
	return text ? arena_printf(proc.arena, "\n%s", text) : NULL;
}

bool controller_cpu_times(struct proc proc, struct controller cgroup, struct cpu_times *times)
{
	const char *text = controller_read(proc, cgroup, "cpu.stat");

	if (!text || !strstr(text, "\nuser_usec"))
		return false;
	times->user = number_after(text, "\nuser_usec") * 1000;
	times->system = number_after(text, "\nsystem_usec") * 1000;
	return true;
}

bool controller_throttling(struct proc proc, struct controller cpu, struct throttling *throttling)
{
	const char *text = controller_read(proc, cpu, "cpu.stat");

	if (!text || !strstr(text, "\nnr_throttled"))
		return false;
	*throttling = (struct throttling){
		.time = cpu.is_version_1 ? number_after(text, "\nthrottled_time")
					 : number_after(text, "\nthrottled_usec") * 1000,
		.periods = number_after(text, "\nnr_periods"),
		.throttled_periods = number_after(text, "\nnr_throttled"),
	};
	return true;
}

bool pressure_read(struct proc proc, const struct controller *cgroup, enum pressure resource,
		   struct stalls *stalls)
{
	static const char names[PRESSURES][sizeof("memory")] = { "cpu", "memory", "io" };
	const char *name = names[resource], *text, *full;

	if (cgroup)
		text = controller_read(proc, *cgroup,
				       arena_printf(proc.arena, "%s.pressure", name));
	else
		text = proc_read(proc, "pressure/%s", name);
	if (!text || !strstr(text, "total="))
		return false;
	full = strstr(text, "full");
	stalls->some = number_after(text, "total=") * 1000;
	stalls->full = full ? number_after(full, "total=") * 1000 : 0;
	return true;
}

const struct reason *pressure_lack(struct proc proc)
{
	struct stalls stalls;

	if (pressure_read(proc, NULL, PRESSURE_CPU, &stalls))
		return NULL;
	return reason_of(REASON_NO_PRESSURE);
}

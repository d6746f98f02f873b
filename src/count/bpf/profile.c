/* stat -b: counting only while a BPF program runs. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "count/bpf/loader.h"

static bool is_run_count(const struct group *group)
{
	return group->members.at[0]->pmu->kind == PMU_TOOL;
}

/* The name of a program's main function, which only its BTF has in full; or NULL. */
static const char *function_of(const struct loader *l, int fd)
{
	struct bpf_func_info first = { 0 };
	struct bpf_prog_info info = { .nr_func_info = 1,
				      .func_info_rec_size = sizeof(first),
				      .func_info = (uintptr_t)&first };
	const struct btf_type *type;
	struct btf *types;
	char name[512] = "";

	if (l->bpf_obj_get_info_by_fd(fd, &info, &(__u32){ sizeof(info) }) || !info.btf_id ||
	    !info.nr_func_info)
		return NULL;
	types = l->btf__load_from_kernel_by_id(info.btf_id);
	type = types ? l->btf__type_by_id(types, first.type_id) : NULL;
	if (type)
		snprintf(name, sizeof(name), "%s",
			 or_else(l->btf__name_by_offset(types, type->name_off), ""));
	l->btf__free(types);
	return *name ? text_copy(l->arena, name) : NULL;
}

static bool is_named(const struct loader *l, int fd, const struct bpf_prog_info *info,
		     const char *name)
{
	char tag[2 * BPF_TAG_SIZE + 1];

	for (size_t i = 0; i < BPF_TAG_SIZE; i++)
		snprintf(tag + 2 * i, 3, "%02x", info->tag[i]);
	if (same_name(tag, name) || same(info->name, name))
		return true;
	return strlen(info->name) == sizeof(info->name) - 1 && starts_with(name, info->name) &&
	       same(function_of(l, fd), name);
}

static int find_by_name(const struct loader *l, const char *name, struct error *error)
{
	struct bpf_prog_info info = { 0 };
	strings ids = { 0 };
	int fd, found = -1;

	for (__u32 id = 0; loader_next_program(l, &id, &fd, &info);
	     info = (struct bpf_prog_info){ 0 }) {
		if (!is_named(l, fd, &info, name)) {
			close(fd);
			continue;
		}
		found = arena_own_fd(l->arena, fd);
		PUSH(l->arena, ids, arena_printf(l->arena, "%u", id));
	}
	if (ids.count > 1)
		error_set(error, ERROR_INVALID,
			  "several BPF programs are '%s'; name one by its id: %s", name,
			  text_join(l->arena, ids, ", "));
	else if (errno != ENOENT)
		error_set(error, ERROR_FAILED, "cannot list the BPF programs: %m; -b needs root");
	else
		error_set(error, ERROR_FAILED, "no BPF program has the name or tag '%s'", name);
	return ids.count == 1 ? found : -1;
}

static int find_program(const struct loader *l, const char *name, struct error *error)
{
	uint64_t id;
	int fd;

	if (strchr(name, '/'))
		fd = l->bpf_obj_get(name);
	else if (strlen(name) < (size_t)2 * BPF_TAG_SIZE && parse_u64(name, &id) &&
		 id <= UINT32_MAX)
		fd = l->bpf_prog_get_fd_by_id((__u32)id);
	else
		return find_by_name(l, name, error);
	if (fd < 0)
		error_set(error, ERROR_FAILED, "cannot open the BPF program %s: %m%s", name,
			  errno == EPERM ? "; -b needs root" : "");
	return arena_own_fd(l->arena, fd);
}

static bool load(struct loader *l, const char *name, struct error *error)
{
	static const char *const programs[] = { "hwmetric_leave", "hwmetric_enter" };
	int fd = find_program(l, name, error);
	const char *function = fd < 0 ? NULL : function_of(l, fd);
	bool good = true;

	if (fd < 0)
		return false;
	if (!function)
		return FAIL(
			error, ERROR_FAILED,
			"the BPF program %s has no BTF, which attaching to it needs; compile it with -g",
			name);
	l->bpf_map__set_max_entries(loader_map(l, "counters"),
				    MAX(l->settings.events, 1) * l->settings.cpus);
	l->bpf_map__set_max_entries(loader_map(l, "sums"), MAX_BPF_EVENTS + 1);
	for (size_t i = 0; i < LENGTH(programs); i++)
		good = good && !l->bpf_program__set_attach_target(loader_program(l, programs[i]),
								  fd, function);
	good = good && !l->bpf_object__load(l->object);
	for (size_t i = 0; i < LENGTH(programs); i++)
		good = good && loader_attach(l, programs[i]);
	return good ||
	       FAIL(error, ERROR_FAILED,
		    "the kernel refuses to attach to the BPF program %s (%s); that needs root, "
		    "and a kernel that offers fentry and fexit on BPF programs",
		    name, loader_complaint(l));
}

static void *open_groups(struct counters *counters, group_refs groups, struct open_failure *failure)
{
	struct loader *l =
		loader_open(counters, groups, profile_bpf, profile_bpf_size, &failure->error);
	__u32 event = 0;

	if (!l)
		return NULL;
	EACH(group, groups)
		l->settings.events += !is_run_count(*group);
	if (l->settings.events > MAX_BPF_EVENTS) {
		error_set(&failure->error, ERROR_INVALID,
			  "-b counts at most %d events, and this needs %u", MAX_BPF_EVENTS,
			  l->settings.events);
		return NULL;
	}
	if (!load(l, counters->request.target->bpf_program, &failure->error))
		return NULL;
	EACH(group, groups) {
		if (is_run_count(*group))
			continue;
		EACH(site, (*group)->sites) {
			if (!loader_add_counter(l, (*group)->members.at[0], site->cpu,
						loader_map_fd(l, "counters"),
						event * l->settings.cpus + (__u32)site->cpu)) {
				refuse_event(failure, (*group)->members.at[0], *site);
				return NULL;
			}
		}
		event++;
	}
	return l;
}

static void enable(void *state, bool on)
{
	struct loader *l = state;

	l->settings.enabled = on;
	loader_store_settings(l);
}

static void read_groups(void *state, uint64_t *cells)
{
	const struct loader *l = state;
	__u32 event = 0;

	EACH(ref, l->groups) {
		const struct group *group = *ref;
		bool fetched = loader_fetch(l, is_run_count(group) ? MAX_BPF_EVENTS : event++);

		for (size_t site = 0; site < group->sites.count; site++) {
			struct reading *reading = reading_of(cells, group, site);

			loader_fill(l, fetched, group->sites.at[site].cpu, reading);
			if (is_run_count(group))
				reading->enabled = reading->running =
					counters_time_enabled(l->counters);
		}
	}
}

const struct source_ops bpf_program_source = { open_groups, enable, NULL, read_groups };

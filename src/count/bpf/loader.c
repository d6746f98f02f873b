#include "count/bpf/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "base/text.h"

enum {
	LOG_SIZE = 1 << 20
};

static void unload(void *state)
{
	struct loader *loader = state;

	EACH(link, loader->links)
		loader->bpf_link__destroy(*link);
	loader->bpf_object__close(loader->object);
}

static bool load_library(struct loader *loader, struct error *error)
{
	void *library = dlopen("libbpf.so.1", RTLD_LAZY | RTLD_LOCAL);
	bool whole = library;

#define FIND_FUNCTION(name) whole = whole && (*(void **)&loader->name = dlsym(library, #name))
	LIBBPF_FUNCTIONS(FIND_FUNCTION);
	return whole || FAIL(error, ERROR_FAILED, "BPF needs libbpf 1.0 or later: %s", dlerror());
}

struct loader *loader_open(struct counters *counters, group_refs groups, const void *object,
			   size_t size, struct error *error)
{
	struct loader *loader = NEW(counters->arena, struct loader);
	struct bpf_object_open_opts options = { .sz = sizeof(options),
						.kernel_log_size = LOG_SIZE };
	int cpus;

	if (!load_library(loader, error))
		return NULL;
	loader->counters = counters;
	loader->arena = counters->arena;
	loader->groups = groups;
	loader->log = options.kernel_log_buf = arena_alloc(loader->arena, 1, LOG_SIZE + 1);
	loader->links.room = 2; /* so that adding one cannot fail */
	loader->links.at = NEW_ARRAY(loader->arena, struct bpf_link *, loader->links.room);
	arena_defer(loader->arena, unload, loader);
	loader->libbpf_set_print(NULL);
	cpus = loader->libbpf_num_possible_cpus();
	loader->object = cpus > 0 ? loader->bpf_object__open_mem(object, size, &options) : NULL;
	if (!loader->object) {
		error_set(error, ERROR_FAILED, "libbpf cannot open the counting program: %m");
		return NULL;
	}
	loader->settings.cpus = (__u32)cpus;
	loader->sum = NEW_ARRAY(loader->arena, struct bpf_perf_event_value, (size_t)cpus);
	return loader;
}

struct bpf_map *loader_map(const struct loader *loader, const char *name)
{
	return loader->bpf_object__find_map_by_name(loader->object, name);
}

int loader_map_fd(const struct loader *loader, const char *name)
{
	return loader->bpf_map__fd(loader_map(loader, name));
}

struct bpf_program *loader_program(const struct loader *loader, const char *name)
{
	return loader->bpf_object__find_program_by_name(loader->object, name);
}

bool loader_attach(struct loader *loader, const char *program)
{
	struct bpf_link *link = loader->bpf_program__attach(loader_program(loader, program));

	if (link)
		PUSH(loader->arena, loader->links, link);
	return link;
}

bool loader_store_settings(const struct loader *loader)
{
	return !loader->bpf_map_update_elem(loader_map_fd(loader, "settings"), &(__u32){ 0 },
					    &loader->settings, BPF_ANY);
}

bool loader_add_counter(const struct loader *loader, const struct event *event, int cpu, int map,
			__u32 index)
{
	union attribute a = attribute_of(event);
	int fd, cause;

	a.attr.disabled = false;
	a.attr.read_format = 0;
	fd = system_open_event(&a.attr, -1, cpu, -1, 0);
	if (fd < 0)
		return false;
	if (event->encoding.filter &&
	    system_control_event(fd, PERF_EVENT_IOC_SET_FILTER, event->encoding.filter))
		cause = EBADMSG;
	else
		cause = loader->bpf_map_update_elem(map, &index, &fd, BPF_ANY) ? errno : 0;
	system_close_event(fd); /* the map keeps the counter */
	errno = cause;
	return !cause;
}

const char *loader_complaint(const struct loader *loader)
{
	const char *cause = arena_printf(loader->arena, "%m");
	strings lines = text_split(loader->arena, loader->log, "\n");

	lines.count -= lines.count && starts_with(lines.at[lines.count - 1], "processed ");
	return lines.count ? arena_printf(loader->arena, "%s: %s", cause, lines.at[lines.count - 1])
			   : cause;
}

bool loader_fetch(const struct loader *loader, __u32 index)
{
	return !loader->bpf_map_lookup_elem(loader_map_fd(loader, "sums"), &index, loader->sum);
}

void loader_fill(const struct loader *loader, bool fetched, int cpu, struct reading *reading)
{
	fetched = fetched && (__u32)cpu < loader->settings.cpus;
	reading->state = fetched ? READING_GOOD : READING_UNREADABLE;
	if (!fetched)
		return;
	reading->enabled = loader->sum[cpu].enabled;
	reading->running = loader->sum[cpu].running;
	reading->values[0] = loader->sum[cpu].counter;
}

bool loader_next_program(const struct loader *loader, __u32 *id, int *fd,
			 struct bpf_prog_info *info)
{
	const struct bpf_prog_info blank = *info;

	while (!loader->bpf_prog_get_next_id(*id, id)) {
		*info = blank;
		*fd = loader->bpf_prog_get_fd_by_id(*id);
		if (*fd >= 0 &&
		    !loader->bpf_obj_get_info_by_fd(*fd, info, &(__u32){ sizeof(*info) }))
			return true;
		if (*fd >= 0)
			close(*fd);
	}
	return false;
}

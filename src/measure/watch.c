#include "measure/watch.h"

#include <sys/stat.h>

#include "base/text.h"

struct watch watch_new(struct arena *arena, const struct measure_request *request)
{
	struct watch watch = { .arena = arena_child(arena), .request = *request };

	watch.request.target.allow_no_cgroups = true;
	return watch;
}

/* A cgroup that was made again has its old name, but a new inode. */
static const char *shape_now(struct arena *arena, const struct target_request *request,
			     struct error *error)
{
	struct target target;
	strings parts = { 0 };

	if (!target_find(arena, machine_of_host(arena), request, &target, error))
		return NULL;
	if (request->cgroups.count && !target.cgroups.count)
		return "";
	PUSH(arena, parts, cpuset_format(arena, target.cpus));
	EACH(cgroup, target.cgroups) {
		struct stat status = { 0 };

		stat(cgroup->path, &status);
		PUSH(arena, parts, arena_printf(arena, "%llu", (unsigned long long)status.st_ino));
	}
	return text_join(arena, parts, " ");
}

static bool rebuild(struct watch *w, const char *shape, struct error *error)
{
	arena_reset(w->arena);
	*w = (struct watch){ .arena = w->arena, .request = w->request };
	w->request.warnings = &w->warnings;
	if (*shape) {
		struct measurement *m = measure_new(w->arena, &w->request, error);

		w->counters = m ? measure_open(m, w->arena, 0, false, error) : NULL;
		if (!w->counters)
			return false;
		w->m = m->target.cgroups.count || !w->request.target.cgroups.count ? m : NULL;
	}
	w->shape = text_copy(w->arena, shape);
	return true;
}

bool watch_resume(struct watch *w, struct arena *scratch, struct error *error)
{
	const char *shape = shape_now(scratch, &w->request.target, error);

	if (!shape || (!same(shape, w->shape) && !rebuild(w, shape, error)))
		return false;
	if (w->m)
		counters_enable(w->counters, true);
	return true;
}

const struct results *watch_take(struct watch *w, bool pause)
{
	if (!w->m)
		return NULL;
	counters_enable(w->counters, !pause);
	counters_read(w->counters, w->m->cells);
	/* A CPU that went offline and came back looks the same, but its counters stay frozen. */
	EACH(group, w->m->plan->groups)
		for (size_t site = 0; site < group->sites.count; site++)
			if (w->m->cells[reading_at(group, site) + CELL_STATE] == READING_OFFLINE)
				w->shape = NULL;
	digest_add(w->m->digest, &(struct sample){ .cells = w->m->cells });
	return digest_interval(w->m->digest);
}

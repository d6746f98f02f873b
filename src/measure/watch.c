#include "measure/watch.h"

#include <sys/stat.h>

#include "base/text.h"

struct watch watch_new(struct arena *arena, const struct measure_request *request)
{
	struct watch watch = { .arena = arena_child(arena), .request = *request };

	watch.request.target.allow_no_cgroups = true;
	watch.request.first_cgroup_only = true;
	watch.request.result.forgets = true;
	return watch;
}

static bool is_by_cgroup(const struct watch *w)
{
	return w->request.target.cgroups.count;
}

static const char *key_of(struct arena *arena, const struct cgroup *cgroup)
{
	struct stat status = { 0 };

	stat(cgroup->path, &status);
	return arena_printf(arena, "%llu %s", (unsigned long long)status.st_ino, cgroup->name);
}

static void keep(struct watch *w, const char *key, struct part *part)
{
	struct arena *arena = arena_child(w->arena);

	PUSH(w->arena, w->cgroups, { .key = text_copy(arena, key), .arena = arena, .part = part });
}

static void discard(struct watch *w)
{
	arena_reset(w->arena);
	*w = (struct watch){ .arena = w->arena, .request = w->request };
	w->request.warnings = &w->warnings;
}

static bool start(struct watch *w, struct arena *scratch, struct error *error)
{
	struct measurement *m = measure_new(w->arena, &w->request, error);
	const struct target *target;

	if (!m)
		return false;
	target = measure_setup(m).target;
	if (is_by_cgroup(w) && !target->cgroups.count) /* the last one has just gone */
		return true;
	if (!measure_open(m, error))
		return false;
	w->m = m;
	w->cpus = cpuset_format(w->arena, target->cpus);
	if (is_by_cgroup(w))
		keep(w, key_of(scratch, target->cgroups.at), measure_first_part(m));
	return true;
}

/* Returns the keys of those that stay. */
static struct map remove_gone(struct watch *w, struct arena *scratch, strings present)
{
	struct map wanted = { 0 }, staying = { 0 };
	size_t kept = 0;

	EACH(key, present)
		map_add(scratch, &wanted, *key);
	EACH(cgroup, w->cgroups) {
		if (map_get(&wanted, cgroup->key)) {
			map_add(scratch, &staying, cgroup->key);
			w->cgroups.at[kept++] = *cgroup;
			continue;
		}
		measure_remove(w->m, cgroup->part);
		arena_free(cgroup->arena);
	}
	w->cgroups.count = kept;
	return staying;
}

static bool follow_cgroups(struct watch *w, struct arena *scratch, const struct target *now,
			   struct error *error)
{
	strings keys = { 0 };
	struct map staying;

	EACH(cgroup, now->cgroups)
		PUSH(scratch, keys, key_of(scratch, cgroup));
	staying = remove_gone(w, scratch, keys);
	for (size_t i = 0; i < keys.count; i++) {
		struct target one = *now;
		struct part *part;

		if (map_get(&staying, keys.at[i]))
			continue;
		one.cgroups.at = &now->cgroups.at[i];
		one.cgroups.count = 1;
		part = measure_add(w->m, &one, error);
		if (!part)
			return false;
		keep(w, keys.at[i], part);
	}
	return true;
}

bool watch_resume(struct watch *w, struct arena *scratch, struct error *error)
{
	struct target now;

	if (!target_find(scratch, machine_of_host(scratch), &w->request.target, &now, error))
		return false;
	if (!w->m || measure_lost_cpu(w->m) || !same(w->cpus, cpuset_format(scratch, now.cpus)))
		discard(w);
	if (!w->m && (now.cgroups.count || !is_by_cgroup(w)) && !start(w, scratch, error))
		return false;
	if (!w->m)
		return true;
	if (!follow_cgroups(w, scratch, &now, error)) {
		discard(w);
		return false;
	}
	measure_enable(w->m, true);
	return true;
}

const struct results *watch_take(struct watch *w, bool pause)
{
	if (!w->m || (is_by_cgroup(w) && !w->cgroups.count))
		return NULL;
	measure_enable(w->m, !pause);
	measure_read(w->m);
	return measure_interval(w->m);
}

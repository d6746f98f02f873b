#include "measure/watch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "tool/tool.h"

struct watch watch_new(struct arena *arena, const struct measure_request *request)
{
	struct watch watch = { .arena = arena_child(arena), .request = *request };

	watch.request.target.allow_no_cgroups = true;
	watch.request.target.is_watched = true;
	watch.request.first_cgroup_only = true;
	watch.request.result.forgets = true;
	return watch;
}

static bool is_by_cgroup(const struct watch *w)
{
	return w->request.target.cgroups.count;
}

/* Empty if it is gone. */
static const char *key_of(struct arena *arena, const struct cgroup *cgroup)
{
	struct stat status;

	if (stat(cgroup->path, &status))
		return "";
	return arena_printf(arena, "%llu %s", (unsigned long long)status.st_ino, cgroup->name);
}

static void keep(struct watch *w, const struct cgroup *cgroup, const char *key, struct part *part)
{
	struct arena *arena = arena_child(w->arena);

	PUSH(w->arena, w->cgroups,
	     { .key = text_copy(arena, key),
	       .cgroup.name = text_copy(arena, cgroup->name),
	       .cgroup.path = text_copy(arena, cgroup->path),
	       .arena = arena,
	       .part = part });
}

static void discard(struct watch *w)
{
	arena_reset(w->arena);
	*w = (struct watch){ .arena = w->arena,
			     .request = w->request,
			     .spare_descriptors = w->spare_descriptors };
	w->request.warnings = &w->warnings;
}

static bool start(struct watch *w, struct arena *scratch, struct error *error)
{
	struct measurement *m = measure_new(w->arena, &w->request, error);
	const struct target *target;
	const char *key = NULL;

	if (!m)
		return false;
	target = measure_setup(m).target;
	if (is_by_cgroup(w) && !target->cgroups.count) /* the last one has just gone */
		return true;
	if (is_by_cgroup(w)) /* before the open, or one made again meanwhile would pass for it */
		key = key_of(scratch, target->cgroups.at);
	if (!measure_open(m, error))
		return false;
	w->m = m;
	w->cpus = cpuset_format(w->arena, target->cpus);
	if (key)
		keep(w, target->cgroups.at, key, measure_first_part(m));
	return true;
}

/* Returns the keys of those that stay. */
static struct map remove_gone(struct watch *w, struct arena *scratch, strings present)
{
	struct map wanted = { 0 }, staying = { 0 };
	size_t kept = 0;

	EACH(key, present)
		if (**key)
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

void watch_drop_gone(struct watch *w, struct arena *scratch)
{
	strings keys = { 0 };

	EACH(watched, w->cgroups)
		PUSH(scratch, keys, key_of(scratch, &watched->cgroup));
	remove_gone(w, scratch, keys);
}

/* Descriptors that are held while counters open are free afterwards, however many those take. */
static struct arena *hold_descriptors(const struct watch *w, struct arena *scratch)
{
	struct arena *holder = arena_child(scratch);

	for (size_t held = 0; held < (size_t)w->spare_descriptors + TOOL_SPARE_DESCRIPTORS; held++)
		if (arena_own_fd(holder, open("/", O_PATH | O_CLOEXEC)) < 0)
			break;
	return holder;
}

static bool add_cgroup(struct watch *w, const struct target *now, size_t index, const char *key,
		       struct error *error)
{
	struct target one = *now;
	struct part *part;

	one.cgroups.at = &now->cgroups.at[index];
	one.cgroups.count = 1;
	part = measure_add(w->m, &one, error);
	if (part)
		keep(w, one.cgroups.at, key, part);
	return part;
}

static bool follow_cgroups(struct watch *w, struct arena *scratch, const struct target *now,
			   struct error *error)
{
	struct arena *holder = NULL;
	strings keys = { 0 };
	struct map staying;
	bool good = true;

	EACH(cgroup, now->cgroups)
		PUSH(scratch, keys, key_of(scratch, cgroup));
	staying = remove_gone(w, scratch, keys);
	w->left_out = 0;
	for (size_t i = 0; i < keys.count; i++) {
		if (!*keys.at[i] || map_get(&staying, keys.at[i]))
			continue;
		if (!holder)
			holder = hold_descriptors(w, scratch);
		if (good) /* after one failure, the rest would fail alike */
			good = add_cgroup(w, now, i, keys.at[i], error);
		w->left_out += !good;
	}
	arena_free(holder);
	return good || FAIL_IN(error, "not every cgroup can be counted");
}

bool watch_follow(struct watch *w, struct arena *scratch, struct error *error)
{
	struct target now;

	if (!target_find(scratch, machine_of_host(scratch), &w->request.target, &now, error))
		return false;
	if (!w->m || measure_lost_cpu(w->m) || !same(w->cpus, cpuset_format(scratch, now.cpus)))
		discard(w);
	if (!w->m && (now.cgroups.count || !is_by_cgroup(w)) && !start(w, scratch, error)) {
		discard(w);
		w->left_out = now.cgroups.count;
		return false;
	}
	return !w->m || follow_cgroups(w, scratch, &now, error);
}

void watch_enable(struct watch *w, bool on)
{
	if (w->m)
		measure_enable(w->m, on);
}

bool watch_resume(struct watch *w, struct arena *scratch, struct error *error)
{
	bool good = watch_follow(w, scratch, error);

	watch_enable(w, true);
	return good;
}

const struct results *watch_take(struct watch *w, bool pause)
{
	if (!w->m || (is_by_cgroup(w) && !w->cgroups.count))
		return NULL;
	measure_enable(w->m, !pause);
	measure_read(w->m);
	return measure_interval(w->m);
}

/* A row for each cgroup that has no others below it, or has processes of its own. */
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "count/system.h"
#include "tool/controller.h"
#include "top/cgroup_name.h"
#include "top/row.h"

struct known_cgroup {
	struct arena *arena;
	const char *key; /* its inode and name, since one that is made again keeps its name */
	struct cgroup cgroup;
	const char *title;
	struct controller files;
	struct seat seat;
	struct flow user, system;
	uint64_t scanned_at;
	bool is_there;
};

struct cgroup_rows {
	struct arena *arena;
	const struct scan_request *request;
	struct proc proc;
	const char *root;
	VEC(struct known_cgroup *) all;
};

static void *open_rows(struct arena *arena, const struct scan_request *request)
{
	struct cgroup_rows *c = NEW(arena, struct cgroup_rows);

	*c = (struct cgroup_rows){
		.arena = arena,
		.request = request,
		.proc = { .arena = arena_child(arena), .root = request->machine->procfs },
		.root = cgroup_root(arena, request->machine),
	};
	return c;
}

struct search {
	struct cgroup_rows *rows;
	struct arena *scratch;
	struct map known;
};

static void welcome(struct cgroup_rows *c, const char *key, const char *name)
{
	struct arena *arena = arena_child(c->arena);
	struct known_cgroup *known = NEW(arena, struct known_cgroup);
	struct tool_group group = { .arena = arena, .proc = c->proc };

	*known = (struct known_cgroup){
		.arena = arena,
		.key = text_copy(arena, key),
		.cgroup = { .name = text_copy(arena, name),
			    .path = file_join(arena, c->root, name) },
		.is_there = true,
	};
	known->files =
		controller_of_site(&group, (struct tool_site){ .cgroup = &known->cgroup }, NULL);
	known->title = text_copy(arena, cgroup_title(c->proc, &known->cgroup));
	arena_reset(c->proc.arena);
	PUSH(c->arena, c->all, known);
}

static bool has_processes(struct arena *arena, const char *folder)
{
	const char *list =
		proc_read((struct proc){ .arena = arena, .root = folder }, "cgroup.procs");

	return list && *list;
}

/* A folder's links are its own two, and one for each folder in it. */
static void search_below(struct search *search, const char *name)
{
	struct arena *scratch = search->scratch;
	const char *folder = file_join(scratch, search->rows->root, name);
	struct stat status;
	strings children = { 0 };

	if (stat(folder, &status) || !S_ISDIR(status.st_mode))
		return;
	if (status.st_nlink <= 2 || (*name && has_processes(scratch, folder))) {
		const char *key =
			arena_printf(scratch, "%llu %s", (unsigned long long)status.st_ino, name);
		struct known_cgroup *known = map_get(&search->known, key);

		if (known)
			known->is_there = true;
		else
			welcome(search->rows, key, *name ? name : "/");
	}
	if (status.st_nlink > 2)
		file_list(scratch, folder, &children);
	EACH(child, children)
		search_below(search, *name ? file_join(scratch, name, *child) : *child);
}

static void find_cgroups(struct cgroup_rows *c)
{
	struct search search = { .rows = c, .scratch = arena_child(c->arena) };
	size_t kept = 0;

	EACH(known, c->all) {
		(*known)->is_there = false;
		map_put(search.scratch, &search.known, (*known)->key, *known);
	}
	search_below(&search, "");
	arena_free(search.scratch);
	EACH(known, c->all) {
		if ((*known)->is_there) {
			c->all.at[kept++] = *known;
			continue;
		}
		seats_leave(c->request->seats, &(*known)->seat);
		arena_free((*known)->arena);
	}
	c->all.count = kept;
}

/* It has no span if this is the first reading of it. */
static struct top_row read_row(struct cgroup_rows *c, struct arena *arena,
			       struct known_cgroup *known)
{
	struct cpu_times times;
	bool has_times = controller_cpu_times(c->proc, known->files, &times);
	uint64_t now = system_now();
	struct top_row row = { .bucket.cgroup = text_copy(arena, known->cgroup.name),
			       .name = text_copy(arena, known->title),
			       .span = known->scanned_at ? now - known->scanned_at : 0,
			       .knows_cpu_time = has_times,
			       .has_seat = known->seat.part,
			       .was_refused = known->seat.refused_for };

	known->scanned_at = now;
	if (has_times) {
		row.cpu_time.user = flow_take(&known->user, times.user, true);
		row.cpu_time.system = flow_take(&known->system, times.system, true);
		row.is_idle = !cpu_total(row.cpu_time);
	}
	arena_reset(c->proc.arena);
	return row;
}

static top_rows scan(void *state, struct arena *arena)
{
	struct cgroup_rows *c = state;
	top_rows rows = { 0 };

	find_cgroups(c);
	EACH(each, c->all) {
		struct known_cgroup *known = *each;
		struct top_row row = read_row(c, arena, known);
		struct applicant applicant = { .seat = &known->seat, .cgroup = known->cgroup };

		/* Without its CPU time, it must be taken to be at work. */
		seats_apply(c->request->seats, applicant,
			    row.knows_cpu_time ? cpu_total(row.cpu_time) : 1);
		if (row.span)
			PUSH(arena, rows, row);
	}
	return rows;
}

const struct scanner cgroup_scanner = { .open = open_rows, .scan = scan };

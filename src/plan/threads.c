#include "plan/threads.h"

#include "plan/reading.h"
#include "plan/sites.h"

static struct plan *copy_of(struct arena *arena, const struct plan *plan)
{
	struct plan *copy = NEW(arena, struct plan);

	copy->passes = plan->passes;
	EACH(group, plan->groups)
		PUSH(arena, copy->groups, *group);
	return copy;
}

struct plan *plan_for_target(struct arena *arena, const struct plan *plan,
			     const struct target *target)
{
	struct plan *copy = copy_of(arena, plan);

	EACH(group, copy->groups)
		group->sites = sites_of(arena, group->members.at[0], target);
	readings_lay_out(copy);
	return copy;
}

struct plan *plan_for_one_thread(struct arena *arena, const struct plan *plan)
{
	struct plan *copy = copy_of(arena, plan);

	EACH(group, copy->groups) {
		site_list all = group->sites;

		group->sites = (site_list){ 0 };
		EACH(site, all)
			if (site->thread == all.at[0].thread)
				PUSH(arena, group->sites,
				     { .cpu = site->cpu, .thread = 0, .cgroup = -1 });
	}
	readings_lay_out(copy);
	return copy;
}

size_t cells_of_one_thread(const struct plan *plan)
{
	size_t cells = 0;

	EACH(group, plan->groups)
		EACH(site, group->sites)
			if (site->thread == group->sites.at[0].thread)
				cells += reading_cells(group);
	return cells;
}

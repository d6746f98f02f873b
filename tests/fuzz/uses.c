/* What the commands do with a catalog: input that was accepted must be safe to use as well. */
#include "fuzz.h"
#include "plan/plan.h"
#include "plan/reading.h"
#include "render/listing.h"
#include "render/render.h"

struct catalog *catalog_for(struct arena *arena, struct machine *machine, strings paths)
{
	struct layer_request request = { arena, machine->arch, false, NEW(arena, strings) };
	struct catalog *catalog = catalog_new(arena, machine);
	struct error error = { 0 };
	layers all;

	if (!succeeded(catalog_layers(&request, paths, &all, &error), &error))
		return NULL;
	EACH(layer, all)
		if (!succeeded(catalog_add_layer(catalog, layer, &error), &error))
			return NULL;
	return catalog;
}

static void check_plan(const struct plan *plan)
{
	EACH(group, plan->groups) {
		require(group->members.count, "a group has members");
		require(group->pass < plan->passes, "a group is in one of the passes");
		require(group->offset + group->sites.count * reading_cells(group) <= plan->cells,
			"a group's readings lie within the cells");
	}
}

void plan_selection(struct arena *arena, struct catalog *catalog, const struct selection *selection)
{
	struct target target = { .kind = TARGET_CPUS,
				 .cpus = machine_online(catalog->machine),
				 .all_cpus = true };
	struct resolve_request request = { catalog, &target, selection,
					   NEW(arena, struct refusals) };
	struct error error = { 0 };
	const struct graph *graph = resolve(arena, &request, &error);

	if (!succeeded(graph, &error))
		return;
	for (int passes = 0; passes < 2; passes++) {
		struct plan_request planning = {
			graph, catalog->machine, &target, { .passes = passes }
		};
		const struct plan *plan = plan_make(arena, &planning);

		check_plan(plan);
		render_plan(arena, discarding(arena), graph, plan, (reason_list){ 0 }, passes);
	}
}

void list_sections(struct arena *arena, struct catalog *catalog, unsigned sections)
{
	struct error error = { 0 };
	struct inspector *inspector =
		inspector_new(arena, catalog, &(struct selection){ 0 }, &error);
	item_list items;

	if (!succeeded(inspector, &error))
		return;
	items = listing_make(inspector, &(struct listing_request){ sections, .deprecated = true });
	for (int json = 0; json < 2; json++)
		render_listing(arena, discarding(arena), items,
			       &(struct listing_style){ .json = json,
							.descriptions = true,
							.long_descriptions = true,
							.details = true });
}

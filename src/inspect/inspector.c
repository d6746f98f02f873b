#include "inspect/inspector.h"

struct inspector *inspector_new(struct arena *arena, struct catalog *catalog,
				const struct selection *selection, struct error *error)
{
	struct inspector *s = NEW(arena, struct inspector);
	struct resolve_request request = { .catalog = catalog,
					   .target = &s->target,
					   .selection = &s->selection,
					   .refusals = &s->refusals };

	s->arena = arena;
	s->catalog = catalog;
	s->selection = *selection;
	s->target = (struct target){ .kind = TARGET_CPUS,
				     .cpus = machine_online(catalog->machine),
				     .all_cpus = true,
				     .is_example = true };
	s->resolver = resolver_new(arena, &request, error);
	return s->resolver ? s : NULL;
}

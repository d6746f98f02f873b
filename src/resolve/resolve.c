/* A selection to a graph: the order in which its parts are resolved. */
#include "base/text.h"
#include "resolve/resolver.h"

static bool is_core_type(const struct pmu *pmu, const char *type)
{
	return !type || same_name(pmu->name, type) || pmu_name_matches(type, pmu->name) ||
	       (starts_with(pmu->name, "cpu_") && same_name(pmu->name + strlen("cpu_"), type));
}

struct resolver *resolver_new(struct arena *arena, const struct resolve_request *request,
			      struct error *error)
{
	const struct target *target = request->target;
	const char *type = request->selection->core_type;
	struct resolver *r = NEW(arena, struct resolver);
	pmu_list cores;
	strings names = { 0 };

	*r = (struct resolver){ .arena = arena,
				.catalog = request->catalog,
				.machine = request->catalog->machine,
				.target = target,
				.selection = request->selection,
				.refusals = request->refusals,
				.graph = NEW(arena, struct graph) };
	cores = pmus_core(r->machine);
	EACH(core, cores) {
		PUSH(arena, names, (*core)->name);
		if (is_core_type(*core, type) &&
		    (cores.count == 1 || !target_has_cpus(target) ||
		     cpuset_intersect(arena, (*core)->cpus, target->cpus).count))
			PUSH(arena, r->cores, *core);
	}
	if (!type || r->cores.count)
		return definitions_read(r, error) ? r : NULL;
	error_set(error, ERROR_USAGE,
		  "no CPU that is measured has the core type '%s' (core PMUs here: %s)", type,
		  names.count ? text_join(arena, names, ", ") : "none");
	return NULL;
}

struct graph *resolver_graph(struct resolver *r)
{
	return r->graph;
}

struct tally *resolve_event(struct resolver *r, const char *text, struct error *error)
{
	return tally_of_text(r, &(struct context){ .cgroup = EACH_CGROUP }, text, error);
}

static bool add_selection(struct resolver *r, struct error *error)
{
	const struct selection *selection = r->selection;

	if (!add_event_options(r, error))
		return false;
	if (selection->sampled && !add_time(r, error))
		return false;
	if (!add_default_sets(r, error))
		return false;
	EACH(name, selection->metrics) {
		const struct entry *defined = definition_of(r, *name);

		if (defined ? !add_defined_metric(r, defined, error)
			    : !add_named_metrics(r, *name, error))
			return false;
	}
	return true;
}

struct graph *resolve(struct arena *arena, const struct resolve_request *request,
		      struct error *error)
{
	struct resolver *r = resolver_new(arena, request, error);
	bool good = r && add_selection(r, error);

	if (!catalog_check(request->catalog, error) || !good)
		return NULL;
	common_settle(r);
	if (request->share != SHARE_ALL && !keep_share(r, request->share, error))
		return NULL;
	resolve_mark_lacking_siblings(r->catalog, r->graph);
	if (r->selection->perf_layout.is_wanted)
		add_perf_rows(r);
	if (r->selection->sampled)
		mark_pipeline_events(arena, r->graph);
	return r->graph;
}

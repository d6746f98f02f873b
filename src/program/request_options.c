#include "program/request_options.h"

#include "base/text.h"

const char *events_path_of(struct arena *arena, strings paths)
{
	return paths.count ? text_join(arena, paths, ":") : NULL;
}

static struct event_option *last_events(struct request_options *asked)
{
	struct selection *selection = &asked->request.selection;

	return selection->events.count ? &selection->events.at[selection->events.count - 1] : NULL;
}

static bool add_events(const struct option_spec *spec, const char *list, struct error *error)
{
	struct request_options *asked = spec->value;

	(void)error;
	PUSH(asked->arena, asked->request.selection.events, { .list = list });
	return true;
}

static bool set_filter(const struct option_spec *spec, const char *filter, struct error *error)
{
	struct request_options *asked = spec->value;
	struct event_option *events = last_events(asked);

	if (!events || !strchr(events->list, ':'))
		return FAIL(error, ERROR_USAGE,
			    "--filter must follow an -e that names a tracepoint");
	if (events->filter)
		filter = arena_printf(asked->arena, "(%s) && (%s)", events->filter, filter);
	events->filter = filter;
	return true;
}

static bool add_cgroups(const struct option_spec *spec, const char *list, struct error *error)
{
	struct request_options *asked = spec->value;
	struct target_request *target = &asked->request.target;
	strings names = text_split(asked->arena, list, ",");
	bool for_each = spec->data;

	if (!names.count)
		return FAIL(error, ERROR_USAGE, "--%s needs at least one cgroup", spec->name);
	if (target->cgroups.count && target->cgroups_are_patterns != for_each)
		return FAIL(error, ERROR_INVALID,
			    "-G and --for-each-cgroup cannot be used together");
	target->cgroups_are_patterns = for_each;
	EACH(name, names)
		PUSH(asked->arena, target->cgroups, *name);
	if (!for_each && last_events(asked))
		last_events(asked)->cgroups = list;
	return true;
}

/* Of several, the finest wins. */
static bool set_bucket_kind(const struct option_spec *spec, const char *level, struct error *error)
{
	struct request_options *asked = spec->value;
	struct result_options *result = &asked->request.result;

	asked->bucket_kind_given = true;
	if (bucket_kind_of(spec->data)->fineness > bucket_kind_of(result->bucket_kind)->fineness)
		result->bucket_kind = spec->data;
	if (!level || !spec->argument)
		return true;
	if (lower(level[0]) != 'l' || level[1] < '1' || level[1] > '4' || level[2])
		return FAIL(error, ERROR_USAGE, "--per-cache takes a level from L1 to L4, not '%s'",
			    level);
	result->cache_level = level[1] - '0';
	return true;
}

void request_options_add_events(struct request_options *asked, option_list *options)
{
	struct selection *selection = &asked->request.selection;
	const struct option_spec specs[] = {
		{ .kind = OPTION_HEADING, .help = "What to count" },
		{ "metrics", 'M', OPTION_NAMES, &selection->metrics, "LIST",
		  "metrics and groups, each perhaps with :u or :k; or 'NAME = FORMULA'" },
		{ "event", 'e', OPTION_CALL, asked, "LIST", "events", .call = add_events },
		{ "filter", 0, OPTION_CALL, asked, "FILTER",
		  "filter the tracepoints of the -e before it", .call = set_filter },
		{ "all-user", 0, OPTION_FLAG, &asked->all_user, NULL, "count user mode only" },
		{ "all-kernel", 0, OPTION_FLAG, &asked->all_kernel, NULL,
		  "count kernel mode only" },
		{ "cputype", 0, OPTION_TEXT, &selection->core_type, "TYPE",
		  "one core type of a hybrid CPU: core or atom" },
		{ "pmu-filter", 0, OPTION_TEXT, &selection->core_type, "PMU" },
		EVENTS_PATH_OPTION(&asked->paths),
	};

	OPTIONS_ADD(asked->arena, options, specs);
}

void request_options_add_targets(struct request_options *asked, option_list *options)
{
	struct target_request *target = &asked->request.target;
	const struct option_spec specs[] = {
		{ .kind = OPTION_HEADING, .help = "Where to count" },
		{ "all-cpus", 'a', OPTION_FLAG, &target->all_cpus, NULL, "every CPU" },
		{ "cpu", 'C', OPTION_TEXT, &target->cpus, "LIST", "these CPUs, such as 0-3,8" },
		{ "cgroup", 'G', OPTION_CALL, asked, "LIST",
		  "a cgroup, or one for each event before it", .call = add_cgroups },
		{ "for-each-cgroup", 0, OPTION_CALL, asked, "LIST",
		  "everything for each of these cgroups, which may be regular expressions",
		  .call = add_cgroups, .data = true },
	};

	OPTIONS_ADD(asked->arena, options, specs);
}

static void add_bucket_kinds(struct request_options *asked, option_list *options)
{
	const struct bucket_kind *kind;

	PUSH(asked->arena, *options, { .kind = OPTION_HEADING, .help = "How to sum" });
	for (size_t i = 0; (kind = bucket_kind_at(i)); i++) {
		struct option_spec spec = { kind->option,
					    kind->letter,
					    OPTION_CALL,
					    asked,
					    kind->argument,
					    kind->help,
					    .call = set_bucket_kind,
					    .data = kind->id };

		if (!kind->option)
			continue;
		PUSH(asked->arena, *options, spec);
		if (kind->is_one_cpu) /* perf's other name for it */
			PUSH(asked->arena, *options,
			     { "no-merge", 0, OPTION_CALL, asked, .call = set_bucket_kind,
			       .data = kind->id });
	}
}

void request_options_add_buckets(struct request_options *asked, option_list *options)
{
	const struct option_spec specs[] = {
		{ "hybrid-merge", 0, OPTION_FLAG, &asked->request.selection.hybrid_merge, NULL,
		  "add up the core types" },
		{ "no-scale", 0, OPTION_FLAG, &asked->request.result.no_scale, NULL,
		  "do not scale multiplexed counts" },
		{ "time-scaling", 0, OPTION_FLAG, &asked->request.plan.time_scaling, NULL,
		  "scale them by time, not by a clock event" },
	};

	add_bucket_kinds(asked, options);
	OPTIONS_ADD(asked->arena, options, specs);
}

bool request_options_finish(struct request_options *asked, struct error *error)
{
	struct measure_request *request = &asked->request;
	struct selection *selection = &request->selection;

	if (asked->all_user && asked->all_kernel)
		return FAIL(error, ERROR_INVALID,
			    "--all-user and --all-kernel cannot be used together");
	if (asked->all_user)
		selection->modifiers = "u";
	if (asked->all_kernel)
		selection->modifiers = "k";
	request->events_path = events_path_of(asked->arena, asked->paths);
	if (!selection->events.count && !selection->metrics.count && !request->may_be_empty)
		PUSH(asked->arena, selection->default_groups,
		     request->target.bpf_program ? "BpfProfile" : "Default");
	return true;
}

#include <stdlib.h>

#include "base/text.h"
#include "cli/stat.h"

enum {
	MAX_DETAIL = 3,
	MAX_TOPDOWN_LEVEL = 9
};

/* The limits of --precision, and how often it looks when there is no command. */
#define PRECISION_RUNS 100
#define PRECISION_TIME (60 * SECOND)
#define PRECISION_LOOK SECOND

static void add_sets(struct stat_options *o, option_list *options)
{
	struct measure_request *request = &o->asked.request;
	const struct option_spec specs[] = {
		{ "detailed", 'd', OPTION_COUNT, &o->detail, NULL,
		  "add cache metrics; twice for TLBs, three times for prefetches" },
		{ "topdown", 0, OPTION_FLAG, &o->topdown, NULL, "the top-down tree" },
		{ "td-level", 0, OPTION_NUMBER, &o->topdown_level, "N", "down to this level" },
		{ "drill", 0, OPTION_FLAG, &o->drill, NULL,
		  "from where the time went, run again for each level of top-down" },
		{ "transaction", 'T', OPTION_FLAG, &o->transaction, NULL, "transactional memory" },
		{ "smi-cost", 0, OPTION_FLAG, &o->smi_cost, NULL,
		  "the cost of system management interrupts" },
		{ "null", 'n', OPTION_FLAG, &request->may_be_empty, NULL, "only the time" },
		{ "record-tpebs", 0, OPTION_FLAG, &request->selection.sample_latency, NULL,
		  "sample the retirement latency of :R events" },
		{ "tpebs-mode", 0, OPTION_TEXT, &o->latency_mode, "MODE",
		  "use its mean, min or max" },
		{ "pfm-events", 0, OPTION_UNSUPPORTED, NULL, "LIST",
		  "name the events with -e; 'hwmetric list' shows them" },
		{ "iostat", 0, OPTION_UNSUPPORTED, NULL, "[=PORTS]",
		  "count the uncore_iio events with -a -A -e" },
	};

	OPTIONS_ADD(o->asked.arena, options, specs);
}

static void add_tasks(struct stat_options *o, option_list *options)
{
	struct measure_request *request = &o->asked.request;
	const struct option_spec specs[] = {
		{ "pid", 'p', OPTION_TEXT, &request->target.pids, "LIST", "running processes" },
		{ "tid", 't', OPTION_TEXT, &request->target.tids, "LIST", "running threads" },
		{ "children", 0, OPTION_FLAG, &request->target.children, NULL,
		  "and the descendants that they have already" },
		{ "no-inherit", 'i', OPTION_FLAG, &request->target.no_inherit, NULL,
		  "not the threads and children that they start" },
		{ "bpf-prog", 'b', OPTION_TEXT, &request->target.bpf_program, "PROG",
		  "a BPF program, by id, name, tag or pinned path" },
		{ "bpf-counters", 0, OPTION_FLAG, &request->selection.share_counters, NULL,
		  "share the counters with other runs, through BPF" },
		{ "bpf-attr-map", 0, OPTION_UNSUPPORTED, NULL, "PATH",
		  "runs find each other's counters without a pinned map" },
		{ "affinity", 0, OPTION_IGNORED },
	};

	OPTIONS_ADD(o->asked.arena, options, specs);
}

static void add_running(struct stat_options *o, option_list *options)
{
	struct measure_request *request = &o->asked.request;
	const struct option_spec specs[] = {
		{ .kind = OPTION_HEADING, .help = "When to count" },
		{ "interval-print", 'I', OPTION_MILLISECONDS, &o->interval, "MS",
		  "print every MS milliseconds; times also take units, as in 1.5s" },
		{ "interval-count", 0, OPTION_NUMBER, &request->timing.interval_count, "N",
		  "stop after N intervals" },
		{ "interval-clear", 0, OPTION_FLAG, &o->display.render.clear, NULL,
		  "clear the screen before each" },
		{ "timeout", 0, OPTION_MILLISECONDS, &o->timeout, "MS",
		  "stop after MS milliseconds" },
		{ "delay", 'D', OPTION_TEXT, &o->delay, "MS",
		  "start after MS milliseconds; with -1, when --control says" },
		{ "control", 0, OPTION_TEXT, &request->control, "CHANNEL",
		  "take enable and disable from fd:N[,ACK] or fifo:PATH[,ACK]" },
		{ "repeat", 'r', OPTION_NUMBER, &request->timing.repeats, "N",
		  "run N times, or with 0 until Ctrl-C" },
		{ "precision", 0, OPTION_TEXT, &o->precision, "PERCENT",
		  "run again, or count on, until the values are this certain" },
		{ "warmup", 0, OPTION_NUMBER, &request->timing.warmups, "N",
		  "run N times first, without counting those" },
		{ "pre", 0, OPTION_TEXT, &request->pre, "COMMAND", "run this before each run" },
		{ "post", 0, OPTION_TEXT, &request->post, "COMMAND", "and this after" },
		{ "sync", 'S', OPTION_FLAG, &request->sync, NULL,
		  "write out the disk cache before each run" },
		{ .kind = OPTION_HEADING, .help = "The plan" },
		{ "passes", 0, OPTION_FLAG, &request->plan.passes, NULL,
		  "run as often as it takes to count with no multiplexing" },
		{ "dry-run", 0, OPTION_FLAG, &o->dry_run, NULL, "print the plan and run nothing" },
		CPU_MODEL_OPTION(&request->cpu_model),
		{ "metric-no-group", 0, OPTION_FLAG, &request->plan.no_group, NULL,
		  "every event in a group of its own" },
		{ "metric-no-merge", 0, OPTION_FLAG, &request->selection.no_merge, NULL,
		  "metrics share no events" },
		{ "metric-no-threshold", 0, OPTION_FLAG, &request->selection.no_threshold, NULL,
		  "count nothing for thresholds alone" },
		{ "all-thresholds", 0, OPTION_FLAG, &request->plan.all_thresholds, NULL,
		  "count for thresholds even if that multiplexes" },
		{ "save", 0, OPTION_TEXT, &o->save, "FILE",
		  "keep the readings, for 'hwmetric report'; - is standard output" },
	};

	OPTIONS_ADD(o->asked.arena, options, specs);
}

/* A tree is read from the top; scripts get the one level that perf gives them. */
static void add_named_sets(struct stat_options *o)
{
	struct selection *selection = &o->asked.request.selection;
	struct render_options *render = &o->display.render;
	bool as_perf = is_perf_format(render->format);
	unsigned deepest = MAX(o->topdown_level, 1);

	if (o->topdown || o->topdown_level)
		for (unsigned level = as_perf ? deepest : 1; level <= deepest; level++)
			PUSH(o->asked.arena, selection->metrics,
			     arena_printf(o->asked.arena, "TopdownL%u", level));
	if (o->transaction)
		PUSH(o->asked.arena, selection->metrics, "transaction");
	if (o->smi_cost)
		PUSH(o->asked.arena, selection->metrics, "smi");
	render->metric_only |= as_perf && (o->topdown || o->smi_cost);
}

static const char *conflict_of(const struct stat_options *o)
{
	const struct measure_request *request = &o->asked.request;
	const struct selection *selection = &request->selection;
	bool repeats = request->timing.repeats != 1;
	bool again = repeats || request->plan.passes || o->drill;

	if (o->precision && request->command && o->interval)
		return "--precision repeats the command, and so cannot be used with -I";
	if (o->precision && !request->command && again)
		return "with no command --precision counts on, and cannot be used with -r, --passes or --drill";
	if (again && !request->command && !o->timeout && !o->dry_run)
		return "-r, --passes and --drill need a command to run again, or --timeout";
	if (again && o->interval)
		return "-I cannot be used with -r, --passes or --drill";
	if (request->timing.warmups && (!request->command || o->interval))
		return "--warmup needs a command, and cannot be used with -I";
	if (request->timing.interval_count && !o->interval)
		return "--interval-count needs -I";
	if (o->display.render.table && !repeats)
		return "--table needs -r";
	if (request->cpu_model && !o->dry_run)
		return "--cpu-model needs --dry-run: a CPU that is not here cannot be counted";
	if (o->drill && (selection->metrics.count || selection->events.count || o->dry_run))
		return "--drill chooses its own metrics, and cannot be used with -M, -e or --dry-run";
	if (o->drill && o->display.render.is_ranked)
		return "--drill cannot be used with --sort, --reverse or --top";
	if (selection->sample_latency && request->target.cgroups.count)
		return "--record-tpebs cannot tell cgroups apart";
	if (o->save && !same(o->save, "-") && same(o->save, o->display.path))
		return "--save and -o name the same file";
	if (o->topdown_level > MAX_TOPDOWN_LEVEL)
		return "--td-level is past the deepest level";
	return NULL;
}

bool stat_read_delay(const char *text, uint64_t *delay, struct error *error)
{
	unsigned ms = 0;

	if (text && !same(text, "-1") && !parse_milliseconds(text, &ms))
		return FAIL(error, ERROR_USAGE,
			    "--delay takes milliseconds, a time such as 1.5s, or -1, not '%s'",
			    text);
	*delay = same(text, "-1") ? START_DISABLED : ms * MILLISECOND;
	return true;
}

/* -r, or with no command --timeout, is then a limit. */
static bool read_precision(struct stat_options *o, struct error *error)
{
	struct timing *timing = &o->asked.request.timing;
	char *end;
	double percent = strtod(o->precision, &end);

	if (!(percent > 0 && percent < 100) || !same(end + strspn(end, " "), "%"))
		return FAIL(error, ERROR_USAGE,
			    "--precision takes a percentage, such as 1%% or 0.5%%, not '%s'",
			    o->precision);
	timing->precision = percent / 100;
	if (o->asked.request.command) {
		if (timing->repeats == 1)
			timing->repeats = PRECISION_RUNS;
		return true;
	}
	if (!timing->timeout)
		timing->timeout = PRECISION_TIME;
	if (!timing->interval)
		timing->interval = PRECISION_LOOK;
	return true;
}

static bool read_values(struct stat_options *o, struct error *error)
{
	struct measure_request *request = &o->asked.request;
	const char *mode = or_else(o->latency_mode, "mean");

	if (!stat_read_delay(o->delay, &request->timing.delay, error))
		return false;
	if (!list_has_name("mean;min;max", mode))
		return FAIL(error, ERROR_USAGE, "--tpebs-mode takes mean, min or max, not '%s'",
			    mode);
	request->selection.latency_mode = LATENCY_MEAN;
	if (same_name(mode, "min"))
		request->selection.latency_mode = LATENCY_MIN;
	if (same_name(mode, "max"))
		request->selection.latency_mode = LATENCY_MAX;
	request->timing.interval = o->interval * MILLISECOND;
	request->timing.timeout = o->timeout * MILLISECOND;
	return !o->precision || read_precision(o, error);
}

/* perf's formats keep perf's default rows, and a tree for each CPU or thread would bury the rest.
 */
static bool leads_with_time(const struct stat_options *o)
{
	const struct measure_request *request = &o->asked.request;

	if (request->result.bucket_kind != BY_MACHINE)
		return false;
	if (o->drill)
		return true;
	return strings_have(request->selection.default_groups, "Default") &&
	       !is_perf_format(o->display.render.format) && !o->display.render.metric_only;
}

/* perf has no rows for thresholds in these cases, and no -d beside other events. */
static void choose_perf_rows(struct stat_options *o)
{
	struct measure_request *request = &o->asked.request;
	struct selection *selection = &request->selection;
	const struct render_options *render = &o->display.render;

	selection->perf_layout = (struct perf_layout){ .is_wanted = true,
						       .no_group = request->plan.no_group,
						       .of_topdown_option = o->topdown };
	selection->no_threshold |= selection->default_groups.count || o->topdown ||
				   render->format == FORMAT_PERF_CSV ||
				   (render->format == FORMAT_PERF_JSON && render->metric_only);
	if (!selection->default_groups.count)
		o->detail = 0;
}

static bool finish(struct stat_options *o, struct error *error)
{
	static const char *const details[MAX_DETAIL] = { "Default2", "Default3", "Default4" };
	struct measure_request *request = &o->asked.request;
	struct render_options *render = &o->display.render;

	o->display.has_perf_layout = !o->drill; /* which perf lacks */
	if (!display_check(&o->display, error) || !read_values(o, error))
		return false;
	add_named_sets(o);
	if (conflict_of(o))
		return FAIL(error, ERROR_INVALID, "%s", conflict_of(o));
	if (o->drill)
		PUSH(o->asked.arena, request->selection.metrics, "TopdownL1");
	if (!request_options_finish(&o->asked, error))
		return false;
	if (render->as_perf)
		choose_perf_rows(o);
	if (leads_with_time(o))
		PUSH(o->asked.arena, request->selection.default_groups, TIME_GROUP);
	for (unsigned i = 0; i < MIN(o->detail, MAX_DETAIL); i++)
		PUSH(o->asked.arena, request->selection.default_groups, details[i]);
	render->has_intervals = o->interval;
	render->has_repeats = request->timing.repeats != 1;
	render->has_cgroups = request->target.cgroups.count;
	render->hide_idle =
		bucket_kind_of(request->result.bucket_kind)->basis == BUCKETS_OF_THREADS &&
		!request->target.pids && !request->target.tids &&
		(request->target.all_cpus || !request->command);
	return true;
}

/* perf takes the options of the output before the word "report" too. */
static int report_after_options(struct program *program, int argc, char **argv, char **word)
{
	memmove(word, word + 1, (size_t)(argv + argc - word) * sizeof(*word));
	return command_stat_report(program, argc - 1, argv);
}

bool stat_options_parse(struct program *program, int argc, char **argv, struct stat_options *o,
			int *status)
{
	struct command_line line = {
		.stop_at_word = true,
		.usage =
			"stat [OPTIONS] [-- COMMAND...]\n\n"
			"Counts while COMMAND runs, or until Ctrl-C, and prints to standard error.\n"
			"'stat record -o FILE' is --save FILE, and 'stat report' is 'hwmetric report'."
	};
	struct error error;
	char **words;

	*o = (struct stat_options){ .asked = { .arena = program->arena,
					       .request.timing.repeats = 1 },
				    .display.has_perf_layout = true };
	request_options_add_events(&o->asked, &line.options);
	add_sets(o, &line.options);
	request_options_add_targets(&o->asked, &line.options);
	add_tasks(o, &line.options);
	request_options_add_buckets(&o->asked, &line.options);
	PUSH(program->arena, line.options, PERCORE_OPTION(&o->display));
	ranking_add_options(&o->display.ranking, program->arena, &line.options);
	add_running(o, &line.options);
	display_add_options(&o->display, program, &line.options);
	words = options_parse(program, &line, argc, argv, status);
	/* After the word "record", -o names the recording. */
	if (words && same(*words, "record") && !same(words[-1], "--")) {
		const char *report_to = o->display.path;

		o->display.path = NULL;
		words = options_parse(program, &line, (int)(argv + argc - words), words, status);
		o->save = or_else(o->display.path, DEFAULT_RECORDING);
		o->display.path = report_to;
		o->display.quiet |= same(o->save, "-") && !report_to;
	}
	if (!words)
		return false;
	if (program->as_perf && same(*words, "report") && !same(words[-1], "--")) {
		*status = report_after_options(program, argc, argv, words);
		return false;
	}
	if (*words)
		o->asked.request.command = words;
	if (finish(o, &error))
		return true;
	*status = program_fail(program, &error);
	return false;
}

const char *stat_title(struct arena *arena, const struct measure_request *request)
{
	const struct target_request *target = &request->target;
	strings words = { 0 };

	if (target->bpf_program)
		return arena_printf(arena, "BPF program '%s'", target->bpf_program);
	if (target->pids || target->tids)
		return arena_printf(arena, "%s id '%s'", target->pids ? "process" : "thread",
				    or_else(target->pids, target->tids));
	if (target->cpus && !(target->all_cpus && request->selection.perf_layout.is_wanted))
		return arena_printf(arena, "'CPU(s) %s'", target->cpus);
	if (target->all_cpus || target->cgroups.count || !request->command)
		return "'system wide'";
	for (char *const *word = request->command; *word; word++)
		PUSH(arena, words, *word);
	return arena_printf(arena, "'%s'", text_join(arena, words, " "));
}

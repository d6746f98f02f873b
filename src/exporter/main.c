/* hwmetric-exporter: counts for a part of each window, and serves the result to Prometheus. */
#include <poll.h>
#include <sys/random.h>

#include "base/text.h"
#include "base/wording.h"
#include "catalog/common.h"
#include "exporter/page.h"
#include "exporter/server.h"
#include "exporter/textfile.h"
#include "exporter/whole.h"
#include "measure/watch.h"
#include "program/inputs.h"
#include "program/request_options.h"

#define DEFAULT_ADDRESS "127.0.0.1:9877"

enum {
	LONGEST_SLEEP_MS = 1000,
	DEFAULT_CONNECTIONS = 128
};

struct exporter {
	struct program *program;
	struct request_options asked;
	const char *address, *textfile;
	unsigned window, duty;
	struct server_limits limits;
	bool continuous, with_defaults, version;

	struct arena *scratch;
	struct server *server;
	/* Tool events cost nothing between reads, so only the rest is subject to the duty. */
	struct watch tools, rest;
	struct totals totals;
	struct window last;
	uint64_t accounted; /* the time up to which the counters' totals stand */
	struct map said;
	int stop_fd;
};

static char **parse(struct exporter *e, int argc, char **argv, int *status)
{
	struct command_line line = {
		.usage = "[OPTIONS]\n\nCounts on every CPU, and serves /metrics to Prometheus."
	};
	const struct option_spec specs[] = {
		{ .kind = OPTION_HEADING, .help = "Serving" },
		{ "listen", 0, OPTION_TEXT, &e->address, "HOST:PORT",
		  "where to serve; " DEFAULT_ADDRESS " unless given" },
		{ "textfile", 0, OPTION_TEXT, &e->textfile, "FILE",
		  "write FILE for node_exporter instead" },
		{ "window", 0, OPTION_MILLISECONDS, &e->window, "MS",
		  "the length of a window; 10000 unless given" },
		{ "duty", 0, OPTION_NUMBER, &e->duty, "PERCENT",
		  "the part of each that is counted; 10 unless given" },
		{ "continuous", 0, OPTION_FLAG, &e->continuous, NULL,
		  "count without pause, which can starve other users of the counters" },
		{ "max-connections", 0, OPTION_NUMBER, &e->limits.connections, "N",
		  "128 unless given" },
		{ "idle-timeout", 0, OPTION_SECONDS, &e->limits.idle_seconds, "SECONDS",
		  "the time for a whole request, and for its answer; 10 unless given" },
		{ "version", 'V', OPTION_FLAG, &e->version, NULL,
		  "print the version and the tables" },
	};

	request_options_add_events(&e->asked, &line.options);
	PUSH(e->program->arena, line.options,
	     { "with-defaults", 0, OPTION_FLAG, &e->with_defaults, NULL,
	       "the default set as well as those of -M and -e" });
	request_options_add_targets(&e->asked, &line.options);
	request_options_add_buckets(&e->asked, &line.options);
	options_hide(line.options, "per-process");
	options_hide(line.options, "per-thread");
	OPTIONS_ADD(e->program->arena, &line.options, specs);
	return options_parse(e->program, &line, argc, argv, status);
}

/* Of these, what a machine cannot measure is left out with a note, so they suit a whole fleet. */
static void add_default_groups(struct request_options *asked)
{
	static const char *const groups[] = { "Default", "Summary", OVERVIEW_GROUP, TIME_GROUP };

	for (size_t i = 0; i < LENGTH(groups); i++)
		if (!strings_have(asked->request.selection.default_groups, groups[i]))
			PUSH(asked->arena, asked->request.selection.default_groups, groups[i]);
}

static bool check_options(struct exporter *e, char **words, struct error *error)
{
	struct measure_request *request = &e->asked.request;

	if (*words)
		return FAIL(error, ERROR_USAGE,
			    "'%s' is not an option; the exporter runs no command", *words);
	if (!e->window || !e->duty || e->duty > 100 || !e->limits.connections ||
	    !e->limits.idle_seconds)
		return FAIL(
			error, ERROR_USAGE,
			"--duty is from 1 to 100, and --window, --max-connections and --idle-timeout are above 0");
	if (bucket_kind_of(request->result.bucket_kind)->basis == BUCKETS_OF_THREADS)
		return FAIL(error, ERROR_INVALID,
			    "the exporter counts CPUs and cgroups, not threads");
	if (e->continuous)
		e->duty = 100;
	/* Cgroups come and go, so everything is counted for each that is there. */
	request->target.cgroups_are_patterns = true;
	EACH(option, request->selection.events)
		option->cgroups = NULL;
	if (!request_options_finish(&e->asked, error))
		return false;
	if (e->with_defaults || request->selection.default_groups.count)
		add_default_groups(&e->asked);
	return true;
}

static void say_once(struct exporter *e, const char *label, const char *text)
{
	enum {
		MOST_SAID = 1000
	};

	if (map_get(&e->said, text) || e->said.count >= MOST_SAID)
		return;
	map_add(e->program->arena, &e->said, text_copy(e->program->arena, text));
	program_say(e->program, label, text);
}

/* Returns the page. */
static const char *publish(struct exporter *e)
{
	struct out *out = out_gathering(e->scratch);

	page_write(e->scratch, out, &e->last, &e->totals);
	if (e->server)
		server_publish(e->server, out_gathered(out));
	return out_gathered(out);
}

static void serve_once(struct exporter *e, uint64_t deadline)
{
	uint64_t now = system_now(), left = MAX(deadline, now) - now;
	int timeout = (int)MIN((left + MILLISECOND - 1) / MILLISECOND, LONGEST_SLEEP_MS);
	int server_fd = e->server ? server_wait_fd(e->server, &timeout) : -1;
	struct pollfd fds[] = { { .fd = e->stop_fd, .events = POLLIN },
				{ .fd = server_fd, .events = POLLIN } };
	struct error error;

	if (!measure_wait(e->rest.m, MIN(deadline, now + (uint64_t)timeout * MILLISECOND), fds,
			  LENGTH(fds), &error))
		say_once(e, "warning: ", error.message);
	if (e->server)
		server_work(e->server);
}

static void serve_until(struct exporter *e, uint64_t deadline)
{
	do
		serve_once(e, deadline);
	while (system_now() < deadline && !process_signal());
}

static uint64_t random_below(uint64_t limit)
{
	uint64_t bits = 0;

	if (getrandom(&bits, sizeof(bits), GRND_NONBLOCK) <= 0)
		return 0;
	return bits % limit;
}

static void count_for(struct exporter *e, uint64_t length)
{
	if (!length || process_signal())
		return;
	watch_enable(&e->rest, true);
	serve_until(e, system_now() + length);
	watch_enable(&e->rest, false);
}

/*
 * Counting starts at a random moment, and what would overrun the window is done at its start. So
 * every moment is as likely to be counted as any other, and no periodic job is favoured.
 * Returns the window's end, which is late if we were held up.
 */
static uint64_t count_a_part(struct exporter *e, uint64_t start, uint64_t length)
{
	uint64_t counted = length / 100 * e->duty, offset = random_below(length);
	uint64_t at_offset = MIN(counted, length - offset), end;

	count_for(e, counted - at_offset);
	serve_until(e, start + offset);
	count_for(e, at_offset);
	end = MAX(start + length, system_now());
	serve_until(e, end);
	return end;
}

static bool pauses(const struct exporter *e)
{
	return e->duty < 100;
}

/* A terminal has it in the rows, but a log and an alert need the note. */
static void note_denial(struct measurement *m)
{
	const struct reason *denied = m ? measure_setup(m).refusals->denied : NULL;

	if (denied)
		NOTE(measure_notes(m), REASON_TOOL_EVENTS_ONLY, .cause = denied);
}

/* Even if some cgroups fail, the others are counted. */
static bool follow(struct exporter *e, struct error *error)
{
	struct error of_tools;
	bool good = watch_follow(&e->rest, e->scratch, error);

	note_denial(e->rest.m);
	watch_enable(&e->rest, !pauses(e));
	e->last.cgroups = e->rest.cgroups.count;
	e->last.cgroups_left_out = e->rest.left_out;
	return watch_resume(&e->tools, e->scratch, good ? error : &of_tools) && good;
}

static void say_notes(struct exporter *e, const struct watch *watch)
{
	if (watch->m)
		EACH(note, *measure_setup(watch->m).notes)
			say_once(e, "note: ", reason_text(e->scratch, *note));
}

static void take_results(struct exporter *e)
{
	struct window *window = &e->last;

	window->of_rest = watch_take(&e->rest, pauses(e));
	if (window->of_rest)
		window->of_rest =
			results_for_whole(e->scratch, window->of_rest, window->seconds, pauses(e));
	/* A cgroup's files go with it, and would seem to say that it did nothing. */
	watch_drop_gone(&e->tools, e->scratch);
	window->of_tools = watch_take(&e->tools, false);
	say_notes(e, &e->rest);
	say_notes(e, &e->tools);
}

static bool count_window(struct exporter *e, struct error *error)
{
	uint64_t start = e->accounted, length = e->window * MILLISECOND;
	const char *page;

	if (pauses(e)) {
		e->accounted = count_a_part(e, start, length);
	} else {
		/* Clients get some time even if the last page took longer than a window. */
		serve_until(e, MAX(start + length, system_now() + length / 2));
		e->accounted = system_now();
	}
	if (process_signal())
		return true;
	e->last.seconds = (double)(e->accounted - start) * 1e-9;
	e->last.number++;
	take_results(e);
	page = publish(e);
	return !e->textfile || textfile_replace(e->scratch, e->textfile, page, error);
}

static bool start_textfile(struct exporter *e, const char *page, struct error *error)
{
	struct inputs inputs = { .arena = e->scratch };
	const char *events_path = e->asked.request.events_path;
	strings warnings = { 0 };
	/* The watch has no catalog of its own while no cgroup matches. */
	struct catalog *catalog = catalog_open(e->scratch, events_path, NULL, &warnings, error);

	if (!catalog)
		return false;
	inputs_add_tables(&inputs, catalog, events_path);
	if (!inputs_check(&inputs, e->textfile, error) ||
	    !check_is_no_recording(e->textfile, error))
		return false;
	e->textfile = textfile_start(e->program->arena, e->textfile, page, error);
	return e->textfile;
}

static bool serves(const struct exporter *e)
{
	return e->address || !e->textfile;
}

static struct watch watch_of_share(const struct exporter *e, enum selection_share share)
{
	struct watch watch = watch_new(e->program->arena, &e->asked.request);

	watch.request.share = share;
	if (share == SHARE_REST && serves(e))
		watch.spare_descriptors = MIN(e->limits.connections, DEFAULT_CONNECTIONS);
	return watch;
}

/* A mistake in the request should not wait for a cgroup to come, so the root stands in. */
static bool check_request(struct exporter *e, struct error *error)
{
	struct measure_request request = e->asked.request;
	struct measurement *m = e->rest.m;

	if (!m) {
		request.target.cgroups = (strings){ 0 };
		PUSH(e->scratch, request.target.cgroups, "/");
		m = measure_new(e->scratch, &request, error);
	}
	if (!m || !page_check_names(measure_setup(m).graph, error))
		return false;
	if (!e->rest.m)
		program_say(e->program, "note: ", "no cgroup matches yet");
	return true;
}

static bool start(struct exporter *e, struct error *error)
{
	struct arena *arena = e->program->arena;
	const char *page;

	process_raise_descriptor_limit();
	e->stop_fd = process_catch_signals(error);
	e->scratch = arena_child(arena);
	e->totals = totals_new(arena);
	e->tools = watch_of_share(e, SHARE_TOOLS);
	e->rest = watch_of_share(e, SHARE_REST);
	e->last = (struct window){ .cpuid = machine_of_host(arena)->cpuid,
				   .seconds = e->window * 1e-3,
				   .is_by_cgroup = e->asked.request.target.cgroups.count };
	if (e->stop_fd < 0 || !follow(e, error))
		return false;
	program_warn_all(e->program, &e->rest.warnings);
	e->accounted = system_now();
	if (!check_request(e, error))
		return false;
	say_notes(e, &e->rest);
	say_notes(e, &e->tools);
	if (serves(e)) {
		e->server =
			server_start(arena, or_else(e->address, DEFAULT_ADDRESS), e->limits, error);
		if (!e->server)
			return false;
		program_say(
			e->program, "",
			arena_printf(arena, "serving /metrics on port %u", server_port(e->server)));
	}
	program_say(e->program, "",
		    arena_printf(arena, "counting for %u%% of each %u ms", e->duty, e->window));
	page = publish(e);
	if (e->textfile)
		return start_textfile(e, page, error);
	return true;
}

static int run(struct program *program, int argc, char **argv)
{
	struct exporter e = { .program = program,
			      .asked.arena = program->arena,
			      .window = 10000,
			      .duty = 10,
			      .limits = { .connections = DEFAULT_CONNECTIONS,
					  .idle_seconds = 10 } };
	struct error error;
	int status;
	char **words = parse(&e, argc, argv, &status);

	if (words && e.version)
		program_version(program);
	if (!words || e.version)
		return status;
	if (!check_options(&e, words, &error) || !start(&e, &error))
		return program_fail(program, &error);
	/* Once it is up, a failure costs one window. */
	arena_reset(e.scratch);
	while (!process_signal()) {
		if (!count_window(&e, &error))
			say_once(&e, "warning: ", error.message);
		arena_reset(e.scratch);
		if (!process_signal() && !follow(&e, &error))
			say_once(&e, "warning: ", error.message);
	}
	return 0;
}

int main(int argc, char **argv)
{
	return program_main("hwmetric-exporter", run, argc, argv);
}

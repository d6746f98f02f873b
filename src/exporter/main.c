/* hwmetric-exporter: counts for a part of each window, and serves the result to Prometheus. */
#include <poll.h>
#include <sys/random.h>

#include "base/text.h"
#include "base/wording.h"
#include "exporter/page.h"
#include "exporter/server.h"
#include "exporter/textfile.h"
#include "measure/watch.h"
#include "program/inputs.h"
#include "program/request_options.h"

#define DEFAULT_ADDRESS "127.0.0.1:9877"

enum {
	LONGEST_SLEEP_MS = 1000
};

struct exporter {
	struct program *program;
	struct request_options asked;
	const char *address, *textfile;
	unsigned window, duty;
	struct server_limits limits;
	bool continuous, version;

	struct arena *scratch;
	struct server *server;
	struct watch watch;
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
		{ "window", 0, OPTION_NUMBER, &e->window, "MS",
		  "the length of a window; 10000 unless given" },
		{ "duty", 0, OPTION_NUMBER, &e->duty, "PERCENT",
		  "the part of each that is counted; 10 unless given" },
		{ "continuous", 0, OPTION_FLAG, &e->continuous, NULL,
		  "count without pause, which can starve other users of the counters" },
		{ "max-connections", 0, OPTION_NUMBER, &e->limits.connections, "N",
		  "128 unless given" },
		{ "idle-timeout", 0, OPTION_NUMBER, &e->limits.idle_seconds, "SECONDS",
		  "close a silent connection; 10 unless given" },
		{ "version", 'V', OPTION_FLAG, &e->version, NULL,
		  "print the version and the tables" },
	};

	request_options_add_events(&e->asked, &line.options);
	request_options_add_targets(&e->asked, &line.options);
	request_options_add_buckets(&e->asked, &line.options);
	OPTIONS_ADD(e->program->arena, &line.options, specs);
	return options_parse(e->program, &line, argc, argv, status);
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
	return request_options_finish(&e->asked, error);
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

static void serve_until(struct exporter *e, uint64_t deadline)
{
	for (uint64_t now = system_now(); now < deadline && !process_signal(); now = system_now()) {
		int timeout = (int)MIN((deadline - now + MILLISECOND - 1) / MILLISECOND,
				       LONGEST_SLEEP_MS);
		int server_fd = e->server ? server_wait_fd(e->server, &timeout) : -1;
		struct pollfd fds[] = { { .fd = e->stop_fd, .events = POLLIN },
					{ .fd = server_fd, .events = POLLIN } };
		struct error error;

		if (!measure_wait(e->watch.m, MIN(deadline, now + (uint64_t)timeout * MILLISECOND),
				  fds, LENGTH(fds), &error))
			say_once(e, "warning: ", error.message);
		if (e->server)
			server_work(e->server);
	}
}

/* Counting at a random moment keeps a periodic job from always being hit, or always missed. */
static uint64_t random_below(uint64_t limit)
{
	uint64_t bits = 0;

	if (!limit || getrandom(&bits, sizeof(bits), GRND_NONBLOCK) <= 0)
		return 0;
	return bits % limit;
}

static bool count_window(struct exporter *e, struct error *error)
{
	uint64_t start = e->accounted;
	uint64_t length = e->window * MILLISECOND, counted = length / 100 * e->duty;
	uint64_t before, now, end;
	bool pause = e->duty < 100, good;
	const char *page;

	serve_until(e, start + (e->last.number ? random_below(length - counted) : 0));
	good = watch_resume(&e->watch, e->scratch, error);
	before = system_now();
	serve_until(e, pause ? before + counted : start + length);
	if (process_signal())
		return true;
	now = system_now();
	/* A window that was held up stands for all the time since the last, not only its length. */
	end = pause ? MAX(start + length, now) : now;
	e->last.seconds = (double)(end - e->accounted) * 1e-9;
	e->last.counted = pause ? (double)MAX(now - before, 1) * 1e-9 : e->last.seconds;
	e->accounted = end;
	e->last.results = good ? watch_take(&e->watch, pause) : NULL;
	e->last.number++;
	if (e->last.results)
		EACH(note, *e->last.results->notes)
			say_once(e, "note: ", reason_text(e->scratch, *note));
	page = publish(e);
	if (e->textfile && !textfile_replace(e->scratch, e->textfile, page, error))
		return false;
	return good;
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

static bool start(struct exporter *e, struct error *error)
{
	struct arena *arena = e->program->arena;
	const char *page;

	process_raise_descriptor_limit();
	e->stop_fd = process_catch_signals(error);
	e->scratch = arena_child(arena);
	e->totals = totals_new(arena);
	e->watch = watch_new(arena, &e->asked.request);
	e->last = (struct window){ .cpuid = machine_of_host(arena)->cpuid,
				   .seconds = e->window * 1e-3 };
	if (e->stop_fd < 0 || !watch_resume(&e->watch, e->scratch, error))
		return false;
	program_warn_all(e->program, &e->watch.warnings);
	if (e->address || !e->textfile) {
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
	watch_take(&e->watch, true);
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
			      .limits = { .connections = 128, .idle_seconds = 10 } };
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
	e.accounted = system_now();
	while (!process_signal()) {
		if (!count_window(&e, &error))
			say_once(&e, "warning: ", error.message);
		arena_reset(e.scratch);
	}
	return 0;
}

int main(int argc, char **argv)
{
	return program_main("hwmetric-exporter", run, argc, argv);
}

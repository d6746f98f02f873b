/* The stat command: its options, and the run that they describe. */
#pragma once

#include "cli/cli.h"
#include "cli/display.h"
#include "result/topdown.h"

struct stat_options {
	struct request_options asked;
	struct display display;
	const char *save, *latency_mode, *delay, *precision;
	unsigned interval, timeout, detail, topdown_level;
	bool dry_run, drill, topdown, transaction, smi_cost;
};

/* False if the command is over, with `status` set. */
bool stat_options_parse(struct program *program, int argc, char **argv,
			struct stat_options *options, int *status);
/* The argument of --delay, which may be NULL. */
bool stat_read_delay(const char *text, uint64_t *delay, struct error *error);
/* Such as "'ls -l'" or "'system wide'". */
const char *stat_title(struct arena *arena, const struct measure_request *request);
/* Profile one more run, and show where the end of `path` is, if any. A failure is only said. */
bool drill_to_code(struct stat_options *options, const struct run_hooks *hooks, node_path path,
		   struct error *error);
int stat_drill(struct program *program, struct stat_options *options,
	       const struct run_hooks *hooks);

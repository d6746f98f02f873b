/* The commands of the hwmetric program. Each returns its exit status. */
#pragma once

#include "measure/run.h"
#include "program/request_options.h"

int command_stat(struct program *program, int argc, char **argv);
int command_profile(struct program *program, int argc, char **argv);
int command_top(struct program *program, int argc, char **argv);
int command_report(struct program *program, int argc, char **argv);
/* The same as `stat report`, which is perf's name for it. */
int command_stat_report(struct program *program, int argc, char **argv);
int command_compare(struct program *program, int argc, char **argv);
int command_list(struct program *program, int argc, char **argv);
int command_explain(struct program *program, int argc, char **argv);
int command_doctor(struct program *program, int argc, char **argv);
int command_test(struct program *program, int argc, char **argv);

/* Whether the program was started as perf, such as through a link. */
bool is_named_perf(const char *path);
/* All that it does under that name. */
int command_perf(struct program *program, int argc, char **argv);

/* Catch signals, and fill in the hooks that any command needs to run a workload. */
bool prepare_to_run(struct program *program, struct run_hooks *hooks, struct error *error);
/* `status`, unless a signal ended the run. */
int status_or_signal(int status);

struct recording;
struct replay *start_replay(struct program *program, struct recording *recording,
			    const struct request_options *asked, struct error *error);

#define DEFAULT_RECORDING "hwmetric.hwm"

#define CPU_MODEL_OPTION(model)                                \
	{                                                      \
		"cpu-model", 0, OPTION_TEXT, model, "NAME|ID", \
			"for this CPU instead of the one here" \
	}

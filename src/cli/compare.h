/* The compare command: its options, and the sides that they describe. */
#pragma once

#include "cli/cli.h"
#include "measure/rounds.h"
#include "render/comparison.h"

struct parameter {
	const char *name;
	strings values;
};

/* What the user can give once for all the commands, or once for each. */
enum per_command {
	PER_COMMAND_SETUP,
	PER_COMMAND_PREPARE,
	PER_COMMAND_POST,
	PER_COMMAND_CLEANUP,
	PER_COMMAND_SAVE,
	PER_COMMAND_INPUT,
	PER_COMMAND_KINDS
};

/* A command or a recording, with its parameters filled in. */
struct side_spec {
	const char *word, *title;
	bool is_recording;
	const char *given[PER_COMMAND_KINDS]; /* each may be NULL */
};

typedef VEC(struct side_spec) side_specs;

struct compare_options {
	struct request_options asked;
	bool names_what_to_count;
	strings words, names, per_command[PER_COMMAND_KINDS];
	VEC(struct parameter) parameters;
	const char *path;
	struct looks looks;
	bool limits_runs; /* the user gave the last look */
	unsigned warmups;
	condition_list conditions;
	double margin;
	enum comparison_format format;
	bool show_zeros, show_output, ignore_failure;
};

/* False if the command is over, with `status` set. */
bool compare_options_parse(struct program *program, int argc, char **argv,
			   struct compare_options *options, int *status);

/* compare_sides.c */
bool parameter_of_list(struct arena *arena, const char *name, const char *list,
		       struct parameter *parameter, struct error *error);
/* `range` is FROM..TO, and `step` may be NULL. */
bool parameter_of_range(struct arena *arena, const char *name, const char *range, const char *step,
			struct parameter *parameter, struct error *error);
/* One for each word and each value of the parameters that it uses. */
bool compare_sides(const struct compare_options *options, side_specs *sides, struct error *error);

/* compare_differences.c */
struct circumstances {
	struct machine *machine;
	const struct target *target;
	const struct selection *selection;
	bool has_shell; /* its command went through one */
};

/* `sides` has one for each of the comparison's. */
void note_differences(struct comparison *comparison, const struct circumstances *sides);

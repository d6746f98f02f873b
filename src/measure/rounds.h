/* The runs of the commands of a comparison: in rounds, until it is settled or at a limit. */
#pragma once

#include "measure/run.h"
#include "result/gate.h"
#include "result/looks.h"

struct contender {
	struct measurement *m;
	size_t side;		     /* of the comparison */
	const char *setup, *cleanup; /* shell commands; may be NULL */
	struct series_input *input;  /* which others may share */
};

struct rounds {
	struct comparison *comparison;
	VEC(struct contender) contenders;
	condition_list conditions;
	struct looks looks;
	unsigned warmups;
	bool ignore_failure;
	uint64_t seed; /* of the order */

	/* For signals and the child. Its other hooks are not used. */
	struct run_hooks run;
	void *context;
	/* After each run that counts. False ends the rounds, with the error filled. */
	bool (*keep)(void *context, size_t side, const struct snapshot *snapshot,
		     struct error *error);
	void (*progress)(void *context, bool is_warmup, unsigned done, unsigned total);
};

/* Adds each run to the comparison. A signal ends the rounds early, which is no failure. */
bool measure_rounds(struct arena *arena, const struct rounds *rounds, struct error *error);

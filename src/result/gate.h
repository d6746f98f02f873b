/* Conditions that fail a comparison, such as "elapsed>5%", and when enough runs have been made. */
#pragma once

#include "base/error.h"
#include "result/comparison.h"
#include "result/looks.h"

/* NAME>2% is met when it rose by more than 2%, and NAME<2% when it fell by more. */
struct condition {
	const char *text, *name;
	double sign, limit;
};

typedef VEC(struct condition) condition_list;

/* From the best to the worst. */
enum outcome {
	OUTCOME_PASSED,	       /* the whole interval is within the limit */
	OUTCOME_PASSED_UNSURE, /* the estimate is, but not the interval */
	OUTCOME_CANNOT_BE_JUDGED,
	OUTCOME_FAILED_UNSURE, /* the estimate is past the limit, but may be no change at all */
	OUTCOME_FAILED,
};

/* One condition, on one row of one side. */
struct ruling {
	const struct condition *condition;
	const struct compared *row; /* NULL if no run gave one */
	size_t side;
	enum outcome outcome;
	const struct reason *reason; /* why it cannot be judged */
};

typedef VEC(struct ruling) ruling_list;

bool condition_parse(struct arena *arena, const char *text, struct condition *condition);
/* Before any run: fails if the graph will give the condition nothing to judge. */
bool condition_check(struct arena *arena, const struct condition *condition,
		     const struct graph *graph, struct error *error);

/* What the runs so far say of the conditions, or with none, of the time: the least of any side. */
enum evidence gate_evidence(const struct comparison *comparison, condition_list conditions);
/* Judges the comparison, then the conditions. The worst rulings come first. */
ruling_list gate_rule(struct comparison *comparison, condition_list conditions);

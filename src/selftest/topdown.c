/*
 * Each top-down category is high in the routine that was made for it, and much lower in those that
 * give it no cause. All are counted in one measurement, so that the planner has real work to do.
 */
#include "base/text.h"
#include "selftest/suite.h"

/* Ten of the longest ticks, which is a turn for every group. */
#define LENGTH_OF_RUN (100 * MILLISECOND)
#define HIGHEST_SHARE 110
#define SUM_MARGIN 0.15
/* With more of the slots than this gone to the sibling thread, too few are left to judge by. */
#define MOST_CONTENTION 80

#define IN(routine) (1U << ROUTINE_##routine)

static const struct category {
	char id[32];
	enum indicator indicator;
	unsigned high_in, low_in; /* sets of routines */
	double floor;		  /* percent */
	double contrast;	  /* the most that a low value may be, as a share of a high one */
} categories[] = {
	/* clang-format off */
	{ "topdown.retiring",           RETIRING,           IN(ADD),    IN(CODE) | IN(CHASE),             20, 0.5 },
	{ "topdown.bad_speculation",    BAD_SPECULATION,    IN(JUMP),   IN(ADD) | IN(CHASE) | IN(DIVIDE), 10, 0.5 },
	{ "topdown.frontend_bound",     FRONTEND_BOUND,     IN(CODE),   IN(CHASE) | IN(DIVIDE),           30, 0.5 },
	{ "topdown.backend_bound",      BACKEND_BOUND,      IN(CHASE) | IN(DIVIDE), IN(CODE),             30, 0.75 },
	{ "topdown.light_operations",   LIGHT_OPERATIONS,   IN(ADD),    IN(CODE) | IN(CHASE),             20, 0.5 },
	{ "topdown.branch_mispredicts", BRANCH_MISPREDICTS, IN(JUMP),   IN(ADD) | IN(CHASE) | IN(DIVIDE), 10, 0.5 },
	{ "topdown.fetch_latency",      FETCH_LATENCY,      IN(CODE),   IN(CHASE) | IN(DIVIDE),           20, 0.5 },
	{ "topdown.memory_bound",       MEMORY_BOUND,       IN(CHASE),  IN(DIVIDE),                       30, 0.5 },
	{ "topdown.core_bound",         CORE_BOUND,         IN(DIVIDE), IN(CHASE),                        30, 0.5 },
	/* clang-format on */
};

struct shares {
	strings names[INDICATOR_COUNT];
	figures counted[TOPDOWN_ROUTINES];
};

static void add_indicator(struct suite *suite, struct shares *shares, enum indicator indicator,
			  strings *metrics)
{
	shares->names[indicator] = names_of(suite->arena, &suite->tables, indicator, suite->core);
	add_names(suite, metrics, shares->names[indicator]);
}

static void count_all(struct suite *suite, struct shares *shares)
{
	struct probe_request request = { 0 };

	for (size_t i = 0; i < LENGTH(categories); i++)
		add_indicator(suite, shares, categories[i].indicator, &request.metrics);
	add_indicator(suite, shares, SMT_CONTENTION, &request.metrics);
	for (enum routine routine = 0; routine < TOPDOWN_ROUTINES; routine++)
		shares->counted[routine] = work_for(suite, request, routine, LENGTH_OF_RUN).figures;
}

/* AMD counts the slots that went to the sibling thread as a fifth category. Intel leaves them out.
 */
static double contention(const struct shares *shares, enum routine routine)
{
	strings names = shares->names[SMT_CONTENTION];
	struct figure figure;

	if (!names.count)
		return 0;
	figure = figure_named(shares->counted[routine], names.at[0]);
	return figure.reason ? 0 : figure_percent(figure);
}

/* Returns whether there is a share, which is in percent of the slots that this thread had. */
static bool own_share(struct suite *suite, struct check *check, const struct shares *shares,
		      enum routine routine, double *share)
{
	struct figure figure = figure_named(shares->counted[routine], check->name);
	double lost = contention(shares, routine);

	if (!check_uses(suite, check, figure))
		return false;
	if (lost > MOST_CONTENTION) {
		check_skip(check, "the core's other thread took nearly all of the slots");
		return false;
	}
	*share = figure_percent(figure) * 100 / (100 - lost);
	return true;
}

static void check_category(struct suite *suite, const struct shares *shares,
			   const struct category *category, const char *name)
{
	struct check *check = check_add(
		suite, (struct check){ .id = category->id,
				       .name = name,
				       .unit = "%",
				       .meaning = "The metric does not follow the bottleneck that "
						  "it names: its formula or an event's code is "
						  "wrong for this CPU. Do not act on it." });
	double highest = -INFINITY, share;

	for (enum routine routine = 0; routine < TOPDOWN_ROUTINES; routine++) {
		if (!(category->high_in & 1U << routine))
			continue;
		if (!own_share(suite, check, shares, routine, &share))
			return;
		check_observe(suite, check,
			      (struct observation){ .label = work_label(routine),
						    .value = share,
						    .low = category->floor,
						    .high = HIGHEST_SHARE });
		highest = MAX(highest, share);
	}
	for (enum routine routine = 0; routine < TOPDOWN_ROUTINES; routine++) {
		if (!(category->low_in & 1U << routine) ||
		    !own_share(suite, check, shares, routine, &share))
			continue;
		check_observe(suite, check,
			      (struct observation){ .label = work_label(routine),
						    .value = share,
						    .low = -INFINITY,
						    .high = category->contrast *
							    MAX(highest, category->floor) });
	}
}

static void observe_sum(struct suite *suite, struct check *check, const struct shares *shares,
			enum routine routine)
{
	double sum = contention(shares, routine);

	for (enum indicator part = RETIRING; part <= BACKEND_BOUND; part++) {
		struct figure figure =
			figure_named(shares->counted[routine], shares->names[part].at[0]);

		if (!check_uses(suite, check, figure))
			return;
		sum += figure_percent(figure);
	}
	check_observe(suite, check, near_to(work_label(routine), sum, 100, SUM_MARGIN));
}

static void check_sum(struct suite *suite, const struct shares *shares)
{
	struct check *check = check_add(
		suite,
		(struct check){ .id = "topdown.sum",
				.name = "TopdownL1",
				.unit = "%",
				.meaning = "Level 1 does not account for each slot once: the "
					   "core's width or an event's code is wrong." });

	for (enum indicator part = RETIRING; part <= BACKEND_BOUND; part++) {
		if (!shares->names[part].count) {
			check_skip(check, names_missing(suite->arena, part));
			return;
		}
	}
	/* The vendors differ on where the slots of a recovery belong, and some count them twice. */
	for (enum routine routine = 0; routine < TOPDOWN_ROUTINES; routine++)
		if (routine != ROUTINE_JUMP)
			observe_sum(suite, check, shares, routine);
}

/* Returns why a category cannot be checked on this core type, or NULL. */
static const char *obstacle_to(struct suite *suite, const struct shares *shares,
			       enum indicator indicator)
{
	if (!shares->names[indicator].count)
		return names_missing(suite->arena, indicator);
	/* Intel's E-cores use the name for limits on allocation, which divisions do not meet. */
	if (indicator == CORE_BOUND && !shares->names[MEMORY_BOUND].count)
		return "this core type does not divide the back end into memory and core";
	return NULL;
}

void family_topdown(struct suite *suite)
{
	struct shares shares = { 0 };

	count_all(suite, &shares);
	for (size_t i = 0; i < LENGTH(categories); i++) {
		const struct category *category = &categories[i];
		const char *obstacle = obstacle_to(suite, &shares, category->indicator);

		if (obstacle) {
			check_add_skipped(suite, category->id, obstacle);
			continue;
		}
		EACH(name, shares.names[category->indicator])
			check_category(suite, &shares, category, *name);
	}
	check_sum(suite, &shares);
}

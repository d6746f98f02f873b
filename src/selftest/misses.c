/* Each miss rate is high in a routine that must miss, and near zero in one that cannot. */
#include "selftest/suite.h"

#define LENGTH_OF_RUN (20 * MILLISECOND)
/* Four times what the largest TLB holds, as some cores put four pages in an entry. */
#define PAGES_BEYOND_TLB 16384

/*
 * The chase has 889 loads in a thousand instructions, and the code 125 jumps on x86 and 62 on
 * arm64. Page walks add misses of their own, so only the branches have an upper bound.
 */
static const struct rate {
	char id[16];
	enum indicator indicator;
	enum routine missing, hitting;
	double least, most, most_when_hitting;
} rates[] = {
	/* clang-format off */
	{ "misses.branch", BRANCH_MISS_RATIO, ROUTINE_JUMP,  ROUTINE_ADD,        15,  60,       1 },
	{ "misses.l1",     L1_MISSES,         ROUTINE_CHASE, ROUTINE_NEAR_CHASE, 200, INFINITY, 20 },
	{ "misses.l2",     L2_MISSES,         ROUTINE_CHASE, ROUTINE_NEAR_CHASE, 200, INFINITY, 20 },
	{ "misses.llc",    LLC_MISSES,        ROUTINE_CHASE, ROUTINE_NEAR_CHASE, 200, INFINITY, 20 },
	{ "misses.dtlb",   DTLB_MISSES,       ROUTINE_CHASE, ROUTINE_NEAR_CHASE, 200, INFINITY, 20 },
	{ "misses.itlb",   ITLB_MISSES,       ROUTINE_CODE,  ROUTINE_ADD,        10,  INFINITY, 1 },
	/* clang-format on */
};

static const char *why_in_tlb(struct suite *suite, const struct buffer *buffer)
{
	if (buffer->reason || buffer_pages(buffer) >= PAGES_BEYOND_TLB)
		return buffer->reason;
	return arena_printf(suite->arena, "a TLB may hold much of a buffer of %zu pages",
			    buffer_pages(buffer));
}

/* Returns why the routine that should miss might not, or NULL. */
static const char *obstacle_to(struct suite *suite, enum indicator indicator)
{
	switch (indicator) {
	case LLC_MISSES:
		return buffer_why_cached(&suite->buffers);
	case DTLB_MISSES:
		return why_in_tlb(suite, buffer_far(&suite->buffers));
	case ITLB_MISSES:
		return why_in_tlb(suite, buffer_code(&suite->buffers));
	default:
		return NULL;
	}
}

/* A metric is counted alone, as the run is too short for groups to take turns. */
static void observe(struct suite *suite, struct check *check, enum routine routine, double low,
		    double high)
{
	struct probe_request request = { .metrics = one_name(suite, check->name) };
	struct figure figure = work_for(suite, request, routine, LENGTH_OF_RUN).figures.at[0];

	if (!check_uses(suite, check, figure))
		return;
	check_observe(
		suite, check,
		(struct observation){ .label = work_label(routine),
				      .value = check->unit ? figure_percent(figure) : figure.value,
				      .low = low,
				      .high = high });
}

static void check_rate(struct suite *suite, const struct rate *rate, const char *name)
{
	struct check *check = check_add(
		suite,
		(struct check){ .id = rate->id,
				.name = name,
				.unit = rate->indicator == BRANCH_MISS_RATIO ? "%" : NULL,
				.meaning = "The metric does not follow the misses that it "
					   "names: an event's code is wrong for this CPU, or "
					   "a hypervisor filters it." });
	const char *obstacle = obstacle_to(suite, rate->indicator);
	double most = rate->most;

	if (obstacle) {
		check_skip(check, obstacle);
		return;
	}
	if (name_may_omit_untaken(&suite->tables, name))
		most = INFINITY;
	observe(suite, check, rate->missing, rate->least, most);
	observe(suite, check, rate->hitting, -INFINITY, rate->most_when_hitting);
}

void family_misses(struct suite *suite)
{
	for (size_t i = 0; i < LENGTH(rates); i++) {
		strings names = check_names(suite, rates[i].id, rates[i].indicator);

		EACH(name, names)
			check_rate(suite, &rates[i], *name);
	}
}

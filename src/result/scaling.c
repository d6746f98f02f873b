#include "result/scaling.h"

#include <math.h>

#include "plan/reading.h"
#include "result/statistics.h"

/* Groups are switched on one after another, so their times differ a little with nothing lost. */
#define SKEW_SHARE 0.01
#define SKEW_NS 1e6
/* By how much two passes may differ in the share of their time that is on one core type. */
#define PASS_PLACEMENT_TOLERANCE 0.1

/* A rotation gives no group twice the time of another, and so many turns besides. */
#define UNEVEN_TURNS 4
/* Groups whose running times add up to the whole, within this share, had the counters in turn. */
#define IN_TURN_SLACK 0.1

/* The groups that have one PMU, one pass and the same sites. */
struct family {
	const struct group *first, *end;
	size_t sites;
	bool is_core_type; /* of a hybrid CPU, on which a task spends part of its time */
	bool take_turns;   /* one at a time, with none on the counters throughout */
	double placement;  /* the share of its pass's time that was on this core type */
};

struct scaler {
	const struct result_request *request;
	VEC(struct family) families;
	struct scaling **scalings; /* by group, then site */
	bool *by_clock;		   /* by group */
	const uint64_t *growth;
};

/* A clock that stands still in some mode, or while the sibling thread works, cannot scale those. */
static bool clock_covers(const struct group *group)
{
	const struct event *clock = group->members.at[group->clock];
	bool for_cpus = group->sites.at[0].thread < 0;

	EACH(event, group->members) {
		if (clock->encoding.flags & ~(*event)->encoding.flags & EXCLUDES)
			return false;
		if (for_cpus && (*event)->constraints.rule.whole_core &&
		    !clock->constraints.rule.whole_core)
			return false;
	}
	return true;
}

static void add_to_family(struct arena *arena, struct scaler *scaler, size_t index)
{
	const struct group *group = &scaler->request->plan->groups.at[index];
	const struct event *leader = group->members.at[0];
	struct family *family;

	if (group->family == index)
		PUSH(arena, scaler->families,
		     { .first = group,
		       .sites = group->sites.count,
		       .is_core_type = group->part_time && leader->pmu->kind == PMU_CORE &&
				       !leader->use.cpus.count,
		       .take_turns = true });
	family = &scaler->families.at[scaler->families.count - 1];
	assert(group->sites.count == family->sites);
	family->end = group + 1;
	family->take_turns &= group->rivals > 1;
}

struct scaler *scaler_new(struct arena *arena, const struct result_request *request)
{
	const struct plan *plan = request->plan;
	struct scaler *scaler = NEW(arena, struct scaler);

	scaler->request = request;
	scaler->scalings = NEW_ARRAY(arena, struct scaling *, plan->groups.count);
	scaler->by_clock = NEW_ARRAY(arena, bool, plan->groups.count);
	for (size_t i = 0; i < plan->groups.count; i++) {
		const struct group *group = &plan->groups.at[i];

		add_to_family(arena, scaler, i);
		scaler->scalings[i] = NEW_ARRAY(arena, struct scaling, group->sites.count);
		scaler->by_clock[i] = group->clock != NO_INDEX && !request->options.time_scaling &&
				      clock_covers(group);
	}
	return scaler;
}

const struct scaling *scaling_of(const struct scaler *scaler, size_t group, size_t site)
{
	assert(site < scaler->request->plan->groups.at[group].sites.count);
	return &scaler->scalings[group][site];
}

bool scaler_uses_clock(const struct scaler *scaler, size_t group)
{
	return scaler->by_clock[group];
}

static size_t index_of(const struct scaler *scaler, const struct group *group)
{
	return (size_t)(group - scaler->request->plan->groups.at);
}

static bool falls_short(uint64_t time, uint64_t whole)
{
	return (double)time < (double)whole - MAX(SKEW_SHARE * (double)whole, SKEW_NS);
}

static uint64_t time_enabled(const struct scaler *scaler, const struct family *family, size_t site)
{
	uint64_t longest = 0;

	for (const struct group *group = family->first; group < family->end; group++)
		longest = MAX(longest, reading_of(scaler->growth, group, site)->enabled);
	return longest;
}

/* For how long some group of the family was on the counters. */
static uint64_t time_running(const struct scaler *scaler, const struct family *family, size_t site)
{
	uint64_t time = 0;

	for (const struct group *group = family->first; group < family->end; group++) {
		uint64_t running = reading_of(scaler->growth, group, site)->running;

		time = family->take_turns ? time + running : MAX(time, running);
	}
	return time;
}

struct presence {
	uint64_t here, whole, unplaced;
};

/*
 * How long a task was on a family's CPUs, and how long it ran at all. If all core types are counted
 * and their times fall short of the task's, another user had the counters for the rest.
 */
static struct presence presence_of(const struct scaler *scaler, const struct family *family,
				   size_t site)
{
	struct presence time = { .here = time_running(scaler, family, site),
				 .whole = time_enabled(scaler, family, site) };
	uint64_t anywhere = 0;
	size_t types = 0;

	EACH(other, scaler->families) {
		if (!family->is_core_type || !other->is_core_type ||
		    other->first->pass != family->first->pass || site >= other->sites)
			continue;
		/* Linux 7.3 stops the time enabled of a core type that the task has left. */
		time.whole = MAX(time.whole, time_enabled(scaler, other, site));
		anywhere += time_running(scaler, other, site);
		types++;
	}
	if (!types || types != pmus_core(scaler->request->machine).count)
		return time;
	if (!anywhere) {
		time.here = time.whole;
	} else if (falls_short(anywhere, time.whole)) {
		time.unplaced = time.whole - anywhere;
		time.here = (uint64_t)((double)time.here * (double)time.whole / (double)anywhere);
	}
	time.whole = MAX(time.whole, anywhere);
	return time;
}

/* The clock's ticks in a nanosecond, over all the turns. */
static double clock_rate(const struct scaler *scaler, const struct family *family, size_t site)
{
	double ticks = 0, time = 0;

	for (const struct group *group = family->first; group < family->end; group++) {
		const struct reading *reading = reading_of(scaler->growth, group, site);

		if (group->clock == NO_INDEX)
			continue;
		ticks += (double)reading->values[group->clock];
		time += (double)reading->running;
	}
	return time > 0 ? ticks / time : 0;
}

static double share_of(const struct scaler *scaler, const struct group *group, size_t site,
		       uint64_t enabled, double rate)
{
	const struct reading *reading = reading_of(scaler->growth, group, site);

	if (reading->running >= enabled)
		return 1;
	if (!scaler->by_clock[index_of(scaler, group)] || rate == 0 ||
	    !reading->values[group->clock])
		return (double)reading->running / (double)enabled;
	return MIN((double)reading->values[group->clock] / (rate * (double)enabled), 1);
}

static double turns_of(const struct scaler *scaler, const struct group *group, size_t site,
		       uint64_t enabled)
{
	uint64_t running = reading_of(scaler->growth, group, site)->running;

	if (running >= enabled)
		return 0;
	return (double)running / (double)pmu_turn(group->members.at[0]->pmu);
}

static size_t instructions_in(const struct group *group)
{
	for (size_t i = 0; i < group->members.count; i++)
		if (event_counts(group->members.at[i], QUANTITY_INSTRUCTIONS))
			return i;
	return NO_INDEX;
}

static struct disagreement disagreement_at(const struct scaler *scaler, const struct family *family,
					   size_t site)
{
	const struct event *witness = NULL;
	struct series estimates = { 0 };
	double spread;

	for (const struct group *group = family->first; group < family->end; group++) {
		double share = scaling_of(scaler, index_of(scaler, group), site)->share;
		size_t member = instructions_in(group);

		if (member == NO_INDEX || share == 0 || share == 1)
			continue;
		if (!witness)
			witness = group->members.at[member];
		if (group->members.at[member]->encoding.flags == witness->encoding.flags)
			series_add(&estimates,
				   (double)reading_of(scaler->growth, group, site)->values[member] /
					   share);
	}
	spread = series_spread(&estimates);
	return (struct disagreement){ .groups = estimates.count,
				      .variance = spread * spread * estimates.count };
}

/*
 * A new task starts with the group that its parent had. If most tasks end within a rotation, the
 * first groups see only their beginnings and the last hardly anything. The running times show it.
 */
static bool has_uneven_turns(const struct scaler *scaler, const struct family *family, size_t site)
{
	double enabled = (double)scaling_of(scaler, index_of(scaler, family->first), site)->enabled;
	uint64_t least = UINT64_MAX, most = 0;

	if (!family->take_turns || !scaler->request->target->inherit ||
	    family->first->sites.at[site].thread < 0 || family->first->members.at[0]->use.sampled)
		return false;
	if (fabs((double)time_running(scaler, family, site) - enabled) > IN_TURN_SLACK * enabled)
		return false;
	for (const struct group *group = family->first; group < family->end; group++) {
		least = MIN(least, reading_of(scaler->growth, group, site)->running);
		most = MAX(most, reading_of(scaler->growth, group, site)->running);
	}
	return most > 2 * least + UNEVEN_TURNS * pmu_turn(family->first->members.at[0]->pmu);
}

/* Uneven turns all show the same moments of the tasks, and are worth no more than one. */
static void judge_turns(struct scaler *scaler, const struct family *family, size_t site)
{
	struct disagreement disagreement = disagreement_at(scaler, family, site);
	bool is_uneven = has_uneven_turns(scaler, family, site);

	for (const struct group *group = family->first; group < family->end; group++) {
		struct scaling *scaling = &scaler->scalings[index_of(scaler, group)][site];

		scaling->disagreement = disagreement;
		scaling->is_uneven = is_uneven;
		if (is_uneven)
			scaling->turns = MIN(scaling->turns, 1);
	}
}

static struct presence scale_site(struct scaler *scaler, const struct family *family, size_t site)
{
	bool part_time = family->first->part_time,
	     for_task = family->first->sites.at[site].thread >= 0;
	double rate = clock_rate(scaler, family, site);
	uint64_t running = time_running(scaler, family, site);
	struct presence presence = { 0 };

	if (part_time)
		presence = presence_of(scaler, family, site);
	for (const struct group *group = family->first; group < family->end; group++) {
		uint64_t enabled = reading_of(scaler->growth, group, site)->enabled;

		/* In a recording of format 1, an eviction in a child shows only in the others. */
		if (group->pinned && for_task &&
		    falls_short(enabled, time_enabled(scaler, family, site)))
			enabled = time_enabled(scaler, family, site);
		if (part_time)
			enabled = presence.here;
		scaler->scalings[index_of(scaler, group)][site] = (struct scaling){
			.enabled = enabled,
			.whole = part_time ? presence.whole : enabled,
			.unplaced = presence.unplaced,
			.family_running = running,
			.clock_rate = rate,
			.share = share_of(scaler, group, site, enabled, rate),
			.turns = turns_of(scaler, group, site, enabled),
		};
	}
	judge_turns(scaler, family, site);
	return presence;
}

static void scale_family(struct scaler *scaler, struct family *family)
{
	double here = 0, whole = 0;

	for (size_t site = 0; site < family->sites; site++) {
		struct presence presence = scale_site(scaler, family, site);

		here += (double)presence.here;
		whole += (double)presence.whole;
	}
	family->placement = whole > 0 ? here / whole : NAN;
}

static bool placed_alike(const struct scaler *scaler, unsigned pass, unsigned other_pass)
{
	EACH(a, scaler->families)
		EACH(b, scaler->families)
			if (a->is_core_type && b->is_core_type && a->first->pass == pass &&
			    b->first->pass == other_pass &&
			    a->first->members.at[0]->pmu == b->first->members.at[0]->pmu &&
			    fabs(a->placement - b->placement) > PASS_PLACEMENT_TOLERANCE)
				return false;
	return true;
}

static unsigned most_typical_pass(const struct scaler *scaler)
{
	unsigned passes = scaler->request->plan->passes, best = 0, most = 0;

	for (unsigned pass = 0; pass < passes; pass++) {
		unsigned alike = 0;

		for (unsigned other = 0; other < passes; other++)
			alike += placed_alike(scaler, pass, other);
		if (alike > most) {
			most = alike;
			best = pass;
		}
	}
	return best;
}

/* Passes that ran on different core types counted different work on each, and cannot be mixed. */
static void set_aside_stray_passes(struct scaler *scaler)
{
	unsigned typical = most_typical_pass(scaler);

	EACH(family, scaler->families) {
		if (!family->is_core_type || placed_alike(scaler, family->first->pass, typical))
			continue;
		for (const struct group *group = family->first; group < family->end; group++)
			for (size_t site = 0; site < family->sites; site++)
				scaler->scalings[index_of(scaler, group)][site].set_aside = true;
	}
}

void scaler_update(struct scaler *scaler, const uint64_t *growth)
{
	bool hybrid = false;

	scaler->growth = growth;
	EACH(family, scaler->families) {
		scale_family(scaler, family);
		hybrid |= family->is_core_type;
	}
	if (hybrid && scaler->request->plan->passes > 1)
		set_aside_stray_passes(scaler);
}

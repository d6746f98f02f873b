#include "result/slicer.h"

#include <math.h>
#include <string.h>

#include "plan/reading.h"

/* A reading's slices are merged until it has had half a turn, and a tenth of a busy turn's work. */
#define LEAST_TURNS 0.5
#define LEAST_WORK 0.1
/* If a family has the counters for less of the time than this, its clock has gaps too. */
#define LEAST_OWNERSHIP 0.75
/* A wait for a turn that is longer than this, and two rotations, is a gap. */
#define GAP_TURNS 32

/* For normal scatter, the distance from the median of three has 0.78 of the variance. */
#define FROM_MEDIAN 1.13
/* A step falls anywhere in a rotation, so this share of one is put on its wrong side. */
#define STEP_ERROR 0.4

/* Rates that differ by less than this share, on average over a group, are alike. */
#define ALIKE 0.12
/* Rare events read 0 in most turns, so some slices look alike by chance. One is not enough. */
#define STEADY_LIKENESS 0.6

/* A reading's slices since its last rate. */
struct piece {
	double enabled, running, family_running;
	double own_clock, whole_clock;
	double wait; /* the time enabled that went by with no turn */
};

struct member_track {
	double count;	     /* in the piece */
	double older, newer; /* the last two rates */

	/* Of the stretch. The sums are of rates, each weighted by its piece's time enabled. */
	double estimate;
	double sum, squares, steps;
	struct replicates errors;
};

struct track {
	struct piece piece;
	bool by_time;
	bool is_steady;	   /* the newer rates are like one of the two before */
	unsigned rates;	   /* that are known, up to 2 */
	bool is_pending;   /* the newer has not been compared yet */
	double own, whole; /* the ticks or nanoseconds that the newer saw, and stands for */
	double exposure;   /* the same as `whole`, but 0 if the group ran throughout */
	uint64_t serial;   /* of the newer's slice */
	double fastest;	   /* the most ticks in a nanosecond */
	struct member_track *members;

	/* Of the stretch. */
	unsigned slices;
	double enabled, unseen, weight;
};

struct slicer {
	const struct plan *plan;
	struct scaler *scaler;
	uint64_t *before, *growth;
	struct track **tracks; /* by group, then site; NULL for a group that needs no counters */
	uint64_t serial;
	double likeness; /* the mean of itself before, and the last slice's share that was steady */
};

/* One reading. */
struct place {
	const struct group *group;
	size_t index; /* of the group */
	struct track *track;
	double turn; /* nanoseconds */
};

struct slicer *slicer_new(struct arena *arena, const struct result_request *request,
			  const uint64_t *zero)
{
	const struct plan *plan = request->plan;
	struct slicer *slicer = NEW(arena, struct slicer);

	*slicer = (struct slicer){ .plan = plan,
				   .scaler = scaler_new(arena, request),
				   .before = readings_new(arena, plan),
				   .growth = readings_new(arena, plan),
				   .tracks = NEW_ARRAY(arena, struct track *, plan->groups.count) };
	for (size_t i = 0; i < plan->groups.count; i++) {
		const struct group *group = &plan->groups.at[i];

		if (!group_needs_counters(group))
			continue;
		slicer->tracks[i] = NEW_ARRAY(arena, struct track, group->sites.count);
		for (size_t site = 0; site < group->sites.count; site++)
			slicer->tracks[i][site].members =
				NEW_ARRAY(arena, struct member_track, group->members.count);
	}
	slicer_restart(slicer, zero);
	return slicer;
}

typedef void visit_fn(struct slicer *slicer, struct place place, size_t site);

static void visit_all(struct slicer *slicer, visit_fn *visit)
{
	for (size_t i = 0; i < slicer->plan->groups.count; i++) {
		struct place place = { .group = &slicer->plan->groups.at[i], .index = i };

		if (!slicer->tracks[i])
			continue;
		place.turn = (double)pmu_turn(place.group->members.at[0]->pmu);
		for (size_t site = 0; site < place.group->sites.count; site++) {
			place.track = &slicer->tracks[i][site];
			visit(slicer, place, site);
		}
	}
}

static void forget(struct slicer *slicer, struct place place, size_t site)
{
	struct member_track *kept = place.track->members;

	(void)site;
	memset(kept, 0, place.group->members.count * sizeof(*kept));
	*place.track = (struct track){ .members = kept,
				       .by_time = !scaler_uses_clock(slicer->scaler, place.index) };
}

void slicer_restart(struct slicer *slicer, const uint64_t *zero)
{
	readings_copy(slicer->plan, slicer->before, zero);
	visit_all(slicer, forget);
	slicer->likeness = 0;
}

static double median(double a, double b, double c)
{
	return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

/* A group's sites share their signs, since a program's threads often change phase together. */
static struct replicates signs_of(struct place place, bool for_step, uint64_t serial)
{
	return replicates_signs(2 * place.index + for_step, serial);
}

/* Add the newer rate's error, from the one neighbour that it has. */
static void compare_with_older(struct place place)
{
	struct track *track = place.track;
	struct replicates signs = signs_of(place, false, track->serial);

	if (!track->is_pending || track->rates < 2)
		return;
	for (size_t i = 0; i < place.group->members.count; i++) {
		struct member_track *member = &track->members[i];

		replicates_add(&member->errors, &signs,
			       (member->newer - member->older) * M_SQRT1_2 * track->exposure);
	}
	track->is_pending = false;
	track->slices++;
}

/* Add the newer rate's error, now that the piece gives the rate after it. */
static void compare_with_both(struct place place, double own, double rotation)
{
	struct track *track = place.track;
	struct replicates scatter = signs_of(place, false, track->serial);
	struct replicates step = signs_of(place, true, track->serial);

	for (size_t i = 0; i < place.group->members.count; i++) {
		struct member_track *member = &track->members[i];
		double next = member->count / own, off = (member->newer - next) * M_SQRT1_2;

		if (track->rates > 1)
			off = FROM_MEDIAN *
			      (member->newer - median(member->older, member->newer, next));
		if (track->is_pending)
			replicates_add(&member->errors, &scatter, off * track->exposure);
		replicates_add(&member->errors, &step,
			       STEP_ERROR * (next - member->newer) * rotation);
	}
	track->slices += track->is_pending;
}

/* A gap is left out of the piece, so that the whole stretch stands in for it and not one turn. */
static void cut_out_gap(struct place place)
{
	struct piece *piece = &place.track->piece;

	if (piece->wait <= (GAP_TURNS + 2.0 * place.group->rivals) * place.turn)
		return;
	place.track->unseen += piece->wait;
	piece->whole_clock *= 1 - piece->wait / piece->enabled;
	piece->enabled -= piece->wait;
}

static void clear_piece(struct place place)
{
	place.track->piece = (struct piece){ 0 };
	for (size_t i = 0; i < place.group->members.count; i++)
		place.track->members[i].count = 0;
}

/* From 0 to 1. Counts of a few hundred differ by chance. */
static double distance(double count, double other)
{
	return fabs(count - other) / (MAX(count, other) + 100);
}

static bool is_like_before(struct place place, double own)
{
	const struct track *track = place.track;
	double from_newer = 0, from_older = 0, compared = 0;

	for (size_t i = 0; i < place.group->members.count; i++) {
		const struct member_track *member = &track->members[i];

		if (i == place.group->clock)
			continue;
		from_newer += distance(member->count, member->newer * own);
		from_older += distance(member->count, member->older * own);
		compared++;
	}
	return track->rates && MIN(from_newer, from_older) <= ALIKE * compared;
}

static void close_piece(const struct slicer *slicer, struct place place)
{
	struct track *track = place.track;
	const struct piece *piece = &track->piece;
	bool took_turns = piece->running < FULL_COVERAGE * piece->enabled;
	double own, whole;

	if (!track->by_time && piece->family_running < LEAST_OWNERSHIP * piece->enabled) {
		compare_with_older(place);
		track->by_time = true;
		track->rates = 0;
	}
	cut_out_gap(place);
	own = track->by_time ? piece->running : piece->own_clock;
	whole = track->by_time ? piece->enabled : piece->whole_clock;
	track->is_steady = is_like_before(place, own);
	if (track->rates)
		compare_with_both(place, own,
				  took_turns ? whole * MIN(place.turn / piece->running, 1) : 0);
	for (size_t i = 0; i < place.group->members.count; i++) {
		struct member_track *member = &track->members[i];
		double rate = member->count / own, step = track->rates ? rate - member->newer : 0;

		member->estimate += rate * whole;
		member->sum += rate * piece->enabled;
		member->squares += rate * rate * piece->enabled;
		member->steps += step * step / 2 * piece->enabled;
		member->older = member->newer;
		member->newer = rate;
	}
	track->enabled += piece->enabled;
	track->rates = MIN(track->rates + 1, 2);
	track->is_pending = true;
	track->own = own;
	track->whole = whole;
	track->exposure = took_turns ? whole : 0;
	track->serial = slicer->serial;
	clear_piece(place);
}

static void take(struct slicer *slicer, struct place place, size_t site)
{
	const struct scaling *scaling = scaling_of(slicer->scaler, place.index, site);
	const struct reading *gain = reading_of(slicer->growth, place.group, site);
	struct track *track = place.track;
	struct piece *piece = &track->piece;

	piece->enabled += (double)scaling->enabled;
	piece->running += (double)gain->running;
	piece->family_running += (double)scaling->family_running;
	for (size_t i = 0; i < place.group->members.count; i++)
		track->members[i].count += (double)gain->values[i];
	if (!track->by_time) {
		piece->own_clock += (double)gain->values[place.group->clock];
		piece->whole_clock += scaling->clock_rate * (double)scaling->enabled;
		track->fastest = MAX(track->fastest, scaling->clock_rate);
	}
	if (piece->running < LEAST_TURNS * place.turn)
		piece->wait = piece->enabled - piece->running;
	else if (track->by_time || piece->own_clock > LEAST_WORK * track->fastest * place.turn)
		close_piece(slicer, place);
}

/* The share of the work whose groups saw in their last slice what they had seen just before. */
static double steady_share(const struct slicer *slicer)
{
	double steady = 0, all = 0;

	for (size_t i = 0; i < slicer->plan->groups.count; i++) {
		const struct group *group = &slicer->plan->groups.at[i];

		if (!slicer->tracks[i] || group->rivals < 2)
			continue;
		for (size_t site = 0; site < group->sites.count; site++) {
			const struct track *track = &slicer->tracks[i][site];

			all += track->whole;
			if (track->is_steady)
				steady += track->whole;
		}
	}
	return all > 0 ? steady / all : 0;
}

void slicer_add(struct slicer *slicer, const uint64_t *cells)
{
	readings_advance(slicer->plan, slicer->before, cells, slicer->growth);
	scaler_update(slicer->scaler, slicer->growth);
	slicer->serial++;
	visit_all(slicer, take);
	slicer->likeness = (slicer->likeness + steady_share(slicer)) / 2;
}

bool slicer_looks_steady(const struct slicer *slicer)
{
	return slicer->likeness > STEADY_LIKENESS;
}

/* What is left at the end is too little for a rate of its own, and leans on the last. */
static void take_remainder(struct place place)
{
	struct track *track = place.track;
	const struct piece *piece = &track->piece;
	double own, whole;

	own = track->own + (track->by_time ? piece->running : piece->own_clock);
	whole = track->by_time ? piece->enabled : piece->whole_clock;
	for (size_t i = 0; i < place.group->members.count; i++) {
		struct member_track *member = &track->members[i];

		member->estimate += (member->newer * track->own + member->count) / own * whole;
		member->sum += member->newer * piece->enabled;
		member->squares += member->newer * member->newer * piece->enabled;
	}
	track->enabled += piece->enabled;
}

/*
 * Von Neumann's ratio: with scatter alone, neighbours differ as much as any two rates do. It is
 * taken two standard errors toward that.
 */
static double share_of_phases(const struct track *track, const struct member_track *member)
{
	double variation = member->squares - member->sum * member->sum / track->enabled;

	if (variation <= 1e-9 * member->squares)
		return 0;
	return MAX(1 - member->steps / variation - 2 / sqrt(track->slices), 0);
}

static void conclude(struct slicer *slicer, struct place place, size_t site)
{
	struct track *track = place.track;

	(void)slicer, (void)site;
	compare_with_older(place);
	cut_out_gap(place);
	if (track->slices) {
		take_remainder(place);
		for (size_t i = 0; i < place.group->members.count; i++)
			track->weight =
				MAX(track->weight, 2 * share_of_phases(track, &track->members[i]));
	}
	clear_piece(place);
}

void slicer_end_stretch(struct slicer *slicer, const uint64_t *cells)
{
	slicer_add(slicer, cells);
	visit_all(slicer, conclude);
}

/* The last rates stay, as neighbours of the next. */
static void clear_stretch(struct slicer *slicer, struct place place, size_t site)
{
	struct track *track = place.track;

	(void)slicer, (void)site;
	track->slices = 0;
	track->enabled = track->unseen = track->weight = 0;
	track->is_pending = false;
	for (size_t i = 0; i < place.group->members.count; i++)
		track->members[i] = (struct member_track){ .older = track->members[i].older,
							   .newer = track->members[i].newer };
}

void slicer_begin_stretch(struct slicer *slicer)
{
	visit_all(slicer, clear_stretch);
}

struct finding slicer_finding(const struct slicer *slicer, size_t group, size_t site, size_t member)
{
	const struct track *track = slicer->tracks[group] ? &slicer->tracks[group][site] : NULL;

	if (!track)
		return (struct finding){ 0 };
	if (!track->slices)
		return (struct finding){ .unseen = track->unseen };
	return (struct finding){ .slices = track->slices,
				 .rate = track->members[member].estimate / track->enabled,
				 .phased = share_of_phases(track, &track->members[member]),
				 .weight = MIN(track->weight, 1),
				 .unseen = track->unseen,
				 .errors = &track->members[member].errors };
}

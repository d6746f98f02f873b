/*
 * In a round, each command runs once, so drift and a busy neighbour hit them all alike. The order
 * is random, which keeps a disturbance with a period from always evidence the same command, and the
 * next round has it backwards, so that none gains by its place.
 *
 * Commands with different setups cannot share a round, as one setup may undo another. Each of those
 * makes all its runs up to the next look in one block.
 */
#include "measure/rounds.h"

#include "base/chance.h"
#include "base/text.h"
#include "measure/measurement.h"

struct progress {
	const struct rounds *rounds;
	struct error *error;
	struct run_hooks hooks;
	size_t *order;
	uint64_t random;
	unsigned made, planned; /* runs of all the commands, with the warm-ups */
	bool stopped;		/* by a signal */

	struct snapshot snapshot; /* of the last run */
};

static bool on_snapshot(void *context, const struct snapshot *snapshot)
{
	((struct progress *)context)->snapshot = *snapshot;
	return true;
}

static bool run_once(struct progress *p, const struct contender *contender, bool is_warmup)
{
	const struct rounds *rounds = p->rounds;
	struct side *side = &rounds->comparison->sides.at[contender->side];
	int status;

	if (p->stopped)
		return true;
	rounds->progress(rounds->context, is_warmup, p->made++, p->planned);
	p->hooks.input = contender->input;
	if (!measure_run(contender->m, &p->hooks, p->error))
		return false;
	p->stopped = contender->m->stopped;
	if (p->stopped) /* this run was cut short */
		return true;
	status = p->snapshot.status;
	if (status && !rounds->ignore_failure)
		return FAIL(p->error, ERROR_FAILED,
			    "'%s' ended with status %d; --ignore-failure compares it all the same",
			    side->title, status);
	if (is_warmup)
		return true;
	side->failed_runs += status != 0;
	comparison_add(rounds->comparison, contender->side, measure_interval(contender->m),
		       p->snapshot.times.elapsed);
	return rounds->keep(rounds->context, contender->side, &p->snapshot, p->error);
}

static void swap(size_t *a, size_t *b)
{
	size_t kept = *a;

	*a = *b;
	*b = kept;
}

static void order_round(struct progress *p, unsigned round)
{
	size_t count = p->rounds->contenders.count;

	if (round % 2) {
		for (size_t i = 0; i < count / 2; i++)
			swap(&p->order[i], &p->order[count - 1 - i]);
		return;
	}
	for (size_t i = count; i > 1; i--)
		swap(&p->order[i - 1], &p->order[chance_of(p->random++) % i]);
}

static bool run_rounds(struct progress *p, unsigned from, unsigned to)
{
	const struct rounds *rounds = p->rounds;
	unsigned warmups = from ? 0 : rounds->warmups;

	p->planned += (warmups + to - from) * (unsigned)rounds->contenders.count;
	for (unsigned round = 0; round < warmups && !p->stopped; round++)
		EACH(contender, rounds->contenders)
			if (!run_once(p, contender, true))
				return false;
	for (unsigned round = from; round < to && !p->stopped; round++) {
		order_round(p, round);
		for (size_t i = 0; i < rounds->contenders.count; i++)
			if (!run_once(p, &rounds->contenders.at[p->order[i]], false))
				return false;
	}
	return true;
}

static bool set_up(struct progress *p, const struct contender *contender)
{
	bool good = measure_shell(contender->m, &p->hooks, "--setup", contender->setup, p->error);

	p->stopped |= contender->m->stopped;
	return good;
}

/* It runs after a failure or a signal too. `good` is how the runs went, and their error stands. */
static bool clean_up(struct progress *p, const struct contender *contender, bool good)
{
	struct error later;

	contender->m->stopped = false;
	if (!measure_shell(contender->m, &p->hooks, "--cleanup", contender->cleanup,
			   good ? p->error : &later))
		return false;
	p->stopped |= contender->m->stopped;
	return good;
}

static bool run_block(struct progress *p, const struct contender *contender, unsigned runs)
{
	unsigned warmups = p->rounds->warmups;
	bool good = true;

	if (!set_up(p, contender))
		return false;
	for (unsigned i = 0; good && i < warmups + runs && !p->stopped; i++)
		good = run_once(p, contender, i < warmups);
	return clean_up(p, contender, good);
}

static bool run_blocks(struct progress *p, unsigned from, unsigned to)
{
	const struct rounds *rounds = p->rounds;

	p->planned += (rounds->warmups + to - from) * (unsigned)rounds->contenders.count;
	EACH(contender, rounds->contenders)
		if (!p->stopped && !run_block(p, contender, to - from))
			return false;
	return true;
}

static bool run_until_settled(struct progress *p)
{
	const struct rounds *rounds = p->rounds;
	struct comparison *c = rounds->comparison;
	uint64_t start = system_now();
	enum evidence evidence = EVIDENCE_OPEN;
	unsigned done = 0;

	for (;;) {
		double seconds = (double)(system_now() - start) * 1e-9;
		unsigned next = looks_next(&rounds->looks, done, seconds);

		if (next <= done)
			break;
		if (!(c->is_interleaved ? run_rounds : run_blocks)(p, done, next))
			return false;
		done = next;
		if (p->stopped || c->looks == 1)
			return true;
		evidence = gate_evidence(c, rounds->conditions);
		if (looks_suffice(&rounds->looks, done, evidence))
			return true;
	}
	if (evidence == EVIDENCE_OPEN)
		NOTE(&c->notes, done < rounds->looks.last ? REASON_OUT_OF_TIME : REASON_OUT_OF_RUNS,
		     .number = done);
	return true;
}

static bool share_setup(const struct rounds *rounds)
{
	EACH(contender, rounds->contenders)
		if (!same(contender->setup, rounds->contenders.at[0].setup))
			return false;
	return true;
}

/* Each different command once. */
static bool clean_up_all(struct progress *p, bool good)
{
	const struct contender *first = p->rounds->contenders.at;

	EACH(contender, p->rounds->contenders) {
		const struct contender *earliest = first;

		while (!same(earliest->cleanup, contender->cleanup))
			earliest++;
		if (earliest == contender)
			good = clean_up(p, contender, good);
	}
	return good;
}

bool measure_rounds(struct arena *arena, const struct rounds *rounds, struct error *error)
{
	struct comparison *c = rounds->comparison;
	struct progress p = { .rounds = rounds,
			      .error = error,
			      .hooks = rounds->run,
			      .order = NEW_ARRAY(arena, size_t, rounds->contenders.count),
			      .random = rounds->seed };

	p.hooks.context = &p;
	p.hooks.snapshot = on_snapshot;
	for (size_t i = 0; i < rounds->contenders.count; i++)
		p.order[i] = i;
	c->looks = looks_count(&rounds->looks);
	c->is_interleaved = share_setup(rounds);
	if (!c->is_interleaved) {
		NOTE(&c->notes, REASON_NOT_INTERLEAVED);
		return run_until_settled(&p);
	}
	if (!set_up(&p, &rounds->contenders.at[0]))
		return false;
	return clean_up_all(&p, run_until_settled(&p));
}

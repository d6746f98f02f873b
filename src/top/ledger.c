#include "top/ledger.h"

#include "tool/quota.h"
#include "tool/time_account.h"

enum {
	/* Quotas are looked into for a row that waited for one part in so many of its time. */
	NOTABLE_WAIT = 20
};

struct ledger {
	struct arena *arena;
	struct account account;
	struct time_parts taken;
	uint64_t looked_at;
	struct quota quota; /* its arena is NULL until it is followed */
	uint64_t quota_read_at;
	uint64_t started_at; /* of the stretch in hand */
};

struct ledger *ledger_new(struct arena *parent)
{
	struct arena *arena = arena_child(parent);
	struct ledger *ledger = NEW(arena, struct ledger);

	ledger->arena = arena;
	return ledger;
}

void ledger_free(struct ledger *ledger)
{
	if (ledger)
		arena_free(ledger->arena);
}

/* A row that was born in the span has lived for only a part of it, which is known to a tick. */
static uint64_t span_of_newborn(struct account *account, const struct task *task, uint64_t span)
{
	uint64_t half_tick = from_ticks(1) / 2;
	uint64_t age = excess(task_age(&task->stat), half_tick);
	double variance = square((double)half_tick) / 3;

	account->split.variances[TIME_ELAPSED] += variance;
	account->split.stretch.ends_variance += variance;
	return MAX(MIN(age, span), 1);
}

static void take_figures(struct ledger *ledger, const struct bookkeeping *books, struct task *task)
{
	struct account *account = &ledger->account;

	if (task->is_gone) {
		if (task->seen) /* else no look has found it, or one has found it gone */
			account_take_end(account, task, false);
		task->seen = 0;
		return;
	}
	task->seen++;
	thread_take_figures(task, account->span, books->lacks_schedule);
	account_take_figures(account, task, false);
}

void ledger_look(struct ledger *ledger, struct bookkeeping *books, top_threads threads,
		 uint64_t since, uint64_t now)
{
	struct account *account = &ledger->account;
	uint64_t span = excess(now, MAX(ledger->looked_at, since));

	EACH(thread, threads) {
		const struct task *task = &(*thread)->task;

		if (!ledger->looked_at && !task->is_own && !task->is_gone &&
		    (threads.count == 1 || task->tid == task->pid))
			span = span_of_newborn(account, task, span);
	}
	ledger->started_at = since;
	ledger->looked_at = now;
	account->is_over = false; /* a row is dropped when it is over */
	account_begin_look(account, span);
	EACH(thread, threads)
		take_figures(ledger, books, &(*thread)->task);
	EACH(thread, threads) {
		const struct task *task = &(*thread)->task;

		if (task->is_gone)
			continue;
		books->files_read += account_take_state(account, books->proc, task);
		arena_reset(books->proc.arena);
	}
	account_end_look(account);
}

/* A quota's time is known only for a stretch at whose start it was read. */
static bool take_throttled(struct ledger *ledger, struct proc proc, uint64_t *throttled)
{
	bool is_known = ledger->quota_read_at && ledger->quota_read_at >= ledger->started_at;

	if (is_known)
		*throttled = quota_take_throttled(&ledger->quota, proc);
	return is_known;
}

static void follow_quota(struct ledger *ledger, struct proc proc, pid_t pid, bool was_known)
{
	if (!ledger->quota.arena)
		ledger->quota.arena = arena_child(ledger->arena);
	quota_follow_process(&ledger->quota, proc, pid);
	if (!was_known)
		quota_take_throttled(&ledger->quota, proc);
	ledger->quota_read_at = ledger->looked_at;
}

static struct time_parts take_growth(struct ledger *ledger)
{
	const struct time_split *split = &ledger->account.split;
	struct time_parts growth;

	for (size_t part = 0; part < TIME_PARTS; part++) {
		growth.times[part] = excess(split->parts[part], ledger->taken.times[part]);
		growth.variances[part] = split->variances[part] - ledger->taken.variances[part];
		ledger->taken.times[part] = split->parts[part];
		ledger->taken.variances[part] = split->variances[part];
	}
	return growth;
}

struct time_parts ledger_take(struct ledger *ledger, struct bookkeeping *books,
			      struct ledger_totals totals)
{
	struct account *account = &ledger->account;
	struct stretch_facts facts = { .elapsed = account->elapsed,
				       .tick = tick_length(),
				       .stolen_share = books->stolen_share,
				       .modes = totals.modes };
	bool knows_quota = take_throttled(ledger, books->proc, &facts.throttled);
	struct time_parts parts;

	account->slice.on_cpus = MAX(account->slice.on_cpus, totals.on_cpus);
	account->slice.modes = totals.modes;
	split_end_slice(&account->split, account->slice);
	split_end_stretch(&account->split, facts);
	account->slice = (struct slice_facts){ 0 };
	account->elapsed = 0;
	parts = take_growth(ledger);
	if (parts.times[TIME_QUEUED] + parts.times[TIME_THROTTLED] >
	    parts.times[TIME_ELAPSED] / NOTABLE_WAIT)
		follow_quota(ledger, books->proc, totals.pid, knows_quota);
	if (!knows_quota) { /* any of the wait may have been for one */
		parts.variances[TIME_QUEUED] += square((double)parts.times[TIME_QUEUED] / 2);
		parts.variances[TIME_THROTTLED] += square((double)parts.times[TIME_QUEUED] / 2);
	}
	arena_reset(books->proc.arena);
	return parts;
}

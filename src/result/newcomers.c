#include "result/newcomers.h"

#include "base/text.h"
#include "plan/threads.h"

struct fed_thread {
	struct arena *arena;
	uint64_t number;
	struct thread thread;
	struct target target; /* of that thread alone */
	struct feed *feed;
};

typedef VEC(struct fed_thread *) entry_list;

struct newcomer_feeds {
	struct arena *arena;
	struct aggregator *aggregator;
	const struct plan *plan; /* for one thread */
	const struct target *target;
	entry_list entries, spare; /* in the order of the latest newcomers */
};

struct newcomer_feeds *newcomer_feeds_new(struct arena *arena, struct aggregator *aggregator,
					  const struct plan *plan, const struct target *target)
{
	struct newcomer_feeds *feeds = NEW(arena, struct newcomer_feeds);

	*feeds = (struct newcomer_feeds){ .arena = arena,
					  .aggregator = aggregator,
					  .plan = plan_for_one_thread(arena, plan),
					  .target = target };
	return feeds;
}

static struct fed_thread *add_entry(struct newcomer_feeds *feeds, const struct newcomer *newcomer)
{
	struct arena *arena = arena_child(feeds->arena);
	struct fed_thread *entry = NEW(arena, struct fed_thread);

	*entry = (struct fed_thread){ .arena = arena,
				      .number = newcomer->number,
				      .thread = newcomer->thread,
				      .target = *feeds->target };
	entry->thread.name = text_copy(arena, newcomer->thread.name);
	entry->target.threads = (thread_list){ .at = &entry->thread, .count = 1 };
	entry->feed = aggregator_add_feed(feeds->aggregator, arena, feeds->plan, &entry->target);
	return entry;
}

static void remove_entry(struct newcomer_feeds *feeds, struct fed_thread *entry)
{
	aggregator_remove_feed(feeds->aggregator, entry->feed);
	arena_free(entry->arena);
}

static void follow_name(struct newcomer_feeds *feeds, struct fed_thread *entry, const char *name)
{
	if (same(entry->thread.name, name))
		return;
	entry->thread.name = text_copy(entry->arena, name);
	aggregator_relabel(feeds->aggregator, entry->feed);
}

/* Both lists are in the order of their numbers. */
static void match(struct newcomer_feeds *feeds, newcomer_list newcomers)
{
	entry_list before = feeds->entries;
	size_t next = 0;

	feeds->entries = feeds->spare;
	feeds->entries.count = 0;
	feeds->spare = before;
	EACH(newcomer, newcomers) {
		struct fed_thread *entry;

		while (next < before.count && before.at[next]->number < newcomer->number)
			remove_entry(feeds, before.at[next++]);
		if (next < before.count && before.at[next]->number == newcomer->number)
			entry = before.at[next++];
		else
			entry = add_entry(feeds, newcomer);
		follow_name(feeds, entry, newcomer->thread.name);
		PUSH(feeds->arena, feeds->entries, entry);
	}
	while (next < before.count)
		remove_entry(feeds, before.at[next++]);
}

void newcomer_feeds_take(struct newcomer_feeds *feeds, newcomer_list newcomers)
{
	match(feeds, newcomers);
	for (size_t i = 0; i < newcomers.count; i++)
		aggregator_take(feeds->aggregator, feeds->entries.at[i]->feed,
				newcomers.at[i].cells);
}

void newcomer_feeds_zero(struct newcomer_feeds *feeds, newcomer_list newcomers)
{
	match(feeds, newcomers);
	for (size_t i = 0; i < newcomers.count; i++)
		feed_zero(feeds->entries.at[i]->feed, newcomers.at[i].cells);
}

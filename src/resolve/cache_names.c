/* The legacy cache events have over a thousand spellings; the tables hold one of each. */
#include "base/text.h"
#include "resolve/resolve.h"

/* Each row is a canonical word, then its synonyms; a word comes before those it starts with. */
static const char *const caches[] = {
	"L1-dcache L1-data l1-d l1d",
	"L1-icache L1-instruction l1-i l1i",
	"LLC L2",
	"dTLB d-tlb Data-TLB",
	"iTLB i-tlb Instruction-TLB",
	"branch branches bpu btb bpc",
	"node",
};
static const char *const operations[] = {
	"load loads read",
	"store stores write",
	"prefetch prefetches speculative-read speculative-load",
};
static const char *const outcomes[] = { "access refs Reference ops", "misses miss" };

enum {
	NO_WORD = -1
};

/* Take a word of `rows`, and the hyphen after it, from the front of `*name`. Returns its row. */
static int take_word(struct arena *arena, const char **name, const char *const *rows, size_t count)
{
	for (size_t row = 0; row < count; row++) {
		strings words = text_split(arena, rows[row], " ");

		EACH(word, words) {
			const char *rest;

			if (!name_starts_with(*name, *word))
				continue;
			rest = *name + strlen(*word);
			if (*rest && *rest != '-')
				continue;
			if (*rest &&
			    rest[1]) /* a hyphen at the very end stays, and spoils the name */
				rest++;
			*name = rest;
			return (int)row;
		}
	}
	return NO_WORD;
}

const char *cache_event_name(struct arena *arena, const char *name)
{
	static const char *const endings[LENGTH(operations)][LENGTH(outcomes)] = {
		{ "loads", "load-misses" },
		{ "stores", "store-misses" },
		{ "prefetches", "prefetch-misses" },
	};
	int cache = take_word(arena, &name, caches, LENGTH(caches));
	int operation, outcome;

	if (cache == NO_WORD)
		return NULL;
	/* The operation and the outcome stand in either order, and default to the first rows. */
	operation = take_word(arena, &name, operations, LENGTH(operations));
	outcome = take_word(arena, &name, outcomes, LENGTH(outcomes));
	if (operation == NO_WORD)
		operation = take_word(arena, &name, operations, LENGTH(operations));
	if (*name)
		return NULL;
	return arena_printf(arena, "%.*s-%s", (int)strcspn(caches[cache], " "), caches[cache],
			    endings[MAX(operation, 0)][MAX(outcome, 0)]);
}

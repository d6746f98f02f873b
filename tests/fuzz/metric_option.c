/* The input is the argument of -M, which may define metrics. */
#include "catalog/stand_in.h"
#include "expr/spelling.h"
#include "fuzz.h"

void fuzz_input(struct arena *arena, const char *text, size_t size)
{
	struct selection selection = { .metrics = spelling_split_list(arena, text) };
	struct catalog *catalog =
		catalog_for(arena, machine_empty(arena, "GenuineIntel-6-8F-8"), (strings){ 0 });

	EACH(item, selection.metrics)
		require(**item && strlen(*item) <= size, "an item is a part of the list");
	stand_in_build(catalog);
	plan_selection(arena, catalog, &selection);
}

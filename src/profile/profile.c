#include "profile/profile.h"

static unsigned *uses_of(struct arena *arena, struct map *uses, const char *text)
{
	unsigned *count = map_get(uses, text);

	if (!count) {
		count = NEW(arena, unsigned);
		map_put(arena, uses, text, count);
	}
	return count;
}

/* "init", or else "init (libz.so.1)", or for a second static one there "init (libz.so.1) #2". */
void profile_label_functions(struct arena *arena, struct profile *profile)
{
	struct arena *scratch = arena_child(arena);
	struct map names = { 0 }, labels = { 0 };

	EACH(function, profile->functions)
		++*uses_of(scratch, &names, function->name);
	EACH(function, profile->functions) {
		unsigned uses;

		function->label = function->name;
		if (*uses_of(scratch, &names, function->name) == 1)
			continue;
		function->label = arena_printf(arena, "%s (%s)", function->name, function->module);
		uses = ++*uses_of(scratch, &labels, function->label);
		if (uses > 1)
			function->label = arena_printf(arena, "%s #%u", function->label, uses);
	}
	arena_free(scratch);
}

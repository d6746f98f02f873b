#include "base/cpuset.h"

#include "base/text.h"

#define SEPARATORS ", \n"

/* Such as "8" or "0-3". Returns the end of it, or NULL. */
static const char *scan_range(const char *text, uint64_t *first, uint64_t *last)
{
	text = scan_u64(text, first);
	*last = *first;
	if (text && *text == '-')
		text = scan_u64(text + 1, last);
	if (!text || *last < *first || *last >= MAX_CPUS)
		return NULL;
	if (*text && !strchr(SEPARATORS, *text))
		return NULL;
	return text;
}

/* The ranges may overlap and stand in any order, so they go through a bitmap. */
bool cpuset_parse(struct arena *arena, const char *text, cpuset *set)
{
	uint8_t bits[MAX_CPUS / 8] = { 0 };
	uint64_t first, last, end = 0;

	*set = (cpuset){ 0 };
	text += strspn(text, SEPARATORS);
	while (*text) {
		text = scan_range(text, &first, &last);
		if (!text)
			return false;
		for (uint64_t cpu = first; cpu <= last; cpu++)
			bits[cpu / 8] |= (uint8_t)(1 << cpu % 8);
		end = MAX(end, last + 1);
		text += strspn(text, SEPARATORS);
	}
	for (int cpu = 0; cpu < (int)end; cpu++)
		if (bits[cpu / 8] & 1 << cpu % 8)
			PUSH(arena, *set, cpu);
	return true;
}

const char *cpuset_format(struct arena *arena, cpuset set)
{
	strings ranges = { 0 };

	for (size_t i = 0; i < set.count; i++) {
		int first = set.at[i];

		while (i + 1 < set.count && set.at[i + 1] == set.at[i] + 1)
			i++;
		if (first == set.at[i])
			PUSH(arena, ranges, arena_printf(arena, "%d", first));
		else
			PUSH(arena, ranges, arena_printf(arena, "%d-%d", first, set.at[i]));
	}
	return text_join(arena, ranges, ",");
}

size_t cpuset_find(cpuset set, int cpu)
{
	size_t low = 0, high = set.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (set.at[middle] < cpu)
			low = middle + 1;
		else
			high = middle;
	}
	return low < set.count && set.at[low] == cpu ? low : NO_INDEX;
}

cpuset cpuset_intersect(struct arena *arena, cpuset a, cpuset b)
{
	cpuset both = { 0 };

	EACH(cpu, a)
		if (cpuset_has(b, *cpu))
			PUSH(arena, both, *cpu);
	return both;
}

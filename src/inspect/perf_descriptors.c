/* The lines of `perf list` that say how to write an event that has no name. */
#include <dirent.h>

#include "base/text.h"
#include "inspect/perf_listing.h"

#define RAW "Raw event descriptor"

enum {
	TERMS_SHOWN = 3,
	BITS_IN_DECIMAL = 8
};

const char *perf_family_name(struct arena *arena, const struct pmu *pmu)
{
	if (pmu->kind == PMU_CORE)
		return pmu->name;
	return arena_printf(arena, "%s%s", starts_with(pmu->name, "uncore_") ? "uncore_" : "",
			    pmu_family(arena, pmu->name));
}

static void close_folder(void *folder)
{
	closedir(folder);
}

/* In the order of their folder, which decides which three are shown. */
static strings format_names(struct arena *arena, const struct pmu *pmu)
{
	const char *root = pmu->machine->sysfs;
	struct arena *holder = arena_child(arena);
	const struct dirent *file;
	strings names = { 0 };
	DIR *folder = NULL;

	if (root)
		folder = opendir(arena_printf(holder, "%s/%s/%s/format", root,
					      &PMU_FOLDER[strlen("sys/")], pmu->name));
	if (!folder)
		return pmu_format_names(pmu);
	arena_defer(holder, close_folder, folder);
	while ((file = readdir(folder)))
		if (*file->d_name != '.')
			PUSH(arena, names, text_copy(arena, file->d_name));
	arena_free(holder);
	return names;
}

static const char *term_range(struct arena *arena, const char *name, int bits)
{
	unsigned long long most = bits == 64 ? UINT64_MAX : (1ULL << bits) - 1;

	if (bits == 1)
		return name;
	return arena_printf(arena, bits > BITS_IN_DECIMAL ? "%s=0..%#llx" : "%s=0..%llu", name,
			    most);
}

/* `pmu` may be NULL, for the core PMU that a machine lacks. */
static strings terms_of(struct arena *arena, struct pmu *pmu)
{
	static const char *const words[CONFIG_WORDS] = { "config", "config1", "config2", "config3",
							 "config4" };
	strings names = pmu ? format_names(arena, pmu) : (strings){ 0 }, ranges = { 0 };
	struct format format;

	EACH(name, names)
		if (pmu_format(pmu, *name, &format))
			PUSH(arena, ranges,
			     term_range(arena, *name, __builtin_popcountll(format.bits)));
	for (size_t i = 0; (!pmu || pmu->kind == PMU_CORE) && i < LENGTH(words); i++)
		PUSH(arena, ranges, term_range(arena, words[i], 64));
	return ranges;
}

static struct perf_item descriptor_of(struct arena *arena, struct pmu *pmu)
{
	const char *name = pmu ? perf_family_name(arena, pmu) : "cpu";
	strings ranges = terms_of(arena, pmu);
	struct perf_item item = { .type = RAW, .is_core = !pmu || pmu->kind == PMU_CORE };

	item.encoding = arena_printf(arena, "%s/%s/modifier", name, text_join(arena, ranges, ","));
	if (ranges.count > TERMS_SHOWN) {
		ranges.at[TERMS_SHOWN] = "...";
		ranges.count = TERMS_SHOWN + 1;
	}
	item.name = arena_printf(arena, "%s/%s/modifier", name, text_join(arena, ranges, ","));
	if (item.is_core)
		item.brief = "(see 'man perf-list' or 'man perf-record' on how to encode it)";
	return item;
}

static int cores_first(const void *a, const void *b)
{
	const struct perf_item *x = a, *y = b;

	return x->is_core != y->is_core ? COMPARE(y->is_core, x->is_core)
					: strcmp(x->name, y->name);
}

void perf_listing_add_descriptors(struct inspector *inspector, bool each_instance,
				  perf_items *items)
{
	struct arena *arena = inspector->arena;
	struct machine *machine = inspector->catalog->machine;
	pmu_list pmus = pmus_matching(machine, "*");
	perf_items found = { 0 };

	if (!pmus_core(machine).count)
		PUSH(arena, found, descriptor_of(arena, NULL));
	EACH(pmu, pmus)
		if ((*pmu)->kind != PMU_TOOL)
			PUSH(arena, found, descriptor_of(arena, *pmu));
	PUSH(arena, found, descriptor_of(arena, pmu_named(machine, "tool")));
	SORT(arena, found, cores_first);
	PUSH(arena, *items, { .name = "rNNN", .type = RAW });
	EACH(item, found)
		if (each_instance || item == found.at || !same(item->name, item[-1].name))
			PUSH(arena, *items, *item);
	PUSH(arena, *items, { .name = "mem:<addr>[/len][:access]", .type = "Hardware breakpoint" });
}

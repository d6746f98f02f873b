#include "machine/pmu.h"

#include <assert.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdlib.h>

#include "base/text.h"

/* A tick of most kernels. */
#define USUAL_TURN_MS 4

struct pmus {
	struct pmu fixed[4];
	pmu_list all, core;
	struct map by_pattern;
	bool listed, core_found;
};

/* The PMUs whose types are part of the kernel's interface, and our own, need no sysfs. */
static struct pmus *pmus_of(struct machine *machine)
{
	static const struct pmu fixed[] = {
		{ .name = "software", .kind = PMU_SOFTWARE, .type = PERF_TYPE_SOFTWARE },
		{ .name = "tracepoint", .kind = PMU_SOFTWARE, .type = PERF_TYPE_TRACEPOINT },
		{ .name = "breakpoint", .kind = PMU_SOFTWARE, .type = PERF_TYPE_BREAKPOINT },
		{ .name = "tool", .kind = PMU_TOOL, .type = UINT32_MAX },
	};

	_Static_assert(LENGTH(fixed) == LENGTH(machine->pmus->fixed), "each has its place");

	if (machine->pmus)
		return machine->pmus;
	machine->pmus = NEW(machine->arena, struct pmus);
	for (size_t i = 0; i < LENGTH(fixed); i++) {
		struct pmu *pmu = &machine->pmus->fixed[i];

		*pmu = fixed[i];
		pmu->machine = machine;
		pmu->loaded = true;
		pmu->listed = true;
	}
	return machine->pmus;
}

static struct pmu *fixed_pmu(struct machine *machine, const char *name)
{
	struct pmus *pmus = pmus_of(machine);

	for (size_t i = 0; i < LENGTH(pmus->fixed); i++)
		if (same(pmus->fixed[i].name, name))
			return &pmus->fixed[i];
	return NULL;
}

/* uncore_cha_2 comes before uncore_cha_10. */
static int by_instance(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_pmu(struct machine *machine, const char *name)
{
	struct pmu pmu = { .machine = machine, .name = name };

	PUSH(machine->arena, machine->pmus->all, CLONE(machine->arena, &pmu));
}

/* Only their names are known until load() is called on them. */
static pmu_list all_pmus(struct machine *machine)
{
	struct pmus *pmus = pmus_of(machine);
	strings names;

	if (pmus->listed)
		return pmus->all;
	names = machine_list(machine, PMU_FOLDER);
	SORT(machine->arena, names, by_instance);
	EACH(name, names)
		if (!fixed_pmu(machine, *name))
			add_pmu(machine, *name);
	if (!names.count && machine->sysfs) { /* a container may hide sysfs; the kernel will tell */
		machine_add_file(machine, PMU_FOLDER "/cpu/type", "4");
		add_pmu(machine, "cpu");
	}
	for (size_t i = 0; i < LENGTH(pmus->fixed); i++)
		PUSH(machine->arena, pmus->all, &pmus->fixed[i]);
	pmus->listed = true;
	return pmus->all;
}

static const char *read_attribute(const struct pmu *pmu, const char *name)
{
	return machine_read(pmu->machine, PMU_FOLDER "/%s/%s", pmu->name, name);
}

/* A core PMU lists its CPUs in `cpus`, unless it has them all; an uncore PMU, in `cpumask`. */
static struct pmu *load(struct pmu *pmu)
{
	struct machine *machine = pmu->machine;
	const char *list;
	cpuset cpus;

	if (pmu->loaded)
		return pmu;
	pmu->type = (uint32_t)machine_number(machine, INT32_MAX, PMU_FOLDER "/%s/type", pmu->name);
	list = read_attribute(pmu, "cpumask");
	if (list) {
		pmu->kind = PMU_UNCORE;
	} else {
		list = read_attribute(pmu, "cpus");
		pmu->kind = list ? PMU_CORE : PMU_OTHER;
	}
	if (same(pmu->name, "cpu") || same(pmu->name, "cpum_cf"))
		pmu->kind = PMU_CORE;
	/* A CPU that has gone offline can stay in these lists. */
	if (list && cpuset_parse(machine->arena, list, &cpus))
		pmu->cpus = cpuset_intersect(machine->arena, cpus, machine_online(machine));
	else if (pmu->kind == PMU_CORE)
		pmu->cpus = machine_online(machine);
	pmu->loaded = true;
	return pmu;
}

struct pmu *pmu_named(struct machine *machine, const char *name)
{
	struct pmu *fixed = fixed_pmu(machine, name);
	pmu_list all;

	if (fixed)
		return fixed;
	all = all_pmus(machine);
	EACH(pmu, all)
		if (same_name((*pmu)->name, name))
			return load(*pmu);
	return NULL;
}

static int by_first_cpu(const void *a, const void *b)
{
	const struct pmu *x = *(struct pmu *const *)a, *y = *(struct pmu *const *)b;

	assert(x->cpus.count && y->cpus.count);
	return COMPARE(x->cpus.at[0], y->cpus.at[0]);
}

/* A server has hundreds of uncore PMUs, and this spares reading their files. */
static bool may_be_core(const struct pmu *pmu)
{
	if (pmu->loaded || starts_with(pmu->name, "cpu"))
		return true;
	return !starts_with(pmu->name, "uncore_") && read_attribute(pmu, "cpus");
}

pmu_list pmus_core(struct machine *machine)
{
	struct pmus *pmus = pmus_of(machine);
	struct pmu *only;
	pmu_list all;

	if (pmus->core_found)
		return pmus->core;
	only = pmu_named(machine, "cpu");
	all = only ? (pmu_list){ .at = &only, .count = 1 } : all_pmus(machine);
	EACH(pmu, all)
		if (may_be_core(*pmu) && load(*pmu)->kind == PMU_CORE && (*pmu)->cpus.count)
			PUSH(machine->arena, pmus->core, *pmu);
	SORT(machine->arena, pmus->core, by_first_cpu);
	pmus->core_found = true;
	return pmus->core;
}

static const char *without_uncore(const char *name)
{
	return name_starts_with(name, "uncore_") ? name + strlen("uncore_") : name;
}

/* A number, or an address of three or more hexadecimal digits, or two of those, with '_'. */
static bool is_instance_suffix(const char *text)
{
	for (int part = 0; part < 2 && *text; part++) {
		size_t length;
		bool is_decimal;

		if (*text == '_')
			text++;
		length = strspn(text, "0123456789abcdef");
		is_decimal = strspn(text, "0123456789") == length;
		if (!length || (!is_decimal && length < 3))
			return false;
		text += length;
	}
	return !*text;
}

bool pmu_name_matches(const char *pattern, const char *name)
{
	const char *start;

	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, name, 0) || !fnmatch(pattern, without_uncore(name), 0);
	name = without_uncore(name);
	start = name;
	for (pattern = without_uncore(pattern); *pattern; pattern++) {
		if (*pattern == ',') { /* hisi_sccl,l3c stands for hisi_sccl3_l3c1 */
			name += strspn(name, "0123456789");
			if (*name == '_')
				name++;
		} else if (lower(*pattern) != lower(*name++)) {
			return false;
		}
	}
	if (name > start && is_digit(name[-1]) && is_digit(*name))
		return false; /* cha_1 is not cha_10 */
	return is_instance_suffix(name);
}

/* The PMU of that name; else its instances; else the one whose `alias` file has that name. */
static pmu_list find_matching(struct machine *machine, const char *pattern)
{
	struct pmu *exact = pmu_named(machine, pattern);
	pmu_list found = { 0 }, all;

	if (exact) {
		PUSH(machine->arena, found, exact);
		return found;
	}
	all = all_pmus(machine);
	EACH(pmu, all)
		if (pmu_name_matches(pattern, (*pmu)->name))
			PUSH(machine->arena, found, load(*pmu));
	for (size_t i = 0; i < all.count && !found.count; i++)
		if (same(read_attribute(all.at[i], "alias"), pattern))
			PUSH(machine->arena, found, load(all.at[i]));
	return found;
}

pmu_list pmus_matching(struct machine *machine, const char *pattern)
{
	struct pmus *pmus = pmus_of(machine);
	const pmu_list *known = map_get(&pmus->by_pattern, pattern);
	pmu_list found;

	if (known)
		return *known;
	found = find_matching(machine, pattern);
	map_put(machine->arena, &pmus->by_pattern, text_copy(machine->arena, pattern),
		CLONE(machine->arena, &found));
	return found;
}

const char *pmu_family(struct arena *arena, const char *name)
{
	const char *last;

	name = without_uncore(name);
	last = strrchr(name, '_');
	if (!last || !is_instance_suffix(last))
		return name;
	return arena_text(arena, name, (size_t)(last - name));
}

/* Bits `first` to `last`, both included. */
static uint64_t bit_range(uint64_t first, uint64_t last)
{
	assert(first <= last && last < 64);
	return (UINT64_MAX >> (63 - last)) & (UINT64_MAX << first);
}

/* Such as "config1:0-7,32-35". */
static bool parse_format(const char *text, struct format *format)
{
	if (!text || !starts_with(text, "config"))
		return false;
	text += strlen("config");
	*format = (struct format){ 0 };
	if (is_digit(*text))
		format->word = (unsigned)(*text++ - '0');
	while (*text == ':' || *text == ',') {
		uint64_t first, last;

		text = scan_u64(text + 1, &first);
		last = first;
		if (text && *text == '-')
			text = scan_u64(text + 1, &last);
		if (!text || first > last || last > 63)
			return false;
		format->bits |= bit_range(first, last);
	}
	return !*text && format->bits && format->word < CONFIG_WORDS;
}

bool pmu_format(struct pmu *pmu, const char *term, struct format *format)
{
	struct arena *arena = pmu->machine->arena;
	struct format *known = map_get(&pmu->formats, term);

	if (!known) {
		const char *text =
			machine_read(pmu->machine, PMU_FOLDER "/%s/format/%s", pmu->name, term);

		known = NEW(arena, struct format);
		if (!parse_format(text, known))
			known->bits = 0; /* that there is no such term is kept too */
		map_put(arena, &pmu->formats, text_copy(arena, term), known);
	}
	*format = *known;
	return known->bits;
}

strings pmu_format_names(const struct pmu *pmu)
{
	return machine_list(pmu->machine, PMU_FOLDER "/%s/format", pmu->name);
}

static strings event_files(struct pmu *pmu)
{
	if (!pmu->listed)
		pmu->event_files = machine_list(pmu->machine, PMU_FOLDER "/%s/events", pmu->name);
	pmu->listed = true;
	return pmu->event_files;
}

static bool is_side_file(const char *name)
{
	return name_ends_with(name, ".scale") || name_ends_with(name, ".unit") ||
	       name_ends_with(name, ".per-pkg") || name_ends_with(name, ".snapshot");
}

static const char *read_event_file(struct pmu *pmu, const char *name, const char *suffix)
{
	size_t length = strlen(name);

	EACH(file, pmu->event_files)
		if (!strncmp(*file, name, length) && same(*file + length, suffix))
			return machine_read(pmu->machine, PMU_FOLDER "/%s/events/%s", pmu->name,
					    *file);
	return NULL;
}

bool pmu_alias(struct pmu *pmu, const char *name, struct alias *alias)
{
	strings files = event_files(pmu);

	EACH(file, files) {
		if (!same_name(*file, name) || is_side_file(*file))
			continue;
		*alias = (struct alias){
			.name = *file,
			.terms = read_event_file(pmu, *file, ""),
			.scale = read_event_file(pmu, *file, ".scale"),
			.unit = read_event_file(pmu, *file, ".unit"),
			.per_pkg = read_event_file(pmu, *file, ".per-pkg"),
			.snapshot = read_event_file(pmu, *file, ".snapshot"),
		};
		return alias->terms;
	}
	return false;
}

strings pmu_alias_names(struct arena *arena, struct pmu *pmu)
{
	strings files = event_files(pmu), names = { 0 };

	EACH(file, files)
		if (!is_side_file(*file))
			PUSH(arena, names, *file);
	return names;
}

const char *pmu_identifier(const struct pmu *pmu)
{
	return read_attribute(pmu, "identifier");
}

static bool identifier_matches(const struct pmu *pmu, const char *pattern)
{
	const char *identifier = pmu_identifier(pmu);

	return identifier && pattern_matches(pattern, identifier);
}

bool pmu_is_compatible(struct machine *machine, const struct pmu *pmu, const char *compat)
{
	pmu_list all;

	if (!compat || machine_read(machine, "host/stand_in"))
		return true;
	if (pmu)
		return identifier_matches(pmu, compat);
	all = all_pmus(machine);
	EACH(other, all)
		if (identifier_matches(*other, compat))
			return true;
	return false;
}

void pmu_read_all(struct pmu *pmu)
{
	strings formats = pmu_format_names(pmu), events = event_files(pmu);

	EACH(name, formats)
		machine_read(pmu->machine, PMU_FOLDER "/%s/format/%s", pmu->name, *name);
	EACH(name, events)
		read_event_file(pmu, *name, "");
	read_attribute(pmu, "caps/slots");
	pmu_identifier(pmu);
	pmu_turn(pmu);
}

uint64_t pmu_turn(struct pmu *pmu)
{
	const char *text;
	uint64_t milliseconds;

	if (pmu->turn)
		return pmu->turn;
	text = read_attribute(pmu, "perf_event_mux_interval_ms");
	milliseconds = text ? strtoul(text, NULL, 10) : 0;
	if (!milliseconds || milliseconds > INT_MAX)
		milliseconds = USUAL_TURN_MS;
	pmu->turn = milliseconds * 1000000;
	return pmu->turn;
}

const char *tracepoint_folder(struct machine *machine)
{
	static const char *const folders[] = { TRACEFS "/events",
					       "sys/kernel/debug/tracing/events" };

	for (size_t i = 0; i < LENGTH(folders); i++)
		if (machine_list(machine, "%s", folders[i]).count)
			return folders[i];
	if (machine->tracefs || !machine_mount_tracefs(machine))
		return NULL;
	return tracepoint_folder(machine);
}

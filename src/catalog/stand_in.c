#include "catalog/stand_in.h"

#include "base/text.h"
#include "machine/pmu.h"

#define CPUS "sys/devices/system/cpu/"

enum {
	FIRST_TYPE = 16,
	RAW_TYPE = 4,
	TYPICAL_SLOTS = 8,
};

/* The fields of uncore PMUs differ by vendor and generation; these are wide enough for all. */
#define UNCORE_FIELDS \
	"umask=config:8-15,32-63\nedge=config:18\ninv=config:23\nthresh=config:24-31\n"
#define INTEL_UNCORE_FORMAT UNCORE_FIELDS "event=config:0-7,21\ntid_en=config:19"
#define OTHER_UNCORE_FORMAT UNCORE_FIELDS "event=config1:0-63"

#define TOPDOWN                                                                            \
	"slots=event=0,umask=4\ntopdown-retiring=event=0,umask=0x80\n"                     \
	"topdown-bad-spec=event=0,umask=0x81\ntopdown-fe-bound=event=0,umask=0x82\n"       \
	"topdown-be-bound=event=0,umask=0x83\n"                                            \
	"topdown-heavy-ops=event=0,umask=0x84\ntopdown-br-mispredict=event=0,umask=0x85\n" \
	"topdown-fetch-lat=event=0,umask=0x86\ntopdown-mem-bound=event=0,umask=0x87"
#define TRANSACTIONS                                                             \
	"cycles-t=event=0x3c,in_tx=1\ncycles-ct=event=0x3c,in_tx=1,in_tx_cp=1\n" \
	"tx-start=event=0xc9,umask=1\nel-start=event=0xc8,umask=1"

/* What the x86 drivers name in sysfs, and the tables therefore leave out. */
static const struct {
	const char *name, *events;
	bool per_cpu;
} platform_pmus[] = {
	{ .name = "msr", .events = "tsc aperf mperf pperf smi irperf", .per_cpu = true },
	{ .name = "power", .events = "energy-cores energy-pkg energy-ram energy-gpu energy-psys" },
	{ .name = "cstate_core", .events = "c1-residency c3-residency c6-residency c7-residency" },
	{ .name = "cstate_pkg",
	  .events = "c2-residency c3-residency c6-residency c7-residency c8-residency "
		    "c9-residency c10-residency" },
};

struct builder {
	struct arena *arena;
	struct machine *machine;
	struct map made;
	unsigned next_type;
};

static void add(struct builder *b, const char *pmu, const char *file, const char *text)
{
	machine_add_file(b->machine, arena_printf(b->arena, PMU_FOLDER "/%s/%s", pmu, file), text);
}

/* `lines` are "name=text". */
static void add_folder(struct builder *b, const char *pmu, const char *folder, const char *lines)
{
	strings files = text_split(b->arena, lines, "\n");

	EACH(line, files) {
		const char *text = strchr(*line, '=');

		add(b, pmu, arena_printf(b->arena, "%s/%.*s", folder, (int)(text - *line), *line),
		    text + 1);
	}
}

static bool add_pmu(struct builder *b, const char *name, const char *format)
{
	unsigned type;

	if (!map_add(b->arena, &b->made, name))
		return false;
	type = b->made.count == 1 ? RAW_TYPE : b->next_type++; /* the first is a core PMU */
	add(b, name, "type", arena_printf(b->arena, "%u", type));
	add_folder(b, name, "format", format);
	return true;
}

static bool has_event(struct catalog *catalog, const char *name)
{
	return catalog_find(catalog, KIND_EVENT, name).count;
}

static unsigned slots_of(const struct machine *machine)
{
	const struct arch *arch = machine->arch;
	unsigned known = arch->slots_per_cycle ? arch->slots_per_cycle(machine->cpuid) : 0;

	return known ? known : TYPICAL_SLOTS;
}

static void add_core(struct builder *b, struct catalog *catalog, const char *name, const char *cpus)
{
	add_pmu(b, name, b->machine->arch->core_format);
	add(b, name, "cpus", cpus);
	add(b, name, "caps/slots", arena_printf(b->arena, "%u", slots_of(b->machine)));
	if (b->machine->arch == &arch_arm64)
		add_folder(b, name, "events", "cpu_cycles=event=0x11\ninst_retired=event=8");
	if (name_starts_with(b->machine->cpuid, "GenuineIntel"))
		add_folder(b, name, "events", TRANSACTIONS);
	if (list_has_name("cpu;cpu_core", name) &&
	    (has_event(catalog, "topdown.slots") || has_event(catalog, "topdown.slots_p")))
		add_folder(b, name, "events", TOPDOWN);
}

static void add_platform(struct builder *b)
{
	for (size_t i = 0; i < LENGTH(platform_pmus); i++) {
		strings events = text_split(b->arena, platform_pmus[i].events, " ");
		const char *name = platform_pmus[i].name;

		add_pmu(b, name, "event=config:0-63");
		if (!platform_pmus[i].per_cpu)
			add(b, name, "cpumask", "0");
		for (size_t code = 0; code < events.count; code++)
			add_folder(b, name, "events",
				   arena_printf(b->arena, "%s=event=%zu", events.at[code], code));
	}
}

/* hisi_sccl,l3c stands for hisi_sccl0_l3c0. */
static const char *instance_name(struct arena *arena, const char *unit)
{
	const char *name = text_join(arena, text_split(arena, unit, ","), "0_");

	if (is_digit(name[strlen(name) - 1]))
		return name;
	return arena_printf(arena, strchr(unit, ',') ? "%s0" : "%s_0", name);
}

static strings units_of(struct catalog *catalog)
{
	struct map seen = { 0 };
	strings units = { 0 };
	struct entry entry;
	struct error ignored;

	EACH(shelf, catalog->shelves) {
		if (shelf->table->scope == SCOPE_COMMON)
			continue;
		for (size_t i = 0; i < table_size(shelf->table, KIND_EVENT); i++) {
			const char *unit;

			if (!table_get(shelf->table, KIND_EVENT, i, &entry, &ignored))
				continue;
			unit = entry.field[FIELD_PMU];
			if (unit && map_add(catalog->arena, &seen, unit))
				PUSH(catalog->arena, units, unit);
		}
	}
	return units;
}

void stand_in_build(struct catalog *catalog)
{
	static const char *const hybrid[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };
	static const char *const files[][2] = {
		{ "host/stand_in", "1" },
		{ "host/tsc_frequency", "2000000000" },
		{ CPUS "online", "0-2" },
		{ CPUS "present", "0-2" },
	};
	struct machine *machine = catalog->machine;
	struct builder b = { .arena = catalog->arena, .machine = machine, .next_type = FIRST_TYPE };
	strings units = units_of(catalog);
	bool is_intel = name_starts_with(machine->cpuid, "GenuineIntel");

	for (size_t i = 0; i < LENGTH(files); i++)
		machine_add_file(machine, files[i][0], files[i][1]);
	machine_add_file(machine, CPUS "smt/active", machine->arch == &arch_x86 ? "1" : "0");
	machine->pmus = NULL; /* forget that it had none */
	for (size_t i = 0; i < LENGTH(hybrid); i++)
		if (strings_have(units, hybrid[i]))
			add_core(&b, catalog, hybrid[i], arena_printf(b.arena, "%zu", i));
	if (!b.made.count)
		add_core(&b, catalog, machine->arch->core_pmu, "0-2");
	if (machine->arch == &arch_x86)
		add_platform(&b);
	EACH(unit, units) {
		const char *name = instance_name(b.arena, *unit);

		if (map_get(&b.made, *unit) || list_has_name("software;tool", *unit))
			continue;
		if (add_pmu(&b, name, is_intel ? INTEL_UNCORE_FORMAT : OTHER_UNCORE_FORMAT))
			add(&b, name, "cpumask", "0");
	}
}

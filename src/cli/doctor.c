#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/wording.h"
#include "cli/cli.h"
#include "cli/doctor.h"
#include "machine/uncore.h"
#include "measure/access.h"

enum {
	LABEL_WIDTH = 15
};

struct doctor {
	struct arena *arena;
	struct out *out;
	const char *events_path;
	struct catalog *catalog;
	struct machine *machine;
	struct target self;
	unsigned exclusions; /* that our own events need */
	bool may_count;
	strings obstacles;
};

static void line(struct doctor *d, const char *label, const char *text)
{
	out_paragraph(d->out, arena_printf(d->arena, "%-*s", LABEL_WIDTH, label), LABEL_WIDTH,
		      text);
}

PRINTF(2, 3) static void obstacle(struct doctor *d, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	PUSH(d->arena, d->obstacles, arena_vprintf(d->arena, format, args));
	va_end(args);
}

static void check_topdown(struct doctor *d)
{
	int levels = 0;

	while (catalog_group(d->catalog, arena_printf(d->arena, "TopdownL%d", levels + 1)).count)
		levels++;
	if (levels > 1)
		line(d, "Top-down",
		     arena_printf(d->arena, "the tables have levels 1 to %d", levels));
	else
		line(d, "Top-down",
		     levels ? "the tables have level 1 only" : "the tables have none");
}

static void check_tables(struct doctor *d)
{
	static const char *const origins[] = { "built in", "catalog", "drop-in" };
	struct machine *machine = d->machine;
	strings tables = { 0 };

	line(d, "CPU",
	     arena_printf(d->arena, "%s (%s)%s: %zu CPUs, %zu cores, %zu socket%s", machine->cpuid,
			  machine->arch->name, machine->cpuid_forced ? ", from PERF_CPUID" : "",
			  machine_online(machine).count, machine_count(machine, LEVEL_CORE),
			  machine_count(machine, LEVEL_SOCKET),
			  plural(machine_count(machine, LEVEL_SOCKET))));
	EACH(shelf, d->catalog->shelves)
		if (shelf->table->scope == SCOPE_MODEL)
			PUSH(d->arena, tables,
			     arena_printf(d->arena, "%s (%s)", shelf->table->folder,
					  origins[shelf->table->origin]));
	line(d, "Tables",
	     tables.count ? text_join(d->arena, tables, ", ") : "none matches this CPU");
	check_topdown(d);
	if (!tables.count)
		obstacle(
			d,
			"No table matches this CPU, so only generic events are known. get-catalog installs the tables of "
			"the kernel, perf, Intel or Arm; or put JSON files in ~/.local/share/hwmetric/pmu-events, "
			"as 'man hwmetric' describes.");
	else if (!catalog_has_vendors(d->catalog))
		line(d, "More", catalog_advice(d->catalog));
}

static void check_pmus(struct doctor *d)
{
	pmu_list all = pmus_matching(d->machine, "*");
	strings families = { 0 }, names = { 0 };

	EACH(pmu, all) {
		const char *family = (*pmu)->kind == PMU_CORE ? (*pmu)->name
							      : pmu_family(d->arena, (*pmu)->name);
		size_t instances = pmus_matching(d->machine, family).count;

		if (!strings_have(families, family))
			PUSH(d->arena, names,
			     instances > 1 ? arena_printf(d->arena, "%s (%zu)", family, instances)
					   : family);
		PUSH(d->arena, families, family);
	}
	line(d, "PMUs", text_join(d->arena, names, ", "));
}

static void check_drivers(struct doctor *d)
{
	strings modules = uncore_missing_modules(d->arena, d->machine);

	EACH(module, modules)
		obstacle(
			d,
			"The driver %s is not loaded, so its PMUs are missing. Unless this is a virtual machine, run 'sudo modprobe %s'.",
			*module, *module);
}

static void check_permissions(struct doctor *d)
{
	struct site thread = { .cpu = -1, .thread = 0, .cgroup = -1 };
	struct site cpu = { .cpu = machine_online(d->machine).at[0], .thread = -1, .cgroup = -1 };
	int user = access_try(d->machine, &d->self, thread, false);
	int kernel = access_try(d->machine, &d->self, thread, true);
	int cpus = access_try(d->machine, &d->self, cpu, !kernel);

	line(d, "Permissions",
	     arena_printf(
		     d->arena,
		     "kernel.perf_event_paranoid is %ld, and you are %sroot. Your own processes: %s. "
		     "Their time in the kernel: %s. Whole CPUs: %s.",
		     machine_paranoia(d->machine), geteuid() ? "not " : "", user ? "no" : "yes",
		     kernel ? "no" : "yes", cpus ? "no" : "yes"));
	d->may_count = !user;
	d->exclusions = kernel ? EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR : 0;
	if (user)
		obstacle(
			d, "Nothing can be counted: %s.",
			reason_text(d->arena, access_denial(d->arena, d->machine, &d->self, user)));
	else if (kernel)
		obstacle(
			d,
			"Only user mode can be counted. 'sudo sysctl kernel.perf_event_paranoid=1' adds the kernel, and 0 adds -a.");
	else if (cpus)
		obstacle(
			d,
			"-a and uncore metrics are not allowed. Run 'sudo sysctl kernel.perf_event_paranoid=0'.");
	if (!tracepoint_folder(d->machine))
		obstacle(
			d,
			"Tracepoints cannot be named, as tracefs is not readable. As root: 'mount -t tracefs nodev /sys/kernel/tracing'.");
}

/* Not every PMU has branch events; instructions may have a fixed counter, which is one too many. */
static unsigned working_counters(struct doctor *d, struct pmu *pmu, struct judge *judge)
{
	static const uint64_t probes[] = { PERF_COUNT_HW_BRANCH_MISSES,
					   PERF_COUNT_HW_INSTRUCTIONS };
	const struct machine *machine = d->machine;
	uint64_t core_type = pmus_core(d->machine).count > 1 ? (uint64_t)pmu->type << 32 : 0;
	unsigned working = 0;

	for (size_t i = 0; i < LENGTH(probes) && !working; i++) {
		struct event probe = { .pmu = pmu,
				       .encoding.type = PERF_TYPE_HARDWARE,
				       .encoding.flags = d->exclusions,
				       .encoding.config = { probes[i] | core_type },
				       .constraints.rule =
					       arch_rule(machine->arch, machine->cpuid,
							 PERF_TYPE_HARDWARE, probes[i]) };

		working = plan_probe_counters(judge, &probe, machine->arch->general_counters);
		if (working && probe.constraints.rule.fixed != NO_FIXED)
			working--;
	}
	return working;
}

static void check_core(struct doctor *d, struct pmu *pmu, struct judge *judge)
{
	entries table = catalog_find(d->catalog, KIND_COUNTERS,
				     starts_with(pmu->name, "cpu_") ? pmu->name : CORE_PMU);
	unsigned working = working_counters(d, pmu, judge);
	uint64_t expected = 0;

	if (table.count)
		parse_u64(table.at[0]->field[FIELD_GENERAL], &expected);
	line(d, "Counters",
	     arena_printf(
		     d->arena, "%s: %u general counter%s run at once%s", pmu->name, working,
		     plural(working),
		     expected ? arena_printf(d->arena, "; the table says %u", (unsigned)expected)
			      : ""));
	if (working < expected && machine_watchdog_on(d->machine) && working + 1 == expected)
		return; /* the watchdog has it */
	if (working < MAX(expected, 1))
		obstacle(
			d,
			"Fewer counters of %s work than it should have: another program holds some, or the hypervisor gives no more. "
			"hwmetric plans around that; stopping the other program, or --passes, avoids multiplexing.",
			pmu->name);
}

static void check_counting(struct doctor *d, const struct pmu *core)
{
	strings silent = silent_events(d->arena, d->events_path, core);

	if (silent.count)
		obstacle(
			d,
			"This PMU does not count: %s of %s read zero while hwmetric itself worked. "
			"Some hypervisors offer counters with nothing behind them; the host must turn on its virtual PMU.",
			text_join(d->arena, silent, ", "), core->name);
}

static void check_counters(struct doctor *d)
{
	pmu_list cores = pmus_core(d->machine);
	cpuset none = { 0 };
	struct judge judge = trial_judge(d->arena, &d->self, &none);
	bool watchdog = machine_watchdog_on(d->machine);

	if (!cores.count) {
		line(d, "Counters", "none");
		obstacle(
			d,
			"This machine exposes no hardware counters: %s. Software and tool events work.",
			access_why_no_counters());
	} else if (!d->may_count) {
		line(d, "Counters", "cannot be tried");
	}
	for (size_t i = 0; d->may_count && i < cores.count; i++) {
		check_core(d, cores.at[i], &judge);
		check_counting(d, cores.at[i]);
	}
	line(d, "NMI watchdog", watchdog ? "on; it may hold a cycle counter" : "off");
	if (watchdog && cores.count)
		obstacle(
			d,
			"The watchdog may take one counter, which hwmetric plans around. 'sudo sysctl kernel.nmi_watchdog=0' frees it.");
}

static void check_surroundings(struct doctor *d)
{
	const char *status = or_else(machine_read(d->machine, "proc/self/status"), "");
	bool guest = host_is_guest() || machine_read(d->machine, "sys/hypervisor/type");
	bool container = file_exists("/.dockerenv") || file_exists("/run/.containerenv") ||
			 secure_getenv("container") || secure_getenv("KUBERNETES_SERVICE_HOST");

	line(d, "Guest", guest ? "yes" : "no sign of a hypervisor");
	line(d, "Container",
	     arena_printf(d->arena, "%s%s", container ? "yes" : "no sign of one",
			  strstr(status, "Seccomp:\t2") ? "; a seccomp filter is on" : ""));
}

int command_doctor(struct program *program, int argc, char **argv)
{
	struct command_line command = {
		.usage =
			"doctor [OPTIONS]\n\nSays what can be measured here, and the smallest fix for each obstacle."
	};
	struct doctor d = { .arena = program->arena, .out = program->out };
	strings paths = { 0 }, warnings = { 0 };
	const struct option_spec specs[] = { EVENTS_PATH_OPTION(&paths) };
	struct error error;
	int status;

	OPTIONS_ADD(d.arena, &command.options, specs);
	if (!options_parse(program, &command, argc, argv, &status))
		return status;
	d.events_path = events_path_of(d.arena, paths);
	d.catalog = catalog_open(d.arena, d.events_path, NULL, &warnings, &error);
	if (!d.catalog || !target_find(d.arena, d.catalog->machine,
				       &(struct target_request){ .self = true }, &d.self, &error))
		return program_fail(program, &error);
	d.machine = d.catalog->machine;
	check_tables(&d);
	check_pmus(&d);
	check_permissions(&d);
	check_counters(&d);
	check_drivers(&d);
	check_surroundings(&d);
	out_raw(d.out, d.obstacles.count ? "\nObstacles\n" : "\nNo obstacles.\n");
	EACH(text, d.obstacles)
		out_paragraph(d.out, "  - ", 4, *text);
	out_raw(d.out, "\n'hwmetric test --hardware' checks that what can be measured is right.\n");
	program_warn_all(program, &warnings);
	return 0;
}

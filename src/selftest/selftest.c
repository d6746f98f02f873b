/* Runs the families of checks: on each core type in turn, and again if something fails. */
#include <sched.h>
#include <sys/utsname.h>

#include "arch/routines.h"
#include "base/text.h"
#include "selftest/suite.h"

/* A wrong table fails every time, and a disturbance does not. */
#define MOST_ATTEMPTS 3
#define TIME_FOR_REPEATS (2 * SECOND)

#define AFFINITY_SIZE CPU_ALLOC_SIZE(MAX_CPUS)

/* In the order in which they run. */
#define FAMILY_NAMES \
	"software, counts, clocks, multiplexing, rdpmc, topdown, slots, misses, bandwidth"

struct runner {
	struct suite suite;
	const struct selftest_request *request;
	uint64_t repeating; /* nanoseconds spent on further attempts */
	cpu_set_t *allowed; /* the caller's affinity */
};

static bool is_wanted(const struct selftest_request *request, const char *family)
{
	return !request->families.count || strings_have(request->families, family);
}

static bool any_failed(check_list checks)
{
	EACH(check, checks)
		if ((*check)->result == CHECK_FAIL)
			return true;
	return false;
}

static check_list attempt(struct suite *suite, void (*family)(struct suite *))
{
	suite->checks = (check_list){ 0 };
	family(suite);
	return suite->checks;
}

static void take_passes(check_list checks, check_list again)
{
	for (size_t i = 0; i < MIN(checks.count, again.count); i++) {
		unsigned attempts = checks.at[i]->attempts;

		if (checks.at[i]->result != CHECK_FAIL)
			continue;
		if (again.at[i]->result == CHECK_PASS)
			checks.at[i] = again.at[i];
		checks.at[i]->attempts = attempts + 1;
	}
}

/* With an obstacle, one skipped check stands for the family. */
static void run_family(struct runner *runner, const char *name, void (*family)(struct suite *),
		       const char *obstacle)
{
	struct suite *suite = &runner->suite;
	check_list checks;

	if (!is_wanted(runner->request, name))
		return;
	if (obstacle) {
		suite->checks = (check_list){ 0 };
		check_add_skipped(suite, name, obstacle);
		checks = suite->checks;
	} else {
		checks = attempt(suite, family);
	}
	for (int made = 1; made < MOST_ATTEMPTS && any_failed(checks); made++) {
		uint64_t began = system_now();

		if (runner->repeating > TIME_FOR_REPEATS)
			break;
		take_passes(checks, attempt(suite, family));
		runner->repeating += system_now() - began;
	}
	EACH(check, checks)
		runner->request->report(runner->request->context, *check);
}

static void run_core_families(struct runner *runner, const char *obstacle)
{
	run_family(runner, "counts", family_counts, obstacle);
	run_family(runner, "clocks", family_clocks, obstacle);
	run_family(runner, "multiplexing", family_multiplexing, obstacle);
	run_family(runner, "rdpmc", family_rdpmc, obstacle);
	run_family(runner, "topdown", family_topdown, obstacle);
	run_family(runner, "slots", family_slots, obstacle);
	run_family(runner, "misses", family_misses, obstacle);
}

/* The CPU that the scheduler chose is likely to be idle, and CPU 0 to take interrupts. */
static int choose_cpu(const struct runner *runner, const struct pmu *core)
{
	cpuset cpus = core->cpus.count ? core->cpus : machine_online(core->machine);
	int current = sched_getcpu(), chosen = -1;

	EACH(cpu, cpus) {
		if (!CPU_ISSET_S((size_t)*cpu, AFFINITY_SIZE, runner->allowed))
			continue;
		if (*cpu == current)
			return current;
		chosen = *cpu;
	}
	return chosen;
}

/* Holds this thread on one CPU of a core type. Returns why it cannot, or NULL. */
static const char *move_to(struct runner *runner, const struct pmu *core)
{
	struct arena *arena = runner->suite.arena;
	cpu_set_t *one = arena_alloc(arena, 1, AFFINITY_SIZE);
	int cpu = choose_cpu(runner, core);

	if (cpu < 0)
		return "this process may not run on any CPU of this type";
	CPU_SET_S((size_t)cpu, AFFINITY_SIZE, one);
	if (sched_setaffinity(0, AFFINITY_SIZE, one))
		return arena_printf(arena, "cannot move to CPU %d: %m", cpu);
	return NULL;
}

/* Why no check of the hardware can run, or NULL. */
static const char *why_no_hardware(struct suite *suite)
{
	struct probe_request request = { .events = one_name(suite, "task-clock") };
	struct probe *probe;

	if (!pmus_core(suite->tables.machine).count)
		return "this machine exposes no hardware counters";
	if (!host_has_routines)
		return "the routines are written for x86-64 and arm64 only";
	/* Whoever may count at all may count this. */
	probe = probe_open(suite->arena, &suite->tables, &request);
	probe_start(probe);
	return probe_finish(probe).at[0].reason;
}

static void run_hardware_families(struct runner *runner)
{
	struct suite *suite = &runner->suite;
	pmu_list cores = pmus_core(suite->tables.machine);
	const char *obstacle = why_no_hardware(suite);

	if (obstacle) {
		run_core_families(runner, obstacle);
	} else {
		EACH(core, cores) {
			suite->core = *core;
			run_core_families(runner, move_to(runner, *core));
		}
		suite->core = NULL;
		sched_setaffinity(0, AFFINITY_SIZE, runner->allowed);
	}
	run_family(runner, "bandwidth", family_bandwidth, obstacle);
}

static const char *model_name(struct arena *arena, struct machine *machine)
{
	const char *line = strstr(or_else(machine_read(machine, "proc/cpuinfo"), ""), "model name");

	if (!line)
		return NULL;
	line += strcspn(line, ":\n");
	if (*line != ':')
		return NULL;
	return text_trim(arena, line + 1, strcspn(line + 1, "\n"));
}

static struct selftest_header describe(struct suite *suite)
{
	struct machine *machine = suite->tables.machine;
	pmu_list cores = pmus_core(machine);
	struct utsname system = { 0 };
	struct selftest_header header = {
		.cpuid = machine->cpuid,
		.cpuid_forced = machine->cpuid_forced,
		.model = model_name(suite->arena, machine),
		.tables = suite->tables.in_use,
		.paranoia = machine_paranoia(machine),
		.is_guest = host_is_guest() || machine_read(machine, "sys/hypervisor/type"),
		.smt = machine_smt_on(machine),
		.watchdog = machine_watchdog_on(machine),
	};

	uname(&system);
	header.kernel = arena_printf(suite->arena, "%s %s", system.release, system.machine);
	EACH(core, cores)
		PUSH(suite->arena, header.core_pmus, (*core)->name);
	return header;
}

static bool check_families(struct arena *arena, strings families, struct error *error)
{
	strings known = text_split(arena, FAMILY_NAMES, ",");

	EACH(family, families)
		if (!strings_have(known, *family))
			return FAIL(error, ERROR_USAGE,
				    "no family of checks is named '%s'; they are " FAMILY_NAMES,
				    *family);
	return true;
}

bool selftest_run(struct arena *arena, const struct selftest_request *request, struct error *error)
{
	struct runner runner = { .suite.arena = arena,
				 .request = request,
				 .allowed = arena_alloc(arena, 1, AFFINITY_SIZE) };
	struct suite *suite = &runner.suite;
	struct selftest_header header;

	if (!check_families(arena, request->families, error))
		return false;
	if (sched_getaffinity(0, AFFINITY_SIZE, runner.allowed))
		return FAIL(error, ERROR_FAILED, "cannot tell which CPUs this process may use: %m");
	if (!tables_open(arena, request->events_path, request->warnings, &suite->tables, error))
		return false;
	suite->buffers = (struct buffers){ .arena = arena, .machine = suite->tables.machine };
	header = describe(suite);
	request->begin(request->context, &header);
	run_family(&runner, "software", family_software, NULL);
	run_hardware_families(&runner);
	return true;
}

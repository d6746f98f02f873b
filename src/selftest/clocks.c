/* Cycles against time, and instructions against cycles. */
#include "base/text.h"
#include "selftest/suite.h"

#define LENGTH_OF_RUN (10 * MILLISECOND)
#define SLOWEST_GHZ 0.1
#define FASTEST_GHZ 8.0
/* How far the frequency may move between two runs. Their instruction rates differ tenfold. */
#define FREQUENCY_SWING 3.0
/* For two counts of the same thing over the same run. */
#define AGREEMENT 0.05

#define TIME "task-clock"

static figures count_with_time(struct suite *suite, const char *name, const char *beside,
			       enum routine routine)
{
	struct probe_request request = { .events = one_name(suite, name) };

	PUSH(suite->arena, request.events, TIME);
	if (beside)
		PUSH(suite->arena, request.events, beside);
	return work_for(suite, request, routine, LENGTH_OF_RUN).figures;
}

/* Returns whether there is a rate: events a nanosecond. */
static bool rate_of(struct suite *suite, struct check *check, figures counted, const char *name,
		    double *rate)
{
	struct figure events = figure_named(counted, name), time = figure_named(counted, TIME);

	if (!check_uses(suite, check, events) || !check_uses(suite, check, time))
		return false;
	*rate = events.value / time.value;
	return true;
}

static void check_cycles(struct suite *suite, const char *name)
{
	struct check *check = check_add(
		suite, (struct check){ .id = "clocks.cycles",
				       .name = name,
				       .unit = "GHz",
				       .meaning = "The event does not follow the core's clock: its "
						  "code is wrong for this CPU, or a hypervisor "
						  "filters it. IPC and top-down rest on it." });
	const char *generic = same(name, "cycles") ? NULL : "cycles";
	figures adding = count_with_time(suite, name, generic, ROUTINE_ADD);
	figures dividing = count_with_time(suite, name, NULL, ROUTINE_DIVIDE);
	double busy, stalled, kernels;

	if (!rate_of(suite, check, adding, name, &busy) ||
	    !rate_of(suite, check, dividing, name, &stalled))
		return;
	check_observe(suite, check,
		      (struct observation){ .label = work_label(ROUTINE_ADD),
					    .value = busy,
					    .low = SLOWEST_GHZ,
					    .high = FASTEST_GHZ });
	check_observe(suite, check,
		      (struct observation){ .label = work_label(ROUTINE_DIVIDE),
					    .value = stalled,
					    .low = busy / FREQUENCY_SWING,
					    .high = busy * FREQUENCY_SWING });
	if (generic && rate_of(suite, check, adding, generic, &kernels))
		check_observe(suite, check, near_to("beside cycles", busy, kernels, AGREEMENT));
}

/* Interrupts, and a host that takes the CPU, add to the time but not to the cycles. */
static void check_reference_cycles(struct suite *suite, const char *name)
{
	struct check *check = check_add(
		suite,
		(struct check){ .id = "clocks.reference_cycles",
				.name = name,
				.unit = "GHz",
				.meaning = "The event does not tick with the TSC, or the rate "
					   "of the TSC is misread. Metrics of frequency and "
					   "utilisation are wrong." });
	double tsc = (double)machine_tsc_frequency(suite->tables.machine) / SECOND, rate;

	if (!tsc) {
		check_skip(check, "this machine does not state the rate of a TSC");
		return;
	}
	if (!rate_of(suite, check, count_with_time(suite, name, NULL, ROUTINE_DIVIDE), name, &rate))
		return;
	check_observe(suite, check,
		      (struct observation){ .label = work_label(ROUTINE_DIVIDE),
					    .value = rate,
					    .low = 0.75 * tsc,
					    .high = (1 + AGREEMENT) * tsc });
}

static void observe_ipc(struct suite *suite, struct check *check, enum routine routine)
{
	struct probe_request request = { .events = one_name(suite, "instructions"),
					 .metrics = one_name(suite, check->name) };
	struct figure ipc, instructions, cycles;
	figures counted;

	PUSH(suite->arena, request.events, "cycles");
	counted = work_for(suite, request, routine, LENGTH_OF_RUN).figures;
	ipc = figure_named(counted, check->name);
	instructions = figure_named(counted, "instructions");
	cycles = figure_named(counted, "cycles");
	if (!check_uses(suite, check, ipc) || !check_uses(suite, check, instructions) ||
	    !check_uses(suite, check, cycles))
		return;
	check_observe(suite, check,
		      near_to(work_label(routine), ipc.value, instructions.value / cycles.value,
			      AGREEMENT));
}

static void check_ipc(struct suite *suite, const char *name)
{
	struct check *check = check_add(
		suite,
		(struct check){ .id = "clocks.ipc",
				.name = name,
				.meaning = "The metric is not the kernel's instructions over "
					   "its cycles: the formula or an event's code is "
					   "wrong." });

	observe_ipc(suite, check, ROUTINE_ADD);
	observe_ipc(suite, check, ROUTINE_DIVIDE);
}

void family_clocks(struct suite *suite)
{
	strings names = check_names(suite, "clocks.cycles", CYCLES);

	EACH(name, names)
		check_cycles(suite, *name);
	names = check_names(suite, "clocks.reference_cycles", REFERENCE_CYCLES);
	EACH(name, names)
		check_reference_cycles(suite, *name);
	names = check_names(suite, "clocks.ipc", IPC);
	EACH(name, names)
		check_ipc(suite, *name);
}

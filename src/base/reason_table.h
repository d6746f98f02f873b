/*
 * Every reason and note: its name here, the code that programs see, and its wording. Codes never
 * change once released, and variants of one cause share theirs. Wording is free to change, as no
 * code looks at it. In braces are the members of struct reason; {number:1} has one decimal.
 * {either:A|B} is A from a command, and B from the library, whose callers have no options to give.
 */
/* clang-format off */

/* Why something cannot be counted. */
REASON(NO_COUNTERS, "no_counters", "this machine exposes no hardware counters")
REASON(NO_PMU, "no_pmu", "needs the PMU {text}, which this machine does not have")
REASON(NO_DRIVER, "no_driver",
       "needs the PMU {text}, whose driver is not loaded; unless this is a virtual machine, "
       "run 'sudo modprobe {detail}'")
REASON(NO_PMU_IN_WORDS, "no_pmu", "{text}")
REASON(NO_DRIVER_IN_WORDS, "no_driver", "{text}")
REASON(CORE_TYPE_LEFT_OUT, "other_core_type", "the core type that has it is not being measured")
REASON(OTHER_CORE_TYPE, "other_core_type",
       "is defined for another core type; give this metric a Unit")
REASON(PMU_LACKS_EVENT, "not_supported", "this machine's PMU does not have this event")
REASON(NOT_SUPPORTED, "not_supported", "is not supported by this CPU or kernel")
REASON(TABLE_SAYS, "not_supported", "{text}")
REASON(ENCODING_REFUSED, "not_supported",
       "is not supported here: the kernel refuses its encoding ({text})")
REASON(UNKNOWN_EVENT, "unknown_event", "unknown event")
REASON(UNKNOWN_TOOL_EVENT, "unknown_event", "this version of hwmetric has no such tool event")
REASON(BAD_DEFINITION, "bad_definition", "{text}")
REASON(BAD_FILTER, "bad_filter", "the kernel does not accept the filter '{text}'")
REASON(NO_MODIFIERS, "bad_modifiers",
       "its PMU cannot tell user mode from the kernel, so it takes no modifiers")
REASON(GROUP_TOO_LARGE, "group_too_large",
       "does not fit in its group; leave out the braces, or add :W to let it be split")
REASON(GROUP_NOT_WHOLE, "group_too_large",
       "is in a group that does not fit; leave out the braces, or add :W to let it be split")
REASON(NO_BREAKPOINT, "no_free_counter", "all the breakpoint registers are in use")
REASON(NO_FREE_COUNTER, "no_free_counter", "no counter is free for it")
REASON(PMU_BUSY, "no_free_counter", "another user holds its PMU exclusively")
REASON(NO_TABLE_LATENCY, "no_latency",
       "the table gives no such retirement latency{either:; measure it with --record-tpebs|}")
REASON(UNKNOWN_SLOTS, "unknown_constant", "the PMU does not give its slots (caps/slots)")
REASON(UNKNOWN_TSC, "unknown_constant",
       "the CPU does not give the rate of its time-stamp counter")
REASON(CPU_LACKS, "cpu_lacks", "{text}")
REASON(NO_COMMON_FORMULA, "no_formula", "no table says how to measure it on this CPU")
REASON(NOT_RECORDED, "not_recorded", "is not in the recording")
REASON(NOT_GIVEN, "not_given", "was not given")

REASON(NEEDS_MACHINE, "wrong_target",
       "is measured for the whole machine, not for a {either:process or a cgroup, and needs -a|thread}")
REASON(OTHER_CPUS, "wrong_target", "is measured for other CPUs than those of -C")
REASON(NEEDS_BPF_PROGRAM, "wrong_target", "counts the runs of a BPF program{either:, and needs -b|}")
REASON(NOT_FOR_BPF_PROGRAM, "wrong_target", "cannot be told for a BPF program")
REASON(NOT_FOR_CGROUP, "wrong_target", "is measured for processes, not for a cgroup")
REASON(NEEDS_TASKS, "wrong_target",
       "is measured for {either:a command or with -p|a process}: the kernel keeps no such total for CPUs or cgroups")
REASON(NEEDS_CGROUP, "wrong_target",
       "is measured for {either:a cgroup, a command or with -p|a cgroup or a process, not for a thread}")
REASON(NOT_BY_CPU, "wrong_target", "is not kept for each CPU; use -a without -C")
REASON(CANNOT_WATCH_SELF, "wrong_target", "a thread cannot see what it is itself blocked on")
REASON(NO_PRESSURE, "no_pressure",
       "this kernel gives no pressure stall information (CONFIG_PSI, or psi=1 at boot)")
REASON(PEAKS_DO_NOT_ADD, "wrong_target",
       "is measured for {either:a workload or with -p|a process}: the peaks of all processes do not add up")

REASON(NEEDS_KERNEL_MODE, "needs_privilege",
       "needs counting in kernel mode: run as root or with CAP_PERFMON, or set "
       "kernel.perf_event_paranoid to 1")
REASON(NEEDS_PRIVILEGE, "needs_privilege",
       "needs more privilege than other events: run as root or with CAP_PERFMON")
REASON(OTHERS_MEMORY, "needs_privilege", "only root may read the memory of other users' processes")
REASON(CGROUP_TIME_BY_CPU, "needs_privilege",
       "a cgroup's time on some of the CPUs needs the right to count them")
REASON(NO_PERF_EVENTS, "no_perf_events",
       "this kernel was built without perf events (CONFIG_PERF_EVENTS)")
REASON(BLOCKED, "blocked",
       "perf_event_open is blocked, as a container's seccomp filter does; allow that call, or "
       "start the container with --cap-add PERFMON")
REASON(PARANOID_CPUS, "denied",
       "kernel.perf_event_paranoid is {number}, which forbids counting whole CPUs; run "
       "'sudo sysctl kernel.perf_event_paranoid=0', or run as root or with CAP_PERFMON")
REASON(PARANOID, "denied",
       "kernel.perf_event_paranoid is {number}, which forbids all counting; run "
       "'sudo sysctl kernel.perf_event_paranoid=2', or run as root or with CAP_SYS_ADMIN")
REASON(PARANOID_PAST_PERFMON, "denied",
       "kernel.perf_event_paranoid is {number}, at which Debian's and Ubuntu's kernels want "
       "CAP_SYS_ADMIN and not only CAP_PERFMON; run 'sudo sysctl kernel.perf_event_paranoid=2', "
       "or grant CAP_SYS_ADMIN (for a service, in AmbientCapabilities and CapabilityBoundingSet)")
REASON(PARANOID_ALL_CPUS, "denied",
       "kernel.perf_event_paranoid is {number}, which forbids all counting; run "
       "'sudo sysctl kernel.perf_event_paranoid=0', or set it to 2 and grant CAP_PERFMON, or run "
       "as root or with CAP_SYS_ADMIN")
REASON(NOT_OWNER, "denied",
       "you may not watch that process; run as its owner, as root or with CAP_PERFMON")
REASON(DENIED, "denied",
       "permission to count is denied, by kernel.perf_event_paranoid or a security module; "
       "run as root or with CAP_PERFMON")

/* Why what was counted has no value. */
REASON(TOO_SHORT, "too_short",
       "the run was too short for {number} groups to take turns; {either:use --passes|ask for less}, or run for longer")
REASON(NEVER_RAN, "never_ran", "its group never ran: other users hold the counters it needs")
REASON(NEVER_RAN_ON_CPU, "never_ran",
       "its group never ran on CPU {number}: other users hold the counters it needs")
REASON(TASKS_TOO_SHORT, "too_short",
       "the threads or processes ended before its group's turn; --passes counts them all the time")
REASON(EVICTED, "evicted", "its pinned group lost its counters to another user")
REASON(EVICTED_ON_CPU, "evicted",
       "its pinned group lost its counters on CPU {number} to another user")
REASON(CPU_OFFLINE, "cpu_offline", "CPU {number} went offline")
REASON(CGROUP_REMOVED, "cgroup_removed", "the cgroup was removed")
REASON(SET_UID, "set_uid",
       "the program is set-uid or set-gid, so the kernel stopped counting when it started; "
       "run hwmetric itself as that user (sudo hwmetric ...), or use -a")
REASON(FILE_UNREADABLE, "unreadable", "its file could not be read, or the process ended first")
REASON(UNREADABLE, "unreadable", "the kernel would not give its count")
REASON(NO_LATENCY_SAMPLES, "no_latency",
       "there are no samples of its retirement latency, and the table gives none")
REASON(NOT_APART, "thread_not_apart",
       "the thread's own count is known only when it ends, and no word of that has come")
REASON(PASS_SKIPPED, "pass_skipped", "its pass was not run")
REASON(STRAY_PASS, "stray_pass",
       "its pass ran on other core types than the rest; keep the command to one type with taskset")
REASON(PMU_SILENT, "pmu_silent",
       "this PMU does not count it, as happens under some hypervisors: it read zero while the "
       "workload ran")
REASON(NEVER_HERE, "did_not_run_here", "did not run here: the task was never on this core type")
REASON(IDLE, "idle", "idle: nothing that is counted ran, or counting was off")
REASON(NOT_ON_THESE_CPUS, "not_counted_here", "is not counted on these CPUs")
REASON(THRESHOLD_ONLY, "left_out", "an input was left out")
REASON(DIVISION_BY_ZERO, "division_by_zero", "division by zero")
REASON(TOO_LARGE, "too_large", "the result is too large")
REASON(MODULO_TOO_LARGE, "too_large", "an operand of % is too large")
REASON(NOT_A_NUMBER, "not_a_number", "the formula gives NaN")
REASON(ONE_SIDE_ONLY, "one_side_only", "not measured for {text}")
REASON(OTHER_MODES, "other_modes", "one side could count user mode only, and the other did not")
REASON(ROSE_FROM_ZERO, "rose_from_zero", "it rose from zero")

/* Why no bottleneck is named. */
REASON(NODE_ABSENT, "node_absent", "{text} has no value")
REASON(NODE_STARVED, "low_coverage", "{text} was counted for only {number:1}% of the time")
REASON(NODE_OUT_OF_RANGE, "out_of_range", "{text} is {number:1}%, which is out of range")
REASON(NODE_IN_DOUBT, "node_in_doubt", "{text} is in doubt")
REASON(BAD_SUM, "bad_sum", "level 1 adds up to {number:1}%, not 100%")
REASON(LITTLE_WORK, "little_work", "little of the work ran here")
REASON(TOO_CLOSE, "too_close", "{text} and {detail} are too close to call")
REASON(CANNOT_TELL_APART, "cannot_tell_apart",
       "{text} and {detail} cannot be told apart, as their intervals overlap; --precision or --passes would settle it")
REASON(UNDECIDED, "undecided",
       "{text} may be over its threshold, but its interval leaves that open; --precision or --passes would settle it")
REASON(UNDECIDED_BY_SAMPLES, "undecided",
       "{text} may be over its threshold, but its interval leaves that open; a longer run may settle it")
REASON(TOO_FEW_LOOKS, "cannot_tell_apart",
       "{text} and {detail} cannot be told apart, as their intervals overlap; a longer run may settle it")
REASON(TOO_BRIEF, "too_short", "the run was too short to tell what it waited for")
REASON(MOSTLY_IDLE, "idle", "there was next to nothing to do")
REASON(NOT_RUNNING, "not_running", "the time went to {text}, and not to the program's own code")
REASON(PRECISION_NOT_REACHED, "precision_not_reached",
       "--precision met its limit with {text} still at ±{number:1}%; -r, or with no command --timeout, sets the limit")
REASON(NO_STALL, "no_stall", "no kind of stall is known to be over its threshold")

/* Why a value is in doubt. */
REASON(CORE_TYPE_UNKNOWN, "core_type_unknown",
       "other users had the counters for {number}% of the time, so how the task's time was divided "
       "between the core types is a guess")
REASON(OUT_OF_RANGE, "out_of_range", "a share cannot be below 0% or above 100%")
REASON(EXCEEDS_PARENT, "exceeds_parent", "it is larger than the node that it is a part of")
REASON(LEVEL_1_SUM, "bad_sum", "level 1 does not add up to 100%")
REASON(CHILDREN_SUM, "bad_sum", "the parts of a node add up to more than that node")
REASON(EXCEEDS_CLOCK, "exceeds_clock", "it is more CPU time than its CPUs had in the time that passed")
REASON(TIMES_DISAGREE, "times_disagree", "user and system time do not add up to task-clock")
REASON(UNSCALED, "unscaled",
       "its inputs were counted for different shares of the time, and --no-scale leaves them so")
REASON(LONG_GAP, "long_gap",
       "other users held the counters for long stretches of the run, of which nothing was seen")
REASON(LACKS_TASKS, "incomplete", "it lacks the work of tasks for which the kernel stopped counting")
REASON(DIFFERENT_CPUS, "different_cpus",
       "its inputs cover different CPUs: {detail} is counted on all core types, the rest on {text}; "
       "give that event the term cpu={text}")
REASON(ALL_CPUS, "all_cpus", "it is that of all the CPUs together, and not this row's alone")
REASON(WHOLE_SOCKET, "whole_socket",
       "it is the socket's, or that of all that its PMU serves, and not this {text}'s alone; "
       "use --per-socket")
REASON(THREAD_START, "thread_start",
       "what a new thread did before it had counters of its own is missing, or in another row")
REASON(THREAD_SHARED, "thread_shared", "may include threads or processes that this thread started")

/* Notes on a value. */
REASON(FALLBACK, "fallback", "from its fallback formula")
REASON(FALLBACK_NOTE, "fallback", "{text}")
REASON(COUNTED_OTHERWISE, "counted_otherwise", "{text}")
REASON(REDEFINED, "redefined",
       "as {text} defines it, which is not what that common name means")
REASON(COMMON_SCALE, "common_scale",
       "with {text} from 0 to 100, as this CPU's table has it; common_{text} is from 0 to 1 on every CPU")
REASON(EARLIER_LAYER, "earlier_layer",
       "from the formula in {text}, as the later one cannot be measured ({cause})")
REASON(SOUNDER_LAYER, "earlier_layer",
       "from an earlier table's formula, which avoids events that mislead here")
REASON(CONSTANT_FORMULA, "not_measured",
       "not measured: the formula gives a constant, as this machine has no {text}")
REASON(FRACTIONS, "coarse_fractions",
       "may be far off, as topdown events are 8-bit fractions that miss the work of a task that "
       "runs in short bursts; the tma_ metrics do not")
REASON(WHOLE_CORE, "whole_core",
       "holds for one CPU only if its sibling was as busy, as AnyThread events count the whole "
       "core{either:; use --per-core|}")
REASON(SPLIT_GUESSED, "split_guessed",
       "the sum of user and system time is exact, but its split is a guess, as most of it was in "
       "tasks that ended or were orphaned unseen")
REASON(TIME_FROM_PROC, "coarse_time",
       "read from /proc, as task-clock cannot follow the whole target: in steps of a tick, and "
       "without orphans that ended unseen")
REASON(WHOLE_TICKS, "coarse_time",
       "the kernel gives a CPU's time in whole ticks, which is coarse for so short a stretch")
REASON(NO_CGROUP_FILE, "no_controller",
       "the cgroup has no file for it: its controller is not enabled there, or it needs version 2")
REASON(OF_WHOLE_CGROUP, "whole_cgroup",
       "of the whole cgroup that the target started in, with any other processes there")
REASON(ROWS_OF_START, "rows_of_start",
       "the rows are those of the start, and each includes what it has started since")
REASON(ENDED_UNSEEN, "ended_unseen",
       "tasks ended between two polls, and what they used last is missing until the command ends, "
       "or for good if not all of its run is counted")
REASON(TIME_FROM_PRESSURE, "from_pressure",
       "where the time went is from pressure stall information (PSI) and CPU time, for the whole "
       "machine or cgroup: waiting_for_cpu is when some task waited, even if others ran, running "
       "when none waited, blocked_on_disk when all waited for I/O, and blocked_unknown is idle "
       "time or another wait")
REASON(SEEN_LATE, "seen_late",
       "hwmetric itself waited for a CPU as the command began or ended; that is in the "
       "elapsed time, but not in the shares of where the time went")
REASON(ENDED_EARLY, "ended_early",
       "the target ended before the counting did; where the time went is of the time until then")
REASON(WAS_STOPPED, "stopped",
       "the program was stopped, by a signal, a debugger or a cgroup's freezer; that time is in "
       "blocked_unknown")
REASON(WAITS_FOR_UNCOUNTED, "waits_for_uncounted",
       "blocked_unknown has time spent waiting for a child or a thread that is not counted with "
       "the one that waits{either:, as under -i, -t, --per-thread, or -p without --children|}")
REASON(BRIEF_THREADS, "brief_threads",
       "where the time went is not given for threads that fewer than four looks have found")
REASON(NO_SCHEDSTAT, "no_schedstat",
       "this kernel keeps no schedstat (CONFIG_SCHED_INFO), so waiting_for_cpu is only sampled")
REASON(WAITS_HIDDEN, "needs_privilege",
       "the kernel does not say what other users' or set-uid tasks are blocked on, so that time is "
       "in blocked_unknown; it takes root, with CAP_SYS_PTRACE")
REASON(CANNOT_SAMPLE, "no_samples", "cannot be sampled ({text})")
REASON(NO_SAMPLES, "no_samples", "gave no samples")
REASON(TABLE_LATENCY, "table_latency", "{cause}, so the table's retirement latency is used")

/* Notes on a run. */
REASON(STAND_IN, "stand_in",
       "planned from the tables alone, for a stand-in with {number} CPUs, SMT {text} and no watchdog")
REASON(WHOLE_MACHINE, "whole_machine",
       "these events cannot follow a process, so the whole machine was counted while the command ran")
REASON(TOOL_EVENTS_ONLY, "tool_events_only", "only tool events are counted: {cause}")
REASON(USER_MODE_ONLY, "user_mode_only",
       "counting user mode only, as kernel.perf_event_paranoid is {number}")
REASON(USER_MODE_AS_RECORDED, "user_mode_only", "counting user mode only, as the recording did")
REASON(GUESTS_LEFT_OUT, "guests_left_out",
       "what virtual machines do on this host is left out, as they have the counters to themselves")
REASON(NO_HARDWARE_METRICS, "no_counters", "no hardware metrics: {cause}")
REASON(LEFT_OUT, "left_out", "left out {cause}")
REASON(NO_TABLE, "no_table",
       "there is no table for this CPU ({text}), so only generic events are known; "
       "get-catalog installs more tables")
REASON(NO_PIPELINE_TREE, "no_table",
       "the tables have no top-down tree for this CPU; get-catalog installs more tables")
REASON(NO_SUCH_GROUP, "no_table", "left out, as the tables do not define it for this CPU; {text}")
REASON(WATCHDOG, "watchdog",
       "events take turns only because the NMI watchdog holds a counter; "
       "'sudo sysctl kernel.nmi_watchdog=0' frees it")
REASON(NOT_SHARED, "not_shared", "using ordinary counters: {text}")
REASON(CPU_LOST, "cpu_offline",
       "CPU {number} went offline; from then on the counts are those of the other CPUs")
REASON(CGROUP_LOST, "cgroup_removed", "the cgroup {text} was removed")
REASON(MISSED_BPF_PROGRAM, "never_ran",
       "{text} never ran on CPU {number}, though the BPF program did")
REASON(UNEVEN_TURNS, "uneven_turns",
       "most threads or processes were too short for every group to have a turn, so each group saw "
       "another part of them; use --passes, or count their CPUs or cgroup")
REASON(PASSES_DIFFER, "passes_differ",
       "the passes differ by {number:1}% in {text}, so metrics whose inputs come from different "
       "passes may be off by as much")
REASON(INPUT_USED_UP, "input_used_up",
       "standard input cannot be read again, so each run got only what the runs before it left; "
       "redirect it from a file")
REASON(NEVER_STARTED, "never_started",
       "a run ended before -D or --control had started the counting; in a mean it counts as 0")
REASON(TARGET_ENDED, "target_ended",
       "the target ended before the run did: rates include the time after that, and a series keeps "
       "only its earlier runs, if there are any")
REASON(UNKNOWN_COMMAND, "unknown_command",
       "--control passed over a command: it takes only enable, disable, ping and stop, each with "
       "no event's name")
REASON(CLOCK_OF_ALL_MODES, "all_modes",
       "the kernel's clocks run in user and kernel mode alike, whatever the modifier; user_time and "
       "system_time tell the two apart")
REASON(PEAK_OF_LIFETIME, "lifetime_peak",
       "memory_peak_rss is the peak since the process began, and may be from a time that was not counted")
REASON(CHILDREN_LEFT_OUT, "children_left_out",
       "children that were started before counting began are left out; --children counts them too")
REASON(FIRST_THREADS_ONLY, "first_threads_only",
       "there is no value of their own for threads and processes that started during the run")
REASON(NO_FINAL_COUNTS, "no_final_counts",
       "new threads lack their first moments, and a very short one has no value: this kernel does "
       "not give the counts of a thread that ends, or there are too many events and CPUs for that")
REASON(THREADS_MISSED, "threads_missed",
       "the target made threads faster than they could be followed, so some may be left out or "
       "counted for only some events")
REASON(THREADS_UNHEARD, "threads_missed",
       "the kernel's word of new threads was refused or lost, so some may lack a name or a row")
REASON(DESCENDANTS_RUNNING, "descendants_running",
       "descendants of the command were still running when it ended; what they did after that is "
       "not counted")
REASON(SET_UID_DESCENDANT, "set_uid",
       "much of the target's work was not counted: a set-uid program, such as sudo, ends the "
       "counting; run hwmetric itself as that user, or use -a")
REASON(RECORDING_DAMAGED, "recording_damaged",
       "{text} is cut off or damaged at line {number}; every whole reading before it was used")

/* Why code has no name. */
REASON(MODULE_STRIPPED, "stripped",
       "{text} is stripped, so its functions are shown by offset; install its debug symbols")
REASON(NO_SYMBOL_THERE, "no_symbol", "some code in {text} has no symbol, and is shown by offset")
REASON(MODULE_REBUILT, "file_changed",
       "{text} is no longer the file that ran, so its functions are not named")
REASON(MODULE_UNREADABLE, "file_unreadable",
       "the functions of {text} are not named, as it cannot be read: {detail}")
REASON(MODULE_DAMAGED, "file_unreadable",
       "the functions of {text} are not named, as it is damaged or is not an ELF file")
REASON(NO_JIT_MAP, "no_jit_map",
       "some generated code is not named in {text}; have the runtime write that file, as with "
       "node --perf-basic-prof, python -X perf or java -XX:+DumpPerfMapAtExit")
REASON(KERNEL_NAMES_HIDDEN, "kernel_names_hidden",
       "the kernel's functions are not named, as /proc/kallsyms hides their addresses; run as "
       "root, and see kernel.kptr_restrict")
REASON(KERNEL_CODE_UNLISTED, "no_symbol", "some of the kernel's code is not in /proc/kallsyms")
REASON(NOT_MAPPED, "no_symbol", "some addresses are in no mapping that is known")
REASON(NO_ELFUTILS, "no_elfutils",
       "functions are not named, as libelf.so.1 cannot be loaded; install elfutils")
REASON(BUILT_WITHOUT_ELFUTILS, "no_elfutils",
       "functions are not named, as this hwmetric was built without elfutils")

/* Notes on a comparison. */
REASON(OUTLIERS, "outliers",
       "outliers in {text}, as far out as {number:2} times the median, move the mean by "
       "{other}% of the median")
REASON(DRIFTS_UP, "drift", "drifts: the later half of the runs is {number}% higher")
REASON(DRIFTS_DOWN, "drift",
       "drifts: the later half of the runs is {number}% lower; a longer --warmup may help")
REASON(MULTIPLEXED_ROWS, "multiplexed",
       "estimated from as little as {number}% of a run; --passes counts all of it")
REASON(SOME_RUNS_ONLY, "some_runs_only", "only some of the runs gave a value ({cause})")
REASON(RUNS_FAILED, "runs_failed", "the command failed in {number} of {other} runs")
REASON(ONE_RUN, "one_run",
       "it has one run, which is taken to vary as the other side's do; record with -r 30")
REASON(ONE_RUN_EACH, "one_run",
       "one run does not show how runs vary, and any interval has only the error of multiplexing; "
       "record with -r 30")
REASON(NO_INTERVAL, "one_run", "it needs at least two runs of one side")
REASON(OTHER_TIME, "other_time",
       "a recording was made at another time, and the intervals do not allow for any change in "
       "the machine's load, clock or software since")
REASON(OTHER_MACHINE, "other_machine", "it is from another machine, {text}; A is from {detail}")
REASON(OTHER_TARGET, "other_target", "it counts {text}, but A counts {detail}")
REASON(OTHER_FORMULA, "other_formula", "its formula is not the one that A has under that name")
REASON(THROUGH_SHELL, "through_shell",
       "it runs through a shell, whose start is counted too, and not every side does")
REASON(OTHER_CORE_TYPES, "other_core_types",
       "it spent {number}% of its time on {text}, and A {other}%, so counts on one core type differ "
       "for that alone; --hybrid-merge adds them up")
REASON(CUT_SHORT, "cut_short", "its recording was stopped before the command ended")
REASON(ONE_CUT_SHORT, "cut_short", "only one side's command ran to its end")
REASON(NOTHING_TO_RUN, "nothing_to_run",
       "recordings hold what was counted then; options such as -e, -a and --passes are for commands")
REASON(NOT_INTERLEAVED, "not_interleaved",
       "the commands have different setups, so they did not take turns, and drift may pass for a "
       "change; with --prepare they do")
REASON(OUT_OF_TIME, "limit_reached",
       "still undecided after {number} runs of each command; --max-time allows more")
REASON(OUT_OF_RUNS, "limit_reached",
       "still undecided after {number} runs of each command; --max-runs allows more")

/* Of profiles. */
REASON(NOT_OF_CODE, "not_sampled",
       "belongs to no function or line, as it does not happen at an instruction; "
       "'hwmetric stat' measures it")
REASON(FRACTIONS_NOT_SAMPLED, "not_sampled",
       "cannot be sampled, as topdown events are fractions that never overflow; the tma_ metrics "
       "use general counters instead")
REASON(SIBLING_NOT_SAMPLED, "not_sampled",
       "counts the sibling thread too, whose work would be charged to the wrong code")
REASON(ONLY_COUNTS, "not_sampled",
       "can be counted here but not sampled, as its PMU gives no interrupts")
REASON(FEW_SAMPLES, "few_samples", "too few samples; run for longer, raise -F or lower -c")
REASON(MISSED_TURNS, "few_samples", "this code hardly ran while its group had the counters")
REASON(NEVER_SAMPLED, "no_samples",
       "was counted but gave no samples, as happens under some hypervisors")
REASON(MANY_LOST, "samples_lost",
       "many samples were lost, and they may have been unlike those that were kept")
REASON(SAMPLES_LOST, "samples_lost",
       "{number} samples ({other:1}%) were lost for lack of room, and the others stand in for them; "
       "lower -F, or raise -c")
REASON(THROTTLED, "throttled",
       "the kernel throttled sampling {number} times, so what ran then is under-counted; lower -F, "
       "or raise -c")
REASON(FREQUENCY_LOWERED, "frequency_lowered",
       "taking {number} samples a second, as kernel.perf_event_max_sample_rate allows no more")
REASON(CLOCK_LIMITED, "frequency_lowered",
       "the time is sampled {number} times a second, as a faster timer would miss its beats")
REASON(MUCH_UNSEEN, "unsampled", "much of what was counted is in no sample, so it may be far off")
REASON(UNSEEN, "unsampled",
       "{number}% of {text} is in no sample and no bucket, as happens when threads are shorter "
       "than a period, or a hypervisor takes the CPU")
REASON(UNSEEN_IN_KERNEL, "unsampled",
       "a further {number}% of all the CPU time is in no sample, most likely as it was spent in the "
       "kernel")
REASON(NO_CALL_CHAINS, "no_call_chains", "the profile was taken without -g, so it has no callers")
REASON(ONE_PROFILE, "one_run",
       "a profile is one run, so the intervals have the error of sampling, and not how runs vary")
REASON(MUCH_THROTTLED, "throttled",
       "sampling was throttled for much of the time, and what ran then is left out")
REASON(THREADS_MERGED, "profile_limit",
       "past the first {number} threads, those of one name share a bucket")
REASON(CALLERS_DROPPED, "profile_limit",
       "{number} samples lack their callers, as there were too many different call chains")

/* Of the rows of top. */
REASON(NOT_YET_COUNTED, "not_yet_counted",
       "counters are opened only on what has run, and the busiest first")
REASON(ROW_REFUSED, "needs_privilege", "the kernel refused counters for it")
REASON(PARTLY_COUNTED, "not_yet_counted", "some of its threads ran without counters")
REASON(THREADS_UNSEEN, "threads_unseen",
       "threads came and went between two refreshes; Enter, or stat -p, follows those")
REASON(NOT_FOR_ROW, "wrong_target", "is kept for a cgroup or the machine, and not for a task")
REASON(OWN_PROCESSES, "own_processes", "only your own processes are shown; root sees all")

/* As a recording has it: the words, and the code in `detail` if it was stored. */
REASON(RECORDED, "recorded", "{text}")
/* clang-format on */

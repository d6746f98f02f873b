hwmetric(1)

# NAME

hwmetric - turn hardware counters into answers

# SYNOPSIS

*hwmetric stat* [_options_] [-- _command_...]++
*hwmetric profile* [_options_] [-- _command_...]++
*hwmetric top* [_options_]++
*hwmetric list* [_options_] [_selector_|_glob_]...++
*hwmetric explain* [_options_] _metric_...++
*hwmetric report* [_options_] [_recording_]++
*hwmetric compare* [_options_] _a_ _b_...++
*hwmetric doctor*++
*hwmetric test* [*--hardware*] [_options_] [_path_]...

*hwmetric* _command_ *--help* lists the options of a command, and *hwmetric --version*
names the tables.

# COMMANDS

*stat*
	Count while a command runs, or until Ctrl-C, and print metrics and counts
	to standard error. It takes the options of *perf stat*.

*profile*
	Sample while a command runs, or until Ctrl-C, and print the same metrics for
	each function, with the hot lines of those that lose the most.

*top*
	Show the processes, threads, cgroups or CPUs of a live machine, each with its
	CPU use, its waits, its top-down and its bottleneck.

*list*
	Show events, metrics and groups, and mark those that cannot be measured
	here. The selectors are hw, cache, sw, tool, pmu, tracepoint, metric and
	metricgroup.

*explain*
	Show a metric's meaning, formula, events, threshold and file.

*report*
	Print a recording in any format and bucket, or with *--html* as a page.

*compare*
	Compare commands, each in quotes, and recordings with the first of them. Each
	number is changed, unchanged within a margin, or cannot be told, by the 95%
	interval of its ratio.

*doctor*
	Say what can be measured here, and the smallest fix for each obstacle.

*test*
	Check the compiled tables and any drop-in. With *--hardware*, count routines
	whose behaviour is known, and check this machine's events and metrics
	against them. That takes a few seconds and no privileges, and the status is
	1 if a check fails. *--only* chooses families of checks, and *--format=json*
	gives a report to attach to a bug.

# THE OPTIONS OF STAT

## What to count

*-M*, *--metrics* _list_; *-e*, *--event* _list_
	Metrics and groups, each perhaps with :u or :k; and events. With neither, a
	default set, which starts with where the time went (*-M TopdownL0*): running,
	waiting for a CPU, or blocked, and on what. That needs no hardware counters or
	privileges.

*-M* '_name_ = _formula_'
	Define a metric, with events written as for *-e* and in the units that *-e*
	shows, as in *-M 'faults\_per\_ms = page-faults / task-clock'*. *report*,
	*compare* and *profile* take this too.

*--filter* _filter_
	Filter the tracepoints of the *-e* before it.

*--all-user*, *--all-kernel*, *--cputype* core|atom
	Count only user mode, only kernel mode, or one core type of a hybrid CPU.

*--events-path* _path_
	Read drop-in tables from here. See *TABLES*.

*-d*, *--detailed*
	Add cache metrics; twice for TLBs, and three times for prefetches.

*--topdown* [*--td-level* _n_]
	The top-down tree, down to that level.

*--drill*
	Find where the time went. If that was to running, follow the top-down tree,
	with a run for each level. A last run finds the functions and lines.

*-T*, *--transaction*; *--smi-cost*; *-n*, *--null*
	Transactional memory; the cost of system management interrupts; only the time.

*--record-tpebs* [*--tpebs-mode* mean|min|max]
	Sample the retirement latency of :R events.

## Where to count

*-a*, *--all-cpus*; *-C*, *--cpu* _list_
	Every CPU, or those listed, such as 0-3,8, rather than the command.

*-G*, *--cgroup* _list_; *--for-each-cgroup* _list_
	A cgroup, or one for each event before it; or everything for each of these
	cgroups, which may be regular expressions.

*-p*, *--pid* _list_; *-t*, *--tid* _list_
	Running processes or threads, and all that they go on to start. With
	*--children*, also the descendants that exist.

*-i*, *--no-inherit*
	Leave out the threads and children that the target starts.

*-b*, *--bpf-prog* _program_
	A BPF program, by id, name, tag or pinned path.

*--bpf-counters*
	Share the counters with other runs, through BPF.

## How to sum

*-A*, *--no-aggr*, *--per-core*, *--per-cluster*, *--per-cache*[=L_n_], *--per-die*, *--per-socket*, *--per-node*
	Split the counts of CPUs. *--per-machine*, the default, does not.

*--per-process*, *--per-thread*
	A row for each, those that have ended included.

*--percore-show-thread*
	Under *-A*, an event with the term *percore* is summed by core. This gives that
	sum for each CPU instead.

*--hybrid-merge*
	Add up the core types.

*--no-scale*, *--time-scaling*
	Do not scale multiplexed counts; or scale them by time, and not by a clock
	event.

*--sort* _name_, *--reverse*, *--top* _n_
	Put the buckets with the most of a metric or event first, or those with the
	least, and show only the first _n_.

## When to count

A time may have a unit: us, ms, s, m or h, as in *-I 1s*.

*-I*, *--interval-print* _ms_
	Print at intervals. *--interval-count* _n_ stops after so many,
	*--interval-clear* clears the screen before each, and *--summary* adds their
	total.

*--timeout* _ms_; *-D*, *--delay* _ms_
	Stop early, or start late. With *-D -1*, counting starts when *--control* says.

*--control* fd:_n_[,_ack_]|fifo:_path_[,_ack_]
	Take the lines enable, disable, ping and stop from there.

*-r*, *--repeat* _runs_; *--warmup* _runs_
	Run the command this often, or with 0 until Ctrl-C; and first without counting.

*--precision* _percent_%
	Repeat the command, or with none go on counting, until each metric and named
	event is that certain. The limit is 100 runs or *-r*; with no command, 60
	seconds or *--timeout*. A value whose events took turns on the counters has a
	95% interval, printed after ±.

*--pre* _command_, *--post* _command_; *-S*, *--sync*
	Run a shell command before or after each run; write out the disk cache first.

## The plan

*--passes*
	Run as often as it takes to count with no multiplexing.

*--dry-run* [*--cpu-model* _name_]
	Print the plan, for this CPU or another, and run nothing.

*--metric-no-group*, *--metric-no-merge*
	Give every event a group of its own; or let metrics share no events.

*--metric-no-threshold*, *--all-thresholds*
	Count nothing for thresholds alone; or count for them even if that multiplexes.

## Output

*-x*, *--field-separator* _separator_; *-j*, *--json-output*
	perf's CSV and JSON. *--no-csv-summary* leaves out the word "summary".

*--format* text|json|csv
	Text, or hwmetric's own JSON or CSV, which have each value's interval, and a
	reason for one that is absent.

*--metric-only*
	A column for each metric, and no counts.

*-o*, *--output* _file_ [*--append*]; *--log-fd* _fd_
	Write to a file or a descriptor.

*--save* _file_
	Keep the readings for *report*; of *--drill*, those of the deepest run. With -,
	they go to standard output, and the command's output to standard error.

*--format=perf*
	Exactly the layout of perf 7.3, also with *-x* or *-j*.

*-B*, *--big-num*; *--hide-zero-events*; *--table*
	Group digits in threes; leave out counts of zero; list the time of each repeat.

*-v*, *--verbose*; *--quiet*
	Show the counts behind metrics, and why one is absent; or print no results.

# THE OPTIONS OF COMPARE

*-M*, *-e*, *-a*, *-C*, *-G*, *--passes*, *--hybrid-merge* and the options that split
the counts are those of *stat*. Commands beside a recording are measured as it was.

*-r*, *--repeat* _runs_
	Run each command this often. Otherwise runs are added until the answer is
	known, from *--min-runs* (10, or 30 to find no change) to *--max-runs* (1000),
	for about *--max-time* seconds (10). With *--fail-if*, those are 10000 and 60.

*-w*, *--warmup* _runs_
	Runs of each command that are not counted; 1 unless given.

*-s*, *--setup*, *-p*, *--prepare*, *--post*, *-c*, *--cleanup* _command_
	Run a shell command before the runs, before each, after each, or after all.
	Give each once, or once for each command.

*--input* _file_, *--show-output*, *-i*, *--ignore-failure*
	Give every run this input, keep its output, or go on when it fails.

*-n*, *--name* _name_
	Name the sides, in order.

*-L*, *--parameter-list* _name_=_a_,_b_; *-P*, *--parameter-scan* _name_=_from_.._to_ [*-D*, *--step* _n_]
	Make a side for each value, which is put in place of {_name_}.

*--save* _file_
	Keep each command's runs as a recording.

*--fail-if* '_name_>_n_%'
	Exit with 1 if _name_ rose by more than that, or with < if it fell, even if
	the change cannot be told from noise. Exit with 22 if it cannot be judged.

*--margin* _n_%
	What is surely within this is unchanged; 2% unless given.

*--show-zeros*
	Show the rows that are zero on both sides.

*--format*=text|markdown|csv|json, *-o* _file_
	The form of the output, and its file.

# THE OPTIONS OF PROFILE

It takes *-M*, *-e*, the targets but *-b*, *--timeout*, *-D* and the formats of
*stat*.

*--by* function|line|file|module|thread|process
	What to sum the samples over.

*--html* _page_
	Also write a page with a flame graph and annotated source. It implies *-g*.

*--limit* _n_
	Only the first _n_ buckets.

*-F*, *--freq* _hz_; *-c*, *--count* _n_
	Samples a second of the time and of each hardware event; or one sample for
	every _n_ events.

*-g*, *--call-chains*; *--format*=folded
	Take call chains by frame pointer; print them for flame-graph tools.

*--save* _file_
	Keep the profile with its names, for *report* and *compare*.

# TOP

It takes *-M*, *-e*, the buckets, *--sort*, *--reverse*, *--top*, *-I*,
*--interval-count* and the formats of *stat*. Metrics and events become columns.

*--per-cgroup*
	A row for each cgroup, under its unit's or container's name.

*-p*, *--pid* _list_; *--match* _text_; *--hide-idle*
	Only these processes; rows with _text_ in their name; rows that ran.

*--counted* _n_
	Give counters to the _n_ busiest threads or cgroups, and not 256.

*-b*, *--batch*
	Print each interval to standard output. A format or *-o* implies it.

On the screen, *p*, *t*, *g*, *c* and *s* choose the rows: processes, threads,
cgroups, CPUs or sockets. *Left* and *Right* choose the sorted column, and *r*
reverses it. */* filters, *i* hides idle rows, *m* takes other metrics and
*Space* pauses. *Enter* shows a row's trees and verdict, and again its hottest
functions. *Esc* goes back, *h* lists the keys and *q* quits.

# THE OPTIONS OF REPORT

It takes the buckets and the formats of *stat*, and *--by* and *--limit* of *profile*.

*-i*, *--input* _file_
	The recording; _hwmetric.hwm_ unless given.

*-M* _metrics_
	Give these instead, from the recorded events.

*--total*
	Only the total, and not each interval.

*--html* _page_
	Write one self-contained page.

# THE OPTIONS OF LIST, EXPLAIN, DOCTOR AND TEST

All take *--events-path*, and all but *doctor* take *--cpu-model*.

*-j*, *--json*; *--raw-dump*; *-o* _file_
	*list* in perf's JSON, as bare names, or to a file.

*-d*, *--desc*; *--no-desc*; *-v*, *--long-desc*; *--details*; *--deprecated*
	*list* with descriptions, without, with the long ones, with encodings and
	formulas, or with deprecated events.

*--measurable*; *--format* text|perf
	*list* only what this machine can measure; or in perf's layout, which
	*--no-desc* has too.

*--unit* _pmu_, *--cputype* _type_
	*list* only what is for this PMU or core type. *explain* takes *--cputype* too.

*--warnings*, *--no-warnings*
	Whether *test* lists warnings as well as faults.

# TABLES

Tables say what a CPU's events and metrics are. The built-in ones are a selection,
and *get-catalog*(1) installs full ones. To add your own, put JSON files in
_~/.local/share/hwmetric/pmu-events_, and check them with *hwmetric test*. A file is
in the format of the kernel's pmu-events, and an entry replaces any of its name:

```
[{"EventName": "own.event", "EventCode": "0x2e", "UMask": "0x41"},
 {"MetricName": "own_rate", "ScaleUnit": "1000MPKI",
  "MetricExpr": "own.event / instructions"}]
```

# UNDER THE NAME PERF

Started through a link named _perf_, *stat* and *list* have *--format=perf*, and
*--version* has perf's form. Notes are then printed only under *-v*, or if the
results do not go to standard error. Any other command goes to the next perf along
*PATH*. Installing makes no such link:

```
mkdir -p ~/.local/as-perf
ln -s "$(command -v hwmetric)" ~/.local/as-perf/perf
PATH=~/.local/as-perf:$PATH
```

# ENVIRONMENT

*HWMETRIC_EVENTS_PATH*
	Drop-in tables of the kernel, Intel, Arm or *perf list -j*, such as
	*get-catalog*(1) installs, separated by colons; a later one wins. Set but empty means
	none. Unset means _hwmetric/pmu-events_ under the XDG data folders.

*HWMETRIC_DEBUG_PATH*
	Folders of separate debug files, separated by colons. A profile searches
	them before _/usr/lib/debug_.

*SYSFS_PATH*, *PROCFS_PATH*, *PERF_CPUID*
	Replace /sys, /proc and the CPU's id.

*NO_COLOR*
	Turns colour off.

# SIGNALS

The command gets Ctrl-C from the terminal, and is counted until it ends. A second
Ctrl-C ends it with SIGTERM, then after five seconds SIGKILL. SIGTERM, SIGHUP and
SIGQUIT are passed on to it, and SIGINT from a program becomes SIGTERM. If the
output cannot be written, the command still runs to its end.

# EXIT STATUS

That of the command, or 128 and the signal that ended it or hwmetric; 143 if
*--timeout* stopped it. Otherwise
1 if nothing could be measured or written, 2 for an unknown metric, 22 for
conflicting options or a bad table, and 129 for a bad option or event.

# EXAMPLES

```
hwmetric stat -M TopdownL1,TopdownL2 -- ./app
hwmetric profile -M Cache --by line -- ./app
hwmetric stat -M Overview -- ./app
hwmetric stat -a -I 1000 -M Summary --per-socket
hwmetric compare -M Summary './old input' './new input'
hwmetric compare --fail-if 'instructions>2%' base.hwm './app'
```

# SEE ALSO

*get-catalog*(1), *hwmetric-exporter*(1), *libhwmetric*(3), *perf_event_open*(2)

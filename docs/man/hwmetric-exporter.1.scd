hwmetric-exporter(1)

# NAME

hwmetric-exporter - serve hardware metrics to Prometheus

# SYNOPSIS

*hwmetric-exporter* [*--listen* _host_:_port_] [*-M* _metrics_] [*-e* _events_] [_options_]

# DESCRIPTION

Counts on every CPU for a part of each window, and serves the last window at
_/metrics_. Tool events, and metrics of those alone, are counted all the time.
Without *-M* or *-e* it exports the default set of *hwmetric stat*, the common
names and TopdownL0, as far as the machine can measure them. *--help* lists every
option.

It needs CAP_PERFMON. While kernel.perf_event_paranoid is above 2, Debian's and
Ubuntu's kernels want CAP_SYS_ADMIN as well. Tracepoints need CAP_DAC_READ_SEARCH.

# OPTIONS

*-M*, *--metrics*, *-e*, *--event*, *--filter*, *--all-user*, *--all-kernel*, *--cputype*, *--events-path*
	What to count, as in *hwmetric*(1).

*-a*, *--all-cpus*, *-C*, *--cpu*
	Where, as there.

*-A*, *--no-aggr*, *--per-core*, *--per-cluster*, *--per-cache*, *--per-die*, *--per-socket*, *--per-node*, *--per-machine*, *--hybrid-merge*, *--no-scale*, *--time-scaling*
	How to sum, as there.

*--with-defaults*
	Export the default set as well as those of *-M* and *-e*.

*-G*, *--cgroup*, *--for-each-cgroup* _cgroups_
	Count for each of these cgroups. They may be regular expressions, and may
	come and go.

*--listen* _host_:_port_
	127.0.0.1:9877 unless given.

*--textfile* _file_
	Replace this file after each window, for node_exporter, instead of serving.

*--window* _ms_, *--duty* _percent_
	The length of a window (10000) and the part of it that is counted (10).

*--continuous*
	Count without pause. This can starve other users of the counters.

*--max-connections* _n_, *--idle-timeout* _seconds_
	128 and 10 unless given. The time is for a whole request, and again for its
	answer. When all connections are held, a new client takes the slowest one's.

*-V*, *--version*
	Print the version and the tables.

# SERIES

Each name starts with hwmetric\_. The labels _metric_ and _event_ say what was
measured, in base units. Buckets add a label such as _socket_, _cpu_ or _cgroup_.

*metric_ratio*, *metric_seconds*, *metric_bytes*, *metric_bytes_per_second*, *metric_hertz*, *metric_watts*, *metric_value*
	A metric, by its unit. A percentage is a share of 1.

*common*
	A metric again, under the name that it has on every CPU.

*metric_low*, *metric_high*, *common_low*, *common_high*, *event_low_ratio*, *event_high_ratio*
	The 95% interval of a value that was multiplexed.

*events_total*, *event_seconds_total*, *event_bytes_total*, *event_joules_total*
	Counts of whole windows, so that rate() estimates the true rate.

*event_level*, *event_level_bytes*
	Levels, such as memory.

*metric_over_threshold*, *metric_coverage_ratio*, *event_coverage_ratio*
	Whether a metric is over its threshold; the share of the window that was counted.

*absent*, *doubt*, *note*
	1, with a _reason_, for a value that is left out, is in doubt or has a note.

*info*, *window_seconds*, *windows_total*, *cgroups*, *cgroups_left_out*
	The exporter's own state.

# FILES

_/etc/default/hwmetric-exporter_
	Sets OPTIONS for the systemd unit.

_/run/hwmetric-exporter_
	The one folder in which that unit can write. For *--textfile*, link to a
	file in it from node_exporter's folder.

_share/hwmetric/hwmetric.dashboard.json_, _share/hwmetric/hwmetric.rules.yml_
	Under the prefix: a Grafana dashboard and Prometheus alert rules for the
	default set, on any mix of CPUs.

# SEE ALSO

*hwmetric*(1)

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

*-M*, *-e*, *-C*, *--per-socket*, *--per-core*, ...
	As in *hwmetric*(1).

*--with-defaults*
	Export the default set as well as those of *-M* and *-e*.

*-G* _cgroups_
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

*hwmetric*(1), and _docs/exporter.md_ in the source for the series and queries.

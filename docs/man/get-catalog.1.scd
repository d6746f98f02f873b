get-catalog(1)

# NAME

get-catalog - install full event and metric tables for hwmetric

# SYNOPSIS

*get-catalog* [*--to* _folder_] [*--from-perf*[=_perf_]] [_source_]...

# DESCRIPTION

A _source_ is a folder, tarball or git URL of the Linux kernel, of Intel's
perfmon repository or of Arm's telemetry-solution; a kernel source package; or
one of Arm's files. With none, the distribution's newest kernel source package
is downloaded with *apt-get*(8).

Each kind of source replaces its own folder: _perf_, _arch_, _intel_ or _arm_.
*hwmetric* reads them in that order, and a later one wins. To remove one, delete
its folder.

# OPTIONS

*--from-perf*[=_perf_]
	Take the events and metrics that *perf list -j* gives for this CPU, with no
	download.

*--to* _folder_
	Instead of _~/.local/share/hwmetric/pmu-events_.

# EXIT STATUS

0 on success, 1 if a source cannot be installed, and 2 for a wrong option.

# SEE ALSO

*hwmetric*(1), *perf-list*(1)

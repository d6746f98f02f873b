/* The self-test's one way to the tables and the counters. */
#pragma once

#include "base/error.h"
#include "machine/pmu.h"

struct tables {
	struct machine *machine;
	strings in_use; /* such as "skylake (built in)" */
	const char *events_path;
	struct catalog *catalog;
};

enum name_kind {
	NAME_EVENT,
	NAME_METRIC
};

bool tables_open(struct arena *arena, const char *events_path, strings *warnings,
		 struct tables *tables, struct error *error);
/* Whether the tables define a name for a core type, or for anything if that is NULL. */
bool tables_have(const struct tables *tables, enum name_kind kind, const char *name,
		 const struct pmu *core);

enum probe_scope {
	SCOPE_USER_MODE, /* of this thread */
	SCOPE_THREAD,	 /* with its time in the kernel, where that is allowed */
	SCOPE_ALL_CPUS,
};

/* To top-down, on a core that has two. */
enum probe_way {
	WAY_USUAL,
	WAY_SLOTS,
	WAY_GENERAL
};

struct probe_request {
	strings events; /* each is one event, or a group of one */
	strings metrics;
	const struct pmu *core; /* may be NULL */
	enum probe_scope scope;
	enum probe_way way;
	bool no_user_read;
};

/* The value of an event or a metric. */
struct figure {
	const char *name, *unit;
	double value; /* NAN if there is a reason */
	double coverage;
	const char *reason;
	bool is_fault; /* the reason lies in the tables or the counts, and is no mere obstacle */
	bool read_in_user_space; /* of an event */
	strings events;		 /* of a metric */
};

typedef VEC(struct figure) figures;

/* If the counters cannot be opened, each figure will say why. */
struct probe *probe_open(struct arena *arena, const struct tables *tables,
			 const struct probe_request *request);
bool probe_is_open(const struct probe *probe);
void probe_start(struct probe *probe);
/* Closes the counters. Returns a figure for each event, then for each metric. */
figures probe_finish(struct probe *probe);

/* The first figure of a name, which must have been asked for. */
struct figure figure_named(figures all, const char *name);
/* A share in percent, whether its table scales it or not. */
double figure_percent(struct figure figure);

/* A bucket is what counts are summed over. Each kind of bucket is a row of the table in bucket.c.
 */
#pragma once

#include "plan/plan.h"

struct bucket {
	const char *label;  /* such as "S0-D0-C1", "CPU3" or "ls-412"; NULL for the whole machine */
	const char *cgroup; /* may be NULL */
	int id[4];	    /* buckets are shown in the order of these */
};

typedef VEC(struct bucket) bucket_list;

struct bucket_request {
	struct arena *arena; /* for the label */
	struct machine *machine;
	const struct target *target;
	int cache_level; /* 0 for the highest */
};

enum bucket_basis {
	BUCKETS_OF_ANYTHING,
	BUCKETS_OF_CPUS,
	BUCKETS_OF_THREADS,
};

struct bucket_kind {
	int id; /* recordings store it; 0 is the whole machine */
	const char *name;
	struct bucket (*of_site)(const struct bucket_request *request, struct site site);
	enum bucket_basis basis;
	int fineness; /* of several that are asked for, the finest wins */
	bool is_one_cpu;
	bool is_numbered; /* its first id alone tells it from the others */

	/* The option that asks for it. */
	const char *option, *argument, *help;
	char letter;

	/* How perf's formats show it. */
	const char *label_prefix; /* which its JSON leaves out; may be NULL */
	bool shows_readings;
	bool rows_by_event;
};

enum {
	BY_MACHINE
};

/* NULL if there is no such kind. */
const struct bucket_kind *bucket_kind_of(int id);
/* In the order of --help. NULL past the last. */
const struct bucket_kind *bucket_kind_at(size_t index);
bool bucket_kind_suits(const struct bucket_kind *kind, const struct target *target,
		       struct error *error);
/* With the site's cgroup. */
struct bucket bucket_of_site(const struct bucket_kind *kind, const struct bucket_request *request,
			     struct site site);

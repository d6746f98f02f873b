/* A bucket is what counts are summed over. Each kind is a row of the table in bucket.c. */
#pragma once

#include "plan/plan.h"

struct bucket {
	const char *label;  /* such as "S0-D0-C1", "CPU3" or "ls-412"; NULL for the whole machine */
	const char *cgroup; /* may be NULL */
	int id[4];	    /* these tell buckets apart, and give their order */
	const struct bucket_kind *kind; /* NULL unless it is of another kind than the rest */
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
	BUCKETS_OF_SAMPLES, /* a profile's */
};

/* Where a sample fell. Only what its kind of bucket asks for is set. */
struct sample_origin {
	const char *function, *module;
	const char *file; /* NULL if it is not known */
	unsigned line;	  /* 0 if it is not known */
	pid_t pid, tid;	  /* -1 for many of one name */
	const char *thread, *process;
};

enum origin_detail {
	ORIGIN_FUNCTION,
	ORIGIN_LINE, /* and the function */
	ORIGIN_THREAD,
};

struct bucket_kind {
	int id; /* recordings store it; 0 is the whole machine */
	const char *name;
	struct bucket (*of_site)(const struct bucket_request *request, struct site site);
	enum bucket_basis basis;
	int fineness; /* of several that are asked for, the finest wins */
	bool is_one_cpu;
	bool is_process;  /* it sums the threads of one */
	bool is_numbered; /* its first id alone tells it from the others */

	/* A kind of a profile has these in place of `of_site`, and is asked for by its name. */
	enum origin_detail origin;
	const char *(*label_of_origin)(struct arena *arena, const struct sample_origin *origin);

	/* The option that asks for it; NULL for a kind of a profile. */
	const char *option, *argument, *help;
	char letter;

	/* How perf's formats show it. */
	const char *label_prefix; /* which its JSON leaves out; may be NULL */
	bool shows_readings;
	bool rows_by_event;
};

enum {
	BY_MACHINE,
	BY_SOCKET = 2,
	BY_CORE = 6,
	BY_CPU = 7,
	BY_THREAD,
	BY_PROCESS,
	BY_FUNCTION = 20,
};

/* NULL if there is no such kind. */
const struct bucket_kind *bucket_kind_of(int id);
/* In the order of --help. NULL past the last. */
const struct bucket_kind *bucket_kind_at(size_t index);
/* The kind of a profile that has this name, or NULL. */
const struct bucket_kind *bucket_kind_of_samples(const char *name);
bool bucket_kind_suits(const struct bucket_kind *kind, const struct target *target,
		       struct error *error);
/* With the site's cgroup. */
struct bucket bucket_of_site(const struct bucket_kind *kind, const struct bucket_request *request,
			     struct site site);
/* Of a thread or a process. */
struct bucket bucket_of_task(struct arena *arena, const char *name, pid_t id);

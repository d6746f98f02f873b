/* Stands in for the BPF sources in a build without them. */
#include "count/source.h"

static void *refuse(struct counters *counters, group_refs groups, struct open_failure *failure)
{
	(void)counters, (void)groups;
	error_set(&failure->error, ERROR_FAILED,
		  "this hwmetric was built without BPF; build it with libbpf and clang");
	return NULL;
}

const struct source_ops bpf_program_source = { .open = refuse },
			bpf_shared_source = { .open = refuse };

/* What the two BPF sources share. libbpf is loaded only when one of them is opened. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "count/bpf/shared.h"
#include "count/source.h"

#define LIBBPF_FUNCTIONS(X)                  \
	X(libbpf_set_print);                 \
	X(libbpf_num_possible_cpus);         \
	X(bpf_object__open_mem);             \
	X(bpf_object__load);                 \
	X(bpf_object__close);                \
	X(bpf_object__find_map_by_name);     \
	X(bpf_object__find_program_by_name); \
	X(bpf_map__set_max_entries);         \
	X(bpf_map__reuse_fd);                \
	X(bpf_map__fd);                      \
	X(bpf_map_create);                   \
	X(bpf_map_update_elem);              \
	X(bpf_map_lookup_elem);              \
	X(bpf_map_get_fd_by_id);             \
	X(bpf_program__fd);                  \
	X(bpf_program__set_attach_target);   \
	X(bpf_program__attach);              \
	X(bpf_link__destroy);                \
	X(bpf_prog_load);                    \
	X(bpf_prog_get_next_id);             \
	X(bpf_prog_get_fd_by_id);            \
	X(bpf_prog_test_run_opts);           \
	X(bpf_obj_get);                      \
	X(bpf_obj_get_info_by_fd);           \
	X(btf__load_from_kernel_by_id);      \
	X(btf__type_by_id);                  \
	X(btf__name_by_offset);              \
	X(btf__free)
#define DECLARE_FUNCTION(name) __typeof__(name) *(name)

struct loader {
	LIBBPF_FUNCTIONS(DECLARE_FUNCTION);
	struct counters *counters;
	struct arena *arena;
	group_refs groups;
	struct bpf_object *object;
	VEC(struct bpf_link *) links;
	struct settings settings;
	char *log;			  /* the verifier's */
	struct bpf_perf_event_value *sum; /* one for each possible CPU */
};

extern const unsigned char profile_bpf[], share_bpf[];
extern const size_t profile_bpf_size, share_bpf_size;

/* Open an object, to be sized and then loaded. It is closed with the counters' arena. */
struct loader *loader_open(struct counters *counters, group_refs groups, const void *object,
			   size_t size, struct error *error);
struct bpf_map *loader_map(const struct loader *loader, const char *name);
int loader_map_fd(const struct loader *loader, const char *name);
struct bpf_program *loader_program(const struct loader *loader, const char *name);
/* On failure these three leave the cause in errno. */
bool loader_attach(struct loader *loader, const char *program);
bool loader_store_settings(const struct loader *loader);
/* Open an event on a CPU, counting, and put it in a map. */
bool loader_add_counter(const struct loader *loader, const struct event *event, int cpu, int map,
			__u32 index);
/* Why loading or attaching has just failed: errno, and the verifier's last word if it had one. */
const char *loader_complaint(const struct loader *loader);
/* Fetch one of the sums into loader->sum. */
bool loader_fetch(const struct loader *loader, __u32 index);
/* Fill a reading from the sum that was fetched. */
void loader_fill(const struct loader *loader, bool fetched, int cpu, struct reading *reading);

/* The id and descriptor of the next loaded program after `*id`; false at the end, with errno set.
 */
bool loader_next_program(const struct loader *loader, __u32 *id, int *fd,
			 struct bpf_prog_info *info);

#include "result/bucket.h"

#include <assert.h>

#include "base/text.h"

static struct bucket numbered(const struct bucket_request *request, const char *prefix, int id)
{
	return (struct bucket){ .label = arena_printf(request->arena, "%s%d", prefix, id),
				.id = { id } };
}

static struct bucket of_machine(const struct bucket_request *request, struct site site)
{
	(void)request, (void)site;
	return (struct bucket){ 0 };
}

static struct bucket of_cpu(const struct bucket_request *request, struct site site)
{
	return numbered(request, "CPU", site.cpu);
}

static struct bucket of_node(const struct bucket_request *request, struct site site)
{
	return numbered(request, "N", machine_place(request->machine, site.cpu, LEVEL_NODE));
}

static struct bucket of_socket(const struct bucket_request *request, struct site site)
{
	return numbered(request, "S", machine_place(request->machine, site.cpu, LEVEL_SOCKET));
}

static struct bucket of_die(const struct bucket_request *request, struct site site)
{
	int socket = machine_place(request->machine, site.cpu, LEVEL_SOCKET);
	int die = machine_place(request->machine, site.cpu, LEVEL_DIE);

	return (struct bucket){ .label = arena_printf(request->arena, "S%d-D%d", socket, die),
				.id = { socket, die } };
}

static struct bucket within_die(const struct bucket_request *request, struct site site,
				enum level level, const char *prefix)
{
	struct bucket bucket = of_die(request, site);

	bucket.id[2] = machine_place(request->machine, site.cpu, level);
	bucket.label = arena_printf(request->arena, "%s-%s%d", bucket.label, prefix, bucket.id[2]);
	return bucket;
}

static struct bucket of_core(const struct bucket_request *request, struct site site)
{
	return within_die(request, site, LEVEL_CORE, "C");
}

static struct bucket of_cluster(const struct bucket_request *request, struct site site)
{
	return within_die(request, site, LEVEL_CLUSTER, "CLS");
}

static struct bucket of_cache(const struct bucket_request *request, struct site site)
{
	struct bucket bucket = of_die(request, site);
	int level = request->cache_level;
	int id = machine_cache(request->machine, site.cpu, &level);

	bucket.id[2] = level;
	bucket.id[3] = id;
	bucket.label = arena_printf(request->arena, "%s-L%d-ID%d", bucket.label, level, id);
	return bucket;
}

static const struct thread *thread_at(const struct bucket_request *request, struct site site)
{
	assert(site.thread >= 0 && (size_t)site.thread < request->target->threads.count);
	return &request->target->threads.at[site.thread];
}

struct bucket bucket_of_task(struct arena *arena, const char *name, pid_t id)
{
	return (struct bucket){ .label = arena_printf(arena, "%s-%d", name, id), .id = { id } };
}

static struct bucket of_thread(const struct bucket_request *request, struct site site)
{
	const struct thread *thread = thread_at(request, site);

	return bucket_of_task(request->arena, thread->name, thread->tid);
}

/* A process has the name of its first thread, which is the first to ask for its row. */
static struct bucket of_process(const struct bucket_request *request, struct site site)
{
	const struct thread *thread = thread_at(request, site);

	return bucket_of_task(request->arena, thread->name, thread->pid);
}

static const char *in_function(struct arena *arena, const struct sample_origin *origin)
{
	(void)arena;
	return origin->function;
}

static const char *in_line(struct arena *arena, const struct sample_origin *origin)
{
	if (origin->file && origin->line)
		return arena_printf(arena, "%s:%u", origin->file, origin->line);
	return arena_printf(arena, "%s:?", origin->function);
}

static const char *in_file(struct arena *arena, const struct sample_origin *origin)
{
	return origin->file ? origin->file : arena_printf(arena, "%s:?", origin->module);
}

static const char *in_module(struct arena *arena, const struct sample_origin *origin)
{
	(void)arena;
	return origin->module;
}

static const char *task_label(struct arena *arena, const char *name, pid_t id)
{
	if (id < 0)
		return arena_printf(arena, "%s-others", name);
	return arena_printf(arena, "%s-%d", name, id);
}

static const char *in_thread(struct arena *arena, const struct sample_origin *origin)
{
	return task_label(arena, origin->thread, origin->tid);
}

static const char *in_process(struct arena *arena, const struct sample_origin *origin)
{
	return task_label(arena, origin->process, origin->pid);
}

/* clang-format off */
static const struct bucket_kind kinds[] = {
	{ .id = BY_CPU, .name = "cpu", .of_site = of_cpu, .basis = BUCKETS_OF_CPUS, .fineness = 70,
	  .option = "no-aggr", .letter = 'A', .help = "by CPU, and by uncore PMU",
	  .is_one_cpu = true, .is_numbered = true, .label_prefix = "CPU", .rows_by_event = true },
	{ .id = BY_CORE, .name = "core", .of_site = of_core, .basis = BUCKETS_OF_CPUS, .fineness = 60,
	  .option = "per-core", .help = "by core", .shows_readings = true },
	{ .id = 5, .name = "cluster", .of_site = of_cluster, .basis = BUCKETS_OF_CPUS, .fineness = 50,
	  .option = "per-cluster", .help = "by cluster", .shows_readings = true },
	{ .id = 4, .name = "cache", .of_site = of_cache, .basis = BUCKETS_OF_CPUS, .fineness = 40,
	  .option = "per-cache", .argument = "[=Ln]", .help = "by cache, the last level unless named",
	  .shows_readings = true },
	{ .id = 3, .name = "die", .of_site = of_die, .basis = BUCKETS_OF_CPUS, .fineness = 30,
	  .option = "per-die", .help = "by die", .shows_readings = true },
	{ .id = BY_SOCKET, .name = "socket", .of_site = of_socket, .basis = BUCKETS_OF_CPUS, .fineness = 20,
	  .option = "per-socket", .help = "by socket", .is_numbered = true, .shows_readings = true },
	{ .id = 1, .name = "node", .of_site = of_node, .basis = BUCKETS_OF_CPUS, .fineness = 10,
	  .option = "per-node", .help = "by NUMA node", .is_numbered = true, .shows_readings = true },
	{ .id = BY_PROCESS, .name = "process", .of_site = of_process, .basis = BUCKETS_OF_THREADS, .fineness = 75,
	  .option = "per-process", .help = "by process", .is_process = true, .rows_by_event = true },
	{ .id = BY_THREAD, .name = "thread", .of_site = of_thread, .basis = BUCKETS_OF_THREADS, .fineness = 80,
	  .option = "per-thread", .help = "by thread", .rows_by_event = true },
	{ .id = BY_MACHINE, .name = "machine", .of_site = of_machine,
	  .option = "per-machine", .help = "all together (the default)" },

	{ .id = BY_FUNCTION, .name = "function", .basis = BUCKETS_OF_SAMPLES,
	  .label_of_origin = in_function, .origin = ORIGIN_FUNCTION },
	{ .id = 21, .name = "line", .basis = BUCKETS_OF_SAMPLES,
	  .label_of_origin = in_line, .origin = ORIGIN_LINE },
	{ .id = 22, .name = "file", .basis = BUCKETS_OF_SAMPLES,
	  .label_of_origin = in_file, .origin = ORIGIN_LINE },
	{ .id = 23, .name = "module", .basis = BUCKETS_OF_SAMPLES,
	  .label_of_origin = in_module, .origin = ORIGIN_FUNCTION },
	{ .id = 24, .name = "thread", .basis = BUCKETS_OF_SAMPLES,
	  .label_of_origin = in_thread, .origin = ORIGIN_THREAD },
	{ .id = 25, .name = "process", .basis = BUCKETS_OF_SAMPLES,
	  .label_of_origin = in_process, .origin = ORIGIN_THREAD },
};
/* clang-format on */

const struct bucket_kind *bucket_kind_at(size_t index)
{
	return index < LENGTH(kinds) ? &kinds[index] : NULL;
}

const struct bucket_kind *bucket_kind_of(int id)
{
	for (size_t i = 0; i < LENGTH(kinds); i++)
		if (kinds[i].id == id)
			return &kinds[i];
	return NULL;
}

const struct bucket_kind *bucket_kind_of_samples(const char *name)
{
	for (size_t i = 0; i < LENGTH(kinds); i++)
		if (kinds[i].basis == BUCKETS_OF_SAMPLES && same_name(kinds[i].name, name))
			return &kinds[i];
	return NULL;
}

bool bucket_kind_suits(const struct bucket_kind *kind, const struct target *target,
		       struct error *error)
{
	if (kind->basis == BUCKETS_OF_THREADS && target_has_cpus(target))
		return FAIL(error, ERROR_INVALID,
			    "--%s needs threads: use it with -p, -t or -a, and no cgroup",
			    kind->option);
	if (kind->basis == BUCKETS_OF_CPUS && !target_has_cpus(target))
		return FAIL(
			error, ERROR_INVALID,
			"counts can be split by CPU, core or socket only if CPUs are counted: add -a or -C");
	return true;
}

struct bucket bucket_of_site(const struct bucket_kind *kind, const struct bucket_request *request,
			     struct site site)
{
	const struct target *target = request->target;
	struct bucket bucket = kind->of_site(request, site);

	if (target->cgroups.count)
		bucket.cgroup = site.cgroup < 0 ? "" : target->cgroups.at[site.cgroup].name;
	return bucket;
}

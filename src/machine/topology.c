#include <assert.h>
#include <unistd.h>

#include "base/text.h"
#include "machine/machine.h"

#define CPUS "sys/devices/system/cpu"
#define NODES "sys/devices/system/node"

static cpuset parse_or_empty(struct machine *machine, const char *text)
{
	cpuset set;

	if (!text || !cpuset_parse(machine->arena, text, &set))
		return (cpuset){ 0 };
	return set;
}

cpuset machine_online(struct machine *machine)
{
	if (!machine->online.count)
		machine->online = parse_or_empty(machine, machine_read(machine, CPUS "/online"));
	if (!machine->online.count) { /* a container may hide sysfs */
		long count = machine->sysfs ? sysconf(_SC_NPROCESSORS_ONLN) : 1;

		for (int cpu = 0; cpu < MAX(count, 1); cpu++)
			PUSH(machine->arena, machine->online, cpu);
	}
	return machine->online;
}

static void read_nodes(struct machine *machine)
{
	cpuset online = machine_online(machine);
	cpuset nodes = parse_or_empty(machine, machine_read(machine, NODES "/online"));

	machine->nodes = NEW_ARRAY(machine->arena, int, online.count);
	EACH(node, nodes) {
		const char *list = machine_read(machine, NODES "/node%d/cpulist", *node);
		cpuset cpus = parse_or_empty(machine, list);

		EACH(cpu, cpus) {
			size_t position = cpuset_find(online, *cpu);

			if (position != NO_INDEX)
				machine->nodes[position] = *node;
		}
	}
}

static int node_of(struct machine *machine, int cpu)
{
	size_t position = cpuset_find(machine_online(machine), cpu);

	if (!machine->nodes)
		read_nodes(machine);
	return position == NO_INDEX ? 0 : machine->nodes[position];
}

static int sysfs_place(struct machine *machine, int cpu, enum level level)
{
	static const char *const files[LEVEL_COUNT] = {
		[LEVEL_CORE] = "core_id",
		[LEVEL_CLUSTER] = "cluster_id",
		[LEVEL_DIE] = "die_id",
		[LEVEL_SOCKET] = "physical_package_id",
	};
	long otherwise = level == LEVEL_CORE ? cpu : 0;
	long id;

	assert(level < LEVEL_COUNT && files[level]);
	id = machine_number(machine, otherwise, CPUS "/cpu%d/topology/%s", cpu, files[level]);
	return (int)MAX(id, 0); /* -1 where the architecture has no such level */
}

static size_t count_core_ids(struct machine *machine)
{
	cpuset online = machine_online(machine);
	struct map seen = { 0 };

	EACH(cpu, online)
		map_add(machine->arena, &seen,
			arena_printf(machine->arena, "%d %d %d",
				     sysfs_place(machine, *cpu, LEVEL_SOCKET),
				     sysfs_place(machine, *cpu, LEVEL_DIE),
				     sysfs_place(machine, *cpu, LEVEL_CORE)));
	return seen.count;
}

/* With a device tree, core_id starts again in each cluster. */
static bool core_ids_repeat(struct machine *machine)
{
	if (machine->core_ids == CORE_IDS_UNSEEN) {
		bool too_few = count_core_ids(machine) < machine_count(machine, LEVEL_CORE);

		machine->core_ids = too_few ? CORE_IDS_REPEAT : CORE_IDS_DISTINCT;
	}
	return machine->core_ids == CORE_IDS_REPEAT;
}

/* A core whose id is not its own goes by its first CPU. */
int machine_place(struct machine *machine, int cpu, enum level level)
{
	cpuset siblings;

	if (level == LEVEL_NODE)
		return node_of(machine, cpu);
	if (level != LEVEL_CORE || !core_ids_repeat(machine))
		return sysfs_place(machine, cpu, level);
	siblings = machine_siblings(machine, cpu);
	return siblings.count ? siblings.at[0] : cpu;
}

/* Where there is no `id` file, a cache goes by the first CPU that shares it. */
static int cache_id(struct machine *machine, int cpu, int index)
{
	const char *shared =
		machine_read(machine, CPUS "/cpu%d/cache/index%d/shared_cpu_list", cpu, index);
	uint64_t first;

	if (!shared || !scan_u64(shared, &first))
		first = (uint64_t)cpu;
	return (int)machine_number(machine, (long)first, CPUS "/cpu%d/cache/index%d/id", cpu,
				   index);
}

int machine_cache(struct machine *machine, int cpu, int *level)
{
	enum {
		MAX_CACHES = 16
	};
	bool wants_highest = !*level;
	int id = 0;

	for (int index = 0; index < MAX_CACHES; index++) {
		long found =
			machine_number(machine, 0, CPUS "/cpu%d/cache/index%d/level", cpu, index);

		if (!found)
			break;
		if (found == *level || (wants_highest && found > *level)) {
			id = cache_id(machine, cpu, index);
			*level = (int)found;
		}
	}
	return id;
}

/* The list of the CPUs in the same core, die and so on. The second names are older kernels'. */
static const char *members(struct machine *machine, int cpu, enum level level)
{
	static const char *const files[][2] = {
		[LEVEL_CORE] = { "core_cpus_list", "thread_siblings_list" },
		[LEVEL_CLUSTER] = { "cluster_cpus_list", "core_siblings_list" },
		[LEVEL_DIE] = { "die_cpus_list", "core_siblings_list" },
		[LEVEL_SOCKET] = { "package_cpus_list", "core_siblings_list" },
	};
	const char *list;

	assert(level < LENGTH(files));
	list = machine_read(machine, CPUS "/cpu%d/topology/%s", cpu, files[level][0]);
	if (list)
		return list;
	return machine_read(machine, CPUS "/cpu%d/topology/%s", cpu, files[level][1]);
}

cpuset machine_siblings(struct machine *machine, int cpu)
{
	return parse_or_empty(machine, members(machine, cpu, LEVEL_CORE));
}

size_t machine_count(struct machine *machine, enum level level)
{
	cpuset online = machine_online(machine);
	bool *covered = NEW_ARRAY(machine->arena, bool, online.count);
	size_t count = 0;

	for (size_t i = 0; i < online.count; i++) {
		cpuset together;

		if (covered[i])
			continue;
		count++;
		together = parse_or_empty(machine, members(machine, online.at[i], level));
		if (!together.count && level != LEVEL_CORE)
			break;
		EACH(cpu, together)
			if (cpuset_has(online, *cpu))
				covered[cpuset_find(online, *cpu)] = true;
	}
	return count;
}

bool machine_smt_on(struct machine *machine)
{
	long active = machine_number(machine, -1, CPUS "/smt/active");

	if (active >= 0)
		return active;
	return machine_count(machine, LEVEL_CORE) < machine_online(machine).count;
}

void machine_read_topology(struct machine *machine)
{
	cpuset online = machine_online(machine);

	EACH(cpu, online) {
		int highest = 0;

		for (enum level level = 0; level < LEVEL_COUNT; level++)
			machine_place(machine, *cpu, level);
		machine_cache(machine, *cpu, &highest);
		machine_siblings(machine, *cpu);
	}
	machine_count(machine, LEVEL_DIE);
	machine_count(machine, LEVEL_SOCKET);
	machine_read(machine, CPUS "/present");
	machine_smt_on(machine);
	machine_tsc_frequency(machine);
}

/* The executable mappings of each process, kept up to date from the kernel's records. */
#include "symbols/module.h"

#include "base/text.h"

enum {
	CHAINS = 1024,
	/* A process is sampled for a moment after its exit is recorded, so this many are kept. */
	LINGERING = 64,
	MOST_ANCESTORS = 16
};

struct mapping {
	uint64_t start, end, file_offset;
	struct module_state *module; /* NULL if it is anonymous */
};

struct process {
	struct arena *arena;  /* holds the process itself */
	struct process *next; /* in its chain */
	pid_t pid, parent;
	int64_t born;		      /* a stamp; 0 if it is older than the records */
	VEC(pid_t) threads;	      /* it has ended when there are none */
	VEC(struct mapping) mappings; /* sorted, and apart */
	struct module_state *jit;     /* made by its first sample in anonymous memory */
};

struct processes {
	struct process *chains[CHAINS];
	pid_t ended[LINGERING]; /* a ring */
	size_t ends;
};

struct processes *processes_new(struct symbols *symbols)
{
	return NEW(symbols->arena, struct processes);
}

/* What points to the process, or would. */
static struct process **link_of(const struct symbols *symbols, pid_t pid)
{
	struct process **link = &symbols->processes->chains[(unsigned)pid % CHAINS];

	while (*link && (*link)->pid != pid)
		link = &(*link)->next;
	return link;
}

static void hold(const struct mapping *mapping)
{
	if (mapping->module)
		mapping->module->mappings++;
}

static void release(struct symbols *symbols, const struct mapping *mapping)
{
	if (mapping->module)
		module_unmapped(symbols, mapping->module);
}

static void unmap_all(struct symbols *symbols, struct process *process)
{
	EACH(mapping, process->mappings)
		release(symbols, mapping);
	process->mappings.count = 0;
}

static void forget(struct symbols *symbols, pid_t pid)
{
	struct process **link = link_of(symbols, pid), *process = *link;

	if (!process)
		return;
	unmap_all(symbols, process);
	*link = process->next;
	arena_free(process->arena);
}

/* The process that is running under this pid, which is made if it is new. */
static struct process *living(struct symbols *symbols, pid_t pid)
{
	struct process *process = *link_of(symbols, pid);
	struct arena *arena;

	if (process && process->threads.count)
		return process;
	forget(symbols, pid);
	arena = arena_child(symbols->arena);
	process = NEW(arena, struct process);
	process->arena = arena;
	process->pid = pid;
	PUSH(arena, process->threads, pid);
	*link_of(symbols, pid) = process;
	return process;
}

int process_root(struct symbols *symbols, pid_t pid)
{
	for (int i = 0; i < MOST_ANCESTORS && pid > 0; i++) {
		const struct process *process = *link_of(symbols, pid);
		bool is_known;
		int root = root_of_process(symbols->arena, &symbols->roots, pid, &is_known);

		if (is_known)
			return root;
		pid = process ? process->parent : 0;
	}
	return OWN_ROOT;
}

/* The index of the first mapping that ends after `address`. */
static size_t first_ending_after(const struct process *process, uint64_t address)
{
	size_t low = 0, high = process->mappings.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (process->mappings.at[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Put `count` pieces in the place of the mappings from `first` up to `last`. */
static void replace(struct symbols *symbols, struct process *process, size_t first, size_t last,
		    const struct mapping *pieces, size_t count)
{
	size_t after = process->mappings.count - last, total = first + count + after;
	struct mapping *all;

	while (process->mappings.count < total)
		PUSH(process->arena, process->mappings, (struct mapping){ 0 });
	all = process->mappings.at;
	for (size_t i = 0; i < count; i++)
		hold(&pieces[i]);
	for (size_t i = first; i < last; i++)
		release(symbols, &all[i]);
	memmove(all + first + count, all + last, after * sizeof(*all));
	memcpy(all + first, pieces, count * sizeof(*all));
	process->mappings.count = total;
}

/* A JIT maps its code a few pages at a time, so anonymous neighbours become one mapping. */
static void take_in_neighbours(const struct process *process, struct mapping *added)
{
	size_t i = first_ending_after(process, added->start ? added->start - 1 : 0);

	for (; i < process->mappings.count && process->mappings.at[i].start <= added->end; i++) {
		if (process->mappings.at[i].module)
			continue;
		added->start = MIN(added->start, process->mappings.at[i].start);
		added->end = MAX(added->end, process->mappings.at[i].end);
	}
}

/* Unmapping is not recorded: a mapping lasts until another is made over it. */
static void insert(struct symbols *symbols, struct process *process, struct mapping added)
{
	const struct mapping *all = process->mappings.at;
	struct mapping pieces[3];
	size_t first, last, count = 0;

	if (!added.module)
		take_in_neighbours(process, &added);
	first = last = first_ending_after(process, added.start);
	while (last < process->mappings.count && all[last].start < added.end)
		last++;
	if (first < last && all[first].start < added.start) {
		pieces[count] = all[first];
		pieces[count++].end = added.start;
	}
	pieces[count++] = added;
	if (first < last && all[last - 1].end > added.end) {
		pieces[count] = all[last - 1];
		pieces[count].file_offset += added.end - all[last - 1].start;
		pieces[count++].start = added.end;
	}
	replace(symbols, process, first, last, pieces, count);
}

/* Some JITs map their code twice, through a file that is only memory. */
static bool is_anonymous(const struct mapping_record *record)
{
	static const char *const prefixes[] = { "//anon", "/anon_hugepage", "/dev/zero", "/SYSV",
						"/memfd:" };

	if (record->build_id_size)
		return false;
	for (size_t i = 0; i < LENGTH(prefixes); i++)
		if (starts_with(record->path, prefixes[i]))
			return true;
	return record->path[0] != '/';
}

static struct module_state *module_of(struct symbols *symbols, const struct mapping_record *record)
{
	/* Names come from our own vDSO, and a process of another word size has another. */
	if (same(record->path, "[vdso]"))
		return (record->start > UINT32_MAX) == (sizeof(void *) > 4) ? symbols->vdso
									    : symbols->unknown;
	return is_anonymous(record) ? NULL : module_of_file(symbols, record);
}

void symbols_map(struct symbols *symbols, const struct mapping_record *record)
{
	struct mapping mapping = { .start = record->start, .end = record->start + record->length };
	struct process *process;

	if (mapping.end <= mapping.start)
		return;
	process = living(symbols, record->pid);
	mapping.module = module_of(symbols, record);
	if (mapping.module != symbols->vdso)
		mapping.file_offset = record->file_offset;
	insert(symbols, process, mapping);
}

void process_add_thread(struct symbols *symbols, pid_t pid, pid_t tid)
{
	struct process *process = living(symbols, pid);

	EACH(thread, process->threads)
		if (*thread == tid)
			return;
	PUSH(process->arena, process->threads, tid);
}

void symbols_fork(struct symbols *symbols, const struct task_record *record)
{
	const struct process *parent;
	struct process *child;

	if (record->pid == record->parent_pid) {
		process_add_thread(symbols, record->pid, record->tid);
		return;
	}
	forget(symbols, record->pid);
	child = living(symbols, record->pid);
	child->parent = record->parent_pid;
	child->born = stamp_of_monotonic(record->time);
	parent = *link_of(symbols, record->parent_pid);
	if (parent && parent->mappings.count)
		replace(symbols, child, 0, 0, parent->mappings.at, parent->mappings.count);
}

static void end_jit(struct symbols *symbols, struct process *process, uint64_t time)
{
	if (process->jit)
		jit_ended(symbols, process->jit, stamp_of_monotonic(time));
}

/* The thread that calls exec ends the others, and takes over the first one's id. */
void symbols_exec(struct symbols *symbols, pid_t pid, uint64_t time)
{
	struct process *process = living(symbols, pid);

	end_jit(symbols, process, time);
	process->jit = NULL;
	process->born = stamp_of_monotonic(time);
	process->threads.at[0] = pid;
	process->threads.count = 1;
	unmap_all(symbols, process);
}

static bool remove_thread(struct process *process, pid_t tid)
{
	EACH(thread, process->threads) {
		if (*thread == tid) {
			*thread = process->threads.at[--process->threads.count];
			return true;
		}
	}
	return false;
}

void symbols_exit(struct symbols *symbols, const struct task_record *record)
{
	struct process *process = *link_of(symbols, record->pid);
	const struct process *oldest;
	pid_t *slot;

	if (!process || !remove_thread(process, record->tid) || process->threads.count)
		return;
	end_jit(symbols, process, record->time);
	slot = &symbols->processes->ended[symbols->processes->ends++ % LINGERING];
	oldest = *link_of(symbols, *slot);
	if (oldest && oldest != process && !oldest->threads.count)
		forget(symbols, oldest->pid);
	*slot = record->pid;
}

static struct place jit_place(struct symbols *symbols, struct process *process, uint64_t address)
{
	if (!process->jit)
		process->jit = jit_new(symbols, process->pid, process->born);
	jit_sampled(symbols, process->jit);
	return (struct place){ .module = &process->jit->public, .offset = address };
}

struct place symbols_place(struct symbols *symbols, pid_t pid, uint64_t address)
{
	const struct place unknown = { .module = &symbols->unknown->public };
	struct process *process = *link_of(symbols, pid);
	const struct mapping *mapping;
	size_t index;

	if (!process)
		return unknown;
	index = first_ending_after(process, address);
	if (index == process->mappings.count || address < process->mappings.at[index].start)
		return unknown;
	mapping = &process->mappings.at[index];
	if (!mapping->module)
		return jit_place(symbols, process, address);
	mapping->module->is_sampled = true;
	return (struct place){ .module = &mapping->module->public,
			       .offset = address - mapping->start + mapping->file_offset };
}

struct place symbols_kernel_place(struct symbols *symbols, uint64_t address)
{
	return (struct place){ .module = &symbols->kernel->public, .offset = address };
}

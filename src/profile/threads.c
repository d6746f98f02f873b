#include "profile/threads.h"

#include "base/file.h"
#include "base/text.h"
#include "profile/numbering.h"

enum {
	/* A thread is sampled for a while after the record of its exit, so the last few are kept.
	 */
	LINGERING = 512,
	MAX_NAME_FILE = 4096,
};

struct live_thread {
	const char *name;
	uint32_t row; /* UNNUMBERED until it has a sample */
	bool has_exited;
};

struct thread_table {
	struct arena *arena, *scratch;
	const char *procfs;
	struct profile *profile;
	struct map names;
	VEC(struct live_thread) live;
	VEC(uint32_t) vacant; /* among those */
	struct numbering by_tid;
	struct numbering shared_rows; /* by name */
	pid_t exited[LINGERING];
	size_t exits;
};

struct thread_table *thread_table_new(struct arena *arena, const char *procfs,
				      struct profile *profile)
{
	struct thread_table *table = NEW(arena, struct thread_table);

	table->arena = table->by_tid.parent = table->shared_rows.parent = arena;
	table->scratch = arena_child(arena);
	table->procfs = procfs;
	table->profile = profile;
	return table;
}

static const char *kept_name(struct thread_table *table, const char *name)
{
	const char *kept = map_get(&table->names, name);

	if (!kept) {
		kept = text_copy(table->arena, name);
		map_put(table->arena, &table->names, kept, kept);
	}
	return kept;
}

static struct pair key_of(pid_t tid)
{
	return (struct pair){ .first = (uint32_t)tid };
}

/* A thread that had the id before is forgotten. Borrowed until the next is added. */
static struct live_thread *add_live(struct thread_table *table, pid_t tid, const char *name)
{
	uint32_t index = numbering_get(&table->by_tid, key_of(tid));

	if (index == UNNUMBERED) {
		if (table->vacant.count) {
			index = table->vacant.at[--table->vacant.count];
		} else {
			index = (uint32_t)table->live.count;
			PUSH(table->arena, table->live, { 0 });
		}
		numbering_put(&table->by_tid, key_of(tid), index);
	}
	table->live.at[index] =
		(struct live_thread){ .name = kept_name(table, name), .row = UNNUMBERED };
	return &table->live.at[index];
}

static struct live_thread *live_thread(struct thread_table *table, pid_t tid)
{
	uint32_t index = numbering_get(&table->by_tid, key_of(tid));
	const char *path, *name;

	if (index != UNNUMBERED)
		return &table->live.at[index];
	if (!tid)
		return add_live(table, tid, "swapper");
	arena_reset(table->scratch);
	path = arena_printf(table->scratch, "%s/%d/comm", table->procfs, tid);
	name = or_else(file_read(table->scratch, path, MAX_NAME_FILE, NULL), "[unknown]");
	return add_live(table, tid, text_trim(table->scratch, name, strlen(name)));
}

void thread_table_add(struct thread_table *table, const struct thread *thread)
{
	add_live(table, thread->tid, thread->name);
}

static void note_exit(struct thread_table *table, pid_t tid)
{
	pid_t *oldest = &table->exited[table->exits++ % LINGERING];
	uint32_t index = numbering_get(&table->by_tid, key_of(*oldest));

	if (index != UNNUMBERED && table->live.at[index].has_exited) {
		numbering_remove(&table->by_tid, key_of(*oldest));
		PUSH(table->arena, table->vacant, index);
	}
	*oldest = tid;
	live_thread(table, tid)->has_exited = true;
}

static void rename_thread(struct thread_table *table, pid_t tid, const char *name)
{
	struct live_thread *thread = live_thread(table, tid);

	thread->name = kept_name(table, name);
	thread->has_exited = false; /* a thread that execs takes over the id of the first */
	if (thread->row == UNNUMBERED)
		return;
	if (table->profile->threads.at[thread->row].tid == tid)
		table->profile->threads.at[thread->row].name = thread->name;
	else
		thread->row = UNNUMBERED;
}

void thread_table_update(struct thread_table *table, const struct sideband *record)
{
	switch (record->change) {
	case TASK_FORKED:
		add_live(table, record->tid, live_thread(table, record->parent_tid)->name);
		break;
	case TASK_EXITED:
		note_exit(table, record->tid);
		break;
	case TASK_RENAMED:
	case TASK_EXECUTED:
		rename_thread(table, record->tid, record->name);
		break;
	case TASK_MAPPED:
		break;
	}
}

static uint32_t add_row(struct thread_table *table, struct profile_thread row)
{
	struct profile *profile = table->profile;
	uint32_t index = (uint32_t)profile->threads.count;

	if (index >= MAX_THREAD_ROWS) {
		struct pair key = { .first = (uintptr_t)row.name };
		uint32_t shared = numbering_get(&table->shared_rows, key);

		if (shared != UNNUMBERED)
			return shared;
		numbering_put(&table->shared_rows, key, index);
		row.pid = row.tid = -1;
	}
	PUSH(table->arena, profile->threads, row);
	return index;
}

struct sampled_thread thread_table_sample(struct thread_table *table, pid_t pid, pid_t tid)
{
	struct live_thread *thread = live_thread(table, tid);

	if (thread->row == UNNUMBERED) {
		struct profile_thread row = { .pid = pid, .tid = tid, .name = thread->name };

		row.process_name = live_thread(table, pid)->name;
		thread = live_thread(table, tid);
		thread->row = add_row(table, row);
	}
	return (struct sampled_thread){ .row = thread->row, .name = thread->name };
}

bool thread_table_finish(struct thread_table *table)
{
	struct numbering namers = { .parent = table->scratch };
	struct profile_thread *rows = table->profile->threads.at;
	uint32_t count = (uint32_t)MIN(table->profile->threads.count, MAX_THREAD_ROWS);

	/* The first thread's row names the process; failing that, the earliest row does. */
	for (uint32_t i = 0; i < count; i++) {
		if (rows[i].pid == rows[i].tid) {
			rows[i].process_name = rows[i].name;
			numbering_remove(&namers, key_of(rows[i].pid));
		}
		if (numbering_get(&namers, key_of(rows[i].pid)) == UNNUMBERED)
			numbering_put(&namers, key_of(rows[i].pid), i);
	}
	for (uint32_t i = 0; i < count; i++)
		rows[i].process_name =
			rows[numbering_get(&namers, key_of(rows[i].pid))].process_name;
	return table->shared_rows.count;
}

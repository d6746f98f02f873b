#include "sample/records.h"

#include <string.h>

/* How a sample begins. */
struct sample_start {
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time;
};

/* How every other record ends. */
struct trailer {
	uint32_t pid, tid;
	uint64_t time, id;
};

/* The bytes of a record that have not been read yet. */
struct cursor {
	const char *at;
	size_t left;
};

static struct cursor body_of(const struct perf_event_header *record)
{
	size_t around = sizeof(*record);

	if (record->type != PERF_RECORD_SAMPLE)
		around += sizeof(struct trailer);
	return (struct cursor){ .at = (const char *)(record + 1),
				.left = record->size - MIN(record->size, around) };
}

static bool take(struct cursor *cursor, void *value, size_t size)
{
	if (size > cursor->left)
		return false;
	memcpy(value, cursor->at, size);
	cursor->at += size;
	cursor->left -= size;
	return true;
}

static bool take_name(const struct cursor *cursor, const char **name)
{
	*name = cursor->at;
	return memchr(cursor->at, '\0', cursor->left);
}

static struct trailer stamp_of(const struct perf_event_header *record)
{
	struct trailer trailer = { 0 };

	if (record->type == PERF_RECORD_SAMPLE) {
		struct cursor body = body_of(record);
		struct sample_start start;

		if (take(&body, &start, sizeof(start)))
			trailer = (struct trailer){ .time = start.time, .id = start.id };
	} else if (record->size >= sizeof(*record) + sizeof(trailer)) {
		memcpy(&trailer, (const char *)record + record->size - sizeof(trailer),
		       sizeof(trailer));
	}
	return trailer;
}

uint64_t record_event_id(const struct perf_event_header *record)
{
	return stamp_of(record).id;
}

uint64_t record_time(const struct perf_event_header *record)
{
	return stamp_of(record).time;
}

uint64_t record_losses(const struct perf_event_header *record)
{
	struct cursor body = body_of(record);
	uint64_t id, lost = 0;

	if (record->type == PERF_RECORD_LOST)
		take(&body, &id, sizeof(id));
	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
		take(&body, &lost, sizeof(lost));
	return lost;
}

static enum code_mode mode_of_record(const struct perf_event_header *record)
{
	switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_USER:
		return MODE_USER;
	case PERF_RECORD_MISC_KERNEL:
		return MODE_KERNEL;
	default:
		return MODE_GUEST;
	}
}

static enum code_mode mode_of_marker(uint64_t marker)
{
	if (marker == (uint64_t)PERF_CONTEXT_USER)
		return MODE_USER;
	return marker == (uint64_t)PERF_CONTEXT_KERNEL ? MODE_KERNEL : MODE_GUEST;
}

/*
 * A chain has a marker before the addresses of each mode. The first address after a marker is where
 * that mode was interrupted, and the others are return addresses.
 */
static bool take_chain(struct cursor *body, struct sample_layout layout, struct sample *sample)
{
	enum code_mode mode = MODE_GUEST;
	bool starts_mode = true, is_first = true;
	uint64_t count, word;

	if (!take(body, &count, sizeof(count)) || count > body->left / sizeof(word))
		return false;
	while (count-- && sample->depth < MAX_FRAMES && take(body, &word, sizeof(word))) {
		struct code_address frame = { .address = starts_mode ? word : word - 1,
					      .mode = mode };

		starts_mode = word >= (uint64_t)PERF_CONTEXT_MAX;
		if (starts_mode) {
			mode = mode_of_marker(word);
			continue;
		}
		/* The first repeats the sample's own address, which may be the more precise. */
		if (is_first && layout.charges_user)
			sample->frames[0] = frame;
		else if (!is_first || mode != sample->frames[0].mode)
			sample->frames[sample->depth++] = frame;
		is_first = false;
	}
	return true;
}

bool sample_parse(const struct perf_event_header *record, struct sample_layout layout,
		  struct sample *sample)
{
	struct cursor body = body_of(record);
	struct sample_start start;

	if (record->type != PERF_RECORD_SAMPLE || !take(&body, &start, sizeof(start)))
		return false;
	sample->pid = (pid_t)start.pid;
	sample->tid = (pid_t)start.tid;
	sample->period = layout.period;
	sample->frames[0] =
		(struct code_address){ .address = start.ip, .mode = mode_of_record(record) };
	sample->depth = 1;
	if (!layout.period && !take(&body, &sample->period, sizeof(sample->period)))
		return false;
	return !layout.has_chain || take_chain(&body, layout, sample);
}

static bool parse_fork_or_exit(struct cursor body, struct sideband *task)
{
	struct {
		uint32_t pid, parent_pid, tid, parent_tid;
	} ids;

	if (!take(&body, &ids, sizeof(ids)))
		return false;
	task->pid = (pid_t)ids.pid;
	task->tid = (pid_t)ids.tid;
	task->parent_pid = (pid_t)ids.parent_pid;
	task->parent_tid = (pid_t)ids.parent_tid;
	return true;
}

static bool take_ids(struct cursor *body, struct sideband *task)
{
	return take(body, &task->pid, sizeof(task->pid)) &&
	       take(body, &task->tid, sizeof(task->tid));
}

static bool parse_mapping(struct cursor body, bool has_build_id, struct sideband *task)
{
	struct {
		uint64_t start, length, offset;
		union {
			struct {
				uint32_t major, minor;
				uint64_t inode, generation;
			};
			struct {
				uint8_t build_id_size, reserved[3], build_id[MAX_BUILD_ID];
			};
		};
		uint32_t protection, flags;
	} mapping;

	if (!take_ids(&body, task) || !take(&body, &mapping, sizeof(mapping)))
		return false;
	if (mapping.length > UINT64_MAX - mapping.start)
		return false;
	task->start = mapping.start;
	task->length = mapping.length;
	task->offset = mapping.offset;
	if (has_build_id) {
		task->build_id_size = MIN(mapping.build_id_size, MAX_BUILD_ID);
		memcpy(task->build_id, mapping.build_id, task->build_id_size);
	} else {
		task->major = mapping.major;
		task->minor = mapping.minor;
		task->inode = mapping.inode;
		task->generation = mapping.generation;
	}
	return take_name(&body, &task->name);
}

bool sideband_parse(const struct perf_event_header *record, struct sideband *task)
{
	struct cursor body = body_of(record);

	*task = (struct sideband){ .time = record_time(record) };
	switch (record->type) {
	case PERF_RECORD_FORK:
		task->change = TASK_FORKED;
		return parse_fork_or_exit(body, task);
	case PERF_RECORD_EXIT:
		task->change = TASK_EXITED;
		return parse_fork_or_exit(body, task);
	case PERF_RECORD_COMM:
		task->change =
			record->misc & PERF_RECORD_MISC_COMM_EXEC ? TASK_EXECUTED : TASK_RENAMED;
		return take_ids(&body, task) && take_name(&body, &task->name);
	case PERF_RECORD_MMAP2:
		task->change = TASK_MAPPED;
		return parse_mapping(body, record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID, task);
	default:
		return false;
	}
}

#include "count/marks.h"

#include <string.h>

#include "count/ring.h"
#include "count/source.h"

enum {
	RING_PAGES = 64
};

struct marks {
	struct arena *arena;
	cpu_ring_list rings;
	struct id_map by_id;  /* of their events */
	struct id_map by_tid; /* to a mark_list */
	bool has_lost;
};

struct switch_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t id;
};

struct marks *marks_open(struct arena *arena, cpuset cpus)
{
	struct marks *marks = NEW(arena, struct marks);

	marks->arena = arena;
	return cpu_rings_open(arena, cpus, RING_PAGES, false, &marks->rings) ? marks : NULL;
}

bool marks_put(struct marks *marks, struct arena *arena, pid_t tid, struct mark mark)
{
	struct perf_event_attr attr = ring_attribute();
	const struct mark *kept = CLONE(marks->arena, &mark);

	attr.inherit = true;
	attr.context_switch = true;
	attr.sample_id_all = true;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER;
	EACH(ring, marks->rings) {
		int fd = own_event(arena, system_open_event(&attr, tid, ring->cpu, -1, 0));
		uint64_t id = 0;

		if (fd < 0 || !ring_redirect(fd, ring->fd) ||
		    system_control_event(fd, PERF_EVENT_IOC_ID, &id))
			return false;
		id_map_put(marks->arena, &marks->by_id, id, kept);
	}
	return true;
}

static void take_record(void *context, const struct perf_event_header *header)
{
	struct marks *marks = context;
	struct switch_record record;
	const struct mark *mark;
	mark_list *shown;

	if (header->type != PERF_RECORD_SWITCH || header->size != sizeof(record))
		return;
	memcpy(&record, header, sizeof(record));
	mark = id_map_get(&marks->by_id, record.id);
	shown = id_map_get(&marks->by_tid, record.tid);
	if (!shown) {
		shown = NEW(marks->arena, mark_list);
		id_map_put(marks->arena, &marks->by_tid, record.tid, shown);
	}
	EACH(known, *shown)
		if (*known == mark)
			return;
	if (mark)
		PUSH(marks->arena, *shown, mark);
}

bool marks_update(struct marks *marks)
{
	EACH(each, marks->rings)
		marks->has_lost |= !ring_drain_whole(&each->ring, take_record, marks);
	return !marks->has_lost;
}

mark_list marks_shown(const struct marks *marks, pid_t tid)
{
	const mark_list *shown = id_map_get(&marks->by_tid, (uint64_t)tid);

	return shown ? *shown : (mark_list){ 0 };
}

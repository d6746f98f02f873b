/*
 * The input is what the kernel wrote to the rings of two CPUs. Its first byte gives the layout of
 * the samples, the second where in a ring the writing began, and the third the first CPU's share.
 */
#include "base/text.h"
#include "fuzz.h"
#include "profile/collector.h"
#include "sample/merge.h"

enum {
	PREAMBLE = 8,
	RINGS = 2,
	RING_SIZE = 4096,
	/* Above any pid, so that no running process is looked at. */
	NO_PROCESS = 1 << 30
};

struct reader {
	struct arena *arena;
	struct sample_layout layout;
	struct sample_sink sink;
	size_t bytes;
};

static struct ring empty_ring(struct arena *arena)
{
	return (struct ring){ .page = NEW(arena, struct perf_event_mmap_page),
			      .data = arena_alloc(arena, 1, RING_SIZE),
			      .size = RING_SIZE };
}

static void write_to(const struct ring *ring, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)ring->data)[ring->page->data_head++ % RING_SIZE] = ((const char *)data)[i];
}

static void take_sample(struct reader *reader, struct sample *sample)
{
	require(sample->depth >= 1 && sample->depth <= MAX_FRAMES, "a sample has frames");
	sample->pid |= NO_PROCESS;
	sample->tid |= NO_PROCESS;
	reader->sink.sample(reader->sink.context, (struct stream){ .cgroup = -1 }, sample);
}

static void take_task(struct reader *reader, struct sideband *task)
{
	require(task->build_id_size <= MAX_BUILD_ID, "a build id fits");
	require(task->start + task->length >= task->start, "a mapping does not wrap around");
	task->pid |= NO_PROCESS;
	task->tid |= NO_PROCESS;
	task->parent_pid |= NO_PROCESS;
	task->parent_tid |= NO_PROCESS;
	if (task->change == TASK_MAPPED && !same(task->name, "//anon") &&
	    !same(task->name, "[vdso]")) /* no real file is to be opened */
		task->name = arena_printf(reader->arena, "%s/%s",
					  scratch_path(reader->arena, "absent"), task->name);
	reader->sink.task(reader->sink.context, task);
}

/* From a copy of its exact size, so that a sanitizer sees any read beyond it. */
static void take_record(void *context, size_t ring, const struct perf_event_header *in_ring)
{
	struct reader *reader = context;
	const struct perf_event_header *record = arena_copy(reader->arena, in_ring, in_ring->size);
	struct sideband task;
	struct sample sample;

	require(ring < RINGS && record->size >= sizeof(*record), "a record has a header");
	reader->bytes += record->size;
	record_event_id(record);
	record_losses(record);
	if (sample_parse(record, reader->layout, &sample))
		take_sample(reader, &sample);
	if (sideband_parse(record, &task))
		take_task(reader, &task);
}

static void drain(struct merger *merger, struct reader *reader, const struct ring *rings)
{
	merger_drain(merger, take_record, reader);
	for (size_t i = 0; i < RINGS; i++)
		require(rings[i].page->data_tail == rings[i].page->data_head,
			"all of a ring's room is freed, whatever it held");
}

static struct sample_sink new_sink(struct arena *arena)
{
	struct collector *collector = collector_new(arena);
	struct machine *machine = machine_empty(arena, "GenuineIntel-6-01-0");

	collector_start(collector, machine, &(struct target){ .kind = TARGET_WORKLOAD }, false);
	return collector_sink(collector);
}

/* Rings that are not sampled have a simpler reader. */
static void drain_plainly(struct arena *arena, const char *data, size_t size)
{
	struct ring ring = empty_ring(arena);
	struct latencies latencies = { 0 };

	ring.page->data_head = ring.page->data_tail = RING_SIZE - PREAMBLE;
	write_to(&ring, data, size);
	ring_drain(&ring, latencies_take, &latencies);
	require(ring.page->data_tail == ring.page->data_head,
		"all of a plain ring's room is freed");
	require(latencies.least <= latencies.most, "the least latency is not above the most");
}

void fuzz_input(struct arena *arena, const char *text, size_t size)
{
	const unsigned char *choices = (const unsigned char *)text;
	struct ring rings[RINGS] = { empty_ring(arena), empty_ring(arena) };
	struct merger *merger = merger_new(arena, rings, RINGS);
	struct reader reader = { .arena = arena };
	size_t first;

	if (size < PREAMBLE)
		return;
	reader.layout = (struct sample_layout){ .period = choices[0] & 1,
						.has_chain = choices[0] & 2,
						.charges_user = choices[0] & 4 };
	reader.sink = new_sink(arena);
	for (size_t i = 0; i < RINGS; i++) /* zeros, which are no record */
		rings[i].page->data_head = (uint64_t)choices[1] * (RING_SIZE / 256);
	drain(merger, &reader, rings);
	text += PREAMBLE;
	size -= PREAMBLE;
	first = MIN(size, choices[2] * sizeof(uint64_t));
	write_to(&rings[0], text, first);
	write_to(&rings[1], text + first, size - first);
	drain(merger, &reader, rings);
	require(reader.bytes <= size, "no byte is in two records");
	drain_plainly(arena, text, size);
}

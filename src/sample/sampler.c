#include "sample/sampler.h"

#include <assert.h>
#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "count/source.h"
#include "count/stock.h"
#include "sample/merge.h"

enum {
	/* What kernel.perf_event_mlock_kb gives a user for each CPU, unless it has been changed. */
	LARGEST_RING = 512 << 10,
	SMALLEST_RING = 16 << 10,
	/* A ring with less room than this may have refused a record. */
	LARGEST_RECORD = 8 << 10,
};

/* An event is let go at the next tick or, if its task stops running, when that runs again. */
#define LONGEST_TICK (10 * MILLISECOND)

/* An open event whose samples are taken. Its inherited copies have its id. */
struct tap {
	struct stream stream;
	struct sample_layout layout;
};

/* A ring belongs to an event of our own, which outlives the target's. */
struct ring_owner {
	int fd;
	uint64_t throttled_at; /* 0 unless an event is throttled */
	bool was_full;	       /* and the kernel has not said since what was lost */
};

struct sampler {
	struct arena *arena;
	struct sampler_request request;
	struct ring *rings; /* these two in the order of the CPUs */
	struct ring_owner *owners;
	struct merger *merger;
	struct id_map taps;
	bool started, lacks_build_ids;
	struct sampler_totals totals;
	struct sample sample; /* the one in hand */
};

static struct perf_event_attr dummy_attribute(void)
{
	return (struct perf_event_attr){ .size = sizeof(struct perf_event_attr),
					 .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY,
					 .sample_type = COMMON_SAMPLE_TYPE,
					 .sample_id_all = true,
					 .use_clockid = true,
					 .clockid = CLOCK_MONOTONIC,
					 .exclude_kernel = true,
					 .exclude_hv = true };
}

static bool map_rings(struct sampler *sampler, struct arena *arena, size_t size)
{
	size_t pages = MAX(size / (size_t)sysconf(_SC_PAGESIZE), 1);
	struct perf_event_attr attr = dummy_attribute();

	attr.disabled = true;
	attr.comm = true; /* for ask_for_losses() */
	attr.watermark = true;
	attr.wakeup_watermark = (uint32_t)(size / 4);
	for (size_t i = 0; i < sampler->request.cpus.count; i++) {
		int fd = own_event(arena,
				   system_open_event(&attr, 0, sampler->request.cpus.at[i], -1, 0));

		sampler->owners[i].fd = fd;
		if (fd < 0 || !ring_map(arena, fd, pages, &sampler->rings[i]))
			return false;
	}
	return true;
}

static bool map_largest_rings(struct sampler *sampler, struct error *error)
{
	struct arena *arena = arena_child(sampler->arena);

	for (size_t size = LARGEST_RING; size >= SMALLEST_RING; size /= 2) {
		if (map_rings(sampler, arena, size))
			return true;
		if (errno != EPERM && errno != ENOMEM)
			return FAIL(error, ERROR_FAILED, "cannot make a buffer for samples: %m");
		arena_reset(arena);
	}
	return FAIL(error, ERROR_FAILED,
		    "there is too little lockable memory left for the buffers of samples; end your "
		    "other profilers, or raise 'ulimit -l' or kernel.perf_event_mlock_kb");
}

struct sampler *sampler_new(struct arena *arena, const struct sampler_request *request,
			    struct error *error)
{
	struct sampler *sampler = NEW(arena, struct sampler);
	size_t count = request->cpus.count;

	assert(request->sampling.frequency);
	sampler->arena = arena;
	sampler->request = *request;
	sampler->rings = NEW_ARRAY(arena, struct ring, count);
	sampler->owners = NEW_ARRAY(arena, struct ring_owner, count);
	sampler->merger = merger_new(arena, sampler->rings, count);
	return map_largest_rings(sampler, error) ? sampler : NULL;
}

struct sampling sampler_sampling(const struct sampler *sampler)
{
	return sampler->request.sampling;
}

cpuset sampler_cpus(const struct sampler *sampler)
{
	return sampler->request.cpus;
}

int sampler_wait_fd(const struct sampler *sampler, size_t index)
{
	assert(index < sampler->request.cpus.count);
	return sampler->owners[index].fd;
}

/* Its own address is the same every time, and says nothing that its name does not. */
static bool has_one_address(const struct event *event)
{
	return event->encoding.type == PERF_TYPE_TRACEPOINT || event_is_kernel_only(event);
}

/* Asked for the period, the kernel samples a software event every time, whatever its period is. */
static struct sample_layout layout_of(const struct sampler *sampler, const struct event *event)
{
	uint64_t period = sampling_period(&sampler->request.sampling, event);

	return (struct sample_layout){
		.period = period > 1 ? period : 0,
		.has_chain = sampler->request.sampling.call_chains || has_one_address(event),
		.charges_user = has_one_address(event),
	};
}

void sampler_prepare(const struct sampler *sampler, const struct event *event,
		     struct perf_event_attr *attr)
{
	const struct sampling *sampling = &sampler->request.sampling;
	struct sample_layout layout = layout_of(sampler, event);
	uint64_t period = sampling_period(sampling, event);

	attr->freq = !period;
	attr->sample_period = period ? period : sampling->frequency;
	attr->sample_id_all = true;
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
	attr->sample_type = COMMON_SAMPLE_TYPE;
	if (!layout.period)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (layout.has_chain)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = attr->exclude_kernel || layout.charges_user;
	if (layout.has_chain && !sampling->call_chains)
		attr->sample_max_stack = 1;
}

static bool send_to_ring(const struct sampler *sampler, int fd, int cpu)
{
	cpuset cpus = sampler->request.cpus;
	size_t index = 0;

	while (index < cpus.count && cpus.at[index] != cpu)
		index++;
	return !system_control_event(fd, PERF_EVENT_IOC_SET_OUTPUT,
				     (void *)(intptr_t)sampler_wait_fd(sampler, index));
}

bool sampler_attach(struct sampler *sampler, const struct event *event, struct stream stream,
		    int fd, int cpu)
{
	struct tap tap = { .stream = stream, .layout = layout_of(sampler, event) };
	uint64_t id = 0;

	if (system_control_event(fd, PERF_EVENT_IOC_ID, &id) || !send_to_ring(sampler, fd, cpu))
		return false;
	id_map_put(sampler->arena, &sampler->taps, id, CLONE(sampler->arena, &tap));
	return true;
}

bool sampler_track(struct sampler *sampler, struct arena *arena, struct tracking tracking)
{
	struct perf_event_attr attr = dummy_attribute();
	int fd;

	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = true;
	attr.inherit = tracking.inherit;
	attr.disabled = attr.enable_on_exec = tracking.start_on_exec;
	attr.build_id = !sampler->lacks_build_ids;
	if (tracking.thread)
		fd = stock_open(tracking.stock, &attr, tracking.thread, tracking.cpu, -1);
	else
		fd = system_open_event(&attr, -1, tracking.cpu, -1, 0);
	fd = own_event(arena, fd);
	if (fd < 0 && errno == EINVAL && attr.build_id) { /* before Linux 5.12 */
		sampler->lacks_build_ids = true;
		return sampler_track(sampler, arena, tracking);
	}
	return fd >= 0 && send_to_ring(sampler, fd, tracking.cpu);
}

static void take_sample(struct sampler *sampler, const struct perf_event_header *record)
{
	const struct sample_sink *sink = &sampler->request.sink;
	const struct tap *tap = id_map_get(&sampler->taps, record_event_id(record));

	if (!tap || !sample_parse(record, tap->layout, &sampler->sample)) {
		sampler->totals.lost++;
		return;
	}
	sampler->totals.taken++;
	sink->sample(sink->context, tap->stream, &sampler->sample);
}

static void take_throttle(struct sampler *sampler, struct ring_owner *owner,
			  const struct perf_event_header *record)
{
	uint64_t now = record_time(record);
	bool begins = record->type == PERF_RECORD_THROTTLE;

	if (owner->throttled_at && now > owner->throttled_at)
		sampler->totals.throttled_time += MIN(now - owner->throttled_at, LONGEST_TICK);
	owner->throttled_at = begins ? now : 0;
	sampler->totals.throttles += begins;
}

static void take_record(void *context, size_t ring, const struct perf_event_header *record)
{
	struct sampler *sampler = context;
	const struct sample_sink *sink = &sampler->request.sink;
	struct sideband task;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		if (sampler->started)
			take_sample(sampler, record);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		if (sampler->started)
			take_throttle(sampler, &sampler->owners[ring], record);
		break;
	case PERF_RECORD_LOST:
		sampler->owners[ring].was_full = false;
		sampler->totals.lost += record_losses(record);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		sampler->totals.lost += record_losses(record);
		break;
	default:
		if (sideband_parse(record, &task))
			sink->task(sink->context, &task);
	}
}

static bool is_full(const struct ring *ring)
{
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_RELAXED);

	return head - ring->page->data_tail + LARGEST_RECORD > ring->size;
}

void sampler_drain(struct sampler *sampler)
{
	for (size_t i = 0; i < sampler->request.cpus.count; i++)
		sampler->owners[i].was_full |= is_full(&sampler->rings[i]);
	merger_drain(sampler->merger, take_record, sampler);
}

void sampler_start(struct sampler *sampler)
{
	if (!sampler->started)
		sampler_drain(sampler);
	sampler->started = true;
}

/*
 * The kernel tells of a loss only when it next writes to that ring, which after the workload's end
 * is never. So go to that CPU and give it something to write: that we have set our own name.
 */
static void ask_for_losses(const struct sampler *sampler, size_t index)
{
	size_t size = CPU_ALLOC_SIZE(MAX_CPUS);
	cpu_set_t *allowed = arena_alloc(sampler->arena, 1, size);
	cpu_set_t *one = arena_alloc(sampler->arena, 1, size);
	char name[16] = "";

	CPU_SET_S((size_t)sampler->request.cpus.at[index], size, one);
	if (sched_getaffinity(0, size, allowed) || sched_setaffinity(0, size, one))
		return;
	system_control_event(sampler->owners[index].fd, PERF_EVENT_IOC_ENABLE, NULL);
	if (!prctl(PR_GET_NAME, name))
		prctl(PR_SET_NAME, name);
	system_control_event(sampler->owners[index].fd, PERF_EVENT_IOC_DISABLE, NULL);
	sched_setaffinity(0, size, allowed);
}

void sampler_finish(struct sampler *sampler)
{
	sampler_drain(sampler);
	for (size_t i = 0; i < sampler->request.cpus.count; i++)
		if (sampler->owners[i].was_full)
			ask_for_losses(sampler, i);
	sampler_drain(sampler);
}

struct sampler_totals sampler_totals(const struct sampler *sampler)
{
	return sampler->totals;
}

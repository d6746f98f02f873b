/* What a measurement needs more when it is a profile. */
#include "measure/measurement.h"

static unsigned choose_frequency(struct measurement *m)
{
	unsigned asked = m->request.sampling.frequency, top = sampling_top_frequency(m->machine);

	if (asked > top)
		NOTE(&m->notes, REASON_FREQUENCY_LOWERED, .number = top);
	if (MIN(asked, top) > MOST_CLOCK_FREQUENCY)
		NOTE(&m->notes, REASON_CLOCK_LIMITED, .number = MOST_CLOCK_FREQUENCY);
	return MIN(asked ? asked : sampling_usual_frequency(m->plan), top);
}

bool sampling_prepare(struct measurement *m, struct error *error)
{
	struct sampler_request request = { .sampling = m->request.sampling,
					   .sink = m->request.sink,
					   .cpus = machine_online(m->machine) };

	request.sampling.frequency = choose_frequency(m);
	if (!request.sampling.period)
		request.sampling.cycle_rate = sampling_cycle_rate(m->machine, m->plan);
	m->sampler = sampler_new(m->arena, &request, error);
	return m->sampler;
}

struct sampler *measure_sampler(const struct measurement *m)
{
	return m->sampler;
}

struct aggregator *measure_aggregator(const struct measurement *m)
{
	return m->aggregator;
}

const struct target *measure_opened_target(const struct measurement *m)
{
	return counters_request(m->first->counters)->target;
}

struct notes *measure_notes(struct measurement *m)
{
	return &m->notes;
}

#include "resolve/graph.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>

#include "base/text.h"
#include "machine/core_pmu.h"

static char *put_hex(char *out, uint64_t value)
{
	*out++ = '/';
	for (int shift = value ? (63 - __builtin_clzll(value)) & ~3 : 0; shift >= 0; shift -= 4)
		*out++ = "0123456789abcdef"[value >> shift & 15];
	return out;
}

/* Every event of every formula comes through here, where printf would be a fifth of the cost. */
void event_identify(struct arena *arena, struct event *event)
{
	char numbers[(CONFIG_WORDS + 3) * 17 + 1], *end = put_hex(numbers, event->encoding.type);
	const char *parts[] = { event->pmu->name, numbers + 1,
				event->use.cpus.count ? cpuset_format(arena, event->use.cpus) : "",
				or_else(event->encoding.filter, "") };

	for (size_t i = 0; i < CONFIG_WORDS; i++)
		end = put_hex(end, event->encoding.config[i]);
	*put_hex(put_hex(end, event->encoding.flags), event->encoding.breakpoint_access) = '\0';
	event->identity = event->key = text_join(arena, (strings){ parts, LENGTH(parts), 0 }, "/");
	if (event->use.scope || event->use.cgroup != EACH_CGROUP)
		event->identity = arena_printf(arena, "%s#%u#%d", event->key, event->use.scope,
					       event->use.cgroup);
	if (event->use.copy)
		event->identity = arena_printf(arena, "%s#%u", event->identity, event->use.copy);
}

/* A recording has an event's key, and not its encoding. */
struct key_parts event_key_parts(const struct event *event)
{
	struct key_parts parts = { 0 };
	const char *numbers = strchr(event->key, '/');
	char *end;

	if (!numbers)
		return parts;
	parts.type = (uint32_t)strtoull(numbers + 1, &end, 16);
	if (*end == '/')
		parts.code = strtoull(end + 1, &end, 16);
	parts.rest = end;
	return parts;
}

struct counter_rule event_rule_by_key(const struct event *event)
{
	struct key_parts parts = event_key_parts(event);

	if (!event->pmu || event->pmu->kind != PMU_CORE || !parts.rest)
		return (struct counter_rule){ .fixed = NO_FIXED };
	return core_rule(event->pmu, parts.type, parts.code);
}

const char *event_likeness(struct arena *arena, const struct event *event)
{
	struct counter_rule rule = event_rule_by_key(event);

	if (rule.quantity != QUANTITY_CYCLES && rule.quantity != QUANTITY_INSTRUCTIONS &&
	    !rule.counts_branches)
		return NULL;
	return arena_printf(arena, "%s/%d%s", event->pmu->name, (int)rule.quantity,
			    event_key_parts(event).rest);
}

static const char *first_term(struct arena *arena, const struct encoding *encoding)
{
	uint32_t legacy = (uint32_t)encoding->config[0]; /* the rest names the PMU */

	if (encoding->type == PERF_TYPE_HARDWARE)
		return arena_printf(arena, "legacy-hardware-config=%#" PRIx32, legacy);
	if (encoding->type == PERF_TYPE_HW_CACHE)
		return arena_printf(arena, "legacy-cache-config=%#" PRIx32, legacy);
	return arena_printf(arena, "config=%#" PRIx64, encoding->config[0]);
}

static const char *modes_of(const struct encoding *encoding)
{
	switch (encoding->flags & (EXCLUDE_USER | EXCLUDE_KERNEL)) {
	case EXCLUDE_KERNEL:
		return "u";
	case EXCLUDE_USER:
		return "k";
	default:
		return "";
	}
}

const char *event_encoding(struct arena *arena, const struct event *event)
{
	const struct encoding *encoding = &event->encoding;
	strings terms = { 0 };

	PUSH(arena, terms, first_term(arena, encoding));
	for (int word = 1; word < CONFIG_WORDS; word++)
		if (encoding->config[word])
			PUSH(arena, terms,
			     arena_printf(arena, "config%d=%#" PRIx64, word,
					  encoding->config[word]));
	return arena_printf(arena, "%s/%s/%s", event->pmu->name, text_join(arena, terms, ","),
			    modes_of(encoding));
}

bool event_is_clock(const struct event *event)
{
	uint64_t code = event->encoding.config[0];

	return event->encoding.type == PERF_TYPE_SOFTWARE &&
	       (code == PERF_COUNT_SW_CPU_CLOCK || code == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_kernel_only(const struct event *event)
{
	uint64_t code = event->encoding.config[0];

	return event->encoding.type == PERF_TYPE_SOFTWARE &&
	       (code == PERF_COUNT_SW_CONTEXT_SWITCHES || code == PERF_COUNT_SW_CPU_MIGRATIONS ||
		code == PERF_COUNT_SW_CGROUP_SWITCHES);
}

const char *metric_title(struct arena *arena, const struct metric *metric)
{
	if (!metric->modifiers)
		return metric->name;
	return arena_printf(arena, "%s:%s", metric->name, metric->modifiers);
}

const char *metric_full_name(struct arena *arena, const struct metric *metric)
{
	const char *title = metric_title(arena, metric);

	if (!metric->pmu || !starts_with(metric->pmu, "cpu_"))
		return title;
	return arena_printf(arena, "%s [%s]", title, metric->pmu);
}

const char *metric_short_name(const char *name)
{
	return name_starts_with(name, "tma_") ? name + strlen("tma_") : name;
}

reason_list graph_notes(struct arena *arena, const struct graph *graph)
{
	reason_list causes = { 0 };

	EACH(group, graph->undefined)
		causes_add(arena, &causes, (*group)->names.at[0], *group);
	EACH(output, graph->outputs)
		if (output->metric->note && !metric_refusal(output->metric))
			causes_add(arena, &causes, output->metric->name, output->metric->note);
	EACH(output, graph->outputs)
		if (output->redefines_common)
			causes_add(arena, &causes, output->metric->name,
				   NEW_REASON(arena, REASON_REDEFINED,
					      .text = entry_place(arena, output->metric->entry)));
	EACH(shown, graph->shown) {
		const struct tally *tally = shown->tally;

		if (shown->asked && !tally->refusal && tally->doubt &&
		    tally->doubt->code == REASON_FRACTIONS)
			causes_add(arena, &causes, tally->name, tally->doubt);
	}
	return causes;
}

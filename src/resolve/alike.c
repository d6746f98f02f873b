/*
 * The kernel's generic `cycles` and `branches` count what an event of the tables does, under
 * another code. A run that has both needs one counter, and a recording of one can give the other.
 */
#include <linux/perf_event.h>

#include "resolve/resolver.h"

/* A code that only a fixed counter takes may not run where the generic event does. */
static bool is_plain(const struct event *event)
{
	return !event->use.scope && !event_rule_by_key(event).fixed_only;
}

static bool is_generic(const struct event *event)
{
	return event->encoding.type == PERF_TYPE_HARDWARE;
}

static const struct event *like_in_graph(const struct resolver *r, const struct event *event,
					 const char *likeness)
{
	const struct event *like = map_get(&r->first_alike, likeness);

	if (!like || !is_plain(event) || is_generic(like) == is_generic(event))
		return NULL;
	return like;
}

void take_code_of_like(struct resolver *r, struct event *event)
{
	const struct refusals *refusals = r->refusals;
	const char *likeness = event_likeness(r->arena, event);
	const struct event *like;
	struct key_parts parts;

	if (!likeness || (refusals->recorded && map_get(refusals->recorded, event->key)))
		return;
	like = refusals->alike ? map_get(refusals->alike, likeness)
			       : like_in_graph(r, event, likeness);
	if (!like)
		return;
	parts = event_key_parts(like);
	event->encoding.type = parts.type;
	event->encoding.config[0] = parts.code;
	event_identify(r->arena, event);
}

void offer_code(struct resolver *r, const struct event *event)
{
	const char *likeness = event_likeness(r->arena, event);

	if (!likeness || event->use.refusal || event->use.sampled || !is_plain(event))
		return;
	if (!map_get(&r->first_alike, likeness))
		map_put(r->arena, &r->first_alike, likeness, event);
}

#include "count/shuffle.h"

#include <stdlib.h>

/* The instances that take turns with each other. */
struct rota {
	struct instance **at;
	size_t count;
	struct instance *holder; /* NULL unless the others are paused */
};

struct shuffle {
	VEC(struct rota) rotas;
};

static int by_rota(const void *a, const void *b)
{
	const struct instance *x = *(struct instance *const *)a, *y = *(struct instance *const *)b;

	if (x->group->family != y->group->family)
		return COMPARE(x->group->family, y->group->family);
	return COMPARE(x->site, y->site);
}

struct shuffle *shuffle_new(struct arena *arena, struct instance *instances, size_t count)
{
	struct shuffle *shuffle = NEW(arena, struct shuffle);
	VEC(struct instance *) rivals = { 0 };

	for (size_t i = 0; i < count; i++)
		if (instances[i].group->rivals > 1)
			PUSH(arena, rivals, &instances[i]);
	SORT(arena, rivals, by_rota);
	for (size_t i = 0; i < rivals.count; i++) {
		if (i == 0 || by_rota(&rivals.at[i - 1], &rivals.at[i]))
			PUSH(arena, shuffle->rotas, { .at = &rivals.at[i] });
		shuffle->rotas.at[shuffle->rotas.count - 1].count++;
	}
	return shuffle;
}

static bool is_running(struct instance *instance)
{
	uint64_t before = instance->last->running;

	instance_read(instance, true);
	return instance->last->running > before;
}

/* The group that is on the counters stays there, so that nothing goes uncounted. */
static void hold(struct rota *rota, uint64_t chance)
{
	struct instance *holder = rota->at[chance % rota->count];
	unsigned running = 0;

	for (size_t i = 0; i < rota->count; i++) {
		if (rota->at[i]->state != READING_GOOD)
			return;
		instance_settle_time(rota->at[i]);
	}
	for (size_t i = 0; i < rota->count; i++) {
		struct instance *instance = rota->at[(chance + i) % rota->count];

		if (is_running(instance) && !running++)
			holder = instance;
	}
	for (size_t i = 0; i < rota->count; i++) {
		if (rota->at[i] == holder)
			continue;
		instance_pause(rota->at[i], true);
		rota->at[i]->timekeeper = holder;
	}
	/* Some threads had another group on. Their counters stay empty until one is switched on. */
	if (running > 1) {
		instance_pause(holder, true);
		instance_pause(holder, false);
	}
	rota->holder = holder;
}

void shuffle_pause(struct shuffle *shuffle, uint64_t chance)
{
	EACH(rota, shuffle->rotas)
		if (rota->count > 1 && !rota->holder)
			hold(rota, chance);
}

void shuffle_resume(struct shuffle *shuffle, bool on)
{
	EACH(rota, shuffle->rotas) {
		for (size_t i = 0; rota->holder && on && i < rota->count; i++)
			if (rota->at[i] != rota->holder)
				instance_pause(rota->at[i], false);
		rota->holder = NULL;
	}
}

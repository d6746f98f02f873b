/* net_rx_* and net_tx_*: the columns of /proc/net/dev, summed over the interfaces. */
#include "base/text.h"
#include "tool/proc.h"

enum {
	FIRST_CODE = 0x200, /* plus the column */
	COLUMNS = 16
};

struct network {
	const struct tool_group *group;
	bool known; /* the file has been read */
	uint64_t totals[COLUMNS];
	struct map interfaces; /* a name to its columns at the latest reading */
	struct arena *latest;  /* holds that map */
	struct arena *spare;   /* will hold the next */
};

static const struct reason *refusal(uint64_t code, const struct target *target)
{
	(void)code;
	return refuse_all_but_machine(target);
}

static void *open_network(struct tool_group *group)
{
	struct network *network = NEW(group->arena, struct network);

	network->group = group;
	network->latest = arena_child(group->arena);
	network->spare = arena_child(group->arena);
	return network;
}

/* `before` is NULL for a new interface. One that was made again starts from zero too. */
static void add_traffic(struct network *network, const uint64_t *before, const uint64_t *now)
{
	for (size_t i = 0; i < COLUMNS; i++) {
		if (before && before[i] <= now[i])
			network->totals[i] += now[i] - before[i];
		else
			network->totals[i] += now[i];
	}
}

/* Each interface is followed by itself, so one that goes away takes nothing with it. */
static void update(void *state)
{
	struct network *network = state;
	struct proc proc = network->group->proc;
	const char *text = proc_read(proc, "net/dev");
	strings lines = text_split(proc.arena, text, "\n");
	struct arena *arena = network->spare;
	struct map interfaces = { 0 };

	if (!text)
		return;
	arena_reset(arena);
	EACH(line, lines) {
		const char *colon = strrchr(*line, ':'), *name;
		uint64_t *columns = NEW_ARRAY(arena, uint64_t, COLUMNS);

		if (!colon || !scan_columns(colon + 1, columns, COLUMNS))
			continue;
		name = arena_text(arena, *line, (size_t)(colon - *line));
		map_put(arena, &interfaces, name, columns);
		if (network->group->on && network->known)
			add_traffic(network, map_get(&network->interfaces, name), columns);
	}
	network->spare = network->latest;
	network->latest = arena;
	network->interfaces = interfaces;
	network->known = true;
}

static void enable(void *state, bool on)
{
	(void)on;
	update(state);
}

static struct tool_outcome read_network(void *state, size_t site, uint64_t *values)
{
	const struct network *network = state;

	(void)site;
	EACH(code, network->group->codes)
		*values++ = network->totals[*code - FIRST_CODE];
	return (struct tool_outcome){ .absent = !network->known };
}

const struct provider network_provider = {
	.codes = { { .first = FIRST_CODE, .count = COLUMNS } },
	.places = TOOL_ONCE,
	.is_undivided = true,
	.refusal = refusal,
	.open = open_network,
	.enable = enable,
	.update = update,
	.read = read_network,
};

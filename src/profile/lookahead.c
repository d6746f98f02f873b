#include "profile/lookahead.h"

#include "symbols/errand.h"

/* One sample in the kernel needs all its names, but lines are wanted only of hot functions. */
#define LEAST_FILE_SHARE 0.1

enum {
	SAMPLES_BETWEEN_LOOKS = 2048,
	MOST_MODULES = 8,
};

struct sampled_module {
	const struct module *module;
	uint64_t samples;
	bool is_read;
};

struct lookahead {
	struct arena *arena;
	struct symbols *symbols;
	VEC(struct sampled_module) modules; /* by index */
	uint64_t samples;
	unsigned read;
};

struct lookahead *lookahead_new(struct arena *arena, struct symbols *symbols)
{
	return CLONE(arena, (&(struct lookahead){ .arena = arena, .symbols = symbols }));
}

static bool is_due(const struct lookahead *ahead, const struct sampled_module *sampled)
{
	if (!sampled->samples || sampled->is_read || ahead->read == MOST_MODULES)
		return false;
	if (sampled->module->kind == MODULE_KERNEL)
		return true;
	return sampled->module->kind == MODULE_FILE &&
	       (double)sampled->samples >= LEAST_FILE_SHARE * (double)ahead->samples;
}

static void look(struct lookahead *ahead)
{
	bool has_room = false;

	EACH(sampled, ahead->modules) {
		if (!is_due(ahead, sampled))
			continue;
		if (!has_room && !has_spare_cpu(ahead->arena))
			return;
		has_room = true;
		symbols_read_ahead(ahead->symbols, sampled->module);
		sampled->is_read = true;
		ahead->read++;
	}
}

void lookahead_add(struct lookahead *ahead, const struct module *module)
{
	while (ahead->modules.count <= module->index)
		PUSH(ahead->arena, ahead->modules, (struct sampled_module){ 0 });
	ahead->modules.at[module->index].module = module;
	ahead->modules.at[module->index].samples++;
	if (++ahead->samples % SAMPLES_BETWEEN_LOOKS == 0)
		look(ahead);
}

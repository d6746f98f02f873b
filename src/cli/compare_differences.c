/* What else than the work may differ between the sides of a comparison. Each gets a note. */
#include "base/text.h"
#include "cli/compare.h"

static const char *machine_title(struct arena *arena, struct machine *machine)
{
	size_t cpus = machine_online(machine).count;

	return arena_printf(arena, "%s with %zu CPU%s", machine->cpuid, cpus, plural(cpus));
}

static const char *target_title(struct arena *arena, const struct target *target)
{
	if (target->kind == TARGET_BPF_PROGRAM)
		return "a BPF program";
	if (target->kind == TARGET_WORKLOAD && !target->inherit)
		return "a process without its children";
	if (target->kind != TARGET_CPUS)
		return target->every_task ? "every thread" : "a process";
	if (target->cgroups.count && target->all_cpus)
		return "cgroups";
	if (target->all_cpus)
		return "every CPU";
	return arena_printf(arena, "%sCPUs %s", target->cgroups.count ? "cgroups on " : "",
			    cpuset_format(arena, target->cpus));
}

/* All that narrows the counts and does not show in their names. */
static const char *scope_title(struct arena *arena, const struct circumstances *side)
{
	const struct selection *selection = side->selection;
	const char *title = target_title(arena, side->target);

	if (selection->modifiers)
		title = arena_printf(arena, "%s with :%s", title, selection->modifiers);
	if (selection->core_type)
		title = arena_printf(arena, "%s on the core type %s", title, selection->core_type);
	EACH(option, selection->events)
		if (option->filter)
			title = arena_printf(arena, "%s where %s", title, option->filter);
	return title;
}

void note_differences(struct comparison *c, const struct circumstances *sides)
{
	const char *first_machine = machine_title(c->arena, sides[0].machine);
	const char *first_scope = scope_title(c->arena, &sides[0]);
	bool all_have_shell = true;

	for (size_t i = 0; i < c->sides.count; i++)
		all_have_shell &= sides[i].has_shell || sides[i].target->kind != TARGET_WORKLOAD;
	for (size_t i = 0; i < c->sides.count; i++) {
		struct notes *notes = &c->sides.at[i].notes;
		const char *machine = machine_title(c->arena, sides[i].machine);
		const char *scope = scope_title(c->arena, &sides[i]);

		if (!same(machine, first_machine))
			NOTE(notes, REASON_OTHER_MACHINE, .text = machine, .detail = first_machine);
		if (!same(scope, first_scope))
			NOTE(notes, REASON_OTHER_TARGET, .text = scope, .detail = first_scope);
		if (sides[i].has_shell && !all_have_shell)
			NOTE(notes, REASON_THROUGH_SHELL);
	}
}

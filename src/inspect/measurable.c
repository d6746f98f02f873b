#include "inspect/measurable.h"

#include <errno.h>

#include "base/text.h"
#include "catalog/common.h"
#include "count/count.h"

bool kernel_has_generic_event(struct inspector *inspector, const struct pmu *pmu, const char *name)
{
	struct thread self = { 0 };
	struct target target = { .kind = TARGET_SELF, .threads = { .at = &self, .count = 1 } };
	const char *text = arena_printf(inspector->arena, "%s/%s/u", pmu->name, name);
	const struct tally *tally;
	struct error ignored;
	int cause;

	if (!pmu->machine->sysfs) /* it is not this machine */
		return true;
	tally = resolve_event(inspector->resolver, text, &ignored);
	if (!tally || !tally->events.count)
		return false;
	cause = event_try(tally->events.at[0], &target, (struct site){ .cpu = -1, .cgroup = -1 });
	return cause != ENOENT && cause != EINVAL && cause != EOPNOTSUPP;
}

static bool has_measurable_member(struct inspector *inspector, const char *group)
{
	entries metrics = catalog_group(inspector->catalog, group);

	for (size_t i = 0; same_name(group, OVERVIEW_GROUP) && common_name_at(i); i++) {
		entries common = common_entries(inspector->catalog, common_name_at(i));

		EACH(entry, common)
			PUSH(inspector->arena, metrics, *entry);
	}
	EACH(entry, metrics)
		if (!resolve_why_unmeasurable(inspector->resolver, *entry))
			return true;
	return false;
}

static bool is_measurable(struct inspector *inspector, const struct item *item)
{
	if (item->section == SECTION_METRIC)
		return !resolve_why_unmeasurable(inspector->resolver, item->entry);
	if (item->section == SECTION_GROUP)
		return has_measurable_member(inspector, item->name);
	if (!(item->section & (SECTION_HARDWARE | SECTION_CACHE)))
		return !item->unavailable;
	EACH(pmu, item->pmus)
		if (kernel_has_generic_event(inspector, *pmu, item->name))
			return true;
	return false;
}

item_list listing_keep_measurable(struct inspector *inspector, item_list items)
{
	item_list kept = { 0 };

	EACH(item, items)
		if (is_measurable(inspector, item))
			PUSH(inspector->arena, kept, *item);
	return kept;
}

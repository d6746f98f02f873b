#include "catalog/intel.h"

#include "base/file.h"
#include "base/text.h"

void intel_claim(const struct import *file)
{
	const struct member *header = member_named(file->outline.keys, "Header");

	if (!header || !memmem(header->value.start, header->value.length, "Intel", strlen("Intel")))
		return;
	file->table->from_vendor = true;
	file->table->example_cpu = "GenuineIntel-6-00-0";
}

/* A hybrid's files are named PRODUCT_CORE_core.json, and the others PRODUCT_core.json. */
const char *intel_core_pmu_in_name(const char *path)
{
	const char *name = file_name(path);

	if (strchr(name, '_') == strrchr(name, '_'))
		return NULL;
	if (name_ends_with(name, "arrowlake_crestmont_core.json"))
		return "cpu_lowpower";
	if (name_ends_with(name, "cove_core.json"))
		return "cpu_core";
	if (name_ends_with(name, "mont_core.json") || name_ends_with(name, "wolf_core.json"))
		return "cpu_atom";
	return NULL;
}

bool intel_is_variant(struct arena *arena, const char *path, strings all)
{
	const char *name = file_name(path), *mark = strstr(name, "hbm_metrics");

	if (!mark)
		return false;
	return strings_have(
		all, arena_printf(arena, "%.*s%s", (int)(mark - path), path, mark + strlen("hbm")));
}

/*
 * The event files of Intel's perfmon repository: an object with a "Header" and an array of
 * "Events". The kernel's files are made from these and keep their keys, so the entries are read in
 * the same way.
 */
#include "base/file.h"
#include "base/text.h"
#include "catalog/importer.h"
#include "catalog/objects.h"

static bool recognises(const struct import *file)
{
	return file->outline.is_whole && outline_has_key(&file->outline, "Events");
}

/* A hybrid's files are named PRODUCT_CORE_core.json, and the others PRODUCT_core.json. */
static const char *core_pmu_in_name(const char *path)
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

const struct importer intel_events_importer = {
	.recognises = recognises,
	.read = objects_yield,
	.row_types = "core;hybridcore;uncore;uncore experimental",
	.core_pmu_in_name = core_pmu_in_name,
};

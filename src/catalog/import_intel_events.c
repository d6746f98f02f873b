/*
 * The event files of Intel's perfmon repository: an object with a "Header" and an array of
 * "Events". The kernel's files are made from these and keep their keys, so the entries are read in
 * the same way.
 */
#include "catalog/intel.h"
#include "catalog/objects.h"

static bool recognises(const struct import *file)
{
	const struct member *events = member_named(file->outline.keys, "Events");

	return file->outline.is_whole && events && *events->value.start == '[';
}

static bool read_file(const struct import *file, struct error *error)
{
	intel_claim(file);
	return objects_yield(file, error);
}

const struct importer intel_events_importer = {
	.recognises = recognises,
	.read = read_file,
	.row_types = "core;hybridcore;uncore;uncore experimental",
	.core_pmu_in_name = intel_core_pmu_in_name,
};

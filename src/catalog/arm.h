/* What the parts of the importer of Arm's telemetry specifications share. */
#pragma once

#include <jansson.h>

#include "base/map.h"
#include "catalog/importer.h"

/* What a file's groups and decision tree say of one metric. */
struct arm_place {
	strings groups;
	int level; /* 0 if it is no node of the tree */
	const char *threshold, *sample_event;
};

/* Yield the file's groups, and fill `places`, whose keys are the names of its metrics. */
bool arm_read_tree(const struct import *file, const struct map *places, struct error *error);
/* The id of r0p0 of the same core. */
const char *arm_first_revision(struct arena *arena, const char *cpuid);

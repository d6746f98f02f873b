/* What top measures unless it is told: as much of its usual set as this machine can give. */
#pragma once

#include "measure/measure.h"

/* The share of the CPUs that a row used. Every table has it. */
const char *cpu_use_name(const struct graph *graph);

/* These add to the request's selection, which must own its lists. */
void choose_for_rows(struct arena *arena, struct measure_request *request);
void choose_for_one_row(struct arena *arena, struct measure_request *request);
void choose_for_machine(struct arena *arena, struct measure_request *request);

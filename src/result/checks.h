/* What the readings show to be wrong with the measurement itself. */
#pragma once

#include "result/results.h"

/* Adds to the request's notes. */
void check_readings(const struct result_request *request, const uint64_t *cells, bool ends_run);

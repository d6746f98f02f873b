/* Whether a number covers the CPUs that its row stands for. invariants.c asks. */
#pragma once

#include "result/results.h"

struct scopes;

struct scopes *scopes_new(struct arena *arena, const struct result_request *request);
/* Each returns a doubt, or NULL. `counts` are those of the value's bucket. */
const struct reason *scope_of_count(const struct scopes *scopes, const struct tally *tally);
const struct reason *scope_of_value(const struct scopes *scopes, size_t output,
				    const struct count *counts);

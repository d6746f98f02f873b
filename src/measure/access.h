/* What this user may count, and why not. */
#pragma once

#include "base/reason.h"
#include "plan/plan.h"

/* Open a software event that counts nothing. Returns 0 or the errno. */
int access_try(struct machine *machine, const struct target *target, struct site site,
	       bool with_kernel);
/* Why that failed with `cause`, even for user mode. */
const struct reason *access_denial(struct arena *arena, struct machine *machine,
				   const struct target *target, int cause);
/* Why a machine is likely to have no hardware counters. */
const char *access_why_no_counters(void);

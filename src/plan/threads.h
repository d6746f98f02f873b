/* A plan for threads, carried over to other threads. Each group keeps its index. */
#pragma once

#include "plan/plan.h"

/* For counting only. If `target` starts with the plan's own threads, their sites stay in place. */
struct plan *plan_for_target(struct arena *arena, const struct plan *plan,
			     const struct target *target);
/* The sites of the first thread alone. Every thread that comes later has its readings so. */
struct plan *plan_for_one_thread(struct arena *arena, const struct plan *plan);
size_t cells_of_one_thread(const struct plan *plan);

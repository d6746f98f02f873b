/* The verdict of the tree of elapsed time, and how the pipeline's trees hang below its `running`.
 */
#pragma once

#include "result/topdown.h"

void judge_time(struct arena *arena, const struct results *results, size_t bucket,
		struct topdown *tree);
/* Each tree has been judged by itself. That of the time, if there is one, is the first. */
void join_trees(struct arena *arena, topdown_list trees);

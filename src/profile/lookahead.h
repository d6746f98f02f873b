/* Watches where samples fall, and has the symbols of the busy modules read while a CPU is idle. */
#pragma once

#include "symbols/symbols.h"

struct lookahead *lookahead_new(struct arena *arena, struct symbols *symbols);
void lookahead_add(struct lookahead *lookahead, const struct module *module);

/* Which layers there are: those compiled in, and those that the drop-in paths lead to. */
#pragma once

#include "catalog/layer.h"

typedef VEC(struct layer) layers;

/* `option` if it is given, else HWMETRIC_EVENTS_PATH, else the XDG data folders that exist. */
strings catalog_paths(struct arena *arena, const char *option);
/* The compiled layers, then those of each path. */
bool catalog_layers(const struct layer_request *request, strings paths, layers *all,
		    struct error *error);

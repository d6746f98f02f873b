/* A comparison of profiles for people: the functions that changed, and in which category. */
#pragma once

#include "profile/difference.h"
#include "render/comparison.h"

/* The view's comparison has been judged. JSON and CSV are those of any comparison. */
void render_profile_comparison(struct arena *arena, struct out *out,
			       const struct comparison_view *view,
			       const struct profile_difference *difference);

/*
 * Events in the text of a formula. Tables escape their names (task\-clock, cpu@x\,inv@); people
 * write them as for -e (task-clock, cpu/x,inv/), which the grammar alone would take for arithmetic.
 */
#pragma once

#include "base/arena.h"

/* Of the name, number or #literal that starts the text, as tables spell it; 0 if none does. */
size_t spelling_name_length(const char *text);
/* Of PMU/TERMS/MODIFIERS, if that starts the text and no operand follows it; else 0. */
size_t spelling_event_length(const char *text);
/* A name as for -e, as tables spell it. */
char *spelling_escape(struct arena *arena, const char *name);
/* The items of an -M list. Commas inside a formula's brackets and events do not divide it. */
strings spelling_split_list(struct arena *arena, const char *text);

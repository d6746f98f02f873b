/* What the importers of Intel's perfmon repository share. */
#pragma once

#include "catalog/importer.h"

/* Mark the file's table as Intel's own, if its header says so. */
void intel_claim(const struct import *file);
const char *intel_core_pmu_in_name(const char *path);
/* Whether a file is the one for parts with HBM, and `all` has that for the usual parts too. */
bool intel_is_variant(struct arena *arena, const char *path, strings all);

/* A letter or word of a formula, and the event or constant that it stands for. */
struct intel_alias {
	const char *alias, *name;
	bool is_event;
};

struct intel_metric {
	struct arena *arena;
	VEC(struct intel_alias) aliases;
	const char *pmu; /* may be NULL */
	bool is_tma;
	bool without_latencies; /* take the branch that is for when they are not known */
};

/* A Formula in our language; NULL if it has a word that means nothing. */
const char *intel_formula(const struct intel_metric *metric, const char *formula,
			  struct error *error);

/* Gives what the word at `*text` stands for and moves past it, or fails with NULL. */
typedef const char *(*intel_word_reader)(const void *context, const char **text,
					 struct error *error);

/* Intel's operators and numbers as ours, with the words left to `reader`. */
const char *intel_respell(struct arena *arena, const char *text, intel_word_reader reader,
			  const void *context, struct error *error);
/* Take the word at `*text`. */
const char *intel_take_word(struct arena *arena, const char **text);

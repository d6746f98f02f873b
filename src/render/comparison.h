/* A comparison that has been judged, in each format. */
#pragma once

#include "base/out.h"
#include "result/gate.h"

enum comparison_format {
	COMPARISON_TEXT,
	COMPARISON_MARKDOWN,
	COMPARISON_JSON,
	COMPARISON_CSV
};

struct comparison_view {
	const struct comparison *comparison;
	ruling_list rulings;
	enum comparison_format format;
	bool show_zeros; /* in the formats for people; the others always have every row */
};

void render_comparison(struct arena *arena, struct out *out, const struct comparison_view *view);

struct labelled_note {
	const struct reason *note;
	strings labels; /* of the sides that have it; none if it is on the whole comparison */
};

typedef VEC(struct labelled_note) labelled_notes;

/* Those of every side and of the comparison, each once. */
labelled_notes comparison_notes(struct arena *arena, const struct comparison *comparison);
const char *labelled_note_text(struct arena *arena, const struct labelled_note *note);
const char *ruling_text(struct arena *arena, const struct comparison *comparison,
			const struct ruling *ruling);

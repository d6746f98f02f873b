/*
 * Reasons and notes, as data. A reason says why a value is absent or in doubt, and a note what else
 * the user should know. Code looks at `code`; words are made only to be shown, by base/wording.h.
 */
#pragma once

#include "base/arena.h"

enum reason_code {
	REASON_NONE,
#define REASON(name, code, wording) REASON_##name,
#include "base/reason_table.h"
#undef REASON
	REASON_CODES
};

struct reason {
	enum reason_code code;
	strings names; /* the events or metrics that it is about, where that is not plain */

	/* The arguments that its row of reason_table.h names. */
	const char *text, *detail;
	double number, other;
	const struct reason *cause;
};

typedef VEC(const struct reason *) reason_list;

/* A reason with no arguments. It lasts for ever. */
const struct reason *reason_of(enum reason_code code);
/* The code, then designated members, which are borrowed. */
#define NEW_REASON(arena, ...) \
	((const struct reason *)CLONE(arena, (&(struct reason){ __VA_ARGS__ })))
/* The same reason, about `name`, which is borrowed. */
const struct reason *reason_about(struct arena *arena, const char *name,
				  const struct reason *reason);
/* A copy that borrows nothing. */
const struct reason *reason_copy(struct arena *arena, const struct reason *reason);
/* Either may be NULL. */
bool reasons_equal(const struct reason *a, const struct reason *b);
/* The same but for their names. */
bool reasons_alike(const struct reason *a, const struct reason *b);
/* The code that programs see; NULL for NULL. */
const char *reason_code_name(const struct reason *reason);
/* Whether one of them has that code of `reason`, which is all that a recording keeps. */
bool reasons_have_code(reason_list reasons, const struct reason *reason);

/* Add to `causes` one reason for each cause, with the names of all that it is the cause of. */
void causes_add(struct arena *arena, reason_list *causes, const char *name,
		const struct reason *reason);

struct notes {
	struct arena *arena;
	reason_list all;
};

/* Keep a copy, unless the note is there already. */
void notes_add(struct notes *notes, const struct reason *note);
#define NOTE(notes, ...) notes_add(notes, &(struct reason){ __VA_ARGS__ })

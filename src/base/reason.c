#include "base/reason.h"

#include <assert.h>

#include "base/text.h"
#include "base/wording.h"

const struct reason *reason_of(enum reason_code code)
{
	static const struct reason plain[REASON_CODES] = {
#define REASON(name, code, wording) [REASON_##name] = { REASON_##name },
#include "base/reason_table.h"
#undef REASON
	};

	assert(code > REASON_NONE && code < REASON_CODES);
	return &plain[code];
}

const struct reason *reason_about(struct arena *arena, const char *name,
				  const struct reason *reason)
{
	struct reason *named = CLONE(arena, reason);

	named->names = (strings){ .at = CLONE(arena, &name), .count = 1, .room = 1 };
	return named;
}

static const char *copy_if_set(struct arena *arena, const char *text)
{
	return text ? text_copy(arena, text) : NULL;
}

const struct reason *reason_copy(struct arena *arena, const struct reason *reason)
{
	struct reason *copy = CLONE(arena, reason);

	copy->names = (strings){ 0 };
	EACH(name, reason->names)
		PUSH(arena, copy->names, text_copy(arena, *name));
	copy->text = copy_if_set(arena, reason->text);
	copy->detail = copy_if_set(arena, reason->detail);
	if (reason->cause)
		copy->cause = reason_copy(arena, reason->cause);
	return copy;
}

bool reasons_alike(const struct reason *a, const struct reason *b)
{
	if (a == b || !a || !b)
		return a == b;
	return a->code == b->code && a->number == b->number && a->other == b->other &&
	       same(a->text, b->text) && same(a->detail, b->detail) &&
	       reasons_equal(a->cause, b->cause);
}

bool reasons_equal(const struct reason *a, const struct reason *b)
{
	if (a == b)
		return true;
	if (!reasons_alike(a, b) || a->names.count != b->names.count)
		return false;
	for (size_t i = 0; i < a->names.count; i++)
		if (!same(a->names.at[i], b->names.at[i]))
			return false;
	return true;
}

/* A switch, since an array of pointers would have to be relocated at every start. */
const char *reason_code_name(const struct reason *reason)
{
	if (!reason)
		return NULL;
	if (reason->code == REASON_RECORDED && reason->detail)
		return reason->detail;
	switch (reason->code) {
		/* NOLINTBEGIN(bugprone-branch-clone): variants share a code */
#define REASON(name, code, wording) \
	case REASON_##name:         \
		return code;
#include "base/reason_table.h"
#undef REASON
		/* NOLINTEND(bugprone-branch-clone) */
	default:
		return NULL;
	}
}

void causes_add(struct arena *arena, reason_list *causes, const char *name,
		const struct reason *reason)
{
	struct reason *cause = NULL;

	EACH(known, *causes)
		if (reasons_alike(*known, reason))
			cause = (struct reason *)*known; /* it was made below */
	if (!cause) {
		cause = CLONE(arena, reason);
		cause->names = (strings){ 0 };
		PUSH(arena, *causes, cause);
	}
	if (name)
		strings_add_once(arena, &cause->names, name);
}

bool reasons_have_code(reason_list reasons, const struct reason *reason)
{
	EACH(other, reasons)
		if (same(reason_code_name(*other), reason_code_name(reason)))
			return true;
	return false;
}

/* A recording holds a note as text, and its readings may lead to the same note again. */
static bool repeats_recorded(struct arena *arena, const struct reason *a, const struct reason *b)
{
	struct arena *scratch;
	bool repeats;

	if ((a->code == REASON_RECORDED) == (b->code == REASON_RECORDED) ||
	    !same(reason_code_name(a), reason_code_name(b)))
		return false;
	scratch = arena_child(arena);
	repeats = same(reason_text(scratch, a), reason_text(scratch, b));
	arena_free(scratch);
	return repeats;
}

void notes_add(struct notes *notes, const struct reason *note)
{
	EACH(known, notes->all)
		if (repeats_recorded(notes->arena, *known, note) || reasons_equal(*known, note))
			return;
	PUSH(notes->arena, notes->all, reason_copy(notes->arena, note));
}

/* Reasons in words, for whatever shows them: a renderer, the library, or an error's message. */
#pragma once

#include "base/error.h"
#include "base/map.h"

/* "a, b, c, d and 2 more: its cause". NULL for NULL. */
const char *reason_text(struct arena *arena, const struct reason *reason);
/* The same, with up to `most` names. */
const char *reason_text_naming(struct arena *arena, const struct reason *reason, size_t most);
/* The same, with no advice about a command's options. `reason` is not NULL. */
const char *reason_text_for_library(struct arena *arena, const struct reason *reason);
strings reason_texts(struct arena *arena, reason_list reasons);
/* An error that says what the reason does, and has its code. */
void error_from_reason(struct error *error, enum error_kind kind, const struct reason *reason);

#define FAIL_FOR(error, kind, reason) (error_from_reason(error, kind, reason), false)

/* The library's texts. They are kept, so that asking for the same one again allocates nothing. */
struct text_cache {
	struct arena *arena;
	struct map texts;
};

const char *reason_text_cached(struct text_cache *cache, const struct reason *reason);

/* The row's wording. A test links other words in its place. */
const char *reason_wording(enum reason_code code);

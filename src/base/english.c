#include "base/wording.h"

const char *reason_wording(enum reason_code code)
{
	switch (code) {
#define REASON(name, code, wording) \
	case REASON_##name:         \
		return wording;
#include "base/reason_table.h" /* NOLINT(bugprone-branch-clone): some rows are only a text */
#undef REASON
	default:
		return "";
	}
}

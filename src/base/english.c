#include "base/wording.h"

const char *reason_wording(enum reason_code code)
{
	switch (code) {
		/* NOLINTBEGIN(bugprone-branch-clone): some rows are only a text */
#define REASON(name, code, wording) \
	case REASON_##name:         \
		return wording;
#include "base/reason_table.h"
#undef REASON
		/* NOLINTEND(bugprone-branch-clone) */
	default:
		return "";
	}
}

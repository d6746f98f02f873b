/* Takes the place of base/english.c. Every reason reads alike, and holds what could mislead. */
#include "base/wording.h"

const char *reason_wording(enum reason_code code)
{
	(void)code;
	return "reworded: is not supported: unknown event";
}

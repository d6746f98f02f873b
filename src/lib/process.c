#include "lib/process.h"

#include <sys/mman.h>

static void unmap(void *page)
{
	munmap(page, 1);
}

bool process_mark_set(struct arena *arena, struct process_mark *mark, struct error *error)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		arena_fail(arena);
	arena_defer(arena, unmap, page);
	if (madvise(page, 1, MADV_WIPEONFORK))
		return FAIL(error, ERROR_FAILED, "cannot guard against fork (Linux 4.14 can): %m");
	*page = 1;
	mark->byte = page;
	return true;
}

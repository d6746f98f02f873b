/* Fails allocations, those of libc and jansson too, and keeps count of what is in use. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <string.h>

#include "shim.h"

/* Releases what glibc keeps for itself, such as the time zone. */
void free_libc(void) __asm__("__libc_freeres");

static _Atomic long in_use, peak;

/* libdw crashes when it is refused memory, and the loader ends the process. We can mend neither. */
static bool is_spared(const void *caller)
{
	Dl_info place;

	if (!dladdr(caller, &place) || !place.dli_fname)
		return false;
	return strstr(place.dli_fname, "/libdw.so") || strstr(place.dli_fname, "/ld-linux");
}

#define REFUSED(name, size) refused(name, size, __builtin_return_address(0))

static bool refused(const char *name, size_t size, const void *caller)
{
	if (shim_fails_allocations() && is_spared(caller))
		return false;
	if (!shim_fails(FAULT_ALLOCATION, name, (long)size) &&
	    !shim_fails(FAULT_EXHAUSTION, name, (long)size))
		return false;
	errno = ENOMEM;
	return true;
}

/* A sanitizer cannot be asked for sizes while it starts up. */
static long size_of(void *block)
{
	return block && shim_has_started() ? (long)malloc_usable_size(block) : 0;
}

static void *counted(void *block)
{
	in_use += size_of(block);
	peak = in_use > peak ? in_use : peak;
	return block;
}

EXPORT void *malloc(size_t size)
{
	static void *cache;
	void *(*next)(size_t) = shim_next(&cache, "malloc");

	return REFUSED("malloc", size) ? NULL : counted(next(size));
}

EXPORT void *calloc(size_t count, size_t size)
{
	static void *cache;
	void *(*next)(size_t, size_t) = shim_next(&cache, "calloc");

	return REFUSED("calloc", count * size) ? NULL : counted(next(count, size));
}

EXPORT void *realloc(void *block, size_t size)
{
	static void *cache;
	void *(*next)(void *, size_t) = shim_next(&cache, "realloc");

	if (REFUSED("realloc", size))
		return NULL;
	in_use -= size_of(block);
	return counted(next(block, size));
}

EXPORT void free(void *block)
{
	static void *cache;
	void (*next)(void *);

	if (!shim_has_started()) /* dlsym frees the errors of a sanitizer's look-ups */
		return;
	next = shim_next(&cache, "free");
	in_use -= size_of(block);
	next(block);
}

void heap_report(void)
{
	free_libc();
	shim_report("heap_peak", peak);
	shim_report("heap_left", in_use);
}

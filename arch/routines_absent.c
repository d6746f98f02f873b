/* For the architectures that have no routines. */
#include <stdlib.h>

#include "arch/routines.h"

#if !(defined(__x86_64__) || defined(__aarch64__)) || !defined(__LP64__)

const bool host_has_routines = false;

void routine_count(uint64_t turns)
{
	(void)turns;
	abort();
}

void routine_add(uint64_t turns)
{
	(void)turns;
	abort();
}

void routine_divide(uint64_t turns)
{
	(void)turns;
	abort();
}

uint64_t routine_jump(uint64_t turns, uint64_t seed)
{
	(void)turns, (void)seed;
	abort();
}

void *routine_chase(uint64_t turns, void *start)
{
	(void)turns, (void)start;
	abort();
}

void routine_stream(const void *start, uint64_t lines)
{
	(void)start, (void)lines;
	abort();
}

void routine_write_line(void *line, const void *next)
{
	(void)line, (void)next;
	abort();
}

#endif

/* A library to look things up in. With -DREBUILT its functions have other names, of equal length.
 */
#include <stdlib.h>
#include <string.h>

#ifdef REBUILT
#define exported imposter
#define hidden forged
#endif

int exported(const char *text);

static volatile int sink;

static inline __attribute__((always_inline)) void innermost(int value)
{
	sink = value * 7; /* in innermost */
}

static inline __attribute__((always_inline)) void middle(int value)
{
	innermost(value + 1); /* in middle */
}

static __attribute__((noinline)) int hidden(int count)
{
	for (int i = 0; i < count; i++)
		middle(i); /* in hidden */
	return sink;
}

int exported(const char *text)
{
	return hidden((int)strlen(text)) + (int)strtol(text, NULL, 0);
}

#ifndef REBUILT
int __alias(const char *text) __attribute__((alias("exported"))); /* NOLINT: as in libc */
#endif

#include <endian.h>

#include "arch/routines.h"

#if defined(__aarch64__) && defined(__LP64__)

const bool host_has_routines = true;

/* clang-format off */

void routine_count(uint64_t turns)
{
	uint64_t sum = 0;

	__asm__ volatile(
		".balign 64\n"
		"0:	add %[sum], %[sum], %[turns]\n"
		"	add %[sum], %[sum], %[turns]\n"
		"	cmp %[turns], #0\n"
		"	b.eq 2f\n"		/* never taken */
		"	add %[sum], %[sum], %[turns]\n"
		"	cmp %[turns], #0\n"
		"	b.ne 1f\n"		/* always taken */
		"	brk #0\n"
		"1:	add %[sum], %[sum], %[turns]\n"
		"	subs %[turns], %[turns], #1\n"
		"	b.ne 0b\n"
		"2:\n"
		: [turns] "+r"(turns), [sum] "+r"(sum) : : "cc");
}

void routine_add(uint64_t turns)
{
	__asm__ volatile(
		".balign 64\n"
		"0:	.rept 4\n"
		"	.irp sum, x8, x9, x10, x11, x12, x13, x14, x15\n"
		"	add \\sum, \\sum, %[step]\n"
		"	.endr\n"
		"	.endr\n"
		"	subs %[turns], %[turns], #1\n"
		"	b.ne 0b\n"
		: [turns] "+r"(turns)
		: [step] "r"(RANDOM_MULTIPLIER)
		: "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "cc");
}

/* A divider stops early when the quotient is short, so the dividend's top bit is set each time. */
void routine_divide(uint64_t turns)
{
	uint64_t value = RANDOM_MULTIPLIER;

	__asm__ volatile(
		".balign 64\n"
		"0:	.rept 16\n"
		"	orr %[value], %[value], #0x8000000000000000\n"
		"	udiv %[value], %[value], %[divisor]\n"
		"	.endr\n"
		"	subs %[turns], %[turns], #1\n"
		"	b.ne 0b\n"
		: [turns] "+r"(turns), [value] "+r"(value)
		: [divisor] "r"(7ULL)
		: "cc");
}

/* Work that fills the slots of a wrong path. */
#define FILLER							\
	"	.irp sum, x9, x10, x11, x9, x10, x11\n"		\
	"	add \\sum, \\sum, %[factor]\n"			\
	"	.endr\n"

/* The 16 places are copies of one turn, 128 bytes apart. */
uint64_t routine_jump(uint64_t turns, uint64_t seed)
{
	uint64_t first, pick;

	__asm__ volatile(
		"	adr %[first], 0f\n"
		"	.balign 128\n"
		"0:	.rept 16\n"
		"3:	hint #36\n"		/* bti j, by a name that every assembler knows */
		"	mul %[seed], %[seed], %[factor]\n"
		"	add %[seed], %[seed], #1\n"
		"	mul %[pick], %[seed], %[factor]\n"
		"	.rept 2\n"
		"	mul %[pick], %[pick], %[factor]\n"
		"	.endr\n"
		FILLER
		"	tbnz %[pick], #63, 1f\n"
		"	add x9, x9, %[factor]\n"
		"1:	mul %[pick], %[pick], %[pick]\n"
		"	.rept 3\n"
		"	mul %[pick], %[pick], %[factor]\n"
		"	.endr\n"
		"	lsr %[pick], %[pick], #60\n"
		"	add %[pick], %[first], %[pick], lsl #7\n"
		FILLER
		"	subs %[turns], %[turns], #1\n"
		"	b.eq 2f\n"
		"	br %[pick]\n"
		"	.org 3b + 128\n"	/* fails to assemble if a turn is too long */
		"	.endr\n"
		"2:\n"
		: [turns] "+r"(turns), [seed] "+r"(seed), [first] "=&r"(first), [pick] "=&r"(pick)
		: [factor] "r"(RANDOM_MULTIPLIER)
		: "x9", "x10", "x11", "cc");
	return seed;
}

void *routine_chase(uint64_t turns, void *start)
{
	__asm__ volatile(
		".balign 64\n"
		"0:	.rept %c[loads]\n"
		"	ldr %[at], [%[at]]\n"
		"	.endr\n"
		"	subs %[turns], %[turns], #1\n"
		"	b.ne 0b\n"
		: [turns] "+r"(turns), [at] "+r"(start)
		: [loads] "i"(CHASE_LOADS)
		: "cc", "memory");
	return start;
}

void routine_stream(const void *start, uint64_t lines)
{
	__asm__ volatile(
		".balign 16\n"
		"0:	ldr x9, [%[at]], %[line]\n"
		"	subs %[lines], %[lines], #1\n"
		"	b.ne 0b\n"
		: [lines] "+r"(lines), [at] "+r"(start)
		: [line] "i"(ROUTINE_LINE)
		: "x9", "cc", "memory");
}

/* clang-format on */

#define NOP 0xd503201fU
#define RETURN 0xd65f03c0U
#define BRANCH 0x14000000U
#define BRANCH_DISTANCE 0x03ffffffU /* in instructions, which reaches 128 MiB either way */

/* Instructions are little-endian even where data is not. */
void routine_write_line(void *line, const void *next)
{
	uint32_t *last = (uint32_t *)line + ROUTINE_LINE / sizeof(uint32_t) - 1;

	for (uint32_t *at = line; at < last; at++)
		*at = htole32(NOP);
	if (next)
		*last = htole32(BRANCH |
				((uint32_t)((const uint32_t *)next - last) & BRANCH_DISTANCE));
	else
		*last = htole32(RETURN);
	__builtin___clear_cache(line, (char *)line + ROUTINE_LINE);
}

#endif

#include <string.h>

#include "arch/routines.h"

#if defined(__x86_64__) && defined(__LP64__)

const bool host_has_routines = true;

/* clang-format off */

void routine_count(uint64_t turns)
{
	uint64_t sum = 0;

	__asm__ volatile(
		".balign 64\n"
		"0:	add %[turns], %[sum]\n"
		"	add %[turns], %[sum]\n"
		"	test %[turns], %[turns]\n"
		"	jz 2f\n"		/* never taken */
		"	add %[turns], %[sum]\n"
		"	test %[turns], %[turns]\n"
		"	jnz 1f\n"		/* always taken */
		"	ud2\n"
		"1:	add %[turns], %[sum]\n"
		"	dec %[turns]\n"
		"	jnz 0b\n"
		"2:\n"
		: [turns] "+r"(turns), [sum] "+r"(sum) : : "cc");
}

/* Registers are added, as newer cores fold a small constant away while they rename. */
void routine_add(uint64_t turns)
{
	__asm__ volatile(
		".balign 64\n"
		"0:	.rept 4\n"
		"	.irp sum, rax, rcx, rdx, rsi, r8, r9, r10, r11\n"
		"	add %[step], %%\\sum\n"
		"	.endr\n"
		"	.endr\n"
		"	dec %[turns]\n"
		"	jnz 0b\n"
		: [turns] "+r"(turns)
		: [step] "r"(RANDOM_MULTIPLIER)
		: "rax", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "cc");
}

/*
 * Before Ice Lake a 64-bit division is dozens of operations from microcode, which would count as
 * retiring, so these have 32 bits. The remainder is the top of the next dividend: that keeps the
 * quotient long, and it cannot overflow.
 */
void routine_divide(uint64_t turns)
{
	uint32_t low = 0x9e3779b9, high = 1;

	__asm__ volatile(
		".balign 64\n"
		"0:	.rept 16\n"
		"	div %[divisor]\n"
		"	.endr\n"
		"	dec %[turns]\n"
		"	jnz 0b\n"
		: [turns] "+r"(turns), "+a"(low), "+d"(high)
		: [divisor] "r"(0x7fffffedU)
		: "cc");
}

/* Work that fills the slots of a wrong path. */
#define FILLER							\
	"	.irp sum, r8, r9, r10, r8, r9, r10\n"		\
	"	add %[factor], %%\\sum\n"			\
	"	.endr\n"

/* The 16 places are copies of one turn, 128 bytes apart. */
uint64_t routine_jump(uint64_t turns, uint64_t seed)
{
	uint64_t first, pick;

	__asm__ volatile(
		"	lea 0f(%%rip), %[first]\n"
		"	.balign 128\n"
		"0:	.rept 16\n"
		"3:	imul %[factor], %[seed]\n"
		"	inc %[seed]\n"
		"	mov %[seed], %[pick]\n"
		"	.rept 3\n"
		"	imul %[factor], %[pick]\n"
		"	.endr\n"
		FILLER
		"	test %[pick], %[pick]\n"
		"	js 1f\n"
		"	add %[factor], %%r8\n"
		"1:	imul %[pick], %[pick]\n"
		"	.rept 3\n"
		"	imul %[factor], %[pick]\n"
		"	.endr\n"
		"	shr $60, %[pick]\n"
		"	shl $7, %[pick]\n"
		"	add %[first], %[pick]\n"
		FILLER
		"	dec %[turns]\n"
		"	jz 2f\n"
		"	notrack jmp *%[pick]\n"
		"	.org 3b + 128, 0x90\n"	/* fails to assemble if a turn is too long */
		"	.endr\n"
		"2:\n"
		: [turns] "+r"(turns), [seed] "+r"(seed), [first] "=&r"(first), [pick] "=&r"(pick)
		: [factor] "r"(RANDOM_MULTIPLIER)
		: "r8", "r9", "r10", "cc");
	return seed;
}

void *routine_chase(uint64_t turns, void *start)
{
	__asm__ volatile(
		".balign 64\n"
		"0:	.rept %c[loads]\n"
		"	mov (%[at]), %[at]\n"
		"	.endr\n"
		"	dec %[turns]\n"
		"	jnz 0b\n"
		: [turns] "+r"(turns), [at] "+a"(start)
		: [loads] "i"(CHASE_LOADS)
		: "cc", "memory");
	return start;
}

void routine_stream(const void *start, uint64_t lines)
{
	__asm__ volatile(
		".balign 16\n"
		"0:	mov (%[at]), %%eax\n"
		"	add %[line], %[at]\n"
		"	dec %[lines]\n"
		"	jnz 0b\n"
		: [lines] "+r"(lines), [at] "+r"(start)
		: [line] "i"(ROUTINE_LINE)
		: "rax", "cc", "memory");
}

/* clang-format on */

/* Long NOPs make many bytes to fetch for few slots. This is the longest that needs no prefix. */
void routine_write_line(void *line, const void *next)
{
	enum {
		NOPS = 7,
		JUMP = 0xe9,
		RETURN = 0xc3,
		TRAP = 0xcc
	};
	static const uint8_t nop[] = { 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0 };
	uint8_t *at = line;
	int32_t distance;

	memset(line, TRAP, ROUTINE_LINE);
	for (int i = 0; i < NOPS; i++, at += sizeof(nop))
		memcpy(at, nop, sizeof(nop));
	if (!next) {
		*at = RETURN;
		return;
	}
	*at++ = JUMP;
	distance = (int32_t)((const uint8_t *)next - (at + sizeof(distance)));
	memcpy(at, &distance, sizeof(distance));
}

#endif

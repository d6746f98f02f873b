/*
 * Runs the routines of `test --hardware` that the guest's counters cannot judge, and prints what
 * they came to. A wrong jump or encoding would crash it.
 */
#include <stdio.h>
#include <sys/mman.h>

#include "../../arch/routines.h"

enum {
	CODE_SIZE = 64 << 20,
	LINKS = 7
};

/* The jumps are the longest that there can be, one each way. */
static int run_code(void)
{
	char *code =
		mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *last;

	if (code == MAP_FAILED)
		return 1;
	last = code + CODE_SIZE - ROUTINE_LINE;
	routine_write_line(code, last);
	routine_write_line(last, code + ROUTINE_LINE);
	routine_write_line(code + ROUTINE_LINE, NULL);
	if (mprotect(code, CODE_SIZE, PROT_READ | PROT_EXEC))
		return 1;
	((void (*)(void))code)();
	return 0;
}

int main(void)
{
	static char lines[4 * ROUTINE_LINE];
	void *ring[LINKS];

	for (int i = 0; i < LINKS; i++)
		ring[i] = &ring[(i + 1) % LINKS];
	routine_stream(lines, 4);
	printf("{\"name\":\"seed\",\"value\":%llu}\n", (unsigned long long)routine_jump(1000, 5));
	printf("{\"name\":\"link\",\"value\":%td}\n", (void **)routine_chase(3, ring) - ring);
	return run_code();
}

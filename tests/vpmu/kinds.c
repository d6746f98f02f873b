/*
 * A workload with a known top-down under vpmu. Each function but light() spends 72% of its slots
 * on the kind that it is named for, and 28% on light operations.
 *
 *	kinds [-r ROUNDS] [-t THREADS] [-f PROCESSES] KIND:MS...
 *
 * The phases run in order, ROUNDS times over, in each thread of each process. KIND is a function's
 * name, or sleep.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_PHASES 4096

/* A turn is 100 slots, or 100 ns: the `length` instructions of `text` three times, in `total`. */
#define KIND(name, text, length, total)                                                   \
	__attribute__((noinline)) void name(long turns)                                   \
	{                                                                                 \
		void *self = &self;                                                       \
		long a = 1, d = 0;                                                        \
                                                                                          \
		__asm__ volatile("0: .rept 3\n" text "\n.endr\n"                          \
				 ".rept " #total " - 3 * " #length " - 2\n nop\n .endr\n" \
				 "dec %0\n jnz 0b"                                        \
				 : "+c"(turns), "+b"(self), "+a"(a), "+d"(d)              \
				 : "D"(1L)                                                \
				 : "rsi", "memory");                                      \
	}

KIND(light, "nop", 1, 100)
KIND(heavy, "mul %%rdi", 1, 28)
KIND(mispredict, "lea 1f(%%rip), %%rsi\n jmp *%%rsi\n 1:", 2, 28)
KIND(clear, "mfence", 1, 28)
KIND(latency, "nopl (%%rax)", 1, 28)
KIND(bandwidth, "xchg %%ax, %%ax", 1, 28)
KIND(memory, "mov (%%rbx), %%rbx", 1, 28)
KIND(core, "div %%rdi", 1, 28)

static void idle(long turns)
{
	usleep(turns / 10);
}

static const struct {
	const char *name;
	void (*run)(long turns);
} kinds[] = { { "light", light },   { "heavy", heavy },	    { "mispredict", mispredict },
	      { "clear", clear },   { "latency", latency }, { "bandwidth", bandwidth },
	      { "memory", memory }, { "core", core },	    { "sleep", idle } };

static struct {
	void (*run)(long turns);
	long turns;
} phases[MAX_PHASES];
static int phase_count, rounds = 1;

static _Noreturn void usage(void)
{
	fputs("usage: kinds [-r ROUNDS] [-t THREADS] [-f PROCESSES] KIND:MS...\n", stderr);
	exit(2);
}

static void add_phase(const char *text)
{
	char name[16];
	double ms;

	if (phase_count == MAX_PHASES || sscanf(text, "%15[a-z]:%lf", name, &ms) != 2 || ms < 1e-4)
		usage();
	for (size_t k = 0; k < sizeof(kinds) / sizeof(*kinds); k++)
		if (!strcmp(name, kinds[k].name))
			phases[phase_count].run = kinds[k].run;
	if (!phases[phase_count].run)
		usage();
	/* NOLINTNEXTLINE(bugprone-incorrect-roundings): it is positive, and libm is slow to load */
	phases[phase_count++].turns = ms * 1e4 + 0.5;
}

static void *work(void *unused)
{
	for (int round = 0; round < rounds; round++)
		for (int p = 0; p < phase_count; p++)
			phases[p].run(phases[p].turns);
	return unused;
}

int main(int argc, char **argv)
{
	int threads = 1, processes = 1, option;
	pthread_t ids[64];

	while ((option = getopt(argc, argv, "r:t:f:")) != -1) {
		if (option == 'r')
			rounds = atoi(optarg);
		else if (option == 't')
			threads = atoi(optarg);
		else if (option == 'f')
			processes = atoi(optarg);
		else
			usage();
	}
	if (optind == argc || threads > 64)
		usage();
	while (optind < argc)
		add_phase(argv[optind++]);
	while (--processes > 0 && fork())
		;
	for (int t = 1; t < threads; t++)
		pthread_create(&ids[t], NULL, work, NULL);
	work(NULL);
	for (int t = 1; t < threads; t++)
		pthread_join(ids[t], NULL);
	while (wait(NULL) > 0)
		;
}

/*
 * Says where some code is, and waits for its input to end. An argument is a library to open. With
 * JIT in the environment it also maps anonymous code, and names that in its map.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void generate(const char *name)
{
	void *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "wx");
	if (!map)
		exit(1);
	fprintf(map, "%p 100 %s\n", code, name);
	fclose(map);
	printf("jit %p ", code);
}

int main(int argc, char **argv)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW);
	const char *jit = getenv("JIT");
	char pid[32] = "";

	/* /proc is the outer one, so this is the pid outside any namespace. */
	if (readlink("/proc/self", pid, sizeof(pid) - 1) < 0)
		return 1;
	printf("pid %lx main %p ", strtoul(pid, NULL, 10), (void *)main);
	printf("qsort %p ", dlsym(RTLD_DEFAULT, "qsort"));
	if (vdso)
		printf("clock %lx ", (unsigned long)dlsym(vdso, "__vdso_clock_gettime") |
					     (unsigned long)dlsym(vdso, "__kernel_clock_gettime"));
	if (argc > 1)
		printf("exported %p ", dlsym(dlopen(argv[1], RTLD_NOW), "exported"));
	if (jit)
		generate(jit);
	puts("");
	fflush(stdout);
	return getchar() != EOF;
}

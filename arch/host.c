/* What only the processor that we run on can tell. */
#include "arch/arch.h"
#include "base/text.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

const char *host_cpuid(struct arena *arena, int cpu, const char *(*read)(void *, const char *),
		       void *reader)
{
	unsigned vendor[3], signature, unused[3], family, model;

	(void)cpu, (void)read, (void)reader;
	/* The name's three words are in ebx, edx and ecx, in that order. */
	__cpuid(0, unused[0], vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused[0], unused[1], unused[2]);
	/* Both numbers have an extension, which counts only in the later families. */
	family = signature >> 8 & 0xf;
	model = signature >> 4 & 0xf;
	if (family >= 6)
		model |= signature >> 12 & 0xf0;
	if (family == 0xf)
		family += signature >> 20 & 0xff;
	return arena_printf(arena, "%.12s-%u-%X-%X", (const char *)vendor, family, model,
			    signature & 0xf);
}

uint64_t host_tsc_frequency(void)
{
	unsigned denominator, numerator, crystal, unused;

	if (!__get_cpuid(0x15, &denominator, &numerator, &crystal, &unused) || !denominator)
		return 0;
	return (uint64_t)crystal * numerator / denominator;
}

bool host_is_guest(void)
{
	unsigned unused[3], features;

	__cpuid(1, unused[0], unused[1], features, unused[2]);
	return features >> 31; /* the hypervisor bit */
}

const bool host_reads_counters = true;

uint64_t host_read_counter(uint32_t index)
{
	return __builtin_ia32_rdpmc((int)index);
}

uint64_t host_read_clock(void)
{
	return __builtin_ia32_rdtsc();
}

#else

uint64_t host_tsc_frequency(void)
{
	return 0;
}

bool host_is_guest(void)
{
	return false;
}

#if defined(__aarch64__)

const char *host_cpuid(struct arena *arena, int cpu, const char *(*read)(void *, const char *),
		       void *reader)
{
	return read(reader, arena_printf(arena, "sys/devices/system/cpu/cpu%d/regs/%s", cpu,
					 "identification/midr_el1"));
}

const bool host_reads_counters = true;

/* A system register is named in the instruction, so each counter needs its own. */
#define COUNTER(n)                                                            \
	case n:                                                               \
		__asm__ volatile("mrs %0, pmevcntr" #n "_el0" : "=r"(value)); \
		break;
#define COUNTERS(a, b, c, d, e) COUNTER(a) COUNTER(b) COUNTER(c) COUNTER(d) COUNTER(e)

uint64_t host_read_counter(uint32_t index)
{
	uint64_t value = 0;

	switch (index) {
		COUNTERS(0, 1, 2, 3, 4)
		COUNTERS(5, 6, 7, 8, 9)
		COUNTERS(10, 11, 12, 13, 14)
		COUNTERS(15, 16, 17, 18, 19)
		COUNTERS(20, 21, 22, 23, 24)
		COUNTERS(25, 26, 27, 28, 29)
		COUNTER(30)
	case 31:
		__asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value));
		break;
	case 32: /* PMICNTR_EL0, which older assemblers do not know by name */
		__asm__ volatile("mrs %0, s3_3_c9_c4_0" : "=r"(value));
		break;
	}
	return value;
}

uint64_t host_read_clock(void)
{
	uint64_t value;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(value));
	return value;
}

#else

const bool host_reads_counters = false;

uint64_t host_read_counter(uint32_t index)
{
	(void)index;
	return 0;
}

uint64_t host_read_clock(void)
{
	return 0;
}

#if defined(__powerpc__)
#include <sys/auxv.h>

/* In a compatibility mode only the architected events can be relied on. */
const char *host_cpuid(struct arena *arena, int cpu, const char *(*read)(void *, const char *),
		       void *reader)
{
	unsigned long version;

	(void)cpu, (void)read, (void)reader;
	if (!same((const char *)getauxval(AT_PLATFORM), (const char *)getauxval(AT_BASE_PLATFORM)))
		return "0x00ffffff";
	__asm__ volatile("mfpvr %0" : "=r"(version));
	return arena_printf(arena, "0x%08lx", version & 0xffffffff);
}

#else

/* Add the words that follow `label`, up to the end of its line or `most` of them. */
static void add_words(struct arena *arena, strings *id, const char *text, const char *label,
		      size_t most)
{
	const char *at = text ? strstr(text, label) : NULL;
	strings words;

	if (!at)
		return;
	at += strlen(label);
	words = text_split(arena, arena_text(arena, at, strcspn(at, "\n")), " \t:");
	for (size_t i = 0; i < MIN(words.count, most); i++)
		PUSH(arena, *id, words.at[i]);
}

static const char *s390_cpuid(struct arena *arena, const char *sysinfo, const char *service_levels)
{
	const char *facility = strstr(or_else(service_levels, ""), "CPU-MF: Counter facility");
	strings id = { 0 };

	add_words(arena, &id, sysinfo, "Manufacturer:", 1);
	add_words(arena, &id, sysinfo, "Type:", 1);
	add_words(arena, &id, sysinfo, "Model:", SIZE_MAX);
	add_words(arena, &id, facility, "version=", 1);
	add_words(arena, &id, facility, "authorization=", 1);
	return text_join(arena, id, ",");
}

static const char *riscv_cpuid(struct arena *arena, const char *cpuinfo)
{
	strings id = { 0 };

	add_words(arena, &id, cpuinfo, "mvendorid", 1);
	add_words(arena, &id, cpuinfo, "marchid", 1);
	add_words(arena, &id, cpuinfo, "mimpid", 1);
	return id.count == 3 ? text_join(arena, id, "-") : NULL;
}

const char *host_cpuid(struct arena *arena, int cpu, const char *(*read)(void *, const char *),
		       void *reader)
{
	const char *sysinfo = read(reader, "proc/sysinfo");

	(void)cpu;
	if (sysinfo)
		return s390_cpuid(arena, sysinfo, read(reader, "proc/service_levels"));
	return riscv_cpuid(arena, read(reader, "proc/cpuinfo"));
}

#endif
#endif
#endif

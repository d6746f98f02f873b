/* What each common name means. How a CPU measures it is in that CPU's table. */
#include "base/text.h"
#include "catalog/common.h"

#define NO_SLOTS "this CPU has no events that divide up its pipeline's slots"
#define NO_SPLIT \
	"this core has no events that divide the back end's slots between memory and the core"
#define NO_WALKS "this CPU has no event for page table walks"
#define SLOTS                                                                                    \
	"With SMT, Intel divides the slots that a thread was given, so the four of level 1 add " \
	"up to 100%. AMD divides all the core's slots, and smt_contention has the rest."
#define SPLIT                                                                                   \
	"Intel counts these slots from Golden Cove on. Its earlier cores, AMD and Arm divide "  \
	"backend_bound in the ratio of stalled cycles. On AMD only loads count as memory. The " \
	"tma_core_bound of Intel's E-cores means something narrower, and is not core_bound."

static const struct common_name vocabulary[] = {
	{ .name = "ipc",
	  .scale_unit = "1per cycle",
	  .meaning = "Instructions completed in an average cycle",
	  .differences =
		  "The same work takes a different number of instructions on x86 and on Arm.",
	  .generic = "instructions / cpu\\-cycles" },
	{ .name = "frequency",
	  .scale_unit = "1GHz",
	  .meaning = "Average clock frequency while not idle",
	  .differences = "Intel and AMD compare the core's clock with a steady one that also stops "
			 "when idle. Arm divides cycles by CPU time, so idle time lowers it for "
			 "whole CPUs, as does the kernel's time if only user mode is counted.",
	  .is_over_time = true },
	{ .name = "retiring",
	  .scale_unit = "100%",
	  .meaning = "Share of the pipeline's slots spent on instructions that ran to completion",
	  .differences = SLOTS,
	  .lack = NO_SLOTS,
	  .part_of = SLOTS_WHOLE },
	{ .name = "bad_speculation",
	  .scale_unit = "100%",
	  .meaning = "Share of the pipeline's slots lost to wrong guesses",
	  .differences = "Intel and Neoverse include the recovery from a wrong guess. AMD and "
			 "AmpereOne count only the discarded work, and leave the recovery to "
			 "frontend_bound. " SLOTS,
	  .lack = NO_SLOTS,
	  .part_of = SLOTS_WHOLE },
	{ .name = "frontend_bound",
	  .scale_unit = "100%",
	  .meaning = "Share of the pipeline's slots left empty for want of instructions",
	  .differences = "On AMD and AmpereOne it includes the recovery from wrong guesses. " SLOTS,
	  .lack = NO_SLOTS,
	  .part_of = SLOTS_WHOLE },
	{ .name = "backend_bound",
	  .scale_unit = "100%",
	  .meaning = "Share of the pipeline's slots left empty behind unfinished instructions",
	  .differences = SLOTS,
	  .lack = NO_SLOTS,
	  .part_of = SLOTS_WHOLE },
	{ .name = "memory_bound",
	  .scale_unit = "100%",
	  .meaning = "Share of the pipeline's slots lost waiting for the caches or memory",
	  .differences = SPLIT,
	  .lack = NO_SPLIT,
	  .part_of = "backend_bound" },
	{ .name = "core_bound",
	  .scale_unit = "100%",
	  .meaning = "Share of the pipeline's slots lost waiting for computation",
	  .differences = SPLIT,
	  .lack = NO_SPLIT,
	  .part_of = "backend_bound" },
	{ .name = "branch_mpki",
	  .scale_unit = "1MPKI",
	  .meaning = "Wrongly predicted branches, in a thousand instructions",
	  .differences = "The Cortex-A72 also counts branches that were later discarded.",
	  .generic = "1e3 * branch\\-misses / instructions" },
	{ .name = "l1d_mpki",
	  .scale_unit = "1MPKI",
	  .meaning = "Lines brought into the level 1 data cache, in a thousand instructions",
	  .differences = "Intel's P-cores and AMD include prefetches. Intel's E-cores count only "
			 "completed loads that missed. From Lunar Lake on, the P-cores have a "
			 "level 0 cache in front of this one." },
	{ .name = "l1i_mpki",
	  .scale_unit = "1MPKI",
	  .meaning = "Misses of the level 1 instruction cache, in a thousand instructions",
	  .differences = "Intel's P-cores and AMD count the lines asked of level 2, with "
			 "prefetches. Intel's E-cores and Arm count fetches that missed." },
	{ .name = "l2_mpki",
	  .scale_unit = "1MPKI",
	  .meaning = "Misses of the level 2 cache, for data and code, in a thousand instructions",
	  .differences = "Intel's P-cores and AMD include the cache's own prefetches. Intel's "
			 "E-cores count the requests of the core, and Arm the refills that they "
			 "cause." },
	{ .name = "llc_mpki",
	  .scale_unit = "1MPKI",
	  .meaning = "Misses of the last-level cache, in a thousand instructions",
	  .differences = "Intel counts all of a core's requests. AMD counts data and prefetches "
			 "that came from beyond the core's own level 3 cache, but not code. "
			 "Neoverse and the Cortex-A76 count reads, and firmware decides whether a "
			 "system cache is their last level.",
	  .lack = "this CPU's cores have no event for misses of the system's cache" },
	{ .name = "dtlb_mpki",
	  .scale_unit = "1MPKI",
	  .meaning = "Page table walks for loads and stores, in a thousand instructions",
	  .differences = "Intel counts the walks that finished, and AMD and Arm those that began.",
	  .lack = NO_WALKS },
	{ .name = "itlb_mpki",
	  .scale_unit = "1MPKI",
	  .meaning = "Page table walks for instruction fetches, in a thousand instructions",
	  .differences = "Intel counts the walks that finished, and AMD and Arm those that began.",
	  .lack = NO_WALKS },
	{ .name = "gflops",
	  .scale_unit = "1GFLOP/s",
	  .meaning = "Billions of floating-point operations in a second of elapsed time",
	  .differences =
		  "Each element of a vector counts, and a multiply-add counts twice. Intel's "
		  "P-cores and AMD leave out x87 and AMX. Of Intel's P-cores, only Sapphire "
		  "and Emerald Rapids include half precision. Arm includes operations that "
		  "were later discarded, and takes SVE vectors at their full length.",
	  .lack = "this core has no event that counts floating-point operations",
	  .adds_up = true },
	{ .name = "memory_bandwidth",
	  .scale_unit = "1MB/s",
	  .meaning = "Rate at which data is read from and written to DRAM",
	  .differences =
		  "x86 counts at the memory controllers, for the whole machine; Skylake, Ice "
		  "Lake and Rocket Lake clients count the requests on their way there. Arm "
		  "has an estimate from the cores' last-level misses, which lacks writes "
		  "and devices.",
	  .lack = "this CPU's cores have no event for the traffic that reaches memory",
	  .of_system = true },
	{ .name = "remote_memory_share",
	  .scale_unit = "100%",
	  .meaning = "Of the reads from memory, the share that went to another node",
	  .differences =
		  "Intel counts reads for another socket, over the whole machine. AMD counts "
		  "level 1 fills from another NUMA node, which may be on the same socket. "
		  "Arm divides all accesses to another chip by the reads that missed the "
		  "last-level cache.",
	  .lack = "this CPU is made for one memory node, or has no event for reads from another",
	  .of_system = true },
	{ .name = "package_power",
	  .scale_unit = "1W",
	  .meaning = "Average power drawn by the processor packages",
	  .differences = "Each vendor's own meter gives it, and decides what belongs to a package.",
	  .lack = "this CPU has no energy counter among its perf events",
	  .generic = "power@energy\\-pkg@ / 4294967296 / duration_time",
	  .of_system = true },
};

const struct common_name *common_name_at(size_t index)
{
	return index < LENGTH(vocabulary) ? &vocabulary[index] : NULL;
}

const struct common_name *common_name_find(const char *name)
{
	for (size_t i = 0; name && i < LENGTH(vocabulary); i++)
		if (same_name(vocabulary[i].name, name))
			return &vocabulary[i];
	return NULL;
}

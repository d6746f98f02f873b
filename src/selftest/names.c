#include "selftest/names.h"

#include "base/text.h"

/*
 * The kernel's generic name if there is one, then Intel's, AMD's and Arm's. The text is held in
 * place, as pointers would have to be relocated whenever the program starts.
 */
static const char names[INDICATOR_COUNT][160] = {
	[INSTRUCTIONS] = "instructions INST_RETIRED.ANY INST_RETIRED.ANY_P ex_ret_instr "
			 "INST_RETIRED",
	[BRANCHES] = "branches BR_INST_RETIRED.ALL_BRANCHES ex_ret_brn BR_RETIRED",
	[CYCLES] = "cycles CPU_CLK_UNHALTED.THREAD CPU_CLK_UNHALTED.THREAD_P "
		   "CPU_CLK_UNHALTED.CORE CPU_CLK_UNHALTED.CORE_P ls_not_halted_cyc CPU_CYCLES",
	[REFERENCE_CYCLES] = "ref-cycles CPU_CLK_UNHALTED.REF_TSC",

	[IPC] = "insn_per_cycle tma_info_thread_ipc tma_info_core_ipc ipc",
	[RETIRING] = "tma_retiring retiring",
	[BAD_SPECULATION] = "tma_bad_speculation bad_speculation",
	[FRONTEND_BOUND] = "tma_frontend_bound frontend_bound frontend_stalled_cycles",
	[BACKEND_BOUND] = "tma_backend_bound backend_bound backend_stalled_cycles",
	[SMT_CONTENTION] = "smt_contention",
	[LIGHT_OPERATIONS] = "tma_light_operations retiring_fastpath retiring_from_fastpath",
	[BRANCH_MISPREDICTS] = "tma_branch_mispredicts bad_speculation_mispredicts "
			       "bad_speculation_from_mispredicts",
	[FETCH_LATENCY] = "tma_fetch_latency tma_ifetch_latency frontend_bound_latency "
			  "frontend_bound_by_latency",
	[MEMORY_BOUND] = "tma_memory_bound backend_bound_memory backend_bound_by_memory "
			 "backend_mem_bound",
	[CORE_BOUND] = "tma_core_bound backend_bound_cpu backend_bound_by_cpu backend_core_bound",
	[BRANCH_MISS_RATIO] = "branch_miss_rate branch_misprediction_ratio "
			      "tma_info_br_mispredict_bound_branch_mispredict_ratio "
			      "branch_misprediction_rate",
	[L1_MISSES] = "tma_info_memory_l1mpki l1d_load_mpki all_l1_data_cache_fills_pti "
		      "l2_cache_accesses_from_l1_dc_misses_pti l1d_cache_mpki",
	[L2_MISSES] = "tma_info_memory_l2mpki l2_load_mpki l2_cache_misses_from_l1_dc_miss_pti "
		      "l2_cache_mpki",
	[LLC_MISSES] = "tma_info_memory_l3mpki llc_mpki l1_data_cache_fills_from_memory_pti "
		       "ll_cache_read_mpki",
	[DTLB_MISSES] = "tma_info_memory_tlb_load_stlb_mpki dtlb_load_mpki l2_dtlb_misses_pti "
			"dtlb_mpki",
	[ITLB_MISSES] = "tma_info_memory_tlb_code_stlb_mpki l2_itlb_misses_pti itlb_mpki",
	[MEMORY_BANDWIDTH] = "memory_bandwidth_read umc_mem_read_bandwidth memory_bandwidth_total",
};

strings names_of(struct arena *arena, const struct tables *tables, enum indicator indicator,
		 const struct pmu *core)
{
	enum name_kind kind = indicator < FIRST_METRIC ? NAME_EVENT : NAME_METRIC;
	strings all = text_split(arena, names[indicator], " "), defined = { 0 };

	EACH(name, all)
		if (tables_have(tables, kind, *name, core))
			PUSH(arena, defined, *name);
	return defined;
}

const char *names_missing(struct arena *arena, enum indicator indicator)
{
	return arena_printf(arena, "the tables for this CPU have no %s like %s",
			    indicator < FIRST_METRIC ? "event" : "metric",
			    text_split(arena, names[indicator], " ").at[0]);
}

/* Some kernels give the generic event the code of PC_WRITE_RETIRED, for which Arm allows that. */
bool name_may_omit_untaken(const struct tables *tables, const char *name)
{
	return tables->machine->arch == &arch_arm64 &&
	       list_has_name("branches;branch_miss_rate", name);
}

/* run_cnt: the runs of a BPF program, which its profiler counts along with the other events. */
#include "tool/tool.h"

static const struct reason *refusal(uint64_t code, const struct target *target)
{
	(void)code;
	if (target->kind != TARGET_BPF_PROGRAM)
		return reason_of(REASON_NEEDS_BPF_PROGRAM);
	return NULL;
}

const struct provider bpf_runs_provider = {
	.codes = { { .first = 0x101, .count = 1 } },
	.counted_by_bpf = true,
	.refusal = refusal,
};

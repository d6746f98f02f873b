#include "tool/tool.h"

#define PROVIDERS(ROW)                 \
	ROW(duration_provider)         \
	ROW(cpu_time_provider)         \
	ROW(constant_provider)         \
	ROW(bpf_runs_provider)         \
	ROW(network_provider)          \
	ROW(memory_provider)           \
	ROW(resource_provider)         \
	ROW(pressure_provider)         \
	ROW(cgroup_memory_provider)    \
	ROW(cgroup_quota_provider)     \
	ROW(cgroup_throttled_provider) \
	ROW(wall_time_provider)

#define DECLARE(name) extern const struct provider name;
#define ADDRESS(name) &(name),

PROVIDERS(DECLARE)

static const struct provider *const providers[] = { PROVIDERS(ADDRESS) };

static const struct reason *refuse_unknown(uint64_t code, const struct target *target)
{
	(void)code;
	(void)target;
	return reason_of(REASON_UNKNOWN_TOOL_EVENT);
}

static const struct provider unknown_provider = { .refusal = refuse_unknown };

static bool has_code(const struct provider *provider, uint64_t code)
{
	for (size_t i = 0; i < LENGTH(provider->codes); i++) {
		struct code_range range = provider->codes[i];

		if (code >= range.first && code < range.first + range.count)
			return true;
	}
	return false;
}

const struct provider *provider_of(uint64_t code)
{
	for (size_t i = 0; i < LENGTH(providers); i++)
		if (has_code(providers[i], code))
			return providers[i];
	return &unknown_provider;
}

const struct reason *tool_refusal(uint64_t code, const struct target *target)
{
	static const struct target workload = { .kind = TARGET_WORKLOAD };
	const struct provider *provider = provider_of(code);

	if (!provider->refusal)
		return NULL;
	if (target->is_example && !provider->refusal(code, &workload))
		return NULL;
	return provider->refusal(code, target);
}

const struct reason *refuse_bpf_program(const struct target *target)
{
	return target->kind == TARGET_BPF_PROGRAM ? reason_of(REASON_NOT_FOR_BPF_PROGRAM) : NULL;
}

const struct reason *refuse_all_but_machine(const struct target *target)
{
	if (target->kind == TARGET_BPF_PROGRAM)
		return refuse_bpf_program(target);
	if (target->kind != TARGET_CPUS || target->cgroups.count)
		return reason_of(REASON_NEEDS_MACHINE);
	return NULL;
}

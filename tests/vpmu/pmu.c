/* A QEMU plugin that gives an emulated x86 CPU the counters of a real one. See README.md. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"
#include "qemu.h"

#define BIT(n) (1ull << (n))
#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define UNUSED __attribute__((unused))
#define MAX_CPUS 16
#define WRAP BIT(48)

/* The general counters come first. */
enum {
	FIXED = 8,
	SLOTS_COUNTER = FIXED + 3,
	COUNTERS
};

/* Offcore 0 and 1, load latency and front end, which each qualify an event; and DEBUGCTL. */
static const uint32_t extra_msrs[] = { 0x1a6, 0x1a7, 0x3f6, 0x3f7, 0x1d9 };

struct core {
	const struct event *events;
	unsigned width, general, fixed;
	uint16_t qualified[4]; /* the event that goes with each extra register */
	bool metrics;
};

static const struct core golden_cove = {
	.events = golden_cove_events,
	.width = 6,
	.general = 8,
	.fixed = 4,
	.qualified = { 0x12a, 0x12b, 0x1cd, 0x1c6 },
	.metrics = true,
};
static const struct core golden_cove_guest = {
	.events = golden_cove_events,
	.width = 6,
	.general = 8,
	.fixed = 3,
};
static const struct core gracemont = {
	.events = gracemont_events,
	.width = 5,
	.general = 6,
	.fixed = 3,
	.qualified = { 0x1b7, 0x2b7, 0x5d0 },
};
static const struct core skylake = {
	.events = skylake_events,
	.width = 4,
	.general = 4,
	.fixed = 3,
	.qualified = { 0x1b7, 0x1bb, 0x1cd, 0x1c6 },
};
static const struct core zen4 = {
	.events = zen4_events,
	.width = 6,
	.general = 6,
};

static const struct machine {
	const char *name;
	const struct core *big, *small;
	unsigned version; /* of Intel's architectural PMU; 0 on AMD */
	bool guest;
} machines[] = {
	{ .name = "sapphirerapids", .big = &golden_cove, .version = 5 },
	{ .name = "sapphirerapids-vm", .big = &golden_cove_guest, .version = 2, .guest = true },
	{ .name = "skylakex", .big = &skylake, .version = 4 },
	{ .name = "skylakex-vm", .big = &skylake, .version = 2, .guest = true },
	{ .name = "alderlake", .big = &golden_cove, .small = &gracemont, .version = 5 },
	{ .name = "amdzen4", .big = &zen4 },
}, *machine;

struct block {
	uint32_t tallies[TALLIES], slots;
	bool kernel, pauses;
	unsigned length;
	struct {
		uint16_t offset, kinds;
	} insns[];
};

struct counter {
	uint64_t select, value, fraction;
	uint32_t weights[TALLIES];
	bool levels[2], any_thread, interrupts; /* decoded from the control registers */
};

static struct cpu {
	const struct core *core;
	void *qemu;
	struct cpu *sibling;
	const struct block *block;   /* the one that is running */
	int64_t pending[2][TALLIES]; /* user and kernel work that no counter has seen yet */
	int64_t quiet;		     /* slots in which no counter can overflow */
	int64_t debt;		     /* slots that the clock has not been charged for */
	struct counter counters[COUNTERS];
	uint64_t control, status, fixed_control, extra[COUNT(extra_msrs)], busy;
	double metrics[8];
} cpus[MAX_CPUS];

static unsigned big_cpus, threads = 1;
static bool driver_started;

/* When CPUs share a thread, the index that a block's callbacks get is that of its translator. */
static struct cpu *this_cpu(void)
{
	struct cpu *cpu = cpus;

	while (cpu->qemu != current_cpu)
		cpu++;
	return cpu;
}

/* Counting */

static const unsigned metric_tallies[8] = { RETIRING,	  BAD,	      FRONT,
					    BACK,	  ONE(HEAVY), ONE(MISPREDICT),
					    ONE(LATENCY), ONE(MEMORY) };

static unsigned global_bit(int index)
{
	return index < FIXED ? index : 32 + index - FIXED;
}

static int64_t sum(const int64_t *tallies, unsigned which)
{
	int64_t total = 0;

	for (int t = 0; t < TALLIES; t++)
		total += which & ONE(t) ? tallies[t] : 0;
	return total;
}

static void count(struct cpu *cpu, int index, int64_t work[2][TALLIES])
{
	struct counter *counter = &cpu->counters[index];

	if (!(cpu->control & BIT(global_bit(index))))
		return;
	for (int level = 0; level < 2; level++) {
		if (!counter->levels[level])
			continue;
		for (int t = 0; t < TALLIES; t++)
			counter->fraction += work[level][t] * counter->weights[t];
		for (int m = 0; m < 8 && index == SLOTS_COUNTER && cpu->control & BIT(48); m++)
			cpu->metrics[m] += sum(work[level], metric_tallies[m]);
	}
	counter->value += counter->fraction / SCALE;
	counter->fraction %= SCALE;
	if (counter->value >= WRAP) {
		counter->value %= WRAP;
		cpu->status |= BIT(global_bit(index));
		if (counter->interrupts)
			tcg_handle_interrupt(cpu->qemu, INTERRUPT_NMI);
	}
}

static void settle(struct cpu *cpu)
{
	for (int i = 0; i < COUNTERS; i++) {
		count(cpu, i, cpu->pending);
		if (cpu->sibling && cpu->sibling->counters[i].any_thread)
			count(cpu->sibling, i, cpu->pending);
	}
	cpu->busy += sum(cpu->pending[0], SLOTS) + sum(cpu->pending[1], SLOTS);
	memset(cpu->pending, 0, sizeof(cpu->pending));
}

/* No event happens more than once in a slot, which bounds the wait for an overflow. */
static void plan(struct cpu *cpu)
{
	cpu->quiet = WRAP;
	for (int i = 0; i < COUNTERS; i++) {
		int64_t left = WRAP - cpu->counters[i].value;

		if (cpu->counters[i].interrupts && cpu->control & BIT(global_bit(i)) &&
		    left < cpu->quiet)
			cpu->quiet = left;
	}
}

/* Time */

static size_t budget_at, registers_at;

/*
 * Find QEMU's instruction budget by the flag beside it, which an interrupt sets. Spending the
 * budget moves the guest's clocks. The CPU's registers follow it.
 */
static void find_budget(uint16_t *cpu)
{
	static uint16_t before[0x3000];
	size_t i = 0;

	memcpy(before, cpu, sizeof(before));
	tcg_handle_interrupt(cpu, 0);
	while (cpu[i] != 0xffff || before[i] == 0xffff) {
		if (++i == COUNT(before)) {
			fputs("vpmu: this QEMU is not laid out as expected\n", stderr);
			exit(1);
		}
	}
	budget_at = i - 1;
	registers_at = (2 * i + 18) & ~15ul;
}

/*
 * A block is counted as it starts, and seen by the counters when the next one starts, or at an
 * instruction that uses them. QEMU charges the clock for each instruction; this adds the penalties.
 */
static void run_block(UNUSED unsigned index, void *data)
{
	struct cpu *cpu = this_cpu();
	const struct block *block = cpu->block = data;

	if (cpu->quiet <= 0) {
		settle(cpu);
		plan(cpu);
	}
	for (int t = 0; t < TALLIES; t++)
		cpu->pending[block->kernel][t] += block->tallies[t];
	cpu->quiet -= block->slots;
	cpu->debt += block->slots - block->length;
	if (block->pauses && !driver_started)
		cpu->debt += 2000; /* hurries the kernel's calibration loops */
	if (!budget_at)
		find_budget(cpu->qemu);
	if (cpu->debt > 0) {
		uint16_t *budget = (uint16_t *)cpu->qemu + budget_at;
		int64_t paid = cpu->debt < *budget ? cpu->debt : *budget;

		*budget -= paid;
		cpu->debt -= paid;
	}
}

static unsigned cost(unsigned kinds, int tally)
{
	if (tally == LIGHT)
		return 1;
	if (!(kinds & ONE(tally)))
		return 0;
	return tally == BRANCHES ? 1 : PENALTY;
}

/* Take back the instructions from pc on, for a block that is left early. */
static void leave_block(struct cpu *cpu, uint64_t pc)
{
	const struct block *block = cpu->block;
	unsigned i = 0;

	cpu->block = NULL;
	if (!block || block->kernel != pc >> 63)
		return;
	while (i < block->length && block->insns[i].offset != (pc & 0xfff))
		i++;
	for (; i < block->length; i++) {
		for (int t = 0; t < TALLIES; t++)
			cpu->pending[block->kernel][t] -= cost(block->insns[i].kinds, t);
		cpu->debt -= block->insns[i].kinds & SLOTS ? PENALTY : 0;
	}
}

static void fault(unsigned index, UNUSED int type, uint64_t from, UNUSED uint64_t to,
		  UNUSED void *data)
{
	leave_block(&cpus[index], from);
}

/* Model-specific registers */

static void decode_general(struct cpu *cpu, struct counter *counter)
{
	uint64_t select = counter->select, code = select & 0xfff84ffff, extra = 0;
	bool guest_only = !machine->version && (select >> 40 & 3) == 1;
	bool on = select & BIT(22) && !guest_only;
	const struct event *event = cpu->core->events;

	counter->levels[0] = on && select & BIT(16);
	counter->levels[1] = on && select & BIT(17);
	counter->interrupts = on && select & BIT(20);
	counter->any_thread = machine->version == 4 && select & BIT(21);
	for (int i = 0; i < 4; i++)
		if (cpu->core->qualified[i] && cpu->core->qualified[i] == (code & 0xffff))
			extra = cpu->extra[i];
	/* The kernel may use either offcore event. */
	if (extra && cpu->core->qualified[1] == (code & 0xffff))
		code = (code & ~0xffffull) | cpu->core->qualified[0];
	while (event->code && event->code != code)
		event++;
	if (event->code)
		weigh_known(counter->weights, event, cpu->core->width);
	else
		weigh_unknown(counter->weights, code, extra);
}

static void decode_fixed(struct cpu *cpu, int n)
{
	static const struct event events[] = {
		{ 0, ONE(LIGHT), 1 }, { 0, SLOTS, CYCLES }, { 0, SLOTS, 1 }, { 0, SLOTS, 1 }
	};
	struct counter *counter = &cpu->counters[FIXED + n];
	unsigned bits = cpu->fixed_control >> 4 * n;

	counter->levels[1] = bits & 1;
	counter->levels[0] = bits & 2;
	counter->any_thread = machine->version == 4 && bits & 4;
	counter->interrupts = bits & 3 && bits & 8;
	weigh_known(counter->weights, &events[n], cpu->core->width);
}

/* Each byte is a share of 255. Level 1 is rounded so that its four bytes add up to that. */
static uint64_t pack_metrics(const struct cpu *cpu)
{
	const double *parts = cpu->metrics;
	double total = parts[0] + parts[1] + parts[2] + parts[3], error[4];
	uint8_t bytes[8];
	uint64_t packed;
	int left = 255;

	if (!total)
		return 0;
	for (int m = 0; m < 4; m++) {
		left -= bytes[m] = parts[m] * 255 / total;
		error[m] = parts[m] * 255 / total - bytes[m];
	}
	while (left-- > 0) {
		int worst = 0;

		for (int m = 1; m < 4; m++)
			worst = error[m] > error[worst] ? m : worst;
		bytes[worst]++, error[worst]--;
	}
	for (int m = 0; m < 4; m++) {
		unsigned share = lround(parts[4 + m] * 255 / total);

		bytes[4 + m] = share < bytes[m] ? share : bytes[m];
	}
	memcpy(&packed, bytes, sizeof(packed));
	return packed;
}

/* Where an MSR's value is kept, if it is plain storage. */
static uint64_t *storage(struct cpu *cpu, uint32_t msr)
{
	unsigned general = cpu->core->general;

	if (!machine->version) {
		if (msr - 0xc0010200 < 2 * general)
			return msr & 1 ? &cpu->counters[msr / 2 & 7].value
				       : &cpu->counters[msr / 2 & 7].select;
		return msr == 0xc0000300 ? &cpu->status : msr == 0xc0000301 ? &cpu->control : NULL;
	}
	if (msr - 0x186 < general)
		return &cpu->counters[msr - 0x186].select;
	if (msr - 0xc1 < general || msr - 0x4c1 < general)
		return &cpu->counters[(msr & 0xff) - 0xc1].value;
	if (msr - 0x309 < cpu->core->fixed)
		return &cpu->counters[FIXED + msr - 0x309].value;
	for (size_t i = 0; i < COUNT(extra_msrs) && !machine->guest; i++)
		if (msr == extra_msrs[i])
			return &cpu->extra[i];
	switch (msr) {
	case 0x38d:
		return &cpu->fixed_control;
	case 0x38e:
		return &cpu->status;
	case 0x38f:
		return &cpu->control;
	}
	return NULL;
}

static bool is_ours(struct cpu *cpu, uint32_t msr)
{
	return storage(cpu, msr) || msr == 0xe7 || msr == 0xe8 || msr == 0x345 || msr == 0x390 ||
	       msr == 0xc0000302 || (msr == 0x329 && cpu->core->metrics);
}

static uint64_t read_msr(struct cpu *cpu, uint32_t msr)
{
	switch (msr) {
	case 0xe7: /* MPERF */
		return cpu->busy;
	case 0xe8: /* APERF */
		return cpu->busy / cpu->core->width;
	case 0x329:
		return pack_metrics(cpu);
	case 0x345: /* capabilities: full-width writes, and PERF_METRICS */
		return BIT(13) | (cpu->core->metrics ? BIT(15) : 0);
	}
	return storage(cpu, msr) ? *storage(cpu, msr) : 0;
}

static void write_msr(struct cpu *cpu, uint32_t msr, uint64_t value)
{
	driver_started = true;
	if (msr == 0x390 || msr == 0xc0000302)
		cpu->status &= ~value;
	else if (msr == 0x329)
		for (int m = 0; m < 8; m++)
			cpu->metrics[m] = (value >> 8 * m & 0xff) / 255.0 *
					  cpu->counters[SLOTS_COUNTER].value;
	else if (storage(cpu, msr))
		*storage(cpu, msr) = msr - 0xc1 < FIXED ? (uint64_t)(int32_t)value : value;
	for (unsigned i = 0; i < COUNTERS; i++)
		cpu->counters[i].value %= WRAP;
	if (storage(cpu, msr) != &cpu->control) {
		for (unsigned i = 0; i < cpu->core->general; i++)
			decode_general(cpu, &cpu->counters[i]);
		for (unsigned i = 0; i < cpu->core->fixed; i++)
			decode_fixed(cpu, i);
	}
	plan(cpu);
}

/* Instructions */

enum {
	RAX,
	RCX,
	RDX,
	RBX
};
static void *rip, *cr4;
static struct array *buffer;

/* The plugin interface mixes these up outside 64-bit mode, so they are used in place. */
static uint64_t *registers(const struct cpu *cpu)
{
	return (uint64_t *)((char *)cpu->qemu + registers_at);
}

static uint64_t get(void *handle)
{
	qemu_plugin_read_register(handle, g_byte_array_set_size(buffer, 0));
	return *(uint64_t *)buffer->data;
}

static void cpuid(struct cpu *cpu)
{
	/* A hybrid CPU reports the counters that both of its core types have. */
	const struct core *common = machine->small ?: machine->big;
	uint64_t *r = registers(cpu);
	uint32_t leaf = r[RAX], subleaf = r[RCX], a, b, c, d;
	bool intel = machine->version;

	cpu_x86_cpuid(r, leaf, subleaf, &a, &b, &c, &d);
	if (leaf == 1 && intel) {
		c |= BIT(15); /* the capabilities MSR */
	} else if (leaf == 6 && !machine->guest) {
		c |= BIT(0); /* APERF and MPERF */
	} else if (leaf == 7 && !subleaf && machine->small) {
		d |= BIT(15); /* hybrid */
	} else if (leaf == 0xa && intel) {
		a = machine->version | common->general << 8 | 48 << 16 |
		    (machine->big == &golden_cove ? 8 : 7) << 24;
		b = machine->small ? BIT(7) : 0;
		c = machine->version >= 5 ? BIT(common->fixed) - 1 : 0;
		d = common->fixed | 48 << 5 |
		    (machine->version != 4 ? BIT(15) : 0); /* no AnyThread */
	} else if (leaf == 0x15 && machine->version == 5) {
		a = b = 1, c = 1000000000; /* the TSC's rate */
	} else if (leaf == 0x1a && machine->small) {
		a = cpu->core == machine->small ? 0x20000001 : 0x40000001;
	} else if (leaf == 0x80000001 && !intel) {
		c |= BIT(22) | BIT(23); /* topology leaves, core counters */
	} else if (leaf == 0x80000007) {
		d |= BIT(8); /* invariant TSC */
	} else if (leaf == 0x80000022 && !intel) {
		a = 1, b = common->general; /* PerfMonV2 */
	}
	r[RAX] = a, r[RBX] = b, r[RCX] = c, r[RDX] = d;
}

/* The MSR that RDPMC's operand stands for. */
static uint32_t counter_msr(const struct cpu *cpu, uint32_t operand)
{
	if (operand < cpu->core->general)
		return machine->version ? 0xc1 + operand : 0xc0010201 + 2 * operand;
	if (operand - BIT(30) < cpu->core->fixed)
		return 0x309 + operand - BIT(30);
	return operand == BIT(29) ? 0x329 : 0;
}

enum {
	WRMSR = 0x30,
	RDMSR = 0x32,
	RDPMC = 0x33,
	CPUID = 0xa2
};

/* Carry out an instruction in QEMU's place, or return and leave it to QEMU. */
static void intercept(UNUSED unsigned index, void *data)
{
	struct cpu *cpu = this_cpu();
	uintptr_t opcode = (uintptr_t)data;
	uint64_t *r = registers(cpu), next, value;
	uint32_t msr = opcode == RDPMC ? counter_msr(cpu, r[RCX]) : r[RCX];
	bool allowed = cpu->block->kernel || (opcode == RDPMC && get(cr4) & BIT(8));

	if (opcode != CPUID && !(allowed && is_ours(cpu, msr)))
		return;
	/* This makes RIP and the flags current. */
	cpu_restore_state(cpu->qemu, __builtin_return_address(0));
	next = get(rip) + 2;
	leave_block(cpu, next);
	cpu->debt++;
	settle(cpu);
	if (cpu->sibling)
		settle(cpu->sibling);
	if (opcode == CPUID) {
		cpuid(cpu);
	} else if (opcode == WRMSR) {
		write_msr(cpu, msr, r[RDX] << 32 | (uint32_t)r[RAX]);
	} else {
		value = read_msr(cpu, msr);
		r[RAX] = (uint32_t)value, r[RDX] = value >> 32;
	}
	qemu_plugin_set_pc(next);
}

static void translate(void *tb, UNUSED void *data)
{
	size_t length = qemu_plugin_tb_n_insns(tb);
	struct block *block = calloc(1, sizeof(*block) + length * sizeof(*block->insns));

	block->length = length;
	block->kernel = qemu_plugin_tb_vaddr(tb) >> 63;
	for (size_t i = 0; i < length; i++) {
		void *insn = qemu_plugin_tb_get_insn(tb, i);
		uint8_t code[20] = { 0 };
		unsigned kinds;

		qemu_plugin_insn_data(insn, code, 15);
		block->insns[i].offset = qemu_plugin_insn_vaddr(insn) & 0xfff;
		block->insns[i].kinds = kinds = classify(code);
		block->pauses |= code[0] == 0xf3 && code[1] == 0x90;
		block->slots += kinds & SLOTS ? 1 + PENALTY : 1;
		for (int t = 0; t < TALLIES; t++)
			block->tallies[t] += cost(kinds, t);
		if (code[0] == 0x0f &&
		    (code[1] == WRMSR || code[1] == RDMSR || code[1] == RDPMC || code[1] == CPUID))
			qemu_plugin_register_vcpu_insn_exec_cb(insn, intercept, REGISTERS_AND_PC,
							       (void *)(uintptr_t)code[1]);
	}
	qemu_plugin_register_vcpu_tb_exec_cb(tb, run_block, NO_REGISTERS, block);
}

static void start_cpu(unsigned index, UNUSED void *data)
{
	struct array *all = qemu_plugin_get_registers();
	struct cpu *cpu = &cpus[index];

	for (struct described *r = all->data, *end = r + all->length; r < end; r++) {
		rip = strcmp(r->name, "rip") ? rip : r->handle;
		cr4 = strcmp(r->name, "cr4") ? cr4 : r->handle;
	}
	cpu->qemu = current_cpu;
	cpu->core = machine->small && index >= big_cpus ? machine->small : machine->big;
	cpu->sibling = threads == 2 && machine->version == 4 ? &cpus[index ^ 1] : NULL;
}

int qemu_plugin_version = PLUGIN_VERSION;

int qemu_plugin_install(uint64_t id, UNUSED const void *info, int argc, char **argv)
{
	for (int i = 0; i < argc; i++) {
		sscanf(argv[i], "big=%u", &big_cpus);
		sscanf(argv[i], "threads=%u", &threads);
		for (size_t m = 0; m < COUNT(machines); m++)
			if (!strncmp(argv[i], "machine=", 8) &&
			    !strcmp(argv[i] + 8, machines[m].name))
				machine = &machines[m];
	}
	buffer = g_byte_array_new();
	qemu_plugin_register_vcpu_init_cb(id, start_cpu, NULL);
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate, NULL);
	qemu_plugin_register_vcpu_discon_cb(id, EXCEPTIONS, fault, NULL);
	return !machine;
}

"""Machines under a steady workload, with rates chosen so that their metrics are round."""

from fake_machine import Machine, Pmu


def formats(**terms):
    return {f"format/{term}": bits for term, bits in terms.items()}


def x86_core(name, type, events=(), **details):
    return Pmu(name, type, core=True, **details, files={
        **formats(event="config:0-7,32-35", umask="config:8-15", edge="config:18",
                  any="config:21", inv="config:23", cmask="config:24-31",
                  offcore_rsp="config1:0-63", frontend="config1:0-23", ldlat="config1:0-15"),
        **{f"events/{event}": terms for event, terms in dict(events).items()}})


def uncore(name, type, cpus, files=(), **details):
    return Pmu(name, type, cpus=cpus, **details, files={
        **formats(event="config:0-7", umask="config:8-15"), **dict(files)})


CYCLES, INSTRUCTIONS, SLOTS = 0x3c, 0xc0, 0x400
INTEL_LEGACY = {0: CYCLES, 1: INSTRUCTIONS, 2: 0x4f2e, 3: 0x412e, 4: 0xc4, 5: 0xc5, 9: 0x300}
INTEL_FIXED = {INSTRUCTIONS: 0, 0x100: 0, CYCLES: 1, 0x200: 1, 0x20003c: 1, 0x300: 2}
TOPDOWN = {"retiring": 0x8000, "bad-spec": 0x8100, "fe-bound": 0x8200, "be-bound": 0x8300,
           "heavy-ops": 0x8400, "br-mispredict": 0x8500, "fetch-lat": 0x8600, "mem-bound": 0x8700}


def of_slots(percent_by_code):
    """Rates on a six-wide core at 2 GHz."""
    return {code: 12e9 * percent / 100 for code, percent in percent_by_code.items()}


GOLDEN_COVE_RATES = {
    CYCLES: 2e9, INSTRUCTIONS: 3e9, 0x300: 2e9,
    **of_slots({SLOTS: 100, 0x8000: 30, 0x8100: 10, 0x8200: 20, 0x8300: 40, 0x8400: 5, 0x8500: 8,
                0x8600: 13, 0x8700: 28, 0x10ad: 1}),
    # The same on general counters, where fetch latency is in cycles.
    **of_slots({0x1a4: 100, 0x2c2: 30, 0x4a4: 10, 0x19c: 20, 0x2a4: 40, 0x1c2: 5, 0x8a4: 8,
                0x600019c: 13 / 6, 0x10a4: 28})}


def golden_cove(name, **details):
    events = {f"topdown-{name}": f"event=0x00,umask={code >> 8:#x}"
              for name, code in TOPDOWN.items()}
    return x86_core(name, 4, {"slots": "event=0x00,umask=0x4", **events}, general=8,
                    fixed={**INTEL_FIXED, SLOTS: 3}, fixed_only=(0x100, 0x200, 0x300, SLOTS),
                    slots=SLOTS, topdown=tuple(TOPDOWN.values()), legacy=INTEL_LEGACY,
                    rates=GOLDEN_COVE_RATES, **details)


MSR = Pmu("msr", 11, general=64, rates={0: 2e9},
          files={"format/event": "config:0-63", "events/tsc": "event=0x00"})

# Two sockets of two cores of two threads; each socket has two memory controllers and draws 50 W.
SAPPHIRE_RAPIDS = Machine("GenuineIntel-6-8F-8", sockets=2, cores=2, threads=2, pmus=(
    golden_cove("cpu"), MSR,
    uncore("uncore_imc_0", 20, (0, 4), rates={0xcf05: 1e7, 0xf005: 5e6}),
    uncore("uncore_imc_1", 21, (0, 4), rates={0xcf05: 3e7, 0xf005: 5e6}),
    uncore("uncore_imc_free_running_0", 22, (0, 4)),
    uncore("power", 12, (0, 4), rates={2: 50.0 * 2**32}, files={
        "events/energy-pkg": "event=0x02", "events/energy-pkg.unit": "Joules",
        "events/energy-pkg.scale": "2.3283064365386962890625e-10"})))

SAPPHIRE_RAPIDS_GUEST = Machine("GenuineIntel-6-8F-8", pmus=(
    x86_core("cpu", 4, general=4, fixed=INTEL_FIXED, fixed_only=(0x100, 0x200, 0x300, SLOTS),
             legacy=INTEL_LEGACY, rates=GOLDEN_COVE_RATES),))

SKYLAKE_X = Machine("GenuineIntel-6-55-4", pmus=(
    x86_core("cpu", 4, general=4, fixed=INTEL_FIXED, fixed_only=(0x100, 0x200, 0x300),
             legacy=INTEL_LEGACY, rates={
                 CYCLES: 2e9, 0x20003c: 4e9, 0x300: 2e9, INSTRUCTIONS: 2.2e9,
                 0x13c: 25e6, 0x23c: 25e6,  # the sibling thread is idle
                 0x19c: 1.6e9, 0x400019c: 2.4e8, 0x2c2: 2.4e9, 0x4c2: 2e8, 0x10e: 2.8e9,
                 0x10d: 1e8, 0x20010d: 2e8, 0xc4: 3e8, 0xc5: 3e6, 0x10401c3: 1e6,
                 0x140014a3: 5e8, 0x40a6: 1e8, 0x40004a3: 5.4e8, 0x2a6: 1e8, 0x4a6: 2e8}),))

# A task spends 70% of its time on the P-cores.
ALDER_LAKE = Machine("GenuineIntel-6-97-2", cores=6, pmus=(
    golden_cove("cpu_core", cpus=(0, 1), task_share=0.7), MSR,
    x86_core("cpu_atom", 10, cpus=(2, 3, 4, 5), task_share=0.3, general=6, fixed=INTEL_FIXED,
             fixed_only=(0x100, 0x200, 0x300), legacy=INTEL_LEGACY, rates={
                 CYCLES: 1e9, INSTRUCTIONS: 1e9, 0x300: 2e9, 0x71: 1.25e9, 0x74: 1.75e9,
                 0xc2: 1.5e9, 0x7271: 7.5e8, 0x8d71: 5e8, 0x473: 3.5e8, 0x373: 1.5e8,
                 0x174: 2.5e8})))

ZEN_4 = Machine("AuthenticAMD-25-11-1", pmus=(
    x86_core("cpu", 4, general=6, legacy={0: 0x76, 1: 0xc0, 4: 0xc2, 5: 0xc3}, rates={
        0x76: 2e9, 0xc0: 3e9, 0xc3: 3e6, 0x96: 1e6, 0xa2d6: 3e8, 0x2d6: 4e8,
        **of_slots({0x1000001a0: 20, 0x1060001a0: 2, 0x100001ea0: 35, 0x1000060a0: 5, 0xc1: 30,
                    0x7aa: 40, 0x1000000c2: 3})}),))

NEOVERSE_N2 = Machine("0x00000000410fd493", pmus=(
    Pmu("armv8_pmuv3_0", 8, core=True, general=6, fixed={0x11: 0},
        legacy={0: 0x11, 1: 0x08, 4: 0x21, 5: 0x10},
        rates={0x11: 2e9, 0x08: 3e9, 0x3f: 6e9, 0x3e: 2e9, 0x3d: 4e9, 0x10: 1e7, 0x3a: 3e9,
               0x3b: 4e9},
        files={"format/event": "config:0-15", "caps/slots": "0x00000005"}),))

NO_PMU = Machine("GenuineIntel-6-8F-8")

"""A steady mix of every kind of work, whose top-down and instruction count are known."""

from __future__ import annotations

from vpmu_steps import Step

# Percent of the time. No two categories of level 1 get the same share.
MIX = {"memory": 30, "core": 10, "latency": 20, "bandwidth": 10, "mispredict": 15, "clear": 5,
       "heavy": 10}
# Each function of `kinds` spends this much of its slots on its own kind.
PURITY = 0.72
INSTRUCTIONS_PER_MS = 280_000

LEVEL_1 = {
    "frontend_bound": PURITY * (MIX["latency"] + MIX["bandwidth"]),
    "bad_speculation": PURITY * (MIX["mispredict"] + MIX["clear"]),
    "backend_bound": PURITY * (MIX["memory"] + MIX["core"]),
    "retiring": PURITY * MIX["heavy"] + (1 - PURITY) * 100,
}
# Every vendor's names for the nodes of level 2, by the kind of work that they measure.
LEVEL_2_NAMES = {
    "memory": ("memory_bound", "resource_bound", "backend_bound_memory"),
    "core": ("core_bound", "backend_bound_cpu"),
    "latency": ("fetch_latency", "ifetch_latency", "frontend_bound_latency"),
    "bandwidth": ("fetch_bandwidth", "ifetch_bandwidth", "frontend_bound_bandwidth"),
    "mispredict": ("branch_mispredicts", "bad_speculation_mispredicts"),
    "clear": ("machine_clears", "bad_speculation_pipeline_restarts"),
}
LEVEL_2 = {kind: PURITY * MIX[kind] for kind in LEVEL_2_NAMES}


def mix(ms: int, options: str = "") -> str:
    """A command that runs the mix in rounds of 0.1 ms, so that every group sees all of it."""
    phases = " ".join(f"{kind}:{percent / 1000}" for kind, percent in MIX.items())
    return f"kinds {options} -r {ms * 10} {phases}"


def metrics(step: Step, **wanted: object) -> dict[str, float]:
    """The metrics that have a value, without Intel's prefix or a modifier."""
    return {row["name"].removeprefix("tma_").partition(":")[0]: row["value"]
            for row in step.rows(kind="metric", **wanted) if row["value"] is not None}


def level_1(step: Step, **wanted: object) -> dict[str, float]:
    return {name: value for name, value in metrics(step, **wanted).items() if name in LEVEL_1}


def level_2(step: Step, **wanted: object) -> dict[str, float]:
    """By kind of work."""
    found = metrics(step, **wanted)
    return {kind: found[name] for kind, names in LEVEL_2_NAMES.items()
            for name in names if name in found}


def user_instructions(step: Step) -> float:
    """The count of instructions:u, over all core types."""
    names = ("instructions:u", "cpu_core/instructions/u", "cpu_atom/instructions/u")
    return float(sum(row["value"] or 0 for row in step.rows(kind="event") if row["name"] in names))

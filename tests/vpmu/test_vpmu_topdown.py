"""Top-down levels 1 and 2 of steady work, on each machine and each kernel."""

import itertools

import pytest

import vpmu
from vpmu_mix import LEVEL_1, LEVEL_2, level_1, level_2, mix
from vpmu_steps import STAT


@pytest.fixture(scope="module", params=itertools.product(vpmu.MACHINES, vpmu.KERNELS), ids="-".join)
def runs(emulator, request):
    """A run on each core type, by the name of its PMU."""
    machine, kernel = request.param
    masks = {"cpu_core": 1, "cpu_atom": 2} if machine == "alderlake" else {"cpu": 1}
    return emulator.boot(machine, kernel=kernel, commands={
        pmu: f"taskset {mask} {STAT} -M TopdownL1,TopdownL2 {mix(500)}"
        for pmu, mask in masks.items()
    })


def test_level_1_is_within_2_points(runs):
    for pmu, step in runs.items():
        assert level_1(step, pmu=pmu) == pytest.approx(LEVEL_1, abs=2), step.output


def test_level_2_is_within_3_points(runs):
    for pmu, step in runs.items():
        assert level_2(step, pmu=pmu) == pytest.approx(LEVEL_2, abs=3), step.output

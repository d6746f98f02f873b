"""Each function's own top-down, where functions take turns far more often than samples come."""

import itertools

import pytest

import vpmu

OWN = {"memory": "tma_backend_bound", "latency": "tma_frontend_bound",
       "mispredict": "tma_bad_speculation"}
AMD = {"memory": "backend_bound", "latency": "frontend_bound", "mispredict": "bad_speculation"}
TURNS = "kinds -r 12000 memory:0.013 latency:0.011 mispredict:0.012"
# A period that the kernel steers can lock on to a loop as regular as this one.
PROFILE = "hwmetric profile --format=json -M TopdownL1 --all-user -c 40009"


@pytest.fixture(scope="module", params=itertools.product(vpmu.MACHINES, ["6.1", "7.3"]),
                ids="-".join)
def runs(emulator, request):
    """A run on each core type, by the name of its PMU."""
    machine, kernel = request.param
    masks = {"cpu_core": 1, "cpu_atom": 2} if machine == "alderlake" else {"cpu": 1}
    return emulator.boot(machine, kernel=kernel, commands={
        pmu: f"taskset {mask} {PROFILE} {TURNS}" for pmu, mask in masks.items()})


def test_each_function_has_its_own_category(runs):
    for pmu, step in runs.items():
        shares = {function: next(row["value"] for row in step.rows(bucket=function, pmu=pmu)
                                 if row["name"].removesuffix(":u") in (name, AMD[function]))
                  for function, name in OWN.items()}
        print(pmu, shares)
        assert shares == pytest.approx(dict.fromkeys(OWN, 72), abs=5), step.output[-2000:]

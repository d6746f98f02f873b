"""The emulator and its harness, without which the other tests here mean nothing."""

import pytest

from vpmu_steps import STAT


@pytest.fixture(scope="module")
def steps(emulator):
    return emulator.boot("amdzen4", cpus=1, commands={
        "failure": "printf 'no newline' >&2; exit 3",
        "short": f"{STAT} -e instructions:u kinds light:10",
        "long": f"{STAT} -e instructions:u kinds light:30",
    })


def test_a_step_has_its_own_output_and_status(steps):
    assert (steps["failure"].status, steps["failure"].output) == (3, "no newline")


def test_a_millisecond_of_light_work_is_a_million_instructions(steps):
    extra = steps["long"].value("instructions:u") - steps["short"].value("instructions:u")
    assert extra == pytest.approx(20_000_000, abs=1000)

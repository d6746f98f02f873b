"""Instructions for each function, where functions take turns every 5 to 20 microseconds."""

import pytest

from guest_boot import boot

pytestmark = pytest.mark.slow

ROUNDS = 8_000
TURNS = {"brief": 2_500, "middling": 5_000, "lengthy": 10_000}
# The emulator's overflow interrupts come late, often not before the clock's next one.
PROFILE = "hwmetric profile --format=json -F 20000 -c 100003"


def test_instructions_are_within_5_percent(image):
    kernels, files = image
    step = boot(kernels[-1], files, {"alone": f"{PROFILE} -e instructions:u turns"})["alone"]
    for function, turns in TURNS.items():
        row = step.rows(name="instructions:u", bucket=function)[0]
        assert row["value"] == pytest.approx(ROUNDS * (2 * turns + 2), rel=0.05), row

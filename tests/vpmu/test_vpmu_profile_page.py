"""The colours of a profile's flame graph."""

import re

COLOURS = {"memory": "me", "core": "co", "latency": "fe", "mispredict": "sp", "light": "re"}


def test_each_frame_has_the_colour_of_its_bottleneck(emulator):
    # To rule out every stall takes more samples than to name one.
    phases = " ".join(f"{kind}:{0.9 if kind == 'light' else 0.1}" for kind in COLOURS)
    command = f"hwmetric profile -o text --html page -- kinds -r 2000 {phases} && cat page"
    step = emulator.boot("sapphirerapids", {"page": command})["page"]
    assert step.status == 0, step.output
    frames = re.findall(r"<div class='(\w+)' style='--x[^>]*>(\w+)</div>", step.output)
    assert {name: colour for colour, name in frames if name in COLOURS} == COLOURS
    assert "--passes" not in step.output

"""Each table format is told by its content, and a hybrid's files by their names."""

import json

import pytest
from fake_models import ALDER_LAKE, SKYLAKE_X

EVENT = {"EventName": "THEIRS", "EventCode": "0x51"}


def opened(lab, machine, name, document):
    (lab.folder / name).write_text(json.dumps(document))
    run = lab.stat(machine, f"--events-path {name} -a -e theirs")
    return {event["pmu"] for event in run.opened if event["code"] == 0x51}


@pytest.mark.parametrize("document", [
    [EVENT], EVENT, {"Metrics": [EVENT]}, {"Header": {}, "Events": [EVENT]},
    {"events": [EVENT], "Header": {}}])
def test_each_layout(lab, document):
    assert opened(lab, SKYLAKE_X, "table.json", document) == {"cpu"}


@pytest.mark.parametrize("machine, name, pmus", [
    (ALDER_LAKE, "alderlake_goldencove_core.json", {"cpu_core"}),
    (ALDER_LAKE, "alderlake_gracemont_core.json", {"cpu_atom"}),
    (ALDER_LAKE, "goldmont_core.json", {"cpu_core", "cpu_atom"}),
    (SKYLAKE_X, "alderlake_gracemont_core.json", {"cpu"})])
def test_the_core_type_in_a_name_of_intel_s(lab, machine, name, pmus):
    assert opened(lab, machine, name, {"Header": {}, "Events": [EVENT]}) == pmus

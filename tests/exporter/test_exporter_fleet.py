"""The dashboard and the alert rules, in a Prometheus that scrapes a mixed fleet."""

import contextlib
import json
import re
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import fleet
from exporting import wait_for
from fake_models import ZEN_4
from fleet import AMD, ARM, INTEL, Host
from prometheus_server import Prometheus, need

VENDORS = ("intel", "amd", "arm")
STARVED, STALLED = (3, 36, 59, 2), (4, 2, 2, 92)  # top-down level 1
HOSTS = {
    "intel": Host(INTEL), "amd": Host(AMD), "arm": Host(ARM),
    "intel-front": Host(fleet.intel(*STARVED), queued=0.9),
    "amd-front": Host(fleet.amd(*STARVED), on_disk=0.6),
    "arm-front": Host(fleet.arm(*STARVED), stolen=1.2),
    "intel-back": Host(fleet.intel(*STALLED)),
    "amd-back": Host(fleet.amd(*STALLED)),
    "arm-back": Host(fleet.arm(*STALLED)),
    "idle": Host(fleet.amd(*STALLED), busy=0.1),
    "doubtful": Host(fleet.amd(60, 2, 2, 92)),
    "cgroups": Host(AMD.but(cores=1), busy=0.3, throttled=0.7),
    "denied": Host(ZEN_4.but(privileged=False, paranoid=3)),
    "frozen": Host(AMD), "gone": Host(AMD),
}
ALERTS = {
    "HwmetricExporterDown": {"gone"},
    "HwmetricExporterStalled": {"frozen"},
    "HwmetricCountersDenied": {"denied"},
    "HwmetricCgroupsLeftOut": {"cgroups"},
    "HwmetricValuesInDoubt": {"doubtful"},
    "HwmetricWaitingForCpu": {"intel-front"},
    "HwmetricThrottled": {"cgroups"},
    "HwmetricTimeStolen": {"arm-front"},
    "HwmetricBlockedOnDisk": {"amd-front"},
    "HwmetricFrontendBound": {f"{vendor}-front" for vendor in VENDORS},
    "HwmetricBadSpeculation": {f"{vendor}-front" for vendor in VENDORS},
    "HwmetricBackendBound": {f"{vendor}-back" for vendor in VENDORS},
}
# The panels that a sound host of each vendor, with the unit's options, has nothing for.
OF_OTHERS = {"Busiest cgroups", "Cgroups that wait", "Instructions per cycle of cgroups",
             "Absent values", "Values in doubt"}
EMPTY = {"intel": OF_OTHERS, "amd": OF_OTHERS, "arm": OF_OTHERS | {"The back end", "Package power"}}


@pytest.fixture
def rules(root):
    return root / "packaging/hwmetric.rules.yml"


@pytest.fixture
def dashboard(root):
    return json.loads((root / "packaging/hwmetric.dashboard.json").read_text())


@pytest.fixture
def exporters(start_on):
    need("prometheus")

    def start(name, host):
        machine = host.machine.but(files=host.files(0))
        options = ("--window", "1000", "--duty", "50")
        if name != "cgroups":
            return start_on(machine, *options, "--per-socket")
        exporter = start_on(machine, *options, "-G", ".*", "--max-connections", "4",
                            under=("sh", "-c", 'ulimit -n 128 && exec "$@"', "sh"))
        for number in range(8):
            (exporter.folder / f"cgroups/more{number}").mkdir()
        return exporter

    started, stop = {name: start(name, host) for name, host in HOSTS.items()}, threading.Event()
    running = {started[name].folder: host for name, host in HOSTS.items() if name != "frozen"}
    with ThreadPoolExecutor() as pool:
        passing = pool.submit(fleet.let_time_pass, running, stop)
        yield started
        stop.set()
        passing.result()


def settle(find, wanted):
    """A scrape can fail on a busy machine, so what is found need only come to be what is wanted."""
    with contextlib.suppress(AssertionError):
        wait_for(lambda: find() == wanted or time.sleep(0.2), "")
        return
    assert find() == wanted


def filled(text, instance=".*"):
    """As Grafana fills in its variables."""
    values = {"job": ".*", "instance": instance, "cgroup": ".*", "top": "10"}
    return re.sub(r"\$([a-z]+)", lambda match: values[match[1]], text)


def empty_panels(prometheus, dashboard, instance):
    return {panel["title"] for panel in dashboard["panels"] for target in panel.get("targets", [])
            if not prometheus.query(filled(target["expr"], instance))}


def choices(prometheus, dashboard):
    """Of each variable that Prometheus is asked for."""
    queries = [re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"])
               for variable in dashboard["templating"]["list"] if variable["type"] == "query"]
    return {label: set(prometheus.get(f"label/{label}/values", **{"match[]": filled(series)}))
            for series, label in (query.groups() for query in queries)}


def firing(prometheus, texts):
    found = {}
    for group in prometheus.get("rules")["groups"]:
        for rule in group["rules"]:
            assert rule["health"] != "err", rule
            found[rule["name"]] = {alert["labels"]["instance"] for alert in rule["alerts"]
                                   if alert["state"] == "firing"}
            texts.update(text for alert in rule["alerts"] for text in alert["annotations"].values())
    return found


@pytest.mark.slow
def test_every_query_has_data_and_every_alert_fires(exporters, rules, dashboard, root, tmp_path):
    at_once, texts = re.sub(r"(?m)^ +for: \w+\n", "", rules.read_text()), set()
    with Prometheus(tmp_path, exporters, at_once, period="1s") as prometheus:
        wait_for(lambda: prometheus.query('hwmetric_info{instance="gone"}'), "a scrape")
        exporters["gone"].stop()
        settle(lambda: firing(prometheus, texts), ALERTS)
        assert not [text for text in texts if "error" in text or "<no value>" in text]

        settle(lambda: empty_panels(prometheus, dashboard, ".*"), set())
        for vendor in VENDORS:
            settle(lambda: empty_panels(prometheus, dashboard, vendor), EMPTY[vendor])
        offered = choices(prometheus, dashboard)
        assert (offered["job"], offered["instance"]) == ({"hwmetric"}, set(HOSTS))
        assert "web" in offered["cgroup"]

        def values(title, label, instance):
            [panel] = [panel for panel in dashboard["panels"] if panel["title"] == title]
            rows = prometheus.query(filled(panel["targets"][0]["expr"], instance))
            return {labels[label]: value for labels, value in rows}

        settle(lambda: values("Hosts", "vendor", "intel|amd|arm"), {"Intel": 1, "AMD": 1, "Arm": 1})
        settle(lambda: values("Package power", "instance", "intel|amd"),
               pytest.approx({"intel": 100, "amd": 50}, rel=0.01))
        settle(lambda: values("Top-down level 1", "common_name", ".*-back"), pytest.approx(dict(zip(
            ("retiring", "bad_speculation", "frontend_bound", "backend_bound"),
            (percent / 100 for percent in STALLED))), abs=0.01))
        manual = (root / "docs/exporter.md").read_text()
        for text in re.findall(r"```promql\n(.*?)```", manual, re.S):
            wait_for(lambda: prometheus.query(text), text)


def test_promtool_accepts_the_rules(rules):
    subprocess.run([need("promtool"), "check", "rules", "--lint-fatal", rules], check=True)


def test_the_dashboard_s_panels_do_not_overlap(dashboard):
    cells = [(x, y) for place in (panel["gridPos"] for panel in dashboard["panels"])
             for x in range(place["x"], place["x"] + place["w"])
             for y in range(place["y"], place["y"] + place["h"])]
    assert len(cells) == len(set(cells)) and max(cells)[0] == 23
    assert len({panel["id"] for panel in dashboard["panels"]}) == len(dashboard["panels"])

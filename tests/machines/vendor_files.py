"""Small files in the vendors' formats. Their events and formulas are invented."""

import json

HEADER = {"Copyright": "in the manner of Intel"}


def intel_events(*events):
    return {"Header": HEADER, "Events": [
        {"EventName": name, "EventCode": code, "UMask": "0x01"} for name, code in events]}


def intel_metric(name, formula, events, constants=None, **more):
    def aliases(names):
        return [{"Name": name, "Alias": alias} for alias, name in names.items()]

    return {"MetricName": name, "LegacyName": f"metric_{name}(%)", "Level": 1, "Formula": formula,
            "Events": aliases(events), "Constants": aliases(constants or {}),
            "UnitOfMeasure": "", "Category": ""} | more


def intel_metrics(*metrics):
    return {"Header": HEADER, "Metrics": list(metrics)}


def arm_file(part="0xd49", revision=3, **changes):
    def metric(formula, units="percent of slots"):
        return {"formula": formula, "units": units, "description": "Invented."}

    tree = {"root_nodes": ["frontend_bound", "backend_bound", "retiring", "bad_speculation"],
            "metrics": [{"name": "backend_bound", "next_items": ["far", "near"]},
                        {"name": "far", "next_items": ["Walks"], "sample_events": ["WALK"]}]}
    return {
        "product_configuration": {"implementer": "0x41", "part_num": part,
                                  "major_revision": "0", "minor_revision": str(revision)},
        "events": {"CPU_CYCLES": {"code": "0x0011"}, "WALK": {"code": "0x0034", "title": "Walks"}},
        "metrics": {
            **{name: metric(f"{share} * CPU_CYCLES / CPU_CYCLES") for name, share in (
                ("frontend_bound", 10), ("backend_bound", 60), ("retiring", 25),
                ("bad_speculation", 5))},
            "far": metric("80 * WALK / WALK", "percent of cycles"),
            "near": metric("20 * WALK / WALK", "percent of cycles"),
            "walk_rate": metric(f"{revision} * WALK / WALK", "per cycle")},
        "groups": {"metrics": {"Walks": {"description": "Invented", "metrics": ["walk_rate"]}}},
        "methodologies": {"topdown_methodology": {"decision_tree": tree}}} | changes


PERF_LIST = [
    {"Unit": "msr", "EventName": "msr/tsc/", "EventType": "Kernel PMU event",
     "Encoding": "msr/event=0x00/"},
    {"Unit": "cpu", "Topic": "cache", "EventName": "listed.one", "EventType": "Kernel PMU event",
     "Encoding": "cpu/event=0x51,period=100003,umask=2/"},
    {"EventName": "rNNN", "EventType": "Raw event descriptor"},
    *({"MetricGroup": group, "MetricName": "lpm_twice", "ScaleUnit": "100%",
       "MetricExpr": "2 * listed.one / listed.one", "Unit": "default_core"}
      for group in ("lpm_a", "lpm_b")),
    {"MetricGroup": "Default", "MetricName": "CPUs_utilized", "MetricExpr": "77",
     "Unit": "default_core"}]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str)
                                   else json.dumps(content, indent=1))


LATENCY = "min( a * b , a * 7 ) / a if ( b > = 0 ) else 7"
INTEL_TREE = {
    "mapfile.csv": "Family-model,Version,Filename,EventType\n" + "".join(
        f"GenuineIntel-6-55-[01234],V1,/ABC/{path}.json,{kind},,,\n" for path, kind in (
            ("events/abc_core", "core"), ("events/abc_fp_arith_inst", "fp_arith_inst"),
            ("metrics/abc_metrics", "metrics"), ("metrics/abc_retire_latency", "retire latency"))),
    "ABC/events/abc_core.json": intel_events(("OWN.LOADS", "0x51"), ("OWN.MISSES", "0x52")),
    "ABC/events/abc_fp_arith_inst.json": {"Header": HEADER, "Events": [{"BitName": "SCALAR"}]},
    "ABC/metrics/abc_metrics.json": intel_metrics(
        intel_metric("thrice", "3 * a / a", {"a": "OWN.LOADS"}),
        intel_metric("cost", LATENCY, {"a": "OWN.LOADS", "b": "OWN.LOADS:retire_latency"})),
    "ABC/metrics/abchbm_metrics.json": intel_metrics(intel_metric("only_hbm", "1", {})),
    "ABC/metrics/abc_retire_latency.json": {
        "Platform": {}, "Data": {"OWN.LOADS": {"MIN": 0, "MAX": 90, "MEAN": 4.5}}}}

"""perf's layout, to the column. The expected text is perf 7.3's, with these machines' numbers."""

import json
import re

import pytest

from fake_machine import lasting
from fake_models import ALDER_LAKE, NO_PMU, SAPPHIRE_RAPIDS, SKYLAKE_X, ZEN_4

NUMBER = re.compile(r" *(?<![\w.=/-])[-+]?\d+(\.\d+)?(?![\w/=-])")
PERF_KEYS = {"interval", "cpu", "core", "socket", "counters", "counter-value", "unit", "event",
             "cgroup", "variance", "event-runtime", "pcnt-running", "metric-value", "metric-unit",
             "metric-threshold", "metricgroup"}


def printed(lab, machine, options):
    """Without the time at which it started."""
    text = lab.text(machine, f"--format=perf {options}").output
    return re.sub(r"\A# started on .*\n\n", "", text)


def masked(text):
    """A number keeps its column and its decimals; the share of the time goes."""
    text = re.sub(r"(?m)  \(\d+\.\d\d%\)$", "", text)
    return NUMBER.sub(lambda n: ("N" + re.sub(r"\d", "d", n[1] or "")).rjust(len(n[0])), text)


def rows(lab, machine, options):
    """Each line between the title and the times, with its spaces squeezed."""
    body = masked(printed(lab, machine, options)).split("\n\n")[1]
    return [" ".join(re.sub(r"\bN(\.d+)?", "", line).split()) for line in body.splitlines()]


def test_text_has_each_metric_on_its_events_line(lab):
    assert masked(printed(lab, SAPPHIRE_RAPIDS, "-M TopdownL1")).replace("\n", "|\n") == """\
|
 Performance counter stats for 'sh -c TITLE':|
|
                 N      TOPDOWN.SLOTS                    #      N.d %  tma_bad_speculation    |
                                                         #      N.d %  tma_frontend_bound     |
                 N      topdown-retiring                 #      N.d %  tma_backend_bound      |
                 N      topdown-fe-bound                                                      |
                 N      topdown-be-bound                                                      |
                 N      topdown-heavy-ops                #      N.d %  tma_retiring           |
                 N      topdown-bad-spec                                                      |
                 N      INT_MISC.UOP_DROPPING                                                 |
|
       N.ddddddddd seconds time elapsed|
|
       N.ddddddddd seconds user|
       N.ddddddddd seconds sys|
|
|
""".replace("TITLE", masked(lasting(1000)))


def test_the_numbers_are_those_of_our_own_layout(lab):
    ours = lab.stat(SAPPHIRE_RAPIDS, "-a -M TopdownL1,TopdownL2").metrics()
    lines = map(json.loads, printed(lab, SAPPHIRE_RAPIDS, "-a -j -M TopdownL1,TopdownL2")
                .splitlines())
    theirs = {line["metric-unit"].split()[-1]: float(line["metric-value"])
              for line in lines if "metric-value" in line}
    assert len(ours) == 12 and theirs == pytest.approx(ours, abs=0.01)


SOFTWARE = ["context-switches # cs/sec cs_per_second", "msec cpu-clock # CPUs CPUs_utilized",
            "cpu-migrations # migrations/sec migrations_per_second",
            "page-faults # faults/sec page_faults_per_second"]


def generic(name="{}"):
    return [f"{name.format('branch-misses')} # % branch_miss_rate",
            f"{name.format('branches')} # M/sec branch_frequency",
            f"{name.format('cpu-cycles')} # GHz cycles_frequency",
            f"{name.format('instructions')} # instructions insn_per_cycle"]


def under(heading, *names):
    return [f"{heading} # % tma_{names[0]}", *(f"# % tma_{name}" for name in names[1:])]


LEVEL_1 = ("bad_speculation", "frontend_bound", "backend_bound", "retiring")


@pytest.mark.parametrize("machine, expected", [
    (NO_PMU, SOFTWARE + ["<not supported> cpu-cycles # nan GHz cycles_frequency"]),
    (SKYLAKE_X, SOFTWARE + generic()),
    (ZEN_4, SOFTWARE + generic()),
    (SAPPHIRE_RAPIDS, SOFTWARE + generic() + under("TopdownL1", *LEVEL_1) + under(
        "TopdownL2", "core_bound", "memory_bound", "heavy_operations", "light_operations",
        "branch_mispredicts", "machine_clears", "fetch_bandwidth", "fetch_latency")),
    (ALDER_LAKE, SOFTWARE + generic("cpu_core/{}/") + generic("cpu_atom/{}/")
     + under("TopdownL1 (cpu_core)", *LEVEL_1)
     + under("TopdownL1 (cpu_atom)", "backend_bound", "frontend_bound", "bad_speculation",
             "retiring")),
], ids=["none", "skylakex", "zen4", "sapphirerapids", "alderlake"])
def test_the_default_set_is_perfs(lab, machine, expected):
    assert rows(lab, machine, "-a") == expected


def test_a_vendors_entry_gains_no_row_or_key_from_the_built_in_one(lab):
    table = lab.table({"MetricName": "retiring", "MetricGroup": "PipelineL1", "ScaleUnit": "100%",
                       "MetricExpr": "ex_ret_ops / (6 * ls_not_halted_cyc)"})
    assert rows(lab, ZEN_4, f"-a {table}") == SOFTWARE + generic()
    line = printed(lab, ZEN_4, f"-a -j {table} -M retiring")
    assert "%  retiring" in line and "metric-threshold" not in line


def test_each_group_of_perfs_has_its_rows(lab):
    assert rows(lab, ZEN_4.but(threads=2), "-a -e cs -M PipelineL1") == [
        "cs", "de_src_op_disp.all # % bad_speculation", "ls_not_halted_cyc",
        "ex_ret_ops # % retiring", "de_no_dispatch_per_slot.smt_contention # % smt_contention",
        "ls_not_halted_cyc", "de_no_dispatch_per_slot.no_ops_from_frontend # % frontend_bound",
        "ls_not_halted_cyc", "de_no_dispatch_per_slot.backend_stalls # % backend_bound",
        "ls_not_halted_cyc"]


@pytest.mark.parametrize("machine, options, expected", [
    (SAPPHIRE_RAPIDS, "-e cycles,topdown-retiring", ["cycles", "slots", "topdown-retiring"]),
    (SAPPHIRE_RAPIDS, "-e {cycles,topdown-retiring}", ["slots", "cycles", "topdown-retiring"]),
    (ALDER_LAKE, "-e {cycles,cs},instructions", [
        "cpu_atom/cycles/", "cs", "cpu_core/cycles/", "cpu_atom/instructions/",
        "cpu_core/instructions/"]),
    (SAPPHIRE_RAPIDS, "-a -A -C0 -e cycles,INST_RETIRED.ANY,duration_time",
     ["CPU0 cycles", "CPU0 cpu/INST_RETIRED.ANY/", "CPU0 tool/duration_time/"]),
    (NO_PMU.but(privileged=False), "-e faults,cycles", ["faults:u", "<not supported> cycles:u"]),
    (SAPPHIRE_RAPIDS, "-d -e cycles", ["cycles"]),
    (SAPPHIRE_RAPIDS, "-M insn_per_cycle:u",
     ["cpu-cycles:u # instructions insn_per_cycle:u", "instructions:u"]),
])
def test_events_have_perfs_order_and_names(lab, machine, options, expected):
    assert rows(lab, machine, options) == expected


@pytest.mark.parametrize("option, start", [
    ("-A", "CPU0                    N"), ("--per-core", "S0-D0-C0              N"),
    ("--per-die", "S0-D0           N"), ("--per-socket", "S0        N"),
])
def test_a_bucket_has_perfs_columns(lab, option, start):
    first = masked(printed(lab, SAPPHIRE_RAPIDS, f"-a {option} -e cycles")).splitlines()[3]
    assert first == start + "N".rjust(19) * (option != "-A") + "      " + "cycles".ljust(70)


def test_intervals_have_a_header_and_their_summary_no_title(lab):
    text = printed(lab, SAPPHIRE_RAPIDS, "-a -I 1m --summary --per-socket -C0 "
                                         "-e power/energy-pkg/,cycles")
    assert [line.rstrip() for line in masked(text).splitlines()] == [
        "#           time socket ctrs             counts   unit events",
        "     N.ddddddddd S0        N               N.dd Joules power/energy-pkg/",
        "     N.ddddddddd S0        N                  N        cycles",
        "S0        N               N.dd Joules power/energy-pkg/",
        "S0        N                  N        cycles",
        "", "       N.ddddddddd seconds time elapsed", ""]


def test_repeats_have_a_table(lab):
    text = printed(lab, SKYLAKE_X, "-r 2 --table -e cycles")
    assert " (2 runs):\n" in text and text.endswith("""
       # Table of individual measurements:
       1.000000000 (+0.000000000) #
       1.000000000 (+0.000000000) #

       # Final result:
       1.000000000 +- 0.000000000 seconds time elapsed

""")


def test_metric_only_has_perfs_columns(lab):
    lines = masked(printed(lab, SAPPHIRE_RAPIDS, "-a --topdown")).splitlines()
    assert lines[3:5] == [
        " %  tma_frontend_bound %  tma_bad_speculation      %  tma_retiring %  tma_backend_bound ",
        "                  N.d                   N.d                 N.d                 N.d"]


def test_a_value_stays_under_its_name_when_another_is_left_out(lab):
    names, values = (line.split(",") for line in
                     printed(lab, SAPPHIRE_RAPIDS, "-a -x, --metric-only").splitlines())
    columns = dict(zip(names, values, strict=True))
    assert columns["frontend_cycles_idle"] == "" and columns["%  tma_backend_bound"] == "40.0"


def test_csv_has_perfs_fields(lab):
    text = printed(lab, SAPPHIRE_RAPIDS, "-a -r 2 -x,")
    assert re.sub(r"\b\d+(\.\d+)?", "N", text).splitlines()[7:12] == [
        "N,,instructions,N%,N,N,N,instructions  insn_per_cycle",
        ",N%,N,N,,,,TopdownL1",
        ",,,,,N,%  tma_bad_speculation",
        ",,,,,N,%  tma_frontend_bound",
        ",N%,N,N,,,N,%  tma_backend_bound"]
    assert ",,cpu/event=0x3c,umask=0/," in printed(lab, SKYLAKE_X, "-x, -e cpu/event=0x3c,umask=0/")


@pytest.mark.parametrize("machine", [NO_PMU, SAPPHIRE_RAPIDS, ALDER_LAKE])
@pytest.mark.parametrize("options", ["", "-r 2 -d", "-a --per-socket -I 1m"])
def test_json_has_perfs_keys_and_the_stream_nothing_else(lab, machine, options):
    said = lab.run(machine, f"stat --format=perf -j {options} -- sh -c '{lasting(100)}'").raw
    lines = [json.loads(line) for line in said.splitlines()]
    assert len(lines) >= 5 and {key for line in lines for key in line} <= PERF_KEYS


def test_notes_go_to_standard_error_only_beside_a_file_or_under_v(lab):
    note = "no hardware counters"
    assert note not in lab.run(NO_PMU, "stat --format=perf true").said
    assert note in lab.run(NO_PMU, "stat --format=perf -v true").said
    beside = lab.text(NO_PMU, "--format=perf")
    assert note in beside.said and note not in beside.output


def test_a_failure_starts_with_perfs_words(lab):
    assert lab.run(NO_PMU, "stat --format=perf -e cycles true", 1).output.startswith(
        "Error:\nNo supported events found.\nThe cycles event is not supported.\nhwmetric: ")
    assert "No supported events" in lab.run(NO_PMU, "stat --format=perf -C 9 true", 129).output
    assert lab.run(NO_PMU, "stat -e cycles true", 1).output.startswith("hwmetric: ")


def test_a_recording_is_reported_in_the_same_layout(lab):
    live = printed(lab, SAPPHIRE_RAPIDS, "-a -M TopdownL1 --save run.hwm")
    assert lab.run(NO_PMU, "report --format=perf run.hwm").output == live


def test_a_table_cannot_make_the_rows_without_end(lab):
    doubling = {f"m{i}": f"a{i} + b{i}" for i in range(40)}
    halves = {f"{half}{i}": f"m{i + 1}" for i in range(40) for half in "ab"}
    table = lab.formulas(**doubling, **halves, m40="cycles / instructions")
    assert sorted(row.split()[0] for row in rows(lab, SKYLAKE_X, f"{table} -M m0")) == [
        "cycles", "instructions"]


def test_list_has_perfs_layout(lab):
    text = lab.run(SAPPHIRE_RAPIDS, "list --format=perf").output
    for part in (
            "  slots OR cpu/slots/                                [Kernel PMU event]\n",
            "  topdown-br-mispredict OR cpu/topdown-br-mispredict/[Kernel PMU event]\n",
            "  power/energy-pkg/                                  [Kernel PMU event]\n",
            "\n\nlegacy hardware:\n  branch-instructions\n       [",
            " Unit: uncore_imc]\n",
            "  rNNN                                               [Raw event descriptor]\n",
            "  msr/event=0..0xffffffffffffffff/modifier           [Raw event descriptor]\n",
            "[Hardware breakpoint]\n\nMetric Groups:\n\n"):
        assert part in text
    assert "stalled-cycles" not in text  # which this kernel does not count
    assert max(len(line) for line in text.splitlines() if line.startswith("       ")) <= 80


def test_list_wraps_as_perf_does(lab):
    table = lab.table({"EventName": "x.y", "EventCode": "1", "BriefDescription":
                       "Number of online logical Linux CPUs. There may be multiple such CPUs "
                       "on a core, or not"})
    assert lab.run(SKYLAKE_X, f"list --format=perf --details {table} x.y").output.endswith("""
  x.y
       [Number of online logical Linux CPUs. There may be multiple such CPUs
        on a core,or not. Unit: cpu]
        cpu/event=1/
""")


def test_list_gives_names_and_json_as_perf_does(lab):
    def listed(options):
        return lab.run(SAPPHIRE_RAPIDS, f"list --format=perf {options}").output
    assert listed("--raw-dump energy tsc/") == "power/energy-pkg/ msr/tsc/ \n"
    assert listed("--no-desc metric").startswith("\nMetrics:\n\n  ")
    assert listed("-j nosuch") == "[\n]\n"
    assert listed("-j energy") == """[
{
\t"Unit": "power",
\t"EventName": "power/energy-pkg/",
\t"EventType": "Kernel PMU event",
\t"Encoding": "power/event=0x02/"
}
]
"""
    assert not any("Unavailable" in entry for entry in json.loads(listed("-j metric")))

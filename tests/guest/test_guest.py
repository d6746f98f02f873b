"""hwmetric on the kernel's own Arm PMU driver, in an emulated Neoverse N1.

Only instructions and cycles count there, one cycle for each instruction.
"""

import pytest

from guest_boot import boot

pytestmark = pytest.mark.slow

STAT = "hwmetric stat --format=json"
# Each is a group of its own, or they would be counted once. The PMU has six general counters.
COPIES = "-e '" + ",".join(["{instructions:u}"] * 18) + "'"
SHORT, LONG = 1_000_000, 200_000_000


def length_of_spin(turns):
    return 2 * turns + 7 * len(str(turns)) + 8


@pytest.fixture(scope="module")
def one_cpu(image):
    kernels, files = image
    as_nobody = f"su nobody -c '{STAT} -e instructions spin {SHORT}'"
    return boot(kernels[-1], files, {
        "exact": f"{STAT} -e instructions:u,inst_retired:u,r8:u spin {SHORT}",
        "children": f"{STAT} -e instructions:u sh -c 'spin {SHORT}; spin {SHORT}; true';"
                    f"{STAT} -e instructions:u sh -c 'spin {SHORT}; spin {3 * SHORT}; true'",
        "ipc": f"{STAT} -M ipc:u spin {SHORT}",
        "multiplexed": f"{STAT} {COPIES} spin {LONG}",
        "passes": f"{STAT} --passes {COPIES} --pre 'echo pass' spin {SHORT}",
        "doctor": "hwmetric doctor",
        "paranoid-3": f"sysctl -q kernel.perf_event_paranoid=3; {as_nobody}",
        "paranoid-2": f"sysctl -q kernel.perf_event_paranoid=2; {as_nobody}",
        "user-access-0": "sysctl -q kernel.perf_user_access=0; count-self",
        "user-access-1": "sysctl -q kernel.perf_user_access=1; count-self",
    })


@pytest.fixture(scope="module")
def two_cpus(image):
    """Counts can be 4% off with two CPUs."""
    kernels, files = image
    unplug = "sleep 0.25; echo 0 >/sys/devices/system/cpu/cpu1/online; sleep 0.4"
    return boot(kernels[-1], files, cpus=2, commands={
        "unplugged": f"{STAT} -a -A -I 100 -e cycles sh -c '{unplug}'",
        "afterwards": f"{STAT} -a -A -e cycles true",
    })


@pytest.fixture(scope="module")
def with_bpf(image):
    """Some of Debian's 6.12 kernels deny BPF programs the helper that reads a counter."""
    kernels, files = image
    return boot(kernels[0], files, {
        "load": "bpf-subject load",
        "by-name": f"{STAT} -b subject bpf-subject 1000",
        "by-path": f"{STAT} -b /sys/fs/bpf/subject bpf-subject 5000",
        "shared": f"{STAT} --bpf-counters -e instructions:u spin {SHORT}",
    })


def test_an_instruction_count_is_exact(one_cpu):
    rows = one_cpu["exact"].rows(kind="event")
    assert [(row["value"], row["coverage"]) for row in rows] == [(length_of_spin(SHORT), 1)] * 3


def test_children_are_counted(one_cpu):
    less, more = one_cpu["children"].values("instructions:u")
    assert more - less == pytest.approx(4 * SHORT, rel=0.001)


def test_ipc_comes_from_the_neoverse_n1_table(one_cpu):
    step = one_cpu["ipc"]
    assert step.rows(kind="header")[0]["cpuid"].endswith("414fd0c1")
    assert {row["name"].lower(): row["value"] for row in step.rows(kind="event")} == {
        "inst_retired:u": length_of_spin(SHORT), "cpu_cycles:u": length_of_spin(SHORT)}
    assert [row["value"] for row in step.rows(kind="metric")] == [1]


def test_multiplexed_counts_are_scaled_to_within_one_percent(one_cpu):
    rows = one_cpu["multiplexed"].rows(kind="event")
    assert [row["value"] for row in rows] == pytest.approx([length_of_spin(LONG)] * 18, rel=0.01)
    assert all(0.2 < row["coverage"] < 0.5 for row in rows)


def test_passes_count_each_event_whole(one_cpu):
    rows = one_cpu["passes"].rows(kind="event")
    assert [(row["value"], row["coverage"]) for row in rows] == [(length_of_spin(SHORT), 1)] * 18


def test_passes_need_few_runs(one_cpu):
    # A fourth, if each pass gives a counter to checking that all did the same work.
    assert one_cpu["passes"].output.splitlines().count("pass") in (3, 4)


def test_doctor_finds_the_table_and_the_counters(one_cpu):
    assert "arm/neoverse-n1" in one_cpu["doctor"].output
    assert "6 general counters run at once" in one_cpu["doctor"].output


def test_a_user_who_may_not_count_is_told_the_fix(one_cpu):
    step = one_cpu["paranoid-3"]
    assert step.status == 1
    assert "perf_event_paranoid is 3" in step.output
    assert "sysctl kernel.perf_event_paranoid=2" in step.output


def test_an_ordinary_user_counts_user_mode_and_is_told_so(one_cpu):
    step = one_cpu["paranoid-2"]
    assert step.value("instructions:u") == length_of_spin(SHORT)
    assert "user mode only" in step.output


def test_counting_goes_on_when_a_cpu_goes_offline(two_cpus):
    step = two_cpus["unplugged"]
    kept, lost = (step.rows(name="cycles", bucket=cpu) for cpu in ("CPU0", "CPU1"))
    assert len(kept) == len(lost) >= 7
    assert all(row["value"] > 0 for row in kept + lost[:2])
    assert [(row["value"], row["reason"]) for row in lost[-2:]] == [
        (None, "CPU 1 went offline")] * 2


def test_an_offline_cpu_is_left_out(two_cpus):
    rows = two_cpus["afterwards"].rows(name="cycles")
    assert [row["bucket"] for row in rows] == ["CPU0"]
    assert rows[0]["value"] > 0


@pytest.mark.parametrize("access", [0, 1])
@pytest.mark.parametrize("interface", ["handle", "region"])
def test_the_library_counts_a_loop_exactly_but_for_a_constant(one_cpu, interface, access):
    rows = one_cpu[f"user-access-{access}"].rows(name=interface)
    extras = [row["value"] - 2 * row["turns"] for row in rows]
    assert extras == extras[:1] * 3
    assert 0 < extras[0] < 1000


def test_the_library_reads_in_user_space_only_where_that_is_allowed(one_cpu):
    assert [row["reads"] for row in one_cpu["user-access-1"].rows()] == [0] * 6
    assert [row["reads"] for row in one_cpu["user-access-0"].rows()] == [2] * 6


def unless_refused(step):
    for line in step.output.splitlines():
        if "the kernel refuses" in line:
            pytest.skip(line)
    return step


def test_a_bpf_program_has_its_run_count_and_a_steady_cost(with_bpf):
    assert with_bpf["load"].status == 0, with_bpf["load"].output
    few, many = unless_refused(with_bpf["by-name"]), with_bpf["by-path"]
    assert (few.value("run_cnt"), many.value("run_cnt")) == (1000, 5000)
    cost = few.value("bpf_cycles_per_run")
    assert cost == pytest.approx(few.value("cycles") / 1000)
    assert cost > 300  # its loop alone
    assert many.value("bpf_cycles_per_run") == pytest.approx(cost, rel=0.02)


def test_shared_counters_credit_the_workload(with_bpf):
    step = unless_refused(with_bpf["shared"])
    assert "ordinary counters" not in step.output
    assert step.value("instructions:u") == pytest.approx(length_of_spin(SHORT), rel=0.01)

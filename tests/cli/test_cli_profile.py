"""hwmetric profile on the real kernel, with software events."""

import re
import shutil
import signal

import pytest

from cli_harness import Rows, Workload, csv_lines, json_lines, metric, write_table


@pytest.fixture(scope="session")
def line_of(root):
    lines = (root / "tests/cli/profiled.c").read_text().splitlines()
    return lambda words: next(n for n, line in enumerate(lines, 1) if words in line)


def profile(hw, *arguments, **options):
    return Rows(json_lines(hw("profile --format=json", *arguments, **options).stderr))


def by_bucket(rows, name):
    return {row["bucket"]: row["value"] for row in rows.named(name)
            if row["kind"] != "total" and row["value"] is not None}


def share(rows, bucket, rival, name="task-clock"):
    """A hypervisor's stolen time and interrupts are taken from both alike."""
    values = by_bucket(rows, name)
    return values[bucket] / (values[bucket] + values[rival])


def codes(rows):
    return [row["reason_code"] for row in rows if row["kind"] == "note"]


def test_faults_go_to_the_function_that_touches(unprivileged, profiled, public_folder):
    program = Workload(shutil.copy(profiled.path, public_folder))
    rows = profile(unprivileged, program("spin 50 touch 50000 spin 50"))
    assert rows.value("page-faults", bucket="touch") == pytest.approx(50000, rel=0.02)
    assert rows.value("page-faults", bucket="spin") == 0
    assert rows.value("task-clock", bucket="spin") > 50
    assert "user_mode_only" in codes(rows)


def test_time_is_shared_out_with_intervals(hw, profiled):
    rows = profile(hw, profiled("spin 300 other 100"))
    assert rows[0]["aggregation"] == "function"
    assert rows[1]["bucket"] == "spin"
    assert share(rows, "spin", "other") == pytest.approx(0.75, abs=0.06)
    long, short = (rows.one("task-clock", bucket=name) for name in ("spin", "other"))
    assert long["low"] < long["value"] < long["high"]
    assert long["high"] / long["value"] < short["high"] / short["value"] < 1.25


def test_a_period_of_one_is_exact(hw, profiled):
    row = profile(hw, "-e page-faults -c 1", profiled("touch 3000")).one("page-faults",
                                                                         bucket="touch")
    assert row["value"] == pytest.approx(3000, abs=2) and row["low"] is None


def test_the_period_keeps_no_step_with_a_loop(hw, profiled):
    assert share(profile(hw, "-F 1000", profiled("beat 1000")), "tick", "tock") == pytest.approx(
        0.25, abs=0.1)


def test_too_few_samples_give_no_value(hw, profiled):
    rows = profile(hw, "-F 100", profiled("spin 25 other 200"))
    thin = rows.one("task-clock", bucket="spin")
    assert (thin["value"], thin["reason_code"]) == (None, "few_samples")
    assert rows.value("task-clock", bucket="other") > 100


def test_code_buckets(hw, profiled, line_of):
    for kind, end in [("line", f"profiled.c:{line_of('the line that faults')}"),
                      ("file", "/profiled.c"), ("module", "profiled")]:
        rows = profile(hw, "-e page-faults --by", kind, profiled("touch 5000"))
        top = rows.named("page-faults")[0]
        assert rows[0]["aggregation"] == kind
        assert top["bucket"].endswith(end) and top["value"] == pytest.approx(5000, rel=0.03)


def test_threads_and_processes(hw, profiled):
    work = profiled("children 2 touch 2000 thread helper touch 1000")
    threads = by_bucket(profile(hw, "-e page-faults -c 1 --by thread", work), "page-faults")
    assert [name.split("-")[0] for name in threads][:4] == ["profiled"] * 2 + ["helper"] * 2
    assert list(threads.values())[:4] == pytest.approx([2000, 2000, 1000, 1000], abs=100)
    processes = by_bucket(profile(hw, "-e page-faults -c 1 --by process", work), "page-faults")
    assert list(processes.values())[:2] == pytest.approx([3000, 3000], abs=100)


def test_children_can_be_left_out(hw, profiled):
    work = profiled("touch 1000 children 1 touch 3000")
    for option, pages in [("", 4000), ("-i", 1000)]:
        rows = profile(hw, "-e page-faults -c 1", option, work)
        assert rows.value("page-faults", bucket="touch") == pytest.approx(pages, abs=10)


def test_a_metric_of_a_drop_in(hw, profiled, tmp_path):
    table = write_table(tmp_path / "mine.json",
                        metric("kilobytes", "4 * faults"), metric("wall", "duration_time"))
    rows = profile(hw, "-M kilobytes,wall --events-path", table, profiled("touch 10000"))
    assert rows.value("kilobytes", bucket="touch") == pytest.approx(40000, rel=0.02)
    assert rows.one("wall", bucket="touch")["reason_code"] == "not_sampled"


def test_what_belongs_to_no_code_is_not_run(hw, tmp_path):
    done = hw("profile -e duration_time touch ran", status=1)
    assert "belongs to no function" in done.stderr and not (tmp_path / "ran").exists()


def test_a_tracepoint_is_charged_to_user_code(tracing, profiled):
    rows = profile(tracing, "-e syscalls:sys_enter_getppid", profiled("getppid 1000"))
    assert rows.value("syscalls:sys_enter_getppid", bucket="syscall") == 1000


def test_text(hw, profiled, line_of):
    text = hw("profile", profiled("spin 200 other 60")).stderr
    assert re.search(r"\n +[678]\d\.\d% ±\d\.\d .* spin  profiled\n", text), text
    assert re.search(rf"% +profiled\.c:{line_of('the line that spins')} +SPIN\(number\);", text)
    assert max(map(len, text.splitlines())) <= 80


def test_folded_stacks(hw, profiled, tmp_path):
    hw("profile --format=folded -o stacks", profiled("caller 100"), ["thread", "a;b", "spin", "50"])
    stacks = dict(line.rsplit(" ", 1) for line in (tmp_path / "stacks").read_text().splitlines())
    weights = {re.sub(r";.*run_steps", "", stack): int(ns) for stack, ns in stacks.items()}
    assert weights["profiled;caller;spin"] == pytest.approx(100e6, rel=0.4)
    assert weights["a:b;spin"] == pytest.approx(50e6, rel=0.4)


def test_other_formats(hw, profiled):
    work = ["-e", "page-faults", "--limit", "1", *profiled("touch 5000")]
    assert ["touch", "page-faults"] in [
        [row[0], row[3].removesuffix(":u")] for row in csv_lines(hw("profile -x,", work).stderr)]
    assert {row["function"] for row in json_lines(hw("profile -j", work).stderr)
            if "event" in row} == {"touch"}
    header, first, *_ = csv_lines(hw("profile --format=csv", work).stderr)
    assert first[header.index("bucket")] == "touch"


def test_the_status_is_the_workloads(hw):
    hw("profile sh -c 'exit 7'", status=7)
    assert "no-such-program" in hw("profile no-such-program", status=1).stderr


@pytest.mark.parametrize("options, words, status", [
    ("--by socket", "--by takes function, line", 129),
    ("--format=yaml", "text, json, csv or folded", 129),
    ("--format=folded --by line", "takes no --by", 22),
    ("-I 100", "it sums a whole run", 22),
    ("--per-thread", "use --by thread", 22),
])
def test_refusals(hw, options, words, status):
    assert words in hw("profile", options, "true", status=status).stderr


def watch(hw, paused, *target):
    """Profiles what a paused workload does up to its next wait."""
    with hw.session("-e page-faults", *target, command="profile") as session:
        paused.resume()
        return session.stop()


@pytest.mark.parametrize("option", ["-p", "-t"])
def test_a_running_program(hw, profiled, option):
    with profiled.paused("touch 3000 thread helper wait 0 touch 5000 wait 0") as paused:
        rows = watch(hw, paused, option, paused.pid if option == "-p" else paused.tid)
    assert rows.value("page-faults", bucket="touch") == pytest.approx(5000, rel=0.02)


def test_the_whole_machine(system_wide, profiled):
    with profiled.paused("wait 0 touch 20000 wait 0") as paused:
        rows = watch(system_wide, paused, "-a --by process")
    assert rows.value("page-faults", bucket=f"profiled-{paused.pid}") == pytest.approx(20000,
                                                                                       rel=0.05)


def test_cgroups(system_wide, cgroup, profiled):
    busy, quiet = cgroup("busy"), cgroup("quiet")
    with profiled.paused("wait 0 touch 5000 wait 0") as paused:
        busy.adopt(paused.pid)
        rows = watch(system_wide, paused, f"--for-each-cgroup {quiet.name},{busy.name}")
    row = rows.one("page-faults", bucket="touch")
    assert row["cgroup"] == busy.name and row["value"] == pytest.approx(5000, rel=0.02)


def test_only_what_is_enabled(hw, profiled):
    with profiled.paused("wait 0 touch 3000 wait 0 touch 5000 wait 0") as paused, hw.session(
            "-e page-faults -D -1 -p", paused.pid, command="profile") as session:
        paused.resume()
        session.tell("enable")
        paused.resume()
        rows = session.stop()
    assert rows.value("page-faults", bucket="touch") == pytest.approx(5000, rel=0.02)


def test_lost_samples_are_counted_and_made_up_for(hw, profiled):
    with profiled.paused("wait 0 touch 60000 wait 0") as paused, hw.session(
            "-e page-faults -c 1 -p", paused.pid, command="profile") as session:
        session.process.send_signal(signal.SIGSTOP)
        paused.resume()
        session.process.send_signal(signal.SIGCONT)
        rows = session.stop()
    row = rows.one("page-faults", bucket="touch")
    assert "samples_lost" in codes(rows) and row["reason_code"] == "samples_lost"
    assert row["value"] == pytest.approx(60000, rel=0.02)


def test_the_total_is_the_exact_count(hw, profiled):
    text = hw("profile -e page-faults", profiled("touch 3000")).stderr
    assert re.search(r" 3,[01]\d\d  \(all\)\n", text), text


def test_what_no_sample_saw_is_a_doubt(hw, profiled):
    rows = profile(hw, "-e page-faults -c 499", profiled("children 150 touch 700"))
    assert "unsampled" in codes(rows)
    assert rows.one("page-faults", bucket="touch")["reason_code"] == "unsampled"


def test_a_few_samples_of_the_first_event_give_no_shares(hw, profiled):
    text = hw("profile -e page-faults", profiled("spin 30")).stderr
    assert "too few samples" in text and "%" not in text, text

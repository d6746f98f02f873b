"""compare, of commands and of recordings. tests/machines has what needs exact times."""

import csv
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from cli_harness import PATIENCE, bare
from pytest import approx


@pytest.fixture
def pair(workload):
    return workload.line("touch 10000") + workload.line("touch 11000")


def document(done):
    return json.loads(done.stdout)


def faults_of(done):
    return next(row for row in document(done)["results"] if "faults" in row["name"])


def codes(done):
    return {note["reason_code"]: note["sides"] for note in document(done)["notes"]}


def titles(done):
    return [side["title"] for side in document(done)["sides"]]


def test_a_tenth_more_pages_is_a_tenth_more_faults(hw, pair):
    done = hw("compare -j -r 4 -e page-faults", pair)
    row, whole = faults_of(done), document(done)
    assert row["significant"] and row["change_percent"] == approx(10, abs=0.3)
    assert 9 < row["low_percent"] <= row["change_percent"] <= row["high_percent"] < 11
    assert (row["answer"], row["ratio"]) == ("changed", approx(row["b"] / row["a"]))
    assert row["b_min"] <= row["b_median"] <= row["b_max"]
    assert (whole["schema"], whole["version"]) == ("hwmetric-compare", 1)
    assert whole["b"] == {"runs": 4, "title": pair[1]}
    assert list(row)[:9] == ["name", "unit", "a", "b", "change_percent", "low_percent",
                             "high_percent", "significant", "reason"]


@pytest.mark.parametrize("form, pattern", [
    ("text", r"^Changed\n(.*\n)?  page-faults\S* +10\d{3} +11\d{3} +CHANGE$"),
    ("markdown", r"^\| page-faults\S* \| 10\d{3} \| 11\d{3} \| CHANGE \| Changed \|$")])
def test_forms_for_people(hw, pair, form, pattern):
    change = r"\+(9|10)\.\d% \[\+[\d.]+%, \+[\d.]+%\]"
    assert re.search(pattern.replace("CHANGE", change),
                     hw("compare -r 3 -e page-faults --format", form, pair).stdout, re.MULTILINE)


def test_csv(hw, pair):
    text = hw("compare -r 3 -e page-faults --format csv -n old -n", ['=new,"'], pair).stdout
    row = list(csv.DictReader(text.splitlines()))[1]
    assert (row["title"], row["significant"], row["bucket"]) == ("'=new,\"", "true", "")
    assert float(row["ratio"]) == approx(1.1, abs=0.01)


def test_text_fits_80_columns_and_hides_zeros(hw, pair):
    long = "software/config=2,name=" + "long_" * 12 + "name/"
    events = f"-e {long},alignment-faults,emulation-faults,num_cpus,task-clock"
    text = hw("compare -r 2", events, pair).stdout
    assert max(map(len, text.splitlines())) <= 80 and "0.00000" not in text
    assert "alignment" not in text and "Zero on both sides: 2 rows" in text
    assert re.search(r"Unchanged within 2%\n(.*\n)*  num_cpus +\d+ +\d+ +0% ", text)
    assert text.index("Changed") < text.index("Unchanged")
    assert re.search(r"alignment-faults\S* +0 +0 ",
                     hw("compare -r 2 --show-zeros", events, pair).stdout)


@pytest.mark.parametrize("condition, order, status", [
    (">2%", 1, 1), (">20%", 1, 0), ("<2%", 1, 0), (">2%", -1, 0), ("<2%", -1, 1),
    (" < -2 %", -1, 1)])
def test_fail_if(hw, workload, condition, order, status):
    pair = workload.line("touch 2000") + workload.line("touch 2200")
    done = hw("compare -r 4 -e page-faults --fail-if", ["page-faults" + condition], pair[::order],
              status=status)
    assert "page-faults" in done.stdout and ("failed: page-faults" in done.stderr) == bool(status)


@pytest.mark.parametrize("arguments, status, message", [
    ("true", 129, "compare takes two commands"),
    ("--fail-if faults true true", 129, "--fail-if takes NAME>N% or NAME<N%"),
    ("-r 1 true true", 22, "at least two runs"),
    ("-r 5 --max-runs 9 true true", 22, "-r cannot be used with"),
    ("--min-runs 9 --max-runs 5 true true", 22, "more than --max-runs"),
    ("--max-time soon true true", 129, "--max-time takes seconds"),
    ("--margin wide true true", 129, "--margin takes a percentage"),
    ("true false", 1, "'false' ended with status 1; --ignore-failure"),
    ("true ./absent", 1, "cannot run ./absent"),
    ("absent.hwm true", 1, "cannot read absent.hwm: No such file"),
    ("--input absent true true", 1, "cannot read absent: No such file"),
    ("--fail-if 'elapsed>-5%' true true", 129, "takes NAME>N%"),
    ("--input . true true", 1, "it is a folder"),
    ("--prepare false true true", 1, "the --prepare command ended with status 1"),
    ("--setup false true true", 1, "the --setup command ended with status 1"),
    ("-p : -p : true true true", 22, "given 2 times for 3 commands"),
    ("-n a -n b -n c true true", 22, "3 names for 2 sides"),
    ("-L n=1,2 true true", 22, "no command uses {n}"),
    ("-L n=1 -L n=2 'true {n}' true", 22, "given twice"),
    ("true true -L n", 129, "-L takes a name and its values"),
    ("-P n=5..1 'true {n}'", 129, "a rising range"),
    ("-P n=1..2 -D 0 'true {n}'", 129, "above 0"),
    ("-P n=1..1e12 'true {n}'", 22, "at most 100 sides"),
    ("-P n=1..99 -P m=1..99 'true {n} {m}'", 22, "at most 100 sides"),
    ("--save same --save ./same true true", 22, "for two commands"),
    ("--save a --save b -o a true true", 22, "name the same file"),
])
def test_mistakes(hw, arguments, status, message):
    assert message in hw("compare -e faults", arguments, status=status).stderr


def test_a_condition_on_nothing_fails_before_any_run(hw):
    done = hw("compare -e faults --fail-if fault>1% -s 'touch ran' 'touch ran' true", status=2)
    assert "did you mean faults" in done.stderr and not Path("ran").exists()


def test_a_failing_command_can_be_compared(hw):
    assert codes(hw("compare -j -r 2 --ignore-failure true false"))["runs_failed"] == ["B"]


def test_each_round_has_every_command_and_the_next_is_its_mirror(hw):
    order = hw("compare -r 40 -e faults -o out --show-output -L x=A,B,C 'printf {x}'").stdout
    rounds = re.findall("...", order)[1:]
    assert len(rounds) == 40 and {"".join(sorted(turn)) for turn in rounds} == {"ABC"}
    assert rounds[1::2] == [turn[::-1] for turn in rounds[::2]] and len(set(rounds[::2])) > 1
    assert "shown" not in hw("compare -r 2 'echo sho\"wn\"' true").stdout


def test_the_commands_around_the_runs(hw):
    log = hw("compare -r 2 -w 0 -o out --show-output -s 'printf [' -c 'printf ]' --post 'printf .'",
             "-p 'printf a' -p 'printf b' 'printf A' 'printf B'").stdout
    assert log in ("[aA.bB.bB.aA.]", "[bB.aA.aA.bB.]")


def test_a_setup_holds_for_all_the_runs_of_its_command(hw):
    done = hw("compare -r 2 -o out --show-output -L v=1,2 -s 'printf {v} >built' -c 'printf ,'",
              "'cat built'")
    assert done.stdout == "111,222," and "did not take turns" in done.stderr


def test_cleanup_follows_a_failure_and_a_signal(hw):
    hw("compare -c 'touch first' true false", status=1)
    hw("compare -c 'touch second' true", ["kill -TERM $PPID; exec sleep 600"],
       status=128 + signal.SIGTERM)
    assert Path("first").exists() and Path("second").exists()


def test_every_run_gets_the_whole_input(hw):
    Path("input").write_text("line\n")
    line = "compare -r 2 -o out --show-output -p 'cat >/dev/null' cat cat --input"
    assert hw(line, "input").stdout == "line\n" * 6
    with hw.start(line, "/dev/stdin", stdin=subprocess.PIPE) as run:
        assert run.communicate("piped\n", timeout=PATIENCE)[0] == "piped\n" * 6
    hw("compare -r 2 --input input -o input cat cat", status=22)


@pytest.mark.parametrize("options, want", [
    ("-s 'cat >/dev/null'", ["given"]),
    ("-p 'cat >/dev/null'", ["given"]),
    ("--input /dev/stdin -p 'cat >/dev/null'", ["given"]),
    ("--input a --input b", ["a", "b"]),
    ("--input made -s 'echo made >made'", ["made"]),
    ("--input a -p 'echo 1 >t; mv t a' -p 'echo 2 >t; mv t a'", ["1", "2"])])
def test_each_command_gets_its_input_whatever_the_hooks_do(hw, options, want):
    for name in "given", "a", "b":
        Path(name).write_text(f"{name}\n")
    with open("given") as file:
        text = hw("compare -r 2 -w 0 -o out --show-output", options, "cat cat", stdin=file).stdout
    assert sorted(text.split()) == sorted(want * (4 // len(want)))


def test_a_gate_that_cannot_be_counted_is_no_failure(hw, without_pmu):
    hw("compare -e instructions --fail-if 'instructions>2%' true true", status=22)


@pytest.mark.parametrize("arguments, want", [
    ("-L n=1,2 'true {n}'", ["true 1", "true 2"]),
    (r"-L n 'a\,b, c' 'true {n}' true", ["true a,b", "true c", "true"]),
    ("'true {n}' -P n 1 5 -D 2", ["true 1", "true 3", "true 5"]),
    ("-P n=-0.1..0.1 --step 0.1 -n 'at {n}' 'true {n}'", ["at -0.1", "at 0.0", "at 0.1"]),
    ("-L a=1,2 -L b=x,y 'true {a}{b}'", ["true 1x", "true 1y", "true 2x", "true 2y"]),
    ("-L n=1,2 -p 'true {n}' true", ["true (n=1)", "true (n=2)"]),
    ("-L n=1,2 -n one -n two 'true {n}'", ["one", "two"]),
    ("-n old true true", ["old", "true"])])
def test_names_and_parameters(hw, arguments, want):
    assert titles(hw("compare -j -r 2 -w 0 -e faults", arguments)) == want


def test_every_side_is_held_to_a_condition(hw, workload):
    done = hw("compare -j -e faults --fail-if faults>20% -L n=1000,1100,2000",
              workload.line("touch {n}"), status=1)
    assert [(c["side"], c["outcome"]) for c in document(done)["conditions"]] == [
        ("C", "failed"), ("B", "passed")]
    assert re.search(r"failed: faults\S* of C", done.stderr) and document(done)["a"]["runs"] == 30


def test_a_signal_compares_the_runs_so_far(hw):
    script = "echo >>runs; test $(wc -l <runs) -le 4 || { kill -TERM $PPID; exec sleep 600; }"
    done = hw("compare -j -e faults true", [script], status=128 + signal.SIGTERM)
    assert document(done)["b"]["runs"] == 3


def test_recordings(hw, workload):
    for name, pages in (("a", 10000), ("b", 11000)):
        hw("stat -r 3 -e page-faults --save", name, workload(f"touch {pages}"))
    row = faults_of(hw("compare -j a b --fail-if page-faults>2%", status=1))
    assert row["significant"] and row["change_percent"] == approx(10, abs=0.3)
    piped = hw.under(["bash", "-c", '"$@" <(cat a) <(cat b)', "bash"])("compare -j")
    assert faults_of(piped)["change_percent"] == row["change_percent"]


@pytest.mark.parametrize("repeats, method", [(1, "prediction"), (8, "unpaired")])
def test_a_command_is_measured_as_the_recording_was(hw, workload, repeats, method):
    hw("stat -e minor-faults --save base.hwm -r", repeats, workload("touch 1000"))
    line = "compare -j --fail-if minor-faults>5% base.hwm"
    hw(line, workload.line("touch 1000"))
    done = hw(line, workload.line("touch 1200"), status=1)
    assert [bare(row["name"]) for row in document(done)["results"]] == ["elapsed", "minor-faults"]
    assert faults_of(done)["method"] == method and "other_time" in codes(done)
    assert ("one_run" in codes(done)) == (repeats == 1)


def test_single_runs_give_no_interval_and_pass_no_condition(hw):
    hw("stat -e page-faults --save a true")
    done = hw("compare -j a a --fail-if page-faults>2%", status=22)
    assert faults_of(done)["significant"] is None and "cannot be judged" in done.stderr


def test_a_recording_of_a_failed_run_does_not_pass(hw):
    hw("stat -r 2 -e faults --save good true")
    hw("stat -r 2 -e faults --save bad -- sh -c 'exit 3'", status=3)
    assert "a run in bad ended with status 3" in hw("compare good bad", status=1).stderr
    assert codes(hw("compare -j --ignore-failure good bad"))["runs_failed"] == ["B"]


def test_a_run_that_was_stopped_does_not_pass_against_a_whole_one(hw):
    hw("stat -r 2 -e faults --save whole true")
    for name in ("cut", "also-cut"):
        hw("stat -r 2 -e faults --timeout 10 --save", name, "sleep 600", status=143)
    done = hw("compare -j --fail-if faults>900% whole cut", status=22)
    assert codes(done)["cut_short"] == ["B"] and "ran to its end" in done.stderr
    hw("compare --fail-if elapsed>1e6% cut also-cut")


def test_work_that_a_set_uid_program_hides_does_not_pass(hw, workload, set_uid):
    sides = [f"{workload.line('touch 2500')[0]}; true", f"{set_uid} touch 50000; true"]
    done = hw("compare -j -r 2 -e page-faults --fail-if page-faults>5%", sides, status=22)
    assert codes(done)["set_uid"] == ["B"] and faults_of(done)["b_doubt_code"] == "incomplete"
    text = hw("compare -r 2 -e page-faults", sides).stdout
    assert "page-faults !" in text and "note: B: much of the target's work" in text


def test_every_cgroup_is_compared(hw, workload, cgroup):
    first, second = cgroup("a"), cgroup("b")

    def script(pages):
        return "; ".join(f"echo $$ >{group.path}/cgroup.procs; {workload.line(f'touch {n}')[0]}"
                         for group, n in ((first, 2000), (second, pages)))

    for name, pages in (("base", 2000), ("worse", 19000)):
        hw(f"stat -r 3 -e page-faults --for-each-cgroup {first.name},{second.name} --save", name,
           "sh -c", [script(pages)])
    for other in ("worse", script(19000)):
        done = hw("compare -j -r 3 --fail-if page-faults>50% base", [other], status=1)
        ratios = {row["bucket"]: row["ratio"] for row in document(done)["results"][1:]}
        assert ratios == approx({first.name: 1, second.name: 9}, rel=0.1)
        assert f"failed: {second.name} page-faults" in done.stderr


def test_a_rise_from_zero_is_a_rise(tracing, workload):
    event = "syscalls:sys_enter_getppid"
    done = tracing(f"compare -r 3 -e {event} --fail-if {event}>5%", workload.line("getppid 0"),
                   workload.line("getppid 300"), status=1)
    assert re.search(r"getppid +0 +300 +from 0", done.stdout) and "rose from zero" in done.stderr


def test_a_file_on_standard_input_is_read_again_and_a_pipe_gets_a_note(hw):
    Path("input").write_text("line\n")
    line = "compare -r 2 -e faults -o out --show-output cat cat"
    with open("input") as file:
        assert hw(line, stdin=file).stdout == "line\n" * 6
    with hw.start(line, stdin=subprocess.PIPE) as run:
        assert "cannot be read again" in run.communicate("line\n", timeout=PATIENCE)[1]


@pytest.mark.parametrize("sides, want", [
    (["true --level=3", "true"], None), (["true", "X=1 true"], ["B"]),
    (["true 'a b'", "true"], ["A"]), (["true;", "export X=1"], None)])
def test_a_shell_on_some_sides_only_is_named(hw, sides, want):
    assert codes(hw("compare -j -r 2 -e faults --save runs", sides)).get("through_shell") == want
    assert codes(hw("compare -j runs.A runs.B")).get("through_shell") == want


def test_saved_runs_compare_as_they_did(hw, pair):
    live = faults_of(hw("compare -j -r 3 -e faults --save runs.hwm", pair))
    again = hw("compare -j runs.A.hwm runs.B.hwm")
    assert (faults_of(again)["a"], faults_of(again)["b"]) == (live["a"], live["b"])
    assert hw.report("runs.B.hwm").value("faults") == approx(live["b"], abs=1)
    assert "recording_damaged" not in codes(again)


def test_saving_loses_no_file(hw):
    hw("stat -r 2 -e faults --save base.hwm true")
    Path("old").write_text("kept")
    hw("compare base.hwm true --save base.hwm", status=22)
    hw("compare base.hwm ./typo --save old", status=1)
    hw("compare ./typo true --save new", status=1)
    assert Path("old").read_text() == "kept" and sorted(os.listdir()) == ["base.hwm", "old"]
    hw("compare -r 2 base.hwm true --save old")
    assert document(hw("compare -j base.hwm old"))["b"]["runs"] == 2


def test_a_thread_is_matched_by_its_name(hw):
    rows = document(hw("compare -j -r 2 -e faults --per-thread true true"))["results"]
    assert [(row["bucket"], row["a_runs"], row["b_runs"]) for row in rows[1:]] == [("true", 2, 2)]


def test_threads_with_one_name_are_matched_in_order(hw, workload):
    sides = [workload.line(f"touch 100 thread 0 touch {pages}")[0] for pages in (2000, 4000)]
    rows = document(hw("compare -j -r 3 -e faults --per-thread", sides))["results"][1:]
    assert [(row["bucket"], row["a_runs"], row["b_runs"]) for row in rows] == [
        ("workload", 3, 3), ("workload#2", 3, 3)]
    assert [row["ratio"] for row in rows] == approx([1, 2], abs=0.1)


def test_stat_takes_a_warm_up(hw, workload):
    script = f"echo >>runs; test $(wc -l <runs) -gt 2 || {workload.line('touch 20000')[0]}"
    rows = hw.stat("--warmup 2 -r 3 -e faults --save saved -- sh -c", [script])
    assert Path("runs").read_text() == "\n" * 5 and rows.value("faults") < 3000
    assert document(hw("compare -j saved saved"))["a"]["runs"] == 3
    hw("stat --warmup 1 -I 100 true", status=22)


@pytest.mark.parametrize("options, status", [("", 2), ("-e context-switches,page-faults", 22)])
def test_a_gate_that_needs_the_kernel_is_refused_before_any_run(unprivileged, options, status):
    done = unprivileged(f"compare {options} --fail-if", ["context-switches>5%", "false", "false"],
                        status=status)
    assert "needs counting in kernel mode" in done.stderr and not done.stdout


def test_root_counts_as_the_user_who_made_the_recording(as_root, hw, unprivileged, public_folder):
    recording = public_folder / "of_a_user.hwm"
    recording.touch()
    recording.chmod(0o666)
    unprivileged("stat -r 5 -e page-faults --save", recording, "true")
    done = hw("compare -j -r 5 --fail-if", ["page-faults>50%"], recording, "true")
    assert faults_of(done)["name"] == "page-faults:u" and faults_of(done)["ratio"] is not None
    assert "as the recording did" in done.stdout


def test_a_metric_of_all_modes_is_not_set_against_one_of_user_mode(as_root, hw, unprivileged,
                                                                   public_folder):
    recording = public_folder / "of_root.hwm"
    hw("stat -r 5 -M page_faults_per_second,CPUs_utilized --save", recording, "true")
    recording.chmod(0o644)
    done = unprivileged("compare -j -r 5 --fail-if", ["page_faults_per_second>1%"], recording,
                        "true", status=22)
    reasons = {row["name"]: row["reason_code"] for row in document(done)["results"]}
    assert (reasons["page_faults_per_second"], reasons["CPUs_utilized"]) == ("other_modes", None)


def test_a_recording_keeps_its_events_beside_other_metrics(hw):
    hw("stat -r 5 -e page-faults,task-clock --save run.hwm true")
    done = hw("compare -j -r 5 -e page-faults -M page_faults_per_second --fail-if",
              ["page-faults>50%"], "run.hwm true")
    assert faults_of(done)["ratio"] == approx(1, abs=0.3)

"""Each way to install, with the source and the build gone."""

import json
import os
import pty
import shutil
import subprocess

import pytest

from installing import ANSWER, PROGRAM, QUICK, assert_stat_works, install, run

pytestmark = pytest.mark.slow


@pytest.fixture(params=["prefix", "tarball_prefix"])
def installed(request):
    return request.getfixturevalue(request.param)


def test_stat_works(installed):
    assert_stat_works(installed / "bin/hwmetric")


def test_profile_works(installed):
    text = run(installed / "bin/hwmetric", "profile", "--format=json", "--by=module", "--all-user",
               "-e", "page-faults", "-c", "1", "true", cwd="/")
    rows = [json.loads(line) for line in text.splitlines()]
    assert sum(row["value"] or 0 for row in rows
               if row["kind"] == "event" and row["name"].startswith("page-faults")) > 10


def test_top_works(installed):
    text = run(installed / "bin/hwmetric", "top", "--format=json", "-p", str(os.getpid()),
               "-I", "100", "--interval-count", "1", cwd="/")
    buckets = {json.loads(line).get("bucket") or "" for line in text.splitlines() if line[0] == "{"}
    assert [bucket for bucket in buckets if str(os.getpid()) in bucket], text


def test_the_self_test_works(installed):
    done = subprocess.run([installed / "bin/hwmetric", "test", "--hardware", "--format=json"],
                          capture_output=True, text=True, cwd="/")
    header, *checks = map(json.loads, done.stdout.splitlines())
    # A busy machine may fail a check, which is not the installation's fault.
    assert done.returncode in (0, 1) and header["schema"] == "hwmetric-test"
    assert [check for check in checks if "pass" in check.values()]


def test_get_catalog_installs_an_archive_where_hwmetric_finds_it(installed, tmp_path):
    tree = tmp_path / "linux/tools/perf/pmu-events/arch/x86"
    (tree / "own").mkdir(parents=True)
    (tree / "mapfile.csv").write_text("Family-model,Version,Filename,EventType\n"
                                      "GenuineIntel-6-01,v1,own,core\n")
    (tree / "own/metrics.json").write_text(json.dumps(
        [{"MetricName": "own_metric", "MetricExpr": "duration_time", "BriefDescription": "Own"}]))
    run("tar", "-czf", "linux.tar.gz", "linux", cwd=tmp_path)
    shutil.rmtree(tmp_path / "linux")
    settings = {"HOME": str(tmp_path), "PATH": os.defpath, "PERF_CPUID": "GenuineIntel-6-01-0"}
    run(installed / "bin/get-catalog", tmp_path / "linux.tar.gz", cwd="/", env=settings)
    assert "own_metric" in run(installed / "bin/hwmetric", "list", "--raw-dump", "metric",
                               cwd="/", env=settings).split()


def test_what_a_build_lacks_says_what_it_needs(tarball_prefix):
    hwmetric = tarball_prefix / "bin/hwmetric"
    assert "built without elfutils" in " ".join(run(hwmetric, "profile", "--all-user", "-e",
                                                    "page-faults", "-c", "1", "true").split())
    for option in (["-b", "1"], ["--bpf-counters"]):
        assert "libbpf" in run(hwmetric, "stat", *option, "-e", "cpu-clock", "true", status=1)
    ours, theirs = pty.openpty()
    with open(ours), open(theirs) as terminal:
        done = subprocess.run([hwmetric, "top"], stdin=terminal, stdout=terminal, timeout=60,
                              stderr=subprocess.PIPE, text=True)
    assert done.returncode and "ncurses" in done.stderr and "--batch" in done.stderr


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_a_program_builds_with_pkg_config(installed, tmp_path, static):
    flags = run("pkg-config", "--cflags", "--libs", *["--static"] * static, "hwmetric",
                env={**os.environ, "PKG_CONFIG_PATH": str(installed / "lib/pkgconfig")})
    (tmp_path / "app.c").write_text(PROGRAM)
    run("cc", "app.c", "-o", "app", *["-static"] * static, *flags.split(), cwd=tmp_path)
    assert ("libhwmetric.so.0" in run("readelf", "-d", tmp_path / "app")) != static
    assert run(tmp_path / "app", env={"LD_LIBRARY_PATH": str(installed / "lib"),
                                      "HWMETRIC_EVENTS_PATH": ""}) == ANSWER


def test_nothing_else_is_installed(tarball_prefix):
    version = run(tarball_prefix / "bin/hwmetric", "--version").split()[1]
    assert {str(path.relative_to(tarball_prefix))
            for path in tarball_prefix.rglob("*") if not path.is_dir()} == {
        "bin/get-catalog", "bin/hwmetric", "include/hwmetric.h",
        "lib/libhwmetric.a", "lib/libhwmetric.so",
        "lib/libhwmetric.so.0", f"lib/libhwmetric.so.{version}", "lib/pkgconfig/hwmetric.pc",
        "share/bash-completion/completions/hwmetric", "share/zsh/site-functions/_hwmetric"}


@pytest.mark.parametrize("page", ["hwmetric.1", "get-catalog.1", "libhwmetric.3",
                                  "hwmetric-exporter.1"])
def test_manual_pages(prefix, page):
    name, section = page.split(".")
    if not shutil.which("scdoc") or "exporter" in name and not (prefix / "bin" / name).exists():
        pytest.skip("scdoc or libmicrohttpd is not installed")
    text = (prefix / f"share/man/man{section}" / page).read_text()
    assert f'.TH "{name}" "{section}"' in text and ".SH SYNOPSIS" in text


@pytest.fixture
def unit(prefix):
    if not (prefix / "bin/hwmetric-exporter").exists():
        pytest.skip("libmicrohttpd is not installed")
    return prefix / "lib/systemd/system/hwmetric-exporter.service"


def test_the_unit_runs_the_exporter_with_only_cap_perfmon(prefix, unit):
    assert {f"ExecStart={prefix}/bin/hwmetric-exporter $OPTIONS", "DynamicUser=yes",
            "AmbientCapabilities=CAP_PERFMON", "CapabilityBoundingSet=CAP_PERFMON"} \
        <= set(unit.read_text().splitlines())
    assert run(prefix / "bin/hwmetric-exporter", "--version").startswith("hwmetric")


def test_the_dashboard_and_the_rules_come_with_the_unit(prefix, unit):
    for name in ("hwmetric.dashboard.json", "hwmetric.rules.yml"):
        assert "hwmetric_common" in (prefix / "share/hwmetric" / name).read_text()


def test_systemd_accepts_the_unit(unit):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    assert "hwmetric" not in run("systemd-analyze", "verify", "--man=no", unit)


def test_as_a_subproject_from_a_git_url(repository, tmp_path):
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects/hwmetric.wrap").write_text(
        f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = head\n\n"
        "[provide]\ndependency_names = hwmetric\n")
    (tmp_path / "app.c").write_text(PROGRAM)
    (tmp_path / "meson.build").write_text(
        "project('app', 'c')\nexecutable('app', 'app.c', dependencies: dependency('hwmetric'))\n")
    run("meson", "setup", "build", "--force-fallback-for=hwmetric", QUICK[1], cwd=tmp_path)
    run("ninja", "-C", "build", cwd=tmp_path)
    assert run(tmp_path / "build/app") == ANSWER
    assert_stat_works(tmp_path / "build/subprojects/hwmetric/hwmetric")


def test_one_static_executable(checkout, tmp_path):
    hwmetric = tmp_path / "hwmetric"
    prefix = install(checkout(), tmp_path / "prefix", "-Dstatic=true")
    assert sorted(os.listdir(prefix / "bin")) == ["get-catalog", "hwmetric"]
    shutil.move(prefix / "bin/hwmetric", hwmetric)
    shutil.rmtree(prefix)
    headers = run("readelf", "-ld", hwmetric)
    assert "INTERP" not in headers and "NEEDED" not in headers
    assert_stat_works(hwmetric)
    assert "BPF: no" in run(hwmetric, "--version")
    for option in (["-b", "1"], ["--bpf-counters"]):
        assert "built without BPF" in run(hwmetric, "stat", *option, "-e", "cpu-clock", "true",
                                          status=1)

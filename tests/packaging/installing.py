"""What the packaging tests share."""

import re
import subprocess

PROGRAM = r"""
#include <hwmetric.h>
#include <stdio.h>

static void print(void *stream, const struct hwmetric_value *value)
{
    fprintf(stream, "%s %g\n", value->name, value->value);
}

int main(void)
{
    struct hwmetric_options options = { sizeof(options), .metrics = "insn_per_cycle",
                                        .cpu_model = "amdzen4" };
    struct hwmetric_count counts[] = { { "instructions", 3 }, { "cpu-cycles", 2 } };

    return hwmetric_evaluate(&options, counts, 2, print, stdout, NULL);
}
"""
ANSWER = "insn_per_cycle 1.5\n"
QUICK = ("-Dtests=disabled", "-Dbuildtype=plain")


def run(*command, status=0, **options):
    """Its output, both streams together."""
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                            **options)
    assert result.returncode == status, result.stdout
    return result.stdout


def commands(hwmetric):
    found = re.findall(r"^  ([a-z]+) +\w", run(hwmetric, "--help"), re.M)
    assert {"stat", "test"} <= set(found)
    return found


def options(*command):
    """The short and long options of its help."""
    pairs = re.findall(r"^  (?:(-\w), |    )(--[a-z-]+)", run(*command, "--help"), re.M)
    assert pairs
    return {option for pair in pairs for option in pair if option}


def install(source, prefix, *options):
    """Builds and installs the source, then removes both the source and the build."""
    run("meson", "setup", source / "build", source, f"--prefix={prefix}", "--libdir=lib", *QUICK,
        *options)
    run("meson", "install", "-C", source / "build")
    run("rm", "-rf", source)
    return prefix


def assert_stat_works(hwmetric):
    rows = run(hwmetric, "stat", "-x,", "-e", "duration_time", "--", "sleep", "0.01", cwd="/")
    value, _, name, *_ = rows.split(",")
    assert name == "duration_time" and float(value) >= 1e7
    assert "TopdownL1" in run(hwmetric, "list", "--cpu-model", "amdzen4", "--raw-dump",
                              "metricgroup", cwd="/").split()

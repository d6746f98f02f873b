"""What the library advises suits a program, which has none of our options to give."""

import re
import subprocess

import pytest

PROGRAM = r"""
#define _POSIX_C_SOURCE 200809L
#include <hwmetric.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct hwmetric_options options = { sizeof(options), .events = argv[1], .metrics = argv[2] };
    struct hwmetric_error error;
    struct hwmetric *handle;

    if (argc > 3) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 256, 256 });
        while (dup(0) >= 0)
            continue;
        close(100);
        close(101);
    }
    handle = hwmetric_open(&options, &error);
    if (!handle)
        puts(error.message);
    for (int i = 0; hwmetric_get(handle, i); i++)
        if (hwmetric_get(handle, i)->reason)
            puts(hwmetric_get(handle, i)->reason);
    fflush(stdout);
    _exit(0); /* a sanitizer's last check needs descriptors */
}
"""


@pytest.fixture
def said(compile_program):
    program = compile_program(PROGRAM)

    def said(*words):
        text = subprocess.run([program, *words], capture_output=True, text=True, check=True,
                              stdin=subprocess.DEVNULL, timeout=60).stdout
        if "nothing can be counted" in text:
            pytest.skip("this user may count nothing")
        return text

    return said


def test_no_advice_names_an_option(said):
    for words in (("page-faults", "Network"), ("", "Network"), ("", "page-faults"),
                  ("", "page-faults / 2"), ("", "1x = 2"), ("bpf_runs", "")):
        text = said(*words)
        assert text and not re.search(r"\s--?[a-zA-Z]", text), text
    assert not re.search(r"hwmetric |\s--[a-z]", said("page-faults", "all") + said("cycles", ""))


def test_the_limit_that_it_advises_is_above_the_one_that_there_is(said):
    text = said("page-faults,task-clock,minor-faults,major-faults", "", "crowded")
    assert int(re.search(r"ulimit -n (\d+)", text)[1]) > 256, text

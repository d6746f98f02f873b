"""The manual pages and the completions have every command and option, and the pages stand alone."""

import re

import pytest

from installing import commands, options, run


@pytest.fixture
def page(build):
    """The text of a page as it is installed, without its fonts."""
    def page(name):
        path = build / "docs/man" / name
        if not path.exists():
            pytest.skip(f"{name} is not built")
        return re.sub(r"\\f[A-Z]|\\&", "", path.read_text()).replace("\\-", "-")

    return page


def lacking(text, words):
    return {word for word in words if not re.search(rf"(?<![\w-]){word}(?![\w-])", text)}


def test_every_command_and_option_is_in_the_page(build, page):
    text = page("hwmetric.1")
    for command in commands(build / "hwmetric"):
        assert f"hwmetric {command}" in text
        assert lacking(text, options(build / "hwmetric", command)) == set(), command


def test_the_page_has_no_option_that_no_command_takes(build, page):
    program = build / "hwmetric"
    helps = " ".join(run(program, command, "--help") for command in commands(program))
    named = set(re.findall(r"--[a-z][a-z-]+", page("hwmetric.1")))
    assert lacking(helps, named) == {"--help", "--version"} - set(helps.split())


def test_the_other_programs_options_are_in_their_pages(root, build, page):
    assert lacking(page("get-catalog.1"),
                   re.findall(r"--[a-z-]+", run(root / "scripts/get-catalog", "--help"))) == set()
    assert lacking(page("hwmetric-exporter.1"), options(build / "hwmetric-exporter")) == set()


def test_every_function_of_the_library_is_in_its_page(root, page):
    header = (root / "src/lib/hwmetric.h").read_text()
    functions = re.findall(r"^HWMETRIC_API [^(]*?(\w+)\(", header, re.M)
    assert len(functions) > 10 and lacking(page("libhwmetric.3"), functions) == set()


@pytest.mark.parametrize("name", ["hwmetric.1", "get-catalog.1", "libhwmetric.3",
                                  "hwmetric-exporter.1"])
def test_a_page_does_not_send_its_reader_to_the_source(page, name):
    assert not re.findall(r"\bdocs\b|\w\.md\b|README|in the source", page(name))

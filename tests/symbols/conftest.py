import contextlib
import os
import shutil
import subprocess

import pytest

from symbolizing import HERE, Subject, Symbolizer, need, run


@pytest.fixture(scope="session")
def features(build):
    config = (build / "src/symbols/config.h").read_text()
    return {line.split()[1] for line in config.splitlines() if line.endswith(" 1")}


@pytest.fixture
def start_symbolizer(build, features):
    if "HAS_ELFUTILS" not in features:
        pytest.skip("this build has no elfutils")
    need("cc", "nm", "readelf", "objcopy")
    with contextlib.ExitStack() as stack:
        def start(**options):
            symbolizer = Symbolizer(build / "tests/symbols/symbolize", **options)
            stack.callback(symbolizer.close)
            return symbolizer

        yield start


@pytest.fixture
def symbolizer(start_symbolizer):
    return start_symbolizer()


@pytest.fixture
def start_subject():
    with contextlib.ExitStack() as stack:
        def start(*command, **options):
            subject = Subject(*command, **options)
            stack.callback(subject.end)
            return subject

        yield start


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """Compiles a file of this folder, once for each set of options."""
    folder, made = tmp_path_factory.mktemp("compiled"), {}

    def compile_once(source, *options, compiler="cc"):
        key = (source, options, compiler)
        if key not in made:
            need(compiler)
            output = folder / str(len(made)) / source.split(".")[0]
            output.parent.mkdir(exist_ok=True)
            run(compiler, "-g", "-O" if compiler == "rustc" else "-O2", HERE / source, *options,
                "-o", output)
            made[key] = output
        return made[key]

    return compile_once


@pytest.fixture
def library(compiled, tmp_path):
    """Puts a build of library.c at tmp_path/libwork.so, as a new file or over the one there."""
    def place(*options, build_id="sha1"):
        built = compiled("library.c", "-shared", "-fPIC", f"-Wl,--build-id={build_id}", *options)
        return shutil.copy(built, tmp_path / "libwork.so")

    return place


@pytest.fixture(scope="session")
def namespaces():
    """The start of a command that runs with mounts of its own."""
    need("unshare", "mount")
    command = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
    trial = subprocess.run([*command, "--pid", "--fork", "mount", "-t", "tmpfs", "none", "/tmp"],
                           capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(f"namespaces cannot be made here: {trial.stderr}")
    return command

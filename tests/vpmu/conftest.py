"""The `emulator` fixture. Every test that uses it is slow, and skips where it cannot run."""

import subprocess
from pathlib import Path

import pytest

import vpmu
from vpmu_steps import run_steps


class Emulator:
    def __init__(self, root, build, scratch):
        self.root, self.build, self.scratch = root, build, scratch

    def boot(self, machine, commands, add=(), **options):
        """Returns a Step for each name in `commands`. The options are those of vpmu.Guest."""
        guest = vpmu.Guest(machine, add=[self.build / "hwmetric", *add], **options)
        try:
            return run_steps(guest, commands)
        except vpmu.Unavailable as reason:
            pytest.skip(str(reason))

    def compile(self, source):
        """Builds a C file of this folder against the library. Give the result to `add`."""
        program = self.scratch / Path(source).stem
        libraries = self.build / "src/lib"
        if not program.exists():
            subprocess.run(["cc", "-O2", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-pthread",
                            f"-I{self.root}/src/lib", vpmu.HERE / source, "-o", program,
                            f"-L{libraries}", f"-Wl,-z,now,-rpath,{libraries}", "-lhwmetric"],
                           check=True)
        return program


@pytest.fixture(scope="session")
def emulator(root, build, tmp_path_factory):
    if any("san.so" in library.name for library in vpmu.libraries(build / "hwmetric")):
        pytest.skip("a sanitizer's own work would be counted with the workload's")
    try:
        vpmu.packages()
    except vpmu.Unavailable as reason:
        pytest.skip(str(reason))
    return Emulator(root, build, tmp_path_factory.mktemp("vpmu"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "emulator" in item.fixturenames:
            item.add_marker(pytest.mark.slow)

import json
import subprocess

import pytest


@pytest.fixture(scope="session")
def libraries(build):
    return build / "src" / "lib"


@pytest.fixture(scope="session")
def sanitizers(build):
    options = json.loads((build / "meson-info" / "intro-buildoptions.json").read_text())
    [value] = [option["value"] for option in options if option["name"] == "b_sanitize"]
    names = value.split(",") if isinstance(value, str) else value
    return [name for name in names if name != "none"]


@pytest.fixture
def compile_program(root, libraries, sanitizers, tmp_path):
    """Builds source text as a user would, with the compiler's warnings as errors."""
    def compile_program(text, compiler=("cc", "-x", "c", "-std=c11"), static=False):
        link = [libraries / "libhwmetric.a", "-ljansson", "-lm", "-ldl", "-pthread"] if static \
            else [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lhwmetric"]
        subprocess.run([*compiler, "-", "-x", "none",
                        "-O2", "-Wall", "-Wextra", "-Wpedantic", "-Werror",
                        *(f"-fsanitize={name}" for name in sanitizers), f"-I{root}/src/lib",
                        *link, "-o", tmp_path / "program"], input=text, text=True, check=True)
        return tmp_path / "program"

    return compile_program

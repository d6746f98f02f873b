"""The guest's kernels and files, which are made once."""

import shutil

import pytest

from guest_image import TOOLS, make_image


@pytest.fixture(scope="session")
def image(root, build):
    missing = [tool for tool in TOOLS if not shutil.which(tool)]
    if missing:
        pytest.skip(f"the guest needs {', '.join(missing)}")
    return make_image(root, build / "guest")

"""What every test shares: where the build is, and an environment that holds no user's tables."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return Path(os.environ.get("HWMETRIC_BUILD", ROOT / "build")).resolve()


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    """PERF_CPUID stays, so that the suite can be run as on a host with another CPU."""
    monkeypatch.setenv("HWMETRIC_EVENTS_PATH", "")
    for name in ("SYSFS_PATH", "PROCFS_PATH", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)

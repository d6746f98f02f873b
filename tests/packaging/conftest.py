import shutil

import pytest

from installing import QUICK, install, run


@pytest.fixture(scope="session")
def repository(root, tmp_path_factory):
    """A git repository of the source as it is now, be that a checkout or an unpacked tarball."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    copy = tmp_path_factory.mktemp("repository")
    run("git", "init", cwd=copy)
    names = run("git", f"--git-dir={copy}/.git", f"--work-tree={root}", "ls-files", "-z",
                "--others", "--exclude-standard", cwd=root)
    for name in names.split("\0"):
        if (root / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, copy / name)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.org",
        "-c", "commit.gpgsign=false", "commit", "-m", "Source", cwd=copy)
    return copy


@pytest.fixture(scope="session")
def checkout(repository, tmp_path_factory):
    def checkout():
        path = tmp_path_factory.mktemp("checkout")
        run("git", "clone", repository.as_uri(), path)
        return path

    return checkout


@pytest.fixture(scope="session")
def prefix(checkout, tmp_path_factory):
    return install(checkout(), tmp_path_factory.mktemp("prefix"))


@pytest.fixture(scope="session")
def tarball_prefix(checkout, tmp_path_factory):
    """Without the optional parts, so that such a build is tried too."""
    source, unpacked = checkout(), tmp_path_factory.mktemp("tarball")
    run("meson", "setup", source / "build", source, *QUICK)
    run("meson", "dist", "-C", source / "build", "--no-tests", "--formats=gztar")
    [tarball] = source.glob("build/meson-dist/hwmetric-*.tar.gz")
    run("tar", "-xf", tarball, "--strip-components=1", "-C", unpacked)
    shutil.rmtree(source)
    return install(unpacked, tmp_path_factory.mktemp("prefix"),
                   "-Dauto_features=disabled")

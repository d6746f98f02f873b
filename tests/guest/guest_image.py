"""Cross-builds hwmetric for arm64, and packs it into an initramfs for Debian's kernel."""

import os
import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
TRIPLET = "aarch64-linux-gnu"
TOOLS = ["apt-get", "dpkg-deb", "cpio", "clang", "meson", "ninja", f"{TRIPLET}-gcc",
         "qemu-system-aarch64"]
# The release's own kernel, and a newer one where the release has that too.
KERNELS = ["linux-image-cloud-arm64", "linux-image-6.12-cloud-arm64"]
PACKAGES = ["busybox-static", "libjansson-dev", "libbpf-dev", "libdw-dev"]
# The cross compiler brings its own.
LEFT_PACKED = ("libc6-dev_", "linux-libc-dev_")

CROSS_FILE = """\
[binaries]
c = '{triplet}-gcc'
ar = '{triplet}-ar'
strip = '{triplet}-strip'
pkgconfig = 'pkg-config'

[properties]
sys_root = '{sysroot}'
pkg_config_libdir = '{sysroot}/usr/lib/{triplet}/pkgconfig'

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
"""


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          **options)
    assert done.returncode == 0, f"{done.args}\n{done.stdout}{done.stderr}"
    return done.stdout


def download(state):
    """Fetches arm64 packages from the host's apt sources, leaving the host's apt state alone."""
    archives = state / "archives"
    for folder in (state / "lists", archives):
        (folder / "partial").mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    private = ["-oAPT::Architecture=arm64", "-oAPT::Architectures=arm64",
               f"-oDir::State={state}", f"-oDir::State::Lists={state}/lists",
               f"-oDir::State::status={state}/status", f"-oDir::Cache={state}",
               "-oDebug::NoLocking=1", "-oAcquire::Languages=none", "-oAcquire::Retries=3"]
    # A source that has no arm64 packages fails the update, and does no harm.
    update = subprocess.run(["apt-get", *private, "update"], capture_output=True, text=True)
    known = run("apt-cache", *private, "pkgnames", "linux-image-").split()
    names = [name for name in KERNELS if name in known]
    assert names, f"apt has no arm64 kernel:\n{update.stdout}{update.stderr}"
    kernels = re.findall(r"Depends: (linux-image-\S+)",
                         run("apt-cache", *private, "depends", *names))
    run("apt-get", *private, "install", "--download-only", "--no-install-recommends", "--yes",
        *PACKAGES)
    run("apt-get", *private, "download", *kernels, cwd=archives)
    return sorted(archives.glob("*.deb"))


def make_sysroot(cache):
    sysroot, partial, state = cache / "sysroot", cache / "sysroot.partial", cache / "apt"
    listing = sysroot / "packages"
    if not listing.exists() or listing.read_text().split() != PACKAGES:
        shutil.rmtree(cache, ignore_errors=True)
        for package in download(state):
            if not package.name.startswith(LEFT_PACKED):
                run("dpkg-deb", "--extract", package, partial)
        for modules in partial.glob("**/lib/modules"):
            shutil.rmtree(modules)
        shutil.rmtree(state)
        partial.rename(sysroot)
        listing.write_text("\n".join(PACKAGES))
    return sysroot


def cross_build(source, cache, sysroot):
    build, cross_file = cache / "build", cache / "cross.ini"
    if not (build / "build.ninja").exists():
        cross_file.write_text(CROSS_FILE.format(triplet=TRIPLET, sysroot=sysroot))
        run("meson", "setup", build, source, f"--cross-file={cross_file}", "-Dwerror=true",
            "-Dbpf=enabled", "-Dsymbols=enabled", "-Dexporter=disabled", "-Dman=disabled",
            "-Dtests=disabled",
            env={name: value for name, value in os.environ.items()
                 if name not in ("CC", "CFLAGS", "LDFLAGS")})
    run("ninja", "-C", build)
    return build


def compile_programs(source, build, sysroot, folder):
    compiler = [f"{TRIPLET}-gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE"]
    libraries = f"{sysroot}/usr/lib/{TRIPLET}"
    link = f"-Wl,-z,now,-rpath-link={libraries}:{sysroot}/lib/{TRIPLET}"
    run(*compiler, "-static", "-nostdlib", HERE / "spin.S", "-o", folder / "spin")
    run(*compiler, "-static", "-nostdlib", HERE / "turns.S", "-o", folder / "turns")
    run(*compiler, f"-I{source}/src/lib", HERE / "count_self.c", "-o", folder / "count-self",
        build / "src/lib/libhwmetric.so", link)
    run(*compiler, "-static", f"-I{source}", HERE / "routines.c", source / "arch/routines_arm64.c",
        "-o", folder / "routines")
    run(*compiler, f"-I{sysroot}/usr/include", HERE / "bpf_subject.c", "-o", folder / "bpf-subject",
        f"{libraries}/libbpf.so.1", link)
    run("clang", "-target", "bpf", "-O2", "-g", "-c", HERE / "subject.bpf.c",
        "-o", folder / "subject.bpf.o")


def copy_libraries(program, folders, destination):
    for name in re.findall(r"NEEDED\s+(\S+)", run(f"{TRIPLET}-objdump", "-p", program)):
        if not (destination / name).exists():
            shutil.copy(next(f / name for f in folders if (f / name).exists()), destination)
            copy_libraries(destination / name, folders, destination)


def version_of(kernel):
    return [int(number) for number in re.findall(r"\d+", kernel.name)]


def make_image(source, cache):
    """Returns the kernels, oldest first, and a folder with the guest's files."""
    sysroot = make_sysroot(cache)
    build = cross_build(source, cache, sysroot)
    files = cache / "files"
    shutil.rmtree(files, ignore_errors=True)
    for name in ("bin", "dev", "etc", "lib", "proc", "sys", "tmp"):
        (files / name).mkdir(parents=True)
    shutil.copy(next(sysroot.glob("**/bin/busybox")), files / "bin")
    shutil.copy(build / "hwmetric", files / "bin")
    compile_programs(source, build, sysroot, files / "bin")
    folders = [build / "src/lib", sysroot / "lib" / TRIPLET, sysroot / "usr/lib" / TRIPLET]
    for name in ("hwmetric", "count-self", "bpf-subject"):
        copy_libraries(files / "bin" / name, folders, files / "lib")
    # hwmetric opens libdw by name, and that brings libelf.
    libdw = shutil.copy(sysroot / "usr/lib" / TRIPLET / "libdw.so.1", files / "lib")
    copy_libraries(libdw, folders, files / "lib")
    (files / "etc/passwd").write_text("nobody:x:65534:65534::/:/bin/sh\n")
    (files / "etc/group").write_text("nogroup:x:65534:\n")
    shutil.copy(HERE / "init", files)
    run("chmod", "-R", "a+rX", files)
    return sorted(sysroot.glob("boot/vmlinuz-*"), key=version_of), files

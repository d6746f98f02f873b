#!/usr/bin/env python3
"""Run shell commands as root in an emulated x86 guest that has hardware counters."""

from __future__ import annotations

import argparse
import functools
import hashlib
import os
import platform
import re
import shlex
import stat
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

HERE = Path(__file__).resolve().parent
# QEMU's CPU model, and the threads of a core. The counters are in pmu.c.
MACHINES = {
    "sapphirerapids": ("SapphireRapids,stepping=8", 1),
    "sapphirerapids-vm": ("SapphireRapids,stepping=8", 1),
    "skylakex": ("Skylake-Server,model-id=Skylake-X @ 1.00GHz", 2),
    "skylakex-vm": ("Skylake-Server,model-id=Skylake-X @ 1.00GHz", 2),
    "alderlake": ("SapphireRapids,model=151,stepping=2,model-id=Alder Lake", 1),
    "amdzen4": ("EPYC-Genoa", 1),
}
KERNELS = ("7.3", "6.12", "6.1")
# The plugin uses internals of this version.
QEMU_VERSION = "11.1"
# A fast, repeatable boot. One nanosecond is one tick of the TSC.
KERNEL_OPTIONS = ("console=ttyS0 quiet panic=-1 nokaslr mitigations=off tsc=reliable "
                  "tsc_early_khz=1000000 no_timer_check cryptomgr.notests init_on_alloc=0 "
                  "rodata=off initcall_blacklist=init_kprobe_trace,slab_sysfs_init")
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /tmp /etc && chmod 1777 /tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup /sys/fs/cgroup && echo +pids >/sys/fs/cgroup/cgroup.subtree_control
mount -t tracefs tracefs /sys/kernel/tracing
printf 'root:x:0:0::/tmp:/bin/sh\\nuser:x:1000:1000::/tmp:/bin/sh\\n' >/etc/passwd
printf 'root:x:0:\\nuser:x:1000:\\n' >/etc/group
echo 2 >/proc/sys/kernel/perf_event_paranoid
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
stty -F /dev/ttyS1 raw
cd /tmp
export HOME=/tmp PATH={path}
{{ sh /commands </dev/null 2>&1; echo $? >/status; }} | cat >/dev/ttyS1
echo "vpmu status $(cat /status)" >/dev/ttyS0
reboot -f
"""


class Unavailable(Exception):
    """This host cannot run the guest. The message says why."""


@dataclass(frozen=True)
class Guest:
    machine: str
    kernel: str = KERNELS[0]
    cpus: int = 2
    threads: int | None = None  # of a core; by default, the machine's own
    add: Sequence[Path] = ()  # files and folders to have at the same path, and on PATH
    timeout: float = 600  # in seconds of the host


@dataclass(frozen=True)
class Ending:
    status: int | None  # of the commands; None if the guest failed
    console: str


@functools.cache
def packages() -> Path:
    """The folder with QEMU and the kernels, which the first call on a host fetches."""
    if platform.machine() != "x86_64":
        raise Unavailable("the emulator needs an x86-64 host")
    fetch = subprocess.run([HERE / "get-guest"], capture_output=True, text=True)
    if fetch.returncode:
        last_words = " ".join(fetch.stderr.splitlines()[-3:])
        raise Unavailable(f"the emulator's packages cannot be had: {last_words}")
    folder = Path(fetch.stdout.strip())
    banner = subprocess.run([folder / "root/usr/bin/qemu-system-x86_64", "--version"],
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    if f"version {QEMU_VERSION}." not in banner:
        found = banner.partition("\n")[0]
        raise Unavailable(f"the emulator needs QEMU {QEMU_VERSION}, and {folder} has: {found}")
    return folder


def made(target: Path, make: Callable[[Path], object]) -> Path:
    """Return target, having made it if it is missing. Runs at the same time do not clash."""
    if not target.exists():
        partial = target.with_name(f"{target.name}.{threading.get_native_id()}")
        make(partial)
        partial.rename(target)
    return target


def compiled(source: str, *flags: str) -> Path:
    inputs = [HERE / source, *sorted(HERE.glob("*.h"))]
    digest = hashlib.sha1(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    command = ["cc", "-O2", "-g", "-Wall", str(HERE / source), *flags, "-o"]
    return made(packages() / f"{Path(source).stem}-{digest[:12]}",
                lambda out: subprocess.run([*command, out], check=True))


def kernel(version: str) -> Path:
    """The kernel without its decompressor, which is slow under emulation."""
    folder = packages() / "kernels"
    found = [path for path in folder.rglob("vmlinuz*")
             if re.search(rf"(vmlinuz-|modules/){re.escape(version)}\.", str(path))]
    if not found:
        raise Unavailable(f"there is no Linux {version} in {folder}")

    def unpack(out: Path) -> None:
        # The offsets are those of the x86 boot protocol's header.
        image = found[0].read_bytes()
        offset, size = struct.unpack_from("<II", image, 0x248)
        payload = image[(image[0x1f1] + 1) * 512 + offset:][:size - 4]
        tool = {0x28: "zstd", 0x02: "lz4", 0xfd: "xz"}[payload[0]]
        out.write_bytes(subprocess.check_output([tool, "-dc"], input=payload))

    return made(packages() / f"vmlinux-{version}", unpack)


def libraries(program: Path) -> list[Path]:
    with open(program, "rb") as file:
        if file.read(4) != b"\x7fELF":
            return []
    listing = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    return [Path(os.path.normpath(path)) for path in re.findall(r"(?<!\S)/\S+", listing)]


def loaded_later(program: Path) -> list[Path]:
    """The libraries that a program opens by name, which ldd does not list."""
    names = set(re.findall(rb"lib(?:elf|dw|ncursesw)\.so\.\d(?=\0)", program.read_bytes()))
    found = [subprocess.check_output(["cc", f"-print-file-name={name.decode()}"], text=True).strip()
             for name in sorted(names)]
    return [Path(os.path.normpath(path)) for path in found if os.path.isabs(path)]


def write_cpio(out: IO[bytes], files: dict[Path, bytes]) -> None:
    """files maps a path in the guest to its contents. Everything is readable and executable."""
    folders = sorted({parent for path in files for parent in path.parents} - {Path("/")})
    entries: list[tuple[Path, int, bytes]] = [(folder, stat.S_IFDIR, b"") for folder in folders]
    entries += [(path, stat.S_IFREG, data) for path, data in files.items()]
    entries.append((Path("TRAILER!!!"), 0, b""))
    for inode, (path, kind, data) in enumerate(entries, 1):
        name = str(path).lstrip("/").encode() + b"\0"
        fields = (inode, kind | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name), 0)
        for part in b"070701" + b"".join(b"%08x" % f for f in fields) + name, data:
            out.write(part + b"\0" * (-len(part) % 4))


def guest_files(guest: Guest, commands: str) -> dict[Path, bytes]:
    added = [Path(os.path.abspath(path)) for path in guest.add]
    sources = {Path("/bin/busybox"): packages() / "root/usr/bin/busybox",
               Path("/bin/kinds"): compiled("kinds.c", "-pthread")}
    sources.update({f: f for path in added for f in (path, *path.rglob("*")) if f.is_file()})
    sources.update({lib: lib for f in list(sources.values()) for lib in loaded_later(f)})
    sources.update({lib: lib for f in list(sources.values()) for lib in libraries(f)})
    path = ":".join([str(p if p.is_dir() else p.parent) for p in added] + ["/bin"])
    return {Path("/init"): INIT.format(path=shlex.quote(path)).encode(),
            Path("/commands"): commands.encode(),
            **{f: source.read_bytes() for f, source in sources.items()}}


def qemu_command(guest: Guest, scratch: Path) -> list[str | Path]:
    model, threads = MACHINES[guest.machine]
    threads = guest.threads or (threads if guest.cpus % 2 == 0 else 1)
    is_virtual = guest.machine.endswith("-vm")
    hypervisor = "on" if is_virtual else "off"
    plugin = compiled("pmu.c", "-shared", "-fPIC", "-lm")
    big = (guest.cpus + 1) // 2
    root = packages() / "root/usr"
    return [
        root / "bin/qemu-system-x86_64", "-L", root / "share/qemu", "-L", root / "share/seabios",
        "-nodefaults", "-display", "none", "-nic", "none", "-no-reboot", "-m", "1024", "-seed", "1",
        "-accel", "tcg", "-icount", "shift=0,sleep=off", "-rtc", "base=2026-01-01,clock=vm",
        "-cpu", f"{model},check=off,hypervisor={hypervisor},la57=off,erms=off,fsrm=off",
        "-smp", f"{guest.cpus},threads={threads}",
        "-plugin", f"{plugin},machine={guest.machine},threads={threads},big={big}",
        "-kernel", kernel(guest.kernel), "-initrd", scratch / "initramfs",
        "-append", f"{KERNEL_OPTIONS} nmi_watchdog={int(not is_virtual)}",
        "-serial", f"file:{scratch}/console", "-serial", "stdio",
    ]


def run(guest: Guest, commands: str, output: IO[bytes] | None = None) -> Ending:
    """Boot the guest and run the commands, which print to `output` or else to standard output."""
    remark = ""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "console").touch()
        with open(scratch / "initramfs", "wb") as out:
            write_cpio(out, guest_files(guest, commands))
        try:
            subprocess.run(qemu_command(guest, scratch), stdin=subprocess.DEVNULL, stdout=output,
                           timeout=guest.timeout)
        except subprocess.TimeoutExpired:
            remark = "vpmu: the guest ran out of time\n"
        console = (scratch / "console").read_text(errors="replace") + remark
    status = re.search(r"vpmu status (\d+)", console)
    return Ending(int(status[1]) if status else None, console)


def parse(arguments: list[str]) -> tuple[Guest, str]:
    parser = argparse.ArgumentParser(description=__doc__,
                                     usage="%(prog)s MACHINE [options] -- COMMANDS")
    parser.add_argument("machine", choices=MACHINES)
    parser.add_argument("--kernel", default=KERNELS[0], help="7.3 (the default), 6.12 or 6.1")
    parser.add_argument("--cpus", type=int, default=2, choices=range(1, 17), metavar="N",
                        help="default 2")
    parser.add_argument("--threads", type=int, choices=(1, 2),
                        help="of a core; default 2 on skylakex, else 1")
    parser.add_argument("--add", action="append", default=[], type=Path, metavar="PATH",
                        help="a file or folder to have at the same path, and on PATH")
    parser.add_argument("--timeout", type=float, default=600,
                        help="in seconds of the host; default 600")
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_args(arguments[:split])
    for path in options.add:
        if not path.exists():
            parser.error(f"{path} does not exist")
    return Guest(**vars(options)), " ".join(arguments[split + 1:])


def main() -> int:
    try:
        ending = run(*parse(sys.argv[1:]))
    except Unavailable as reason:
        print(f"vpmu: {reason}", file=sys.stderr)
        return 125
    if ending.status is None or "Call Trace" in ending.console:
        print(f"vpmu: the guest's console said:\n{ending.console}", file=sys.stderr)
    return 125 if ending.status is None else ending.status


if __name__ == "__main__":
    sys.exit(main())

"""Described machines of three vendors, well and ailing, on which time passes."""

import os
import time
from dataclasses import dataclass

from fake_machine import Machine, Pmu
from fake_models import NEOVERSE_N2, SAPPHIRE_RAPIDS, ZEN_4, of_slots, uncore

POWER = SAPPHIRE_RAPIDS.pmus[-1]
INTEL = SAPPHIRE_RAPIDS.plus(uncore("uncore_cha_0", 23, (0, 4), files={
    "format/umask": "config:8-15,32-63"})).with_pmu("cpu", rates={0xc4: 3e8})
AMD = ZEN_4.with_pmu("cpu", rates={0xc2: 3e8}).plus(
    Pmu("msr", 11, general=64, other_rate=2e9, files={
        "format/event": "config:0-63", "events/tsc": "event=0x00", "events/aperf": "event=0x01",
        "events/mperf": "event=0x02"}),
    uncore("amd_umc_0", 20, (0,), files={"format/rdwrmask": "config:8-9"}),
    uncore("power", 12, (0,), rates=POWER.rates, files=POWER.files))
ARM = NEOVERSE_N2.with_pmu("armv8_pmuv3_0", rates={0x21: 3e8, 0x10: 1e5})


def intel(retiring, bad, front, back):
    return INTEL.with_pmu("cpu", rates=of_slots({
        0x8000: retiring, 0x8100: bad, 0x8200: front, 0x8300: back, 0x8700: 1, 0x10ad: 0,
        0x2c2: retiring, 0x4a4: bad, 0x19c: front, 0x2a4: back, 0x10a4: 1}))


def amd(retiring, bad, front, back):
    return AMD.with_pmu("cpu", rates=of_slots({
        0xc1: retiring, 0x7aa: retiring + bad, 0x1000001a0: front, 0x100001ea0: back,
        0x1000060a0: 0}))


def arm(retiring, bad, front, back):
    percent = {0x3a: retiring, 0x3b: retiring + bad, 0x3e: front, 0x3d: back, 0x3f: front + back}
    return ARM.with_pmu("armv8_pmuv3_0",
                        rates={code: 1e8 * share for code, share in percent.items()})


@dataclass(frozen=True)
class Host:
    """After the machine, the seconds of each kind that its kernel books in a second."""
    machine: Machine
    busy: float = 1.8
    queued: float = 0
    on_disk: float = 0
    stolen: float = 0
    throttled: float = 0

    def files(self, milliseconds):
        def ticks(share):
            return 100 + int(share * milliseconds / 10)

        def microseconds(share):
            return int(share * milliseconds * 1000)

        def pressure(share):
            return "".join(f"{kind} total={microseconds(share)}\n" for kind in ("some", "full"))

        files = {"proc/stat": f"cpu  {ticks(self.busy)} 0 0 0 0 0 0 {ticks(self.stolen)}\n",
                 "proc/pressure/cpu": pressure(self.queued),
                 "proc/pressure/io": pressure(self.on_disk)}
        if self.throttled:
            files.update({
                "cgroups/web/cpu.max": "50000 100000\n",
                "cgroups/web/cpu.pressure": pressure(self.throttled),
                "cgroups/web/io.pressure": pressure(0),
                "cgroups/web/cpu.stat": f"user_usec {microseconds(self.busy)}\nsystem_usec 0\n"
                                        f"nr_throttled 0\n"
                                        f"throttled_usec {microseconds(self.throttled)}\n"})
        return files

    def advance(self, folder, milliseconds):
        for name, text in self.files(milliseconds).items():
            (folder / "draft").write_text(text)
            os.replace(folder / "draft", folder / name)
        os.truncate(folder / "clock", milliseconds)


def let_time_pass(hosts_by_folder, stop):
    """In small steps even if we are kept waiting, as the files and the clock must agree."""
    milliseconds = 0
    while not stop.is_set():
        milliseconds += 50
        for folder, host in hosts_by_folder.items():
            host.advance(folder, milliseconds)
        time.sleep(0.05)

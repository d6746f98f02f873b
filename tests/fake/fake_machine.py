"""Describes a machine, and lays it out as sysfs, procfs and the fake kernel's files."""

import json
from dataclasses import asdict, dataclass, field, replace


@dataclass(frozen=True)
class Pmu:
    name: str
    type: int
    core: bool = False
    cpus: tuple = ()  # a core PMU's default to all; any other's are its cpumask
    general: int = 4
    fixed: dict = field(default_factory=dict)  # code: the fixed counter that can hold it
    fixed_only: tuple = ()
    slots: int = None  # the code that has to lead the topdown codes
    topdown: tuple = ()
    legacy: dict = field(default_factory=dict)  # PERF_COUNT_HW_*: code
    rates: dict = field(default_factory=dict)  # code: count a second; a quarter is the kernel's
    other_rate: float = 1e6
    refused: dict = field(default_factory=dict)  # code: errno
    held: dict = field(default_factory=dict)  # CPU: general counters that others hold
    held_fixed: int = 0  # a mask
    seized_at: int = None  # the millisecond from which others hold every general counter
    task_share: float = 1  # of a task's time, on this core type
    latencies: tuple = ()  # the samples of any sampling event
    files: dict = field(default_factory=dict)  # in its sysfs folder


@dataclass(frozen=True)
class Machine:
    cpuid: str
    pmus: tuple = ()
    sockets: int = 1
    cores: int = 2  # a socket
    threads: int = 1  # a core; siblings are numbered next to each other
    offline: tuple = ()
    offline_at: dict = field(default_factory=dict)  # CPU: millisecond
    weights: dict = field(default_factory=dict)  # CPU: a factor on its rates
    rhythm: tuple = ()  # factors on all rates, one a millisecond, repeated
    kinds: dict = field(default_factory=dict)  # name: {code: a factor on its rate}
    phases: tuple = ()  # names of kinds, one a millisecond, repeated
    others: tuple = ()  # 1 for each millisecond in which another tool has the counters, repeated
    waits_pass: bool = False  # a wait moves the clock to its end at once
    read_takes: int = 0  # milliseconds, so that time passes for a program with no workload
    switch_takes: int = 0  # milliseconds, to enable or disable a group
    turn: int = 1  # milliseconds between rotations of the groups
    paranoid: int = 2
    privileged: bool = True
    blocked: int = 0  # an errno for every event
    watchdog: bool = False  # what procfs says; Pmu.held and held_fixed are what it does
    files: dict = field(default_factory=dict)  # more of sys/ and proc/

    def but(self, **changes):
        return replace(self, **changes)

    def with_pmu(self, name, **changes):
        """Change one PMU. Dictionaries are added to, and anything else is replaced."""
        def change(pmu):
            return replace(pmu, **{
                key: {**getattr(pmu, key), **value} if isinstance(value, dict) else value
                for key, value in changes.items()})
        return self.but(pmus=tuple(change(p) if p.name == name else p for p in self.pmus))

    def plus(self, *pmus):
        return self.but(pmus=self.pmus + pmus)

    @property
    def present(self):
        return range(self.sockets * self.cores * self.threads)

    @property
    def online(self):
        return [cpu for cpu in self.present if cpu not in self.offline]

    def install(self, folder):
        """Write the machine into `folder`. Returns the environment that selects it."""
        files = {**_topology(self), **_procfs(self), **self.files, "clock": "", "log": "",
                 "kernel.json": json.dumps(_kernel(self))}
        for pmu in self.pmus:
            files.update(_pmu_files(pmu, self))
        for name, text in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n" if text != "" else "")
        return {"HWMETRIC_FAKE": str(folder), "PERF_CPUID": self.cpuid,
                "SYSFS_PATH": str(folder / "sys"), "PROCFS_PATH": str(folder / "proc")}


def lasting(milliseconds):
    """A shell command that takes this long on the fake kernel's clock."""
    return f'truncate -s +{milliseconds} "$HWMETRIC_FAKE/clock"'


def _listed(cpus):
    return ",".join(map(str, cpus))


def _topology(machine):
    def sharing(cpu, size):
        return _listed(other for other in machine.online if other // size == cpu // size)

    per_socket = machine.cores * machine.threads
    files = {"cpu/online": _listed(machine.online), "cpu/present": _listed(machine.present),
             "cpu/smt/active": int(machine.threads > 1),
             "node/online": _listed(range(machine.sockets))}
    for cpu in machine.online:
        socket, package = cpu // per_socket, sharing(cpu, per_socket)
        files[f"node/node{socket}/cpulist"] = package
        files.update({f"cpu/cpu{cpu}/{name}": text for name, text in {
            "topology/core_id": cpu % per_socket // machine.threads,
            "topology/physical_package_id": socket,
            "topology/core_cpus_list": sharing(cpu, machine.threads),
            "topology/core_siblings_list": package,
            "cache/index0/level": 3,
            "cache/index0/shared_cpu_list": package,
        }.items()})
    return {f"sys/devices/system/{name}": text for name, text in files.items()}


def _procfs(machine):
    return {"proc/sys/kernel/perf_event_paranoid": machine.paranoid,
            "proc/sys/kernel/nmi_watchdog": int(machine.watchdog),
            "proc/self/status": f"Seccomp:\t{2 if machine.blocked else 0}",
            "proc/cpuinfo": "model name\t: Fake CPU @ 2.00GHz",
            "sys/bus/event_source/devices/software/type": 1}


def _pmu_files(pmu, machine):
    files = {"type": pmu.type, "perf_event_mux_interval_ms": machine.turn, **pmu.files}
    if pmu.core and pmu.name != "cpu":
        files["cpus"] = _listed(pmu.cpus or machine.online)
    elif pmu.cpus and not pmu.core:
        files["cpumask"] = _listed(pmu.cpus)
    return {f"sys/bus/event_source/devices/{pmu.name}/{name}": text
            for name, text in files.items() if text is not None}


def _kernel(machine):
    def hexadecimal_keys(value):
        if not isinstance(value, dict):
            return value
        return {hex(key) if isinstance(key, int) else key: hexadecimal_keys(member)
                for key, member in value.items()}

    pmus = [replace(pmu, cpus=machine.online) if pmu.core and not pmu.cpus else pmu
            for pmu in machine.pmus]
    return {**hexadecimal_keys(asdict(machine)),
            "pmus": [hexadecimal_keys(asdict(pmu)) for pmu in pmus]}

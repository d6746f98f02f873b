"""Seeded workloads with phases, whose true counts are known, and how the intervals fare on them."""

import math
import random
import statistics
from dataclasses import dataclass

from fake_models import CYCLES, INSTRUCTIONS, SKYLAKE_X

RATE = 1e7
KINDS = "abcde"


def log_uniform(chance, low, high):
    return math.exp(chance.uniform(math.log(low), math.log(high)))


def random_phases(chance, length, low, high, kinds=KINDS):
    phases = []
    while len(phases) < length:
        phases += [chance.choice(kinds)] * max(round(log_uniform(chance, low, high)), 1)
    return phases[:length]


def steady(chance, rotation):
    """One kind of work, which jitters by some 5% from one millisecond to the next."""
    return {"phases": random_phases(chance, chance.randint(500, 3000), 1, 1), "spread": 0.05}


def short_phases(chance, rotation):
    return {"phases": random_phases(chance, chance.randint(500, 3000), 1, 30)}


def long_phases(chance, rotation):
    return {"phases": random_phases(chance, chance.randint(2000, 5000), 30, 1000)}


def any_phases(chance, rotation):
    return {"phases": random_phases(chance, chance.randint(2000, 5000), 1, 1000)}


def repeat(chance, period):
    split = chance.randint(1, period - 1)
    length = chance.randint(1000, 3000)
    return {"phases": ((["a"] * split + ["b"] * (period - split)) * length)[:length]}


def periodic(chance, rotation):
    return repeat(chance, chance.randint(2, 100))


def beating(chance, rotation):
    return repeat(chance, chance.choice((rotation, rotation, 2 * rotation, rotation // 2)))


def idle_gaps(chance, rotation):
    length = chance.randint(1000, 3000)
    return {"phases": random_phases(chance, length, 3, 300),
            "rhythm": random_phases(chance, length, 2, 50, kinds=(0.01, 1))}


def short_runs(chance, rotation):
    return {"phases": random_phases(chance, chance.randint(2 * rotation, 6 * rotation), 1, 100)}


def another_tool(chance, rotation):
    """It has every other turn for a part of the run, or now and then all of them."""
    length = chance.randint(2000, 4000)
    start, end = sorted(chance.randint(100, length) for _ in range(2))
    always = chance.random() < 0.3
    return {"phases": random_phases(chance, length, 10, 1000),
            "others": [int(start <= ms < end and (always or ms // 4 % 2)) for ms in range(length)]}


FAMILIES = {"steady": steady, "phases of 1 to 30 ms": short_phases,
            "phases of 30 ms to 1 s": long_phases, "phases of 1 ms to 1 s": any_phases,
            "periodic": periodic, "in step with the rotation": beating, "idle gaps": idle_gaps,
            "short runs": short_runs, "another tool comes and goes": another_tool}


@dataclass
class Work:
    """Each event has a rate of its own in each kind of work, unrelated to the others'."""

    machine: object
    codes: list
    length: int

    @classmethod
    def seeded(cls, family, seed):
        chance = random.Random(f"{family} {seed}")
        groups, turn = chance.choice((2, 3, 4, 6)), chance.choice((4, 4, 1))
        codes = [0x1001 + 0x100 * i for i in range(4 * groups)]
        shape = FAMILIES[family](chance, max(groups * turn, 4))
        spread = shape.pop("spread", 0.8)
        kinds = {kind: {code: chance.lognormvariate(0, spread) for code in codes} for kind in KINDS}
        machine = SKYLAKE_X.but(turn=turn, waits_pass=True, cores=1, kinds=kinds, **shape)
        rates = dict.fromkeys([*codes, CYCLES, INSTRUCTIONS], RATE * 1000)
        return cls(machine.with_pmu("cpu", rates=rates), codes, len(shape["phases"]))

    def count(self, code, start=0, end=None):
        machine = self.machine
        return sum(RATE * machine.kinds[machine.phases[ms % self.length]][code]
                   * (machine.rhythm[ms % self.length] if machine.rhythm else 1)
                   for ms in range(start, end or self.length))

    def formulas(self):
        """A ratio and a difference of the first events, and of the first and the last."""
        a, b, c, z = (f"r{code:x}" for code in (*self.codes[:3], self.codes[-1]))
        return {"near": f"{a} / {b}", "far": f"{c} / {z}", "rest": f"({a} - {z}) / cycles",
                "many": "(" + " + ".join(f"r{code:x}" for code in self.codes) + ") / cycles"}

    def truth(self, start=0, end=None):
        counts = [self.count(code, start, end) for code in self.codes]
        cycles = sum(RATE * (self.machine.rhythm[ms % self.length] if self.machine.rhythm else 1)
                     for ms in range(start, end or self.length))
        return {**{f"r{code:x}": count for code, count in zip(self.codes, counts)},
                "near": counts[0] / counts[1], "far": counts[2] / counts[-1],
                "rest": (counts[0] - counts[-1]) / cycles, "many": sum(counts) / cycles}

    def options(self, lab):
        formulas = self.formulas()
        events = ",".join(f"r{code:x}" for code in self.codes)
        return (f"{lab.formulas(**formulas)} -a -e {events} -M {','.join(formulas)} "
                f"--timeout {self.length}")


@dataclass
class Score:
    """Errors and half-widths are shares of the truth."""

    errors: list
    widths: list
    held: list

    def add(self, rows, truth):
        for row in rows:
            if row.get("name") not in truth or row["value"] is None:
                continue
            true = truth[row["name"]]
            low, high = (row[end] if row[end] is not None else row["value"]
                         for end in ("low", "high"))
            size = max(abs(true), 1)
            self.errors.append(abs(row["value"] - true) / size)
            self.widths.append((high - low) / 2 / size)
            self.held.append(low - 1e-6 * size <= true <= high + 1e-6 * size)

    @property
    def coverage(self):
        return statistics.mean(self.held)

    @property
    def worst_error(self):
        """The 95th percentile."""
        return statistics.quantiles(self.errors, n=20)[-1]

    @property
    def excess(self):
        return statistics.median(self.widths) / self.worst_error


def score(lab, family, seeds):
    result = Score([], [], [])
    for seed in range(seeds):
        work = Work.seeded(family, seed)
        outcome = lab.run(work.machine, f"stat -o output --format json {work.options(lab)}")
        result.add(outcome.rows, work.truth())
    return result

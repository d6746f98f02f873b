"""Random cases: a tree of tasks, and the options that it is counted with.

A tree works in stages. Between two stages every task is parked or has ended, and only then does
counting start or stop. So whatever the load, each piece of work is wholly inside or wholly outside.
"""

import random
from dataclasses import dataclass, field

STAGES = 3
# A task whose last stage is this one is still there when counting ends.
FOR_EVER = STAGES
MOST_TASKS = 7


@dataclass(eq=False)
class Task:
    number: int
    parent: "Task | None"  # the task that made it
    is_thread: bool
    first: int  # stage
    last: int
    ended_children: str = "reap"  # or "leave" as zombies, or "ignore"
    exec_stage: "int | None" = None
    work: dict = field(default_factory=dict)  # for each stage, the number for each step's word

    @property
    def process(self):
        """The main thread."""
        return self.parent.process if self.is_thread else self

    @property
    def stages(self):
        return range(self.first, min(self.last + 1, STAGES))

    def lineage(self):
        """Itself, the task that made it, and so on."""
        return [self] + (self.parent.lineage() if self.parent else [])


@dataclass
class Case:
    tasks: list  # the root is first
    target: str  # "command", "-p", "-t" or "cgroup"
    timing: str  # "", "-D", "--control", "--timeout" or "-r"
    intervals: bool = False
    inherit: bool = True
    children: bool = False  # --children
    buckets: str = ""
    thread: "Task | None" = None  # for -t
    root_exits: bool = True  # else hwmetric is stopped first
    counted_stages: tuple = ()

    @property
    def root(self):
        return self.tasks[0]

    @property
    def first_stage(self):
        """The first that hwmetric sees. What it attaches to has a past."""
        return 0 if self.target == "command" else 1

    def attached(self):
        """The tasks that the target names when hwmetric starts."""
        if self.target == "command":
            return [self.root]
        if self.target == "-t":
            return [self.thread]
        alive = [task for task in self.tasks if task.first < self.first_stage <= task.last]
        if self.target == "cgroup":
            return alive
        if self.children:
            # An orphan is nobody's descendant.
            return [task for task in alive
                    if all(older.process in alive for older in task.lineage())]
        return [task for task in alive if task.process is self.root]

    def covered(self):
        """Those, and unless -i, all that they go on to make."""
        tasks = self.attached()
        for task in self.tasks:
            if self.inherit and task.first >= self.first_stage and task.parent in tasks:
                tasks.append(task)
        return tasks


def random_task(chance, tasks):
    parent = chance.choice(tasks)
    first = chance.choice(parent.stages)
    is_thread = chance.random() < 0.45
    latest = parent.process.last if is_thread else FOR_EVER
    return Task(len(tasks), parent, is_thread, first, last=chance.randint(first, latest))


def random_work(chance):
    return {"getppid": chance.randint(1, 1000), "touch": chance.randint(400, 1200),
            "sleep": chance.choice([0, 0, 5, 20]), "spin": chance.choice([0, 40, 80])}


def random_tree(chance):
    tasks = [Task(0, parent=None, is_thread=False, first=0, last=FOR_EVER)]
    for _ in range(chance.randrange(MOST_TASKS)):
        tasks.append(random_task(chance, tasks))
    for task in tasks:
        task.work = {stage: random_work(chance) for stage in task.stages}
        if task.is_thread:
            continue
        task.ended_children = chance.choice(["reap", "reap", "leave", "ignore"])
        # An exec would end the process's other threads, so it comes before the first is made.
        latest = min([task.stages[-1], *(thread.first for thread in threads_of(task, tasks))])
        if chance.random() < 0.4:
            task.exec_stage = chance.randint(task.first, latest)
    return tasks


def random_stages(chance, case):
    stages = tuple(range(case.first_stage, STAGES))
    if case.timing == "-D":
        return stages[1:]
    if case.timing == "--timeout":
        return stages[:-1]
    if case.timing == "--control":
        return tuple(sorted(chance.sample(stages, len(stages) - 1)))
    return stages


def random_case(seed):
    chance = random.Random(seed)
    tasks = random_tree(chance)
    target = chance.choice(["command", "command", "-p", "-p", "-t", "cgroup"])
    timings = ["", "", "-D", "--control", "--timeout"] + ["-r"] * (target == "command")
    case = Case(tasks, target, timing=chance.choice(timings))
    case.counted_stages = random_stages(chance, case)
    if case.timing not in ("--timeout", "-r"):
        case.intervals = chance.random() < 0.4
    if target == "cgroup":
        case.buckets = chance.choice(["", "", "-A", "--per-socket"])
    else:
        case.buckets = chance.choice(["", "--per-thread"])
        case.inherit = chance.random() < 0.8
    if target == "-p":
        case.children = chance.random() < 0.25
    if target == "-t":
        case.thread = chance.choice([task for task in tasks if task.process is case.root
                                     and task.first == 0 and task.last == FOR_EVER])
    if target == "cgroup" or case.timing == "--timeout":
        case.root_exits = False
    elif target != "command":
        case.root_exits = chance.random() < 0.5
    return case


def threads_of(process, tasks):
    return [task for task in tasks if task.is_thread and task.process is process]


def steps_of_stage(task, stage, tasks):
    steps = []
    if stage == task.exec_stage:
        steps.append("exec 0")
    for child in tasks:
        if child.parent is task and child.first == stage:
            steps.append(f"{'thread' if child.is_thread else 'fork'} {child.number}")
            steps.append(script(child, tasks))
    steps += [f"{word} {number}" for word, number in task.work[stage].items() if number]
    if task.is_thread:
        return steps
    steps += [f"join {thread.number}" for thread in threads_of(task, tasks) if thread.last == stage]
    ending = [child for child in tasks if child.parent and child.parent.process is task
              and not child.is_thread and child.last == stage]
    if ending and task.ended_children == "reap":
        steps.append(f"reap {len(ending)}")
    return steps


def script(task, tasks):
    """The arguments of tree.c that make this task and its descendants."""
    steps = [] if task.is_thread else [f"ignore {int(task.ended_children == 'ignore')}"]
    for stage in task.stages:
        steps += steps_of_stage(task, stage, tasks)
        if stage < task.last:
            steps.append(f"park {task.number}")
    return " ".join([*steps, f"end {task.number}"])

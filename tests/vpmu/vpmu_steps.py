"""Boots the guest once for many named shell commands, and gathers what each printed."""

from __future__ import annotations

import json
import re
import shlex
import tempfile
from dataclasses import dataclass
from typing import Any

import vpmu

STAT = "hwmetric stat --format=json"

# Output is held back until the end, or sending it would be work that the next step counts.
PROLOGUE = """\
mkdir /steps
step() {
    echo "vpmu step $1" >/dev/ttyS0
    sh -c "$2" >>/steps/$1 2>&1
    printf '\\n@end %s\\n' $? >>/steps/$1
}
"""
EPILOGUE = 'cd /steps; for number in *; do echo "@begin $number"; cat $number; done\n'

Row = dict[str, Any]


class GuestFailed(Exception):
    """The guest crashed or hung."""


@dataclass(frozen=True)
class Step:
    status: int
    output: str  # standard output and standard error

    def rows(self, **wanted: object) -> list[Row]:
        """The JSON lines of a step that went well, with the given members."""
        assert self.status == 0, self.output
        rows = [json.loads(line) for line in self.output.splitlines() if line.startswith("{")]
        return [row for row in rows if wanted.items() <= row.items()]

    def row(self, name: str, **wanted: object) -> Row:
        rows = self.rows(name=name, **wanted)
        assert len(rows) == 1, f"{len(rows)} rows for {name} {wanted} in:\n{self.output}"
        return rows[0]

    def value(self, name: str, **wanted: object) -> Any:
        return self.row(name, **wanted)["value"]

    def values(self, name: str, **wanted: object) -> list[Any]:
        return [row["value"] for row in self.rows(name=name, **wanted)]


def run_steps(guest: vpmu.Guest, commands: dict[str, str]) -> dict[str, Step]:
    """Runs the commands in order, each in a shell of its own, and returns a Step for each name."""
    script = "".join(f"step {number} {shlex.quote(command)}\n"
                     for number, command in enumerate(commands.values()))
    with tempfile.TemporaryFile() as file:
        ending = vpmu.run(guest, PROLOGUE + script + EPILOGUE, file)
        file.seek(0)
        output = file.read().decode(errors="replace")
    names = list(commands)
    found = re.findall(r"^@begin (\d+)\n(.*?)\n@end (\d+)$", output, re.M | re.S)
    if len(found) != len(names):
        raise GuestFailed(f"the steps are {dict(enumerate(names))}\n{ending.console}{output}")
    return {names[int(number)]: Step(int(status), text) for number, text, status in found}

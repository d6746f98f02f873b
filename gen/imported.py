"""Tables in any format but the kernel's, as read_tables.c reads them."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

import schema
from load import Row, Table, Tree


class Unreadable(Exception):
    """With the reader's own message, which names the file, the entry and the cause."""


def load_layers(reader: Path, path: Path, archs: list[str]) -> list[Tree]:
    """The layers that `path` gives as a drop-in, for the architectures named, or for all."""
    result = subprocess.run([reader.absolute(), path], capture_output=True, check=False)
    if result.returncode:
        raise Unreadable(result.stderr.decode(errors="replace").strip())
    trees = []
    for layer in result.stdout.splitlines():
        tree = Tree(inputs=[path, *path.glob("mapfile.csv")])
        by_files: dict[tuple[str, ...], Table] = {}
        for item in json.loads(layer):
            if archs and item["arch"] and item["arch"] not in archs:
                continue
            files = tuple(item["files"])
            if files not in by_files:
                by_files[files] = Table(item["arch"], item["folder"], item["scope"],
                                        {kind: item[kind] for kind in schema.KINDS})
                tree.tables.append(by_files[files])
                tree.inputs += [*map(Path, files), *(Path(file).parent for file in files)]
            tree.rows += (Row(pattern, by_files[files]) for pattern in item["patterns"])
        trees.append(tree)
    return trees

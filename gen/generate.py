#!/usr/bin/env python3
"""Writes C data: the JSON tables, their schema, or the bytes of a BPF object."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path

sys.dont_write_bytecode = True

import emit  # noqa: E402
import imported  # noqa: E402
import load  # noqa: E402
from source import BadFile  # noqa: E402


def kernel_root(path: Path) -> Path | None:
    """The `arch` folder, given it or a kernel tree above it."""
    if any(path.glob("*/installed-by-get-catalog")):  # the kernel's may be one of several
        return None
    for root in (path / "tools/perf/pmu-events/arch", path / "arch", path):
        if any(root.glob("*/mapfile.csv")):
            return root
    return None


def catalog_layers(path: Path, options: argparse.Namespace) -> list[load.Tree]:
    archs = [name for name in options.archs.split(",") if name not in ("", "all")]
    root = kernel_root(path)
    if root:
        return [load.load_tree(root, archs)]
    if not options.reader:
        raise BadFile(path, 1, "expected a pmu-events/arch folder, with ARCH/mapfile.csv in it")
    return imported.load_layers(options.reader, path, archs)


def depfile(output: Path, inputs: list[Path]) -> str:
    def quote(path: Path) -> str:
        return re.sub(r"([ #])", r"\\\1", str(path)).replace("$", "$$")

    return f"{quote(output)}: {' '.join(map(quote, dict.fromkeys(inputs)))}\n"


def write_tables(options: argparse.Namespace) -> None:
    trees = [load.load_tree(options.tree, [])]
    for warning in trees[0].warnings:
        print(f"warning: {warning}", file=sys.stderr)
    for path in options.catalog:
        trees += catalog_layers(path, options)
    options.output.write_text(emit.tables_source(trees), encoding="ascii")
    if options.depfile:
        inputs = [path for tree in trees for path in tree.inputs]
        options.depfile.write_text(depfile(options.output, inputs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("schema").add_argument("output", type=Path)
    embed = commands.add_parser("embed")
    embed.add_argument("object", type=Path, help="a BPF object, such as share.bpf.o")
    embed.add_argument("output", type=Path)
    commands.add_parser("needs-reader").add_argument("catalogs", type=Path, nargs="+")
    tables = commands.add_parser("tables")
    tables.add_argument("tree", type=Path, help="the built-in tables")
    tables.add_argument("output", type=Path)
    tables.add_argument("--catalog", type=Path, action="append", default=[],
                        help="a vendor's tables, as a further layer")
    tables.add_argument("--reader", type=Path, help="read_tables, for a catalog not the kernel's")
    tables.add_argument("--archs", default="", help="the catalog's architectures, with commas")
    tables.add_argument("--depfile", type=Path)
    options = parser.parse_args()
    try:
        if options.command == "schema":
            options.output.write_text(emit.schema_header(), encoding="ascii")
        elif options.command == "embed":
            source = emit.embedded(options.output.stem, options.object.read_bytes())
            options.output.write_text(source, encoding="ascii")
        elif options.command == "needs-reader":
            print("no" if all(map(kernel_root, options.catalogs)) else "yes")
        else:
            write_tables(options)
    except (BadFile, imported.Unreadable, OverflowError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""Reads a tree laid out as the kernel's pmu-events/arch."""

from __future__ import annotations

import csv
import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import entry
import schema
from entry import Entry, Fault, Raw
from folder import Folder
from source import BadFile, read_text


@dataclass
class Table:
    arch: str
    folder: str
    scope: str  # common, model or sys
    entries: dict[str, list[Entry]] = field(
        default_factory=lambda: {kind: [] for kind in schema.KINDS})


@dataclass
class Row:
    pattern: str
    table: Table


@dataclass
class Tree:
    tables: list[Table] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)  # files and folders: what ninja watches
    warnings: list[str] = field(default_factory=list)


class Pairs(dict[str, object]):
    """A JSON object that remembers a key given twice."""

    repeated = ""


def pairs(items: list[tuple[str, object]]) -> Pairs:
    result = Pairs(items)
    if len(result) < len(items):
        names = [name for name, _ in items]
        result.repeated = next(name for name in names if names.count(name) > 1)
    return result


def strings_of(item: object) -> Raw:
    """What can be had of a faulty entry, to name it by."""
    if not isinstance(item, Pairs):
        return {}
    return {key: value for key, value in item.items() if isinstance(value, str)}


def line_of(text: str, index: int) -> int:
    """The line on which an entry of the file's array starts."""
    opening = re.match(r"\s*\[", text) or re.search(r'"(Events|Metrics)"\s*:\s*\[', text)
    if not opening:
        return 1
    gap, position = re.compile(r"[\s,]*"), opening.end()
    for skipped in range(index + 1):
        between = gap.match(text, position)
        position = between.end() if between else position
        if skipped < index:
            position = json.JSONDecoder().raw_decode(text, position)[1]
    return text.count("\n", 0, position) + 1


class File:
    def __init__(self, path: Path, tree: Tree) -> None:
        self.path, self.tree, self.text = path, tree, read_text(path)
        tree.inputs.append(path)
        try:
            self.document: object = json.loads(self.text if self.text.strip() else "[]",
                                               object_pairs_hook=pairs)
        except json.JSONDecodeError as error:
            raise BadFile(path, error.lineno, error.msg) from error
        except RecursionError as error:
            raise BadFile(path, 1, "the JSON is nested too deeply") from error

    def fault(self, index: int, raw: Raw, cause: object) -> BadFile:
        name = raw.get("EventName") or raw.get("MetricName") or raw.get("ArchStdEvent")
        return BadFile(self.path, line_of(self.text, index),
                       f"{name or f'entry {index + 1}'}: {cause}")

    def objects(self) -> Iterator[tuple[int, Raw]]:
        items = self.document
        if isinstance(items, dict):
            items = items.get("Events", items.get("Metrics", [items]))
        if not isinstance(items, list):
            raise BadFile(self.path, 1, "expected an array of objects")
        for index, item in enumerate(items):
            try:
                if not isinstance(item, Pairs):
                    raise Fault("expected an object")
                if item.repeated:
                    raise Fault(f"{item.repeated} is given twice")
                raw = entry.read_keys(item)
            except Fault as error:
                raise self.fault(index, strings_of(item), error) from error
            self.warn_of_typos(index, raw, item)
            yield index, raw

    def warn_of_typos(self, index: int, raw: Raw, item: Pairs) -> None:
        for name in sorted(item.keys() - entry.BY_NAME.keys()):
            near = difflib.get_close_matches(name.lower(), entry.KEYS, 1, 0.85)
            if near and near[0] != name.lower():
                self.tree.warnings.append(str(self.fault(
                    index, raw, f"unknown key '{name}'; did you mean {entry.KEYS[near[0]].name}?")))

    def groups(self) -> Iterator[Entry]:
        if not isinstance(self.document, dict):
            raise BadFile(self.path, 1, "expected an object of group names and descriptions")
        for name, text in self.document.items():
            if not isinstance(text, str):
                raise BadFile(self.path, 1, f"{name}: the description must be a string")
            brief = text.strip(entry.SPACE).removesuffix(".")
            yield {"name": name} | ({"brief": brief} if brief else {})

    def entries(self, standard: dict[str, Raw]) -> Iterator[tuple[str, Entry]]:
        if self.path.name.lower().endswith("metricgroups.json"):
            yield from (("group", group) for group in self.groups())
            return
        for index, raw in self.objects():
            try:
                if "ArchStdEvent" in raw:
                    if raw["ArchStdEvent"].lower() not in standard:
                        raise Fault("the architecture has no standard entry of this name")
                    raw = entry.inherit(raw, standard[raw["ArchStdEvent"].lower()])
                yield from entry.convert(raw)
            except Fault as error:
                raise self.fault(index, raw, error) from error


def json_files(path: Path, tree: Tree) -> list[File]:
    folder = Folder(path)
    tree.inputs += folder.inputs
    return [File(file, tree) for file in folder.files()]


def load_table(folder: Path, arch: Path, scope: str, standard: dict[str, Raw], tree: Tree) -> Table:
    table = Table(arch.name, folder.relative_to(arch).as_posix(), scope)
    for file in json_files(folder, tree):
        for kind, item in file.entries(standard):
            table.entries[kind].append(item | {"file": file.path.name})
    for entries in table.entries.values():
        entries.sort(key=lambda item: item["name"].encode().lower())
    tree.tables.append(table)
    return table


def mapfile_rows(path: Path) -> Iterator[tuple[int, str, str]]:
    for line, text in enumerate(read_text(path).splitlines(), 1):
        cells = [cell.strip() for cell in next(csv.reader([text], skipinitialspace=True), [])]
        if not any(cells) or cells[0].startswith("#") or cells[0].lower() == "family-model":
            continue
        if len(cells) < 3 or not cells[0] or not cells[2]:
            raise BadFile(path, line, "expected 'CPU id,version,folder,type', with commas")
        if cells[1].lower() != "version":
            yield line, cells[0], cells[2].strip("/")


def load_arch(arch: Path, tree: Tree) -> None:
    standard: dict[str, Raw] = {}
    for file in json_files(arch, tree):
        for _, raw in file.objects():
            name = raw.get("EventName") or raw.get("MetricName") or ""
            standard.setdefault(name.lower(), raw)
    tables: dict[str, Table] = {}
    mapfile = arch / "mapfile.csv"
    rows = []
    if mapfile.exists():
        tree.inputs.append(mapfile)
        rows = list(mapfile_rows(mapfile))
    for line, pattern, folder in rows:
        if not (arch / folder).is_dir():
            raise BadFile(mapfile, line, f"there is no folder '{folder}'")
        if folder not in tables:
            tables[folder] = load_table(arch / folder, arch, "model", standard, tree)
        tree.rows.append(Row(pattern, tables[folder]))
    for path in sorted(path for path in arch.rglob("*") if path.is_dir()):
        tree.inputs.append(path)
        if path.name == "sys":
            load_table(path, arch, "sys", standard, tree)


def load_tree(root: Path, archs: list[str]) -> Tree:
    """The tree at `root`, for the architectures named, or for all."""
    tree = Tree(inputs=[root])
    present = sorted(path.name for path in root.iterdir() if path.is_dir())
    for name in archs:
        if name not in present:
            raise BadFile(root, 1,
                          f"there is no architecture '{name}' (it has {', '.join(present)})")
    if (root / "common/common").is_dir():
        load_table(root / "common/common", root / "common", "common", {}, tree)
    for name in present:
        if name not in ("common", "test") and (not archs or name in archs):
            load_arch(root / name, tree)
    return tree

"""The JSON files of a table's folder. src/catalog/folder.c does the same at run time."""

from __future__ import annotations

from pathlib import Path

import schema
from source import BadFile, read_text


def is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


class Folder:
    """A folder's own files, and those that its include list names."""

    def __init__(self, path: Path) -> None:
        self.by_name: dict[str, Path] = {}  # the first found of each name
        self.inputs: list[Path] = []        # the folders and lists that were read
        self.visited: set[Path] = set()
        self.add_folder(path, [])

    def files(self) -> list[Path]:
        return [self.by_name[name] for name in sorted(self.by_name)]

    def add_folder(self, folder: Path, outer: list[Path]) -> None:
        """`outer` holds the real paths of the folders whose lists led here."""
        self.inputs.append(folder)
        self.visited.add(folder.resolve())
        for path in folder.iterdir():
            if is_json(path) and not path.name.startswith("."):
                self.by_name.setdefault(path.name, path)
        include_list = folder / schema.INCLUDE_LIST
        if include_list.exists():
            self.read_list(include_list, [*outer, folder.resolve()])

    def read_list(self, include_list: Path, open_folders: list[Path]) -> None:
        self.inputs.append(include_list)
        for line, text in enumerate(read_text(include_list).split("\n"), 1):
            name = text.strip()
            if not name or name.startswith("#"):
                continue
            path = include_list.parent / name
            cause = why_not_included(path, open_folders)
            if cause:
                raise BadFile(include_list, line, f"cannot include {name}: {cause}")
            if not path.is_dir():
                self.by_name.setdefault(path.name, path)
            elif path.resolve() not in self.visited:
                self.add_folder(path, open_folders)


def why_not_included(path: Path, open_folders: list[Path]) -> str | None:
    if not path.exists():
        return "No such file or directory"
    if not path.is_dir() and not is_json(path):
        return "it is neither a .json file nor a folder"
    if path.resolve() in open_folders:
        return "the lists include each other in a cycle"
    return None

"""The text of an input file, and faults in it."""

from __future__ import annotations

from pathlib import Path

import schema


class BadFile(Exception):
    def __init__(self, path: Path, line: int, cause: str) -> None:
        super().__init__(f"{path}:{line}: {cause}")


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > schema.MAX_FILE_SIZE:
            raise BadFile(path, 1, f"the file is larger than {schema.MAX_FILE_SIZE >> 20} MiB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadFile(path, line, "the text is not UTF-8") from error
    except OSError as error:
        raise BadFile(path, 1, error.strerror or "cannot be read") from error

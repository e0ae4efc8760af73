"""Brings back for each fork the files that collection has written, since the sandbox removes them after a trial."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# Writing more than this for each trial may cost more than collecting again.
MAX_BYTES = 16 << 20
MAX_FILES = 200


def with_contents(paths: Iterable[Path]) -> list[Path]:
    """Returns those of these paths that exist, and all below them, each folder before its content."""
    existing = [path for path in paths if os.path.lexists(path)]
    return sorted({*existing, *(inner for path in existing if path.is_dir() for inner in path.rglob("*"))})


def can_be_saved(paths: Iterable[Path]) -> bool:
    """Returns whether these are a few small files and folders, none of which this process has open."""
    opened = set()
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            opened.add(identity(os.fstat(descriptor)))
    found = [path.lstat() for path in with_contents(paths)]
    is_small = len(found) <= MAX_FILES and sum(status.st_size for status in found) <= MAX_BYTES
    is_plain = all(stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode) for status in found)
    return is_small and is_plain and opened.isdisjoint(map(identity, found))


def identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


class SavedFiles:
    """Some files and folders as they were when this was made."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.saved = [(it, it.stat(), None if it.is_dir() else it.read_bytes()) for it in with_contents(paths)]

    def restore(self) -> None:
        for path, status, content in self.saved:
            (path if content is None else path.parent).mkdir(parents=True, exist_ok=True)
            if content is not None:
                path.unlink(missing_ok=True)
                path.write_bytes(content)
                path.chmod(stat.S_IMODE(status.st_mode))
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

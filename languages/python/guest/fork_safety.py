"""Checks whether trials can run in forks of a process that has collected the tests.

They cannot if collecting has created something that forks would share or lose, such as an open file, shared memory
or a thread, or a file outside the project, which the sandbox removes after each trial. The project's own new files
and empty temporary folders are made again for each.
"""

from __future__ import annotations

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from .forks import has_threads
from .saved_files import can_be_saved

TEMPORARY = os.environ.get("TMPDIR", "")
REMOVALS = ("os.remove", "os.rmdir", "os.rename", "shutil.rmtree")


class ForkSafetyCheck:
    """Watches the process from before the test runner starts until the tests are collected."""

    def __init__(self, tree: str) -> None:
        self.tree = Path(tree)
        self.inherited = open_streams() | shared_memory()
        self.written: set[Path] | None = set()
        # SQLite opens its files by itself. Each is noted with its state before the first connection.
        self.databases: dict[Path, tuple[int, int] | None] = {}
        # The written paths that forks need, relative to the tree, as of the last check that has passed.
        self.files_to_restore: list[str] = []
        # Whether a file of the project has been removed. The sandbox would bring it back after each trial.
        self.has_removed = False
        sys.addaudithook(self.audit)

    def accept_open_files(self) -> None:
        """Exempts the open files that have no name. The test runner captures output in those made so far."""
        self.inherited |= open_streams() - open_streams(with_unnamed=False)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.written is not None and event == "sqlite3.connect":
            name = os.fsdecode(arguments[0])
            database = Path(os.path.abspath(unquote(urlsplit(name).path) if name.startswith("file:") else name))
            self.databases.setdefault(database, file_state(database))
        if self.written is not None and event in REMOVALS and not is_relative_to_descriptor(arguments):
            path = Path(os.path.abspath(os.fsdecode(arguments[0])))
            is_own = not self.written.isdisjoint([path, *path.parents])
            self.has_removed |= not is_own and path.is_relative_to(self.tree) and self.is_needed_later(path)
        if self.written is not None and event == "os.rename":
            self.written.add(Path(os.path.abspath(os.fsdecode(arguments[1]))))
        if self.written is None or event not in ("open", "os.mkdir") or isinstance(arguments[0], int):
            return
        path = Path(os.path.abspath(os.fsdecode(arguments[0])))
        # A file that is only appended to is taken for a log.
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and not arguments[2] & os.O_APPEND
        # A temporary file with no name is made by opening its folder.
        if is_write and not path.is_dir() or event == "os.mkdir" and not path.exists():
            self.written.add(path)

    def stop(self) -> None:
        self.written = None

    def is_safe_to_fork(self, exempt: set[str]) -> bool:
        """Returns the result so far. `exempt` are the files that the guest itself writes or restores."""
        temporary = set(temporary_folders())
        unrestored = {os.path.join(folder, name) for folder in temporary for name in os.listdir(folder)} - temporary
        changed = {path for path, state in self.databases.items() if file_state(path) != state}
        ignored = exempt | temporary
        written = [path for path in changed.union(self.written or ()) if str(path) not in ignored]
        needed = [path for path in written if self.is_needed_later(path)]
        can_restore = all(path.is_relative_to(self.tree) for path in needed) and can_be_saved(needed)
        has_files = unrestored - exempt or self.has_removed or not can_restore
        has_streams = not open_streams() | shared_memory() <= self.inherited
        if has_files or has_streams or has_children() or has_threads():
            return False
        self.files_to_restore = sorted(str(path.relative_to(self.tree)) for path in needed)
        return True

    def is_needed_later(self, path: Path) -> bool:
        """Returns whether tests may need a written path. Writes outside the tree count, since they are undone too."""
        if not (path.is_file() or path.is_dir()) or "__pycache__" in path.parts:
            return False
        if not path.is_relative_to(self.tree):
            return path.parts[1:2] not in [("dev",), ("proc",)]
        return not any(part.startswith(".") for part in path.relative_to(self.tree).parts)


def is_relative_to_descriptor(arguments: tuple[Any, ...]) -> bool:
    """Returns whether an audited call has a `dir_fd`, as those that `shutil.rmtree` makes have."""
    return isinstance(arguments[-1], int) and arguments[-1] >= 0


def file_state(path: Path) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None


def temporary_folders() -> list[str]:
    """Returns the tests' temporary folder and all folders below it."""
    return [folder for folder, _, _ in os.walk(TEMPORARY)]


def open_streams(with_unnamed: bool = True) -> set[object]:
    """Returns the readable files, pipes and sockets, from which one fork could take what another needs."""
    import fcntl

    streams: set[object] = set()
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            status = os.fstat(descriptor)
            is_file = stat.S_ISREG(status.st_mode) and (with_unnamed or status.st_nlink > 0)
            is_stream = is_file or stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode)
            if is_stream and not fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_WRONLY:
                streams.add((status.st_dev, status.st_ino))
    return streams


def shared_memory() -> set[object]:
    """Returns the writable shared mappings, such as those of `multiprocessing.Value`. Only Linux lists them."""
    with suppress(OSError), open("/proc/self/maps", "rb") as mappings:
        return {line for line in mappings if line.split()[1] == b"rw-s"}
    return set()


def has_children() -> bool:
    with suppress(ChildProcessError, AttributeError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return True
    return False

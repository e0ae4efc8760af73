"""The kinds of test database that Django creates, each with the means to save its content and to bring that back."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from .database_server import DatabaseServer, copy_name


class TestDatabase:
    """A test database that cannot be saved, so that forks cannot share it."""

    # Whether Django has finished creating it.
    is_ready = False

    def can_be_saved(self) -> bool:
        return False

    def save(self) -> None:
        """Keeps the present content. No connection to a file or a server may be open."""

    def restore_for_fork(self, is_new: bool) -> None:
        """Brings the saved content back for a fork's next trial. A fork that is not new has run the last trial too."""

    def restore_in_process(self) -> None:
        """Brings back what only the process that runs the tests can."""

    def remove_files(self) -> None:
        """Removes the files that a trial has left."""

    def drop(self) -> None:
        """Removes what the end of the process would not."""


class MemoryDatabase(TestDatabase):
    """An SQLite database in memory, of which each fork has its own copy."""

    def __init__(self, wrapper: Any) -> None:
        self.wrapper = wrapper
        self.saved: Any = None

    def can_be_saved(self) -> bool:
        return True

    def save(self) -> None:
        if self.is_ready and self.wrapper.connection and not self.wrapper.connection.in_transaction:
            self.saved = self.wrapper.Database.connect(":memory:")
            self.wrapper.connection.backup(self.saved)

    def restore_in_process(self) -> None:
        if self.saved:
            # Tests may have left it in use. The control of the next kill then fails, which ends this process.
            with suppress(Exception):
                self.saved.backup(self.wrapper.connection)


class FileDatabase(TestDatabase):
    """An SQLite file in the worker's sandbox."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.saved = b""

    def can_be_saved(self) -> bool:
        return self.is_ready

    def save(self) -> None:
        self.saved = self.path.read_bytes()

    def restore_for_fork(self, is_new: bool) -> None:
        self.remove_files()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(self.saved)

    def remove_files(self) -> None:
        for ending in ("", "-journal", "-wal", "-shm"):
            with suppress(OSError):
                Path(f"{self.path}{ending}").unlink()


class ServerDatabase(TestDatabase):
    """A database on a server, under a name that no other process uses."""

    def __init__(self, server: DatabaseServer, name: str) -> None:
        self.server, self.name = server, name

    def can_be_saved(self) -> bool:
        return self.is_ready and self.server.vendor == "postgresql"

    def save(self) -> None:
        self.server.copy(self.name, copy_name(self.name))

    def restore_for_fork(self, is_new: bool) -> None:
        # A copy takes longer than most warm trials, and their tests roll back what they write.
        if is_new:
            self.server.copy(copy_name(self.name), self.name)

    def drop(self) -> None:
        with self.server.cursor() as cursor:
            self.server.drop_with_copy(cursor, self.name)

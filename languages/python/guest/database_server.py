"""Copies and drops polymut's own test databases on a PostgreSQL or MySQL server.

A process that is killed cannot drop its database. So each one has a cleaner: this module, run as a program. It waits
until that process and all of its forks have ended, however that happens, drops the database and its copy, and exits.
"""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, NamedTuple

OWN_NAME = re.compile(r"\w+_polymut_[0-9a-f]{8}(_copy)?", re.ASCII)
# The host ends every process that has this variable.
RUN_MARK = "POLYMUT_RUN"


class DatabaseServer(NamedTuple):
    """The way to reach a server without Django, and without opening one of the project's databases."""

    vendor: str
    # The name of the driver's module, and the arguments of its `connect`.
    driver: str
    parameters: dict[str, Any]

    @contextmanager
    def cursor(self) -> Iterator[Any]:
        with closing(importlib.import_module(self.driver).connect(**self.parameters)) as connection:
            if self.vendor == "postgresql":
                connection.autocommit = True
            yield connection.cursor()

    def drop(self, cursor: Any, name: str) -> None:
        """Drops a database if it exists. It refuses any name that `own_name` has not made."""
        if not OWN_NAME.fullmatch(name):
            raise ValueError(f"{name} is not one of polymut's test databases")
        if self.vendor == "postgresql":
            cursor.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s AND usename = session_user",
                [name],
            )
        cursor.execute(f"DROP DATABASE IF EXISTS {self.quoted(name)}")

    def drop_with_copy(self, cursor: Any, name: str) -> None:
        self.drop(cursor, name)
        self.drop(cursor, copy_name(name))

    def copy(self, source: str, target: str) -> None:
        """Replaces a PostgreSQL database by a copy of another, to which nothing may be connected."""
        with self.cursor() as cursor:
            self.drop(cursor, target)
            cursor.execute(f"CREATE DATABASE {self.quoted(target)} TEMPLATE {self.quoted(source)}")

    def quoted(self, name: str) -> str:
        quote = '"' if self.vendor == "postgresql" else "`"
        return quote + name.replace(quote, 2 * quote) + quote


def own_name(usual: str) -> str:
    """Returns a new name for a test database. With the suffix of its copy, it fits into the servers' 63 bytes."""
    return f"{re.sub(r'[^A-Za-z0-9]', '_', usual)[:40]}_polymut_{os.urandom(4).hex()}"


def copy_name(name: str) -> str:
    return f"{name}_copy"


def start_cleaner(server: DatabaseServer, name: str, output: int) -> None:
    """Starts the cleaner of a database that is about to be created, and waits until it is connected.

    It keeps `output` open, so a host that reads the tests' output to its end waits for it.
    """
    import subprocess

    # This process and its forks never close the writing end.
    reading, writing = os.pipe()
    os.write(writing, json.dumps([server, name]).encode() + b"\n")
    variables = {key: value for key, value in os.environ.items() if key != RUN_MARK}
    command = [sys.executable, "-m", __name__]
    subprocess.run(
        command, stdin=reading, stdout=output, stderr=output, env=variables, start_new_session=True, check=True
    )
    os.close(reading)


def clean() -> None:
    fields, name = json.loads(sys.stdin.readline())
    server = DatabaseServer(*fields)
    with ExitStack() as stack:
        # It connects now, since the sandbox that holds the driver's files may be gone by the end.
        cursor = stack.enter_context(server.cursor())
        if os.fork():
            os._exit(0)
        sys.stdin.read()
        with suppress(Exception):
            server.drop_with_copy(cursor, name)
            return
        # The server may have closed an idle connection.
        server.drop_with_copy(stack.enter_context(server.cursor()), name)


if __name__ == "__main__":
    clean()

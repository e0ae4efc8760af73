"""Gives each session its own test databases under Django, whichever framework runs the tests and in both engines.

Django creates them as usual, but on a server under a new name, and as a file only inside the sandbox.
"""

from __future__ import annotations

import inspect
import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from weakref import WeakSet

from .database_server import DatabaseServer, own_name, start_cleaner
from .forks import HAS_FORK
from .import_hook import after_import
from .saved_databases import FileDatabase, MemoryDatabase, ServerDatabase, TestDatabase

SERVER_VENDORS = ("postgresql", "mysql")
TREE = os.environ.pop("POLYMUT_TREE", "")


class DjangoDatabases:
    """The test databases that this process has created or inherited, and its connections."""

    def __init__(self) -> None:
        self.by_alias: dict[str, TestDatabase] = {}
        # The aliases that get a test database even if none of the collected tests asks for it. A test that uses one
        # without asking would otherwise find the project's real database when it runs without the others.
        self.required_aliases: list[str] = []
        self.connections: WeakSet[Any] = WeakSet()
        self.output = -1

    def install(self) -> None:
        """Hooks into Django as it is imported."""
        if self.output < 0 and find_spec("django"):
            self.output = os.dup(2)
            after_import("django.db.backends.base.base", self.watch_connections)
            after_import("django.db.backends.base.creation", self.watch_creation)
            after_import("django.test.utils", self.add_required_aliases)

    def watch_connections(self, module: Any) -> None:
        initialise = module.BaseDatabaseWrapper.__init__

        def initialise_watched(wrapper: Any, *arguments: Any, **keywords: Any) -> None:
            initialise(wrapper, *arguments, **keywords)
            self.connections.add(wrapper)

        module.BaseDatabaseWrapper.__init__ = initialise_watched

    def add_required_aliases(self, module: Any) -> None:
        choose = module.get_unique_databases_and_mirrors
        module.get_unique_databases_and_mirrors = lambda aliases=None: choose(
            aliases if aliases is None else {*aliases, *self.required_aliases}
        )

    def watch_creation(self, module: Any) -> None:
        create = module.BaseDatabaseCreation.create_test_db

        def create_own(*arguments: Any, **keywords: Any) -> Any:
            call = inspect.signature(create).bind(*arguments, **keywords)
            wrapper, is_kept = arguments[0].connection, bool(call.arguments.get("keepdb"))
            if wrapper.alias not in self.by_alias:
                self.by_alias[wrapper.alias] = self.redirect(wrapper, is_kept)
            database = self.by_alias[wrapper.alias]
            if type(database) is not TestDatabase:
                call.arguments["autoclobber"] = True
            name = create(*call.args, **call.kwargs)
            database.is_ready = True
            return name

        module.BaseDatabaseCreation.create_test_db = create_own

    def redirect(self, wrapper: Any, is_kept: bool) -> TestDatabase:
        """Chooses the name of a test database that is about to be created. `is_kept` means that it may exist."""
        usual, settings = wrapper.creation._get_test_db_name(), wrapper.settings_dict["TEST"]
        if wrapper.vendor == "sqlite":
            if wrapper.creation.is_in_memory_db(usual):
                return MemoryDatabase(wrapper)
            path = Path(os.path.abspath(usual))
            if not (TREE and path.is_relative_to(TREE)):
                path = Path(os.environ.get("TMPDIR") or os.environ["TEMP"], f"{wrapper.alias}-{path.name}")
                settings["NAME"] = str(path)
            return FileDatabase(path)
        if wrapper.vendor not in SERVER_VENDORS:
            return TestDatabase()
        database = ServerDatabase(server_of(wrapper), own_name(usual))
        if HAS_FORK:
            start_cleaner(database.server, database.name, self.output)
        if is_kept and wrapper.vendor == "postgresql":
            # It may hold data that the tests need. If it is missing or in use, Django makes a new one.
            with suppress(Exception):
                database.server.copy(usual.strip('"'), database.name)
        settings["NAME"] = database.name
        return database

    def close_connections(self) -> bool:
        """Closes the connections to files and servers, which forks cannot share. Returns whether that was safe."""
        shared = [it for it in self.connections if not (it.vendor == "sqlite" and it.is_in_memory_db())]
        if any(wrapper.in_atomic_block for wrapper in shared):
            return False
        for wrapper in shared:
            # A connection of another thread refuses.
            with suppress(Exception):
                wrapper.close()
                if wrapper.alias in getattr(wrapper, "_connection_pools", ()):
                    wrapper.close_pool()
        return True

    def can_be_saved(self) -> bool:
        """Returns whether forks of this process can have databases of their own. If so, it closes the connections."""
        return all(it.can_be_saved() for it in self.by_alias.values()) and self.close_connections()

    def save(self) -> bool:
        """Keeps the content of the test databases for forks. Returns whether that is possible."""
        if not self.can_be_saved():
            return False
        try:
            for database in self.by_alias.values():
                database.save()
        except Exception:
            # Something else is connected, or the server allows no copy.
            return False
        return True

    def restore_for_fork(self, is_new: bool) -> None:
        for database in self.by_alias.values():
            database.restore_for_fork(is_new)

    def restore_in_process(self) -> None:
        """Brings the saved content back in a process that has run tests, and forgets what Django has cached of it."""
        for database in self.by_alias.values():
            database.restore_in_process()
        if self.by_alias and (models := sys.modules.get("django.contrib.contenttypes.models")):
            models.ContentType.objects.clear_cache()

    def remove_files(self) -> None:
        for database in self.by_alias.values():
            database.remove_files()

    def files(self) -> set[str]:
        return {str(it.path) for it in self.by_alias.values() if isinstance(it, FileDatabase)}

    def drop_without_cleaner(self) -> None:
        """Drops the databases on servers in a process that is about to exit, if Python can start no cleaner."""
        for database in () if HAS_FORK else self.by_alias.values():
            database.drop()


def server_of(wrapper: Any) -> DatabaseServer:
    """Describes the connection through which Django itself creates and drops databases."""

    def is_data(value: object) -> bool:
        if isinstance(value, dict):
            return all(isinstance(key, str) and is_data(part) for key, part in value.items())
        return isinstance(value, (str, int, float))

    with wrapper._nodb_cursor() as cursor:
        parameters = {name: value for name, value in cursor.db.get_connection_params().items() if is_data(value)}
    return DatabaseServer(wrapper.vendor, wrapper.Database.__name__, parameters)


def is_flushing_class(kind: object) -> bool:
    """Returns whether this is a class of tests that empty the database instead of rolling back."""
    cases = sys.modules.get("django.test.testcases")
    if not (cases and isinstance(kind, type)):
        return False
    return issubclass(kind, cases.TransactionTestCase) and not issubclass(kind, cases.TestCase)


DATABASES = DjangoDatabases()

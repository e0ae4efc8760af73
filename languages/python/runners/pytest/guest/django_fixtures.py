"""Has pytest-django create its test databases before the first test, so that forks need not run the migrations."""

from __future__ import annotations

import inspect
import sys
from contextlib import suppress
from typing import Any

import pytest

from polymut_guest.django_databases import is_flushing_class
from polymut_guest.framework import Item

SETUP = "django_db_setup"
FLUSHING_FIXTURES = {"transactional_db", "live_server", "django_db_reset_sequences"}


def flushes_database(item: Item) -> bool:
    mark = item.get_closest_marker("django_db")
    if mark and any([*mark.args[:2], mark.kwargs.get("transaction"), mark.kwargs.get("reset_sequences")]):
        return True
    is_by_fixture = not FLUSHING_FIXTURES.isdisjoint(getattr(item, "fixturenames", ()))
    return is_by_fixture or is_flushing_class(getattr(item, "cls", None))


def uses_database(item: Item) -> bool:
    is_declared = item.get_closest_marker("django_db") or getattr(getattr(item, "cls", None), "databases", None)
    return hasattr(item, "_initrequest") and bool(is_declared or SETUP in item.fixturenames)


def set_up_databases(session: Any) -> bool:
    """Sets up the session's fixtures as its first test would, if that uses a database. Returns whether it did.

    They then stay until the session finishes, however many runs of tests come before that.
    """
    is_loaded = "pytest_django.plugin" in sys.modules
    if not (is_loaded and session.items and uses_database(item := session.items[0])):
        return False

    def definitions(name: str) -> list[Any]:
        node = item if pytest.version_tuple >= (8, 1) else item.nodeid
        return list(session._fixturemanager.getfixturedefs(name, node) or ())

    names = [*(name for name in item.fixturenames if {it.scope for it in definitions(name)} == {"session"}), SETUP]
    needed = list(names)
    for name in needed:
        needed.extend({other for it in definitions(name) for other in it.argnames} - set(needed))
    fixtures = [fixture for name in dict.fromkeys(needed) for fixture in definitions(name)]
    if not all(map(can_be_shared, fixtures)):
        return False

    session._setupstate.setup(session)
    item._initrequest()
    # A fixture keeps its failure, and raises it again in each test.
    with suppress(Exception, pytest.skip.Exception, pytest.fail.Exception):
        for name in names:
            item._request.getfixturevalue(name)
    item._initrequest()
    finalizers, _ = session._setupstate.stack.pop(session)
    session.config.pluginmanager.register(LateTeardown(fixtures, finalizers))
    return True


def can_be_shared(fixture: Any) -> bool:
    """Returns whether a fixture has no teardown by which one fork could take something from the others."""
    if fixture.func.__module__.startswith("pytest_django."):
        return bool(fixture.argname != "live_server")
    return not (inspect.isgeneratorfunction(fixture.func) or fixture.params)


class LateTeardown:
    """A plugin that keeps some fixtures from being torn down before the session finishes."""

    def __init__(self, fixtures: list[Any], finalizers: list[Any]) -> None:
        self.fixtures, self.finalizers = fixtures, finalizers
        for fixture in fixtures:
            # Older versions of pytest schedule the teardown again for each test.
            fixture.finish = lambda request: None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        for fixture in self.fixtures:
            del fixture.finish
        for finalizer in reversed(self.finalizers):
            finalizer()

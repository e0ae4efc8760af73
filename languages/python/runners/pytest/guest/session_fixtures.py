"""Sets up the session's fixtures before the first test, so that forks need not repeat costly work."""

from __future__ import annotations

import inspect
from contextlib import suppress
from typing import Any

import pytest

from polymut_guest.framework import EarlySetup

from .django_fixtures import SETUP, uses_database

# With any other mark, pytest or a hook may skip a test before its fixtures are set up.
HARMLESS_MARKS = {"parametrize", "usefixtures", "filterwarnings", "django_db"}


def set_up(session: Any) -> EarlySetup | None:
    """Sets up the session's fixtures as its first test would, unless there are none or forks cannot share them."""
    if not (session.items and hasattr(item := session.items[0], "_initrequest")):
        return None

    def definitions(name: str) -> list[Any]:
        node = item if pytest.version_tuple >= (8, 1) else item.nodeid
        return list(session._fixturemanager.getfixturedefs(name, node) or ())

    names = [name for name in item.fixturenames if {it.scope for it in definitions(name)} == {"session"}]
    if any(mark.name not in HARMLESS_MARKS for mark in item.iter_markers()):
        names.clear()
    names.extend([SETUP] if uses_database(item) else [])
    needed = list(names)
    for name in needed:
        needed.extend({other for it in definitions(name) for other in it.argnames} - set(needed))
    fixtures = [fixture for name in dict.fromkeys(needed) for fixture in definitions(name)]
    if not (fixtures and all(map(can_be_shared, fixtures))):
        return None

    session._setupstate.setup(session)
    item._initrequest()
    # A fixture keeps its failure, and raises it again in each test.
    with suppress(Exception, pytest.skip.Exception, pytest.fail.Exception):
        for name in names:
            item._request.getfixturevalue(name)
    item._initrequest()

    def keep() -> None:
        finalizers, _ = session._setupstate.stack.pop(session)
        session.config.pluginmanager.register(LateTeardown(fixtures, finalizers))

    return EarlySetup(uses_database(item), keep)


def can_be_shared(fixture: Any) -> bool:
    """Returns whether a fixture has no teardown by which one fork could take something from the others."""
    if fixture.func.__module__.startswith("pytest_django."):
        return bool(fixture.argname != "live_server")
    function = inspect.unwrap(fixture.func)
    is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
    has_finalizer = "addfinalizer" in getattr(getattr(function, "__code__", None), "co_names", ())
    return not (inspect.isgeneratorfunction(function) or is_async or has_finalizer or fixture.params)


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

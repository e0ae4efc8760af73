"""Runs collected tests, without pytest's protocol where that would do nothing but take time."""

from __future__ import annotations

import enum
import gc
import inspect
import os
import sys
import threading
import unittest
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import pytest

from . import options

# pytest's items, with the private parts that a short cut needs.
Item = Any

HOOKS = ["runtest_protocol", "runtest_setup", "runtest_call", "runtest_teardown", "runtest_makereport", "pyfunc_call"]
# The hooks of the last three leave alone any function that is neither async nor made by `given`.
KNOWN_PLUGINS = ("_pytest.", "anyio.", "pytest_asyncio.", "_hypothesis_pytestplugin")
NEEDS_PROTOCOL = {
    *("request", "subtests", "tmp_path", "tmpdir", "pytester", "testdir", "record_property", "anyio_backend"),
    *("caplog", "capsys", "capsysbinary", "capteesys", "capfd", "capfdbinary"),
}
NO_FAILURES = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)


class Way(enum.Enum):
    DIRECT = "call the function"
    LEAN = "set up its fixtures too"
    WHOLE = "leave it to pytest"


def run_pytest(arguments: list[str], plugin: object) -> int:
    """As `python -m pytest` would."""
    sys.argv[:] = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), "-q", *arguments]
    return int(pytest.main(["-q", "--assert=plain", "--tb=no", *arguments], plugins=[options, plugin]))


def no_traceback(*_arguments: object, **_keywords: object) -> str:
    """Stands in for `repr_failure`, which is slow and which nobody reads."""
    return ""


class Items:
    def __init__(self, session: Any, shortcuts: bool) -> None:
        self.session = session
        self.config = session.config
        self.config.option.maxfail = 0
        self.capture = self.config.pluginmanager.get_plugin("capturemanager")
        self.shortcuts = shortcuts and allows_shortcuts(session)
        self.ways: dict[Item, Way] = {}
        self.doctest_globals = {item: dict(item.dtest.globs) for item in session.items if hasattr(item, "dtest")}
        self.has_failed = False
        self.unhandled: list[Warning] = []
        self.config.pluginmanager.register(self)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.has_failed |= report.failed

    def way(self, item: Item) -> Way:
        if item not in self.ways:
            self.ways[item] = shortest_way(item) if self.shortcuts else Way.WHOLE
        return self.ways[item]

    def run(self, items: Sequence[Item]) -> Generator[bool, None, None]:
        """Whether each passes. Closing it early tears down what is still set up."""
        pairs = zip(items, [*items[1:], None])
        try:
            for is_whole, streak in groupby(pairs, lambda pair: self.way(pair[0]) is Way.WHOLE):
                if is_whole:
                    yield from (self.run_whole(*pair) for pair in streak)
                else:
                    with self.as_in_a_test():
                        yield from (self.run_short(*pair) for pair in streak)
        finally:
            with suppress(BaseException):
                self.session._setupstate.teardown_exact(None)

    def run_whole(self, item: Item, following: Item | None) -> bool:
        if item in self.doctest_globals:
            item.dtest.globs = dict(self.doctest_globals[item])
        item.repr_failure = item._repr_failure_py = no_traceback
        self.has_failed = False
        try:
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        except (KeyboardInterrupt, pytest.exit.Exception) as interruption:
            return ends_well(interruption)
        return not self.has_failed

    def run_short(self, item: Item, following: Item | None) -> bool:
        os.environ["PYTEST_CURRENT_TEST"] = item.nodeid.replace("\0", "(null)") + " (call)"
        fixtures = self.session._setupstate
        with warnings.catch_warnings(record=True):
            try:
                try:
                    self.call(item)
                except NO_FAILURES:
                    pass
                finally:
                    if fixtures.stack:
                        fixtures.teardown_exact(following)
                        item._request, item.funcargs = False, None
                self.warn_of_unhandled()
            except BaseException as failure:
                self.unhandled.clear()
                return ends_well(failure)
        return True

    def call(self, item: Item) -> None:
        if self.way(item) is Way.DIRECT:
            values = item.callspec.params if hasattr(item, "callspec") else {}
        else:
            item._initrequest()
            self.session._setupstate.setup(item)
            values = item.funcargs
        if item.obj(**{name: values[name] for name in item._fixtureinfo.argnames}) is not None:
            self.unhandled.append(getattr(pytest, "PytestReturnNotNoneWarning", Warning)("a test returned a value"))

    def warn_of_unhandled(self) -> None:
        """The project's filters decide whether that is a failure."""
        while self.unhandled:
            warnings.warn(self.unhandled.pop(), stacklevel=1)

    def garbage_is_harmless(self) -> bool:
        """pytest looks at the garbage too when it ends."""
        if not self.shortcuts:
            return True
        with self.as_in_a_test(), warnings.catch_warnings(record=True):
            gc.collect()
            try:
                self.warn_of_unhandled()
            except Warning:
                return False
        return True

    @contextmanager
    def as_in_a_test(self) -> Iterator[None]:
        """Warning filters, captured output, a log handler that raises, and hooks for errors that no one catches."""
        from _pytest.logging import catching_logs
        from _pytest.warnings import catch_warnings_for_item

        plugins = self.config.pluginmanager
        with ExitStack() as stack:
            if plugins.has_plugin("warnings"):
                stack.enter_context(catch_warnings_for_item(self.config, self.config.hook, "runtest", None))
            if logs := plugins.get_plugin("logging-plugin"):
                stack.enter_context(catching_logs(logs.report_handler, level=logs.log_level))
                stack.callback(logs.report_handler.reset)
            if self.capture:
                self.capture.resume_global_capture()
                stack.callback(self.capture.suspend_global_capture)
            patch = stack.enter_context(pytest.MonkeyPatch.context())
            for plugin, owner, hook, warning in [
                ("unraisableexception", sys, "unraisablehook", pytest.PytestUnraisableExceptionWarning),
                ("threadexception", threading, "excepthook", pytest.PytestUnhandledThreadExceptionWarning),
            ]:
                if plugins.has_plugin(plugin):
                    patch.setattr(owner, hook, lambda _, kind=warning: self.unhandled.append(kind("not caught")))
            yield

    def forget_output(self) -> None:
        """Forks share the files that catch output, and one of them may have flooded those."""
        captures = getattr(self.capture, "_global_capturing", None)
        for name in ("out", "err"):
            with suppress(AttributeError, OSError, ValueError):
                file = getattr(captures, name).tmpfile
                file.seek(0)
                file.truncate()


def ends_well(ending: BaseException) -> bool:
    """Only a run of pytest itself can say what `pytest.exit` with code 0 comes to."""
    if isinstance(ending, pytest.exit.Exception) and ending.returncode == 0:
        os._exit(0)
    return False


def allows_shortcuts(session: Any) -> bool:
    hooks = [getattr(session.config.hook, f"pytest_{name}") for name in HOOKS]
    modules = [getattr(each.function, "__module__", None) or "" for hook in hooks for each in hook.get_hookimpls()]
    has_private_parts = hasattr(getattr(session, "_setupstate", None), "teardown_exact")
    return has_private_parts and all(module.startswith(KNOWN_PLUGINS) for module in modules)


def shortest_way(item: Item) -> Way:
    if (
        type(item) is not pytest.Function
        or any(mark.name not in ("parametrize", "usefixtures") for mark in item.iter_markers())
        or not NEEDS_PROTOCOL.isdisjoint(item.fixturenames)
        or inspect.iscoroutinefunction(item.obj)
        or inspect.isasyncgenfunction(item.obj)
        or hasattr(item.obj, "is_hypothesis_test")
    ):
        return Way.WHOLE
    definitions = item._fixtureinfo.name2fixturedefs
    has_only_parameters = all(
        name in definitions and definitions[name][-1].func.__name__ == "get_direct_param_fixture_func"
        for name in item.fixturenames
    )
    return Way.DIRECT if has_only_parameters and not has_package_hooks(item.path.parent) else Way.LEAN


@cache
def has_package_hooks(folder: Path) -> bool:
    """`setup_module` and its kin in an `__init__.py` are no fixtures."""
    packages = [file for each in (folder, *folder.parents) if (file := each / "__init__.py").is_file()]
    return any(word in file.read_bytes().lower() for file in packages for word in (b"setup", b"teardown"))

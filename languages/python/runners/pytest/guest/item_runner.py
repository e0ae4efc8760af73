"""Runs collected tests. Simple ones are called without pytest's run protocol, which would only take time."""

from __future__ import annotations

import enum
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

from polymut_guest.framework import Item, ItemResult
from polymut_guest.stack_depth import call_at, depth

from .session import hook_functions
from .teardown_failures import result_of

HOOKS = ["runtest_protocol", "runtest_setup", "runtest_call", "runtest_teardown", "runtest_makereport", "pyfunc_call"]
# Through these a plugin can learn which tests have run, and fail the session for that.
REPORT_HOOKS = [
    *("runtest_logstart", "runtest_logreport", "runtest_logfinish", "runtestloop"),
    *("terminal_summary", "sessionfinish", "unconfigure"),
]
# The last three plugins act only on async tests and on those made by Hypothesis's `given`.
KNOWN_PLUGINS = ("_pytest.", "polymut_pytest.", "anyio.", "pytest_asyncio.", "_hypothesis_pytestplugin")
NEEDS_PROTOCOL = {
    *("request", "subtests", "tmp_path", "tmpdir", "pytester", "testdir", "record_property", "anyio_backend"),
    *("caplog", "capsys", "capsysbinary", "capteesys", "capfd", "capfdbinary"),
}
NOT_FAILURES = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)


class RunStrategy(enum.Enum):
    """How much of pytest is needed to run a test."""

    DIRECT = "call the function"
    WITH_FIXTURES = "set up its fixtures too"
    FULL_PROTOCOL = "leave it to pytest"


def no_traceback(*_arguments: object, **_keywords: object) -> str:
    """Replaces pytest's `repr_failure`, which is slow and whose text is never read."""
    return ""


class ItemRunner:
    """Runs the items of one session. It is also a plugin, so that it sees pytest's reports."""

    def __init__(self, session: Any, shortcuts: bool, depths: dict[str, int]) -> None:
        """`depths` has the depth from which pytest calls the `protocol`, and if known the `setup` and the `call`."""
        self.session, self.depths = session, depths
        self.config = session.config
        self.config.option.maxfail = 0
        self.capture = self.config.pluginmanager.get_plugin("capturemanager")
        has_private_parts = hasattr(getattr(session, "_setupstate", None), "teardown_exact")
        self.shortcuts = shortcuts and has_private_parts and has_only_known_plugins(self.config, HOOKS)
        self.are_reports_read = not has_only_known_plugins(self.config, REPORT_HOOKS)
        # Whether pytest will finish the session, so that it must learn all that its last checks may need.
        self.is_whole_run = False
        self.strategies: dict[Item, RunStrategy] = {}
        self.doctest_globals = {item: dict(item.dtest.globs) for item in session.items if hasattr(item, "dtest")}
        self.has_failed = False
        self.first_exception: BaseException | None = None
        self.unhandled: list[Warning] = []
        self.config.pluginmanager.register(self)

    def pytest_runtest_setup(self) -> None:
        self.depths.setdefault("setup", depth())

    def pytest_pyfunc_call(self) -> None:
        self.depths.setdefault("call", depth())

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.has_failed |= report.failed

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        if self.first_exception is None and call.excinfo:
            self.first_exception = call.excinfo.value

    def strategy(self, item: Item) -> RunStrategy:
        if self.is_whole_run and self.are_reports_read or "call" not in self.depths:
            return RunStrategy.FULL_PROTOCOL
        if item not in self.strategies:
            self.strategies[item] = cheapest_strategy(item) if self.shortcuts else RunStrategy.FULL_PROTOCOL
        return self.strategies[item]

    def run(self, items: Sequence[Item]) -> Generator[ItemResult, None, None]:
        """Yields the result of each item. Closing the generator early tears down the remaining fixtures."""
        pairs = zip(items, [*items[1:], None])
        try:
            for needs_protocol, group in groupby(
                pairs, lambda pair: self.strategy(pair[0]) is RunStrategy.FULL_PROTOCOL
            ):
                if needs_protocol:
                    yield from (self.run_with_protocol(*pair) for pair in group)
                else:
                    with self.test_environment():
                        yield from (self.run_without_protocol(*pair) for pair in group)
        finally:
            with suppress(BaseException):
                self.session._setupstate.teardown_exact(None)

    def run_with_protocol(self, item: Item, following: Item | None) -> ItemResult:
        if item in self.doctest_globals:
            item.dtest.globs = dict(self.doctest_globals[item])
        item.repr_failure = item._repr_failure_py = no_traceback
        self.has_failed = False
        try:
            call_at(self.depths["protocol"], item.ihook.pytest_runtest_protocol, item=item, nextitem=following)
        except (KeyboardInterrupt, pytest.exit.Exception) as interruption:
            exit_if_requested(interruption)
            self.has_failed = True
        exception, self.first_exception = self.first_exception, None
        if not (self.has_failed or self.session.shouldfail or self.session.shouldstop):
            return ItemResult.PASSED
        return ItemResult.FAILED if exception is None else result_of(exception)

    def run_without_protocol(self, item: Item, following: Item | None) -> ItemResult:
        os.environ["PYTEST_CURRENT_TEST"] = item.nodeid.replace("\0", "(null)") + " (call)"
        fixtures = self.session._setupstate
        with warnings.catch_warnings(record=True) as caught:
            try:
                try:
                    self.call(item)
                except NOT_FAILURES:
                    pass
                finally:
                    if fixtures.stack:
                        call_at(self.depths["setup"], fixtures.teardown_exact, following)
                        item._request, item.funcargs = False, None
                self.warn_of_unhandled()
            except BaseException as failure:
                self.unhandled.clear()
                exit_if_requested(failure)
                return result_of(failure)
        if caught and self.is_whole_run and self.config.pluginmanager.has_plugin("warnings"):
            for warning in caught:
                record = {"warning_message": warning, "nodeid": item.nodeid, "when": "runtest", "location": None}
                item.ihook.pytest_warning_recorded.call_historic(kwargs=record)
        return ItemResult.PASSED

    def call(self, item: Item) -> None:
        if self.strategy(item) is RunStrategy.DIRECT:
            values = item.callspec.params if hasattr(item, "callspec") else {}
        else:
            item._initrequest()
            call_at(self.depths["setup"], self.session._setupstate.setup, item)
            values = item.funcargs
        arguments = {name: values[name] for name in item._fixtureinfo.argnames}
        if call_at(self.depths["call"], item.obj, **arguments) is not None:
            self.unhandled.append(getattr(pytest, "PytestReturnNotNoneWarning", Warning)("a test returned a value"))

    def warn_of_unhandled(self) -> None:
        """Issues the warnings that pytest would. The project's filters decide whether they are failures."""
        while self.unhandled:
            warnings.warn(self.unhandled.pop(), stacklevel=1)

    @contextmanager
    def test_environment(self) -> Iterator[None]:
        """Sets up what pytest would around a test: warning filters, output and log capture, and exception hooks."""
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

    def clear_captured_output(self) -> None:
        """Empties the files that capture output. All forks share them, and an earlier one may have flooded them."""
        captures = getattr(self.capture, "_global_capturing", None)
        for name in ("out", "err"):
            with suppress(AttributeError, OSError, ValueError):
                file = getattr(captures, name).tmpfile
                file.seek(0)
                file.truncate()


def exit_if_requested(exception: BaseException) -> None:
    """Exits after `pytest.exit` with code 0, since only a run of pytest itself can say what that means."""
    if isinstance(exception, pytest.exit.Exception) and exception.returncode == 0:
        os._exit(0)


def has_only_known_plugins(config: pytest.Config, hooks: list[str]) -> bool:
    """Returns whether no plugin that shortcuts could mislead implements any of these hooks."""
    modules = [getattr(function, "__module__", None) or "" for function in hook_functions(config, hooks)]
    return all(module.startswith(KNOWN_PLUGINS) for module in modules)


def cheapest_strategy(item: Item) -> RunStrategy:
    if (
        type(item) is not pytest.Function
        or any(mark.name not in ("parametrize", "usefixtures") for mark in item.iter_markers())
        or not NEEDS_PROTOCOL.isdisjoint(item.fixturenames)
        or inspect.iscoroutinefunction(item.obj)
        or inspect.isasyncgenfunction(item.obj)
        or hasattr(item.obj, "is_hypothesis_test")
    ):
        return RunStrategy.FULL_PROTOCOL
    definitions = item._fixtureinfo.name2fixturedefs
    has_only_parameters = all(
        name in definitions and definitions[name][-1].func.__name__ == "get_direct_param_fixture_func"
        for name in item.fixturenames
    )
    return (
        RunStrategy.DIRECT
        if has_only_parameters and not has_package_hooks(item.path.parent)
        else RunStrategy.WITH_FIXTURES
    )


@cache
def has_package_hooks(folder: Path) -> bool:
    """Returns whether an `__init__.py` above a test may have `setup_module` or the like, which are not fixtures."""
    packages = [file for each in (folder, *folder.parents) if (file := each / "__init__.py").is_file()]
    return any(word in file.read_bytes().lower() for file in packages for word in (b"setup", b"teardown"))

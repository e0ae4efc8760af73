"""Runs any of a suite's cases, with the set-up of their classes and modules, as `unittest.TestSuite` would."""

from __future__ import annotations

import sys
import unittest
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from traceback import walk_stack
from typing import Any

from polymut_guest.django_databases import is_flushing_class
from polymut_guest.framework import CollectedSuite, ItemResult
from polymut_guest.import_hook import file_of, is_source_in
from polymut_guest.stack_depth import call_at, depth

from .cases import Case, cases_in, test_files
from .results import watch_failures


class UnittestSuite(CollectedSuite):
    """The cases of the outermost suite that the project's command runs."""

    def __init__(self, suite: Any, result: Any, loop_depth: int, tree: str, is_traced: bool) -> None:
        self.suite, self.result, self.is_traced = suite, result, is_traced
        self.loop_depth, self.nesting_depth = loop_depth, depth_of_nesting()
        self.items: list[Case] = list(cases_in(suite))
        self.has_finish_hooks = is_called_by_project(tree)
        # The cases for which the present module and class were set up.
        self.in_module: Case | None = None
        self.in_class: Case | None = None
        self.has_broken_module = self.has_broken_class = self.has_failed = False
        self.add_failure = result.addFailure
        watch_failures(result, self.on_failure)

    def on_failure(self, _name: str) -> bool:
        self.has_failed = True
        return self.is_whole_run and not self.is_traced

    def name(self, item: Case) -> str:
        return item.name()

    def path(self, item: Case) -> str:
        return item.path()

    def function(self, item: Case) -> object:
        return getattr(item.kind, getattr(item.test, "_testMethodName", ""), None)

    def shared_setups(self, item: Case) -> Iterable[str]:
        return [f"{step} {owner}" for step in ("setup", "teardown") for owner in (item.kind.__module__, id(item.kind))]

    def test_files(self) -> list[str]:
        return test_files(self.items)

    def flushes_database(self, item: Case) -> bool:
        return is_flushing_class(item.kind)

    def end_tracing(self, adds_failure: bool) -> bool:
        if adds_failure:
            self.add_failure(unittest.FunctionTestCase(depth), (AssertionError, AssertionError(), None))
        return adds_failure

    def run(self, items: Sequence[Case]) -> Generator[ItemResult, None, None]:
        try:
            for item, following in zip(items, [*items[1:], None]):
                has_failed = self.fails_setup(item) | self.fails(item)
                if self.fails_teardown(following) and not has_failed:
                    yield ItemResult.FAILED_SHARED_TEARDOWN
                else:
                    yield ItemResult.FAILED if has_failed else ItemResult.PASSED
        finally:
            self.fails_teardown(None)

    def fails_setup(self, item: Case) -> bool:
        """Sets up the module and the class of a case, unless they are. Returns whether either has failed."""
        if item.is_suite:
            return False
        if not self.in_module:
            self.in_module, step = item, f"setup {item.kind.__module__}"
            self.has_broken_module = self.fails_in(step, item, self.suite._handleModuleFixture, item.test)
        if not self.in_class:
            self.in_class, step = item, f"setup {id(item.kind)}"
            self.has_broken_class = self.fails_in(step, item, self.suite._handleClassSetUp, item.test)
        self.result._previousTestClass = item.kind
        return self.has_broken_module or self.has_broken_class

    def fails(self, item: Case) -> bool:
        """Runs a case, unless the set-up of its class or module has failed or skipped it."""
        if not item.is_suite and (getattr(item.kind, "_classSetupFailed", False) or self.result._moduleSetUpFailed):
            return False
        self.has_failed = False
        with restored(item):
            call_at(self.depth_of(item), item.test, self.result)
        if item.is_suite:
            self.result._previousTestClass = None
        return self.has_failed

    def fails_teardown(self, following: Case | None) -> bool:
        """Tears down the class and the module that are set up, unless the following case shares them."""
        has_failed = False
        kind = following.kind if following and not following.is_suite else type(None)
        if (item := self.in_class) and item.kind is not kind:
            self.in_class = None
            has_failed = self.fails_in(f"teardown {id(item.kind)}", item, self.suite._tearDownPreviousClass, None)
        if (item := self.in_module) and item.kind.__module__ != kind.__module__:
            self.in_module = None
            has_failed |= self.fails_in(f"teardown {item.kind.__module__}", item, self.suite._handleModuleTearDown)
            self.result._previousTestClass = None
        return has_failed

    def fails_in(self, step: str, item: Case, method: Any, *arguments: object) -> bool:
        """Calls the suite's own method for one step of a shared set-up."""
        self.has_failed = False
        with self.shared_setup(step):
            call_at(self.depth_of(item), method, *arguments, self.result)
        return self.has_failed

    def depth_of(self, item: Case) -> int:
        return self.loop_depth + item.nesting * self.nesting_depth


@contextmanager
def restored(item: Case) -> Iterator[None]:
    """Lets a case run again later, and frees what it has kept in its attributes, as unittest does by dropping it."""
    parts = item.parts()
    doctests = [part._dt_test.globs for part in parts if hasattr(part, "_dt_test")]
    namespaces = [(it, dict(it)) for it in (*(getattr(part, "__dict__", {}) for part in parts), *doctests)]
    for part in parts:
        if isinstance(part, unittest.BaseTestSuite):
            part._cleanup = False  # type: ignore[attr-defined]
    yield
    for namespace, before in namespaces:
        namespace.clear()
        namespace.update(before)


def depth_of_nesting() -> int:
    """Returns how much deeper a test runs for each suite around it."""
    depths: list[int] = []
    probe: Any = lambda _: depths.append(depth())  # noqa: E731
    inner: Any = unittest.BaseTestSuite([probe])
    unittest.BaseTestSuite([probe, inner]).run(unittest.TestResult())
    return depths[1] - depths[0]


def is_called_by_project(tree: str) -> bool:
    """Returns whether a script or a runner class of the project's own has started the suite, and so also ends it."""
    frames = [frame for frame, _ in walk_stack(sys._getframe())]
    kinds = [kind for frame in frames for kind in type(frame.f_locals.get("self")).__mro__]
    files = [*(it.f_code.co_filename for it in frames), *(file_of(sys.modules.get(it.__module__)) for it in kinds)]
    return any(is_source_in(file, tree) and not file.endswith("manage.py") for file in files)

"""Takes a suite apart into the cases that can run by themselves."""

from __future__ import annotations

import sys
import unittest
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from polymut_guest.import_hook import file_of


@dataclass(eq=False)
class Case:
    """A test, or a suite that runs its tests in a way of its own and so counts as one test."""

    test: Any
    # The number of suites between it and the outermost one.
    nesting: int

    @property
    def is_suite(self) -> bool:
        return isinstance(self.test, unittest.BaseTestSuite)

    @property
    def kind(self) -> Any:
        return type(self.test)

    def parts(self) -> list[Any]:
        """Returns the test, or the suite with every suite and test inside it."""
        parts = [self.test]
        for part in parts:
            parts.extend(part if isinstance(part, unittest.BaseTestSuite) else ())
        return parts

    def name(self) -> str:
        first = next((part.id() for part in self.parts() if hasattr(part, "id")), "")
        return f"{self.kind.__name__} of {first}" if self.is_suite else first

    def path(self) -> str:
        if doctest := getattr(self.test, "_dt_test", None):
            return str(doctest.filename)
        return file_of(sys.modules.get(self.kind.__module__))

    def has_failed_to_load(self) -> bool:
        return bool(self.kind.__name__ == "_FailedTest" and self.kind.__module__ == "unittest.loader")


def cases_in(suite: Any, nesting: int = 0) -> Iterator[Case]:
    """Yields the cases of a suite in their order."""
    for test in suite:
        kind: Any = type(test)
        if getattr(kind, "run", None) is unittest.TestSuite.run and kind.__call__ is unittest.TestSuite.__call__:
            yield from cases_in(test, nesting + 1)
        else:
            yield Case(test, nesting)


def test_files(cases: list[Case]) -> list[str]:
    """Returns the files that define the classes of these cases."""
    kinds = {type(part) for case in cases for part in case.parts() if isinstance(part, unittest.TestCase)}
    return sorted({file_of(sys.modules.get(kind.__module__)) for kind in kinds} - {""})

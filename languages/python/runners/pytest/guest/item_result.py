"""Tells apart the ways in which a test can end."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from traceback import walk_tb


class ItemResult(enum.Enum):
    """How one test ended."""

    PASSED = enum.auto()
    FAILED = enum.auto()
    # It reached the recursion limit, which it might not have from pytest's own depth.
    OUT_OF_FRAMES = enum.auto()
    # A fixture that several tests share failed in its teardown, which may depend on which of them have run.
    FAILED_SHARED_TEARDOWN = enum.auto()


def result_of(failure: BaseException) -> ItemResult:
    """Returns the result of a test that failed with this exception."""
    exceptions = list(with_causes(failure))
    if any(isinstance(each, RecursionError) for each in exceptions):
        return ItemResult.OUT_OF_FRAMES
    return ItemResult.FAILED_SHARED_TEARDOWN if any(map(is_from_shared_teardown, exceptions)) else ItemResult.FAILED


def with_causes(failure: BaseException) -> Iterator[BaseException]:
    """Yields an exception, those that it was raised from, and the members of any group among them."""
    found = {id(failure)}
    unvisited = [failure]
    for exception in unvisited:
        yield exception
        members = getattr(exception, "exceptions", ()) if type(exception).__name__.endswith("ExceptionGroup") else ()
        for other in (exception.__cause__, exception.__context__, *members):
            if other is not None and id(other) not in found:
                found.add(id(other))
                unvisited.append(other)


def is_from_shared_teardown(exception: BaseException) -> bool:
    return any(
        frame.f_code.co_name == "finish"
        and frame.f_globals.get("__name__") == "_pytest.fixtures"
        and frame.f_locals["self"].scope != "function"
        for frame, _ in walk_tb(exception.__traceback__)
    )

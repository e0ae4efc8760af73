"""Recognises the failure of a fixture that several tests share."""

from __future__ import annotations

from collections.abc import Iterator
from traceback import walk_tb

from polymut_guest.framework import ItemResult


def result_of(failure: BaseException) -> ItemResult:
    """Returns the result of a test that failed with this exception."""
    is_shared = any(map(is_from_shared_teardown, with_causes(failure)))
    return ItemResult.FAILED_SHARED_TEARDOWN if is_shared else ItemResult.FAILED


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

"""Gives the tests as many frames before the recursion limit as they have under the project's own command.

A guest calls a test from another depth than the test framework would. Code that comes near the limit would notice,
and if it catches the `RecursionError`, nothing would show that the depth was the cause.
"""

from __future__ import annotations

import re
import sys
from typing import Any, Callable

GET_LIMIT, SET_LIMIT = sys.getrecursionlimit, sys.setrecursionlimit
IS_MEASURABLE = sys.implementation.name == "cpython"
DEPTH_IN_MESSAGE = re.compile(r"depth (\d+)")

# The number of frames that the guest has added to the stack. The real limit is higher by as many.
surplus = 0


def depth() -> int:
    """Returns the caller's depth without the surplus. It counts what the limit counts, which can include C calls."""
    try:
        if IS_MEASURABLE:
            SET_LIMIT(1)
    except RecursionError as refusal:
        return int(DEPTH_IN_MESSAGE.findall(str(refusal))[0]) - surplus
    return 0


def call_at(wanted: int, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Calls a function as if from a frame for which `depth` returns `wanted`."""
    excess, before = depth() + surplus - wanted if IS_MEASURABLE else 0, surplus
    set_surplus(max(excess, 0))
    try:
        if excess < 0:
            return call_deeper(-excess, function, arguments, keywords)
        return function(*arguments, **keywords)
    finally:
        set_surplus(before)


def call_deeper(frames: int, function: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
    return call_deeper(frames - 1, function, arguments, keywords) if frames > 1 else function(*arguments, **keywords)


def set_surplus(frames: int) -> None:
    """Raises the recursion limit, and every limit that is set later, without showing that to the tests."""
    global surplus
    if frames != surplus:
        SET_LIMIT(GET_LIMIT() - surplus + frames)
        surplus = frames
        sys.getrecursionlimit = lambda: GET_LIMIT() - surplus
        sys.setrecursionlimit = lambda limit: SET_LIMIT(limit + surplus)

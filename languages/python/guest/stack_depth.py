"""Changes how many frames the tests have left before the recursion limit.

A guest calls a test from another depth than the test runner would. So a pass counts only if the test had fewer frames
left than it usually has, and a `RecursionError` only if it happens with more.
"""

from __future__ import annotations

import sys
from typing import Callable, TypeVar

# More than the number of frames by which a guest's stack can differ from the test runner's, in either direction.
MARGIN = 32

Result = TypeVar("Result")


def with_fewer_frames(work: Callable[[], Result], frames: int = MARGIN) -> Result:
    """Calls `work` from this many frames deeper."""
    return with_fewer_frames(work, frames - 1) if frames else work()


def allow_more_frames() -> None:
    """Raises the recursion limit, and every limit that is set later, without showing that to the tests."""
    get_limit, set_limit = sys.getrecursionlimit, sys.setrecursionlimit
    sys.getrecursionlimit = lambda: get_limit() - MARGIN
    sys.setrecursionlimit = lambda limit: set_limit(limit + MARGIN)
    set_limit(get_limit() + MARGIN)

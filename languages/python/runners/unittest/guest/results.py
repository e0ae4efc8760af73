"""Watches the failures that tests add to the project's own result object."""

from __future__ import annotations

import re
from functools import partial
from typing import Any, Callable

# The id under which unittest reports a failure outside a test, such as `setUpClass (module.Class)`.
FIXTURE_ID = re.compile(r"(?:setUp|tearDown)(?:Class|Module) \((.*)\)")


def watch_failures(result: Any, on_failure: Callable[[str], bool]) -> None:
    """Calls a function with the name of each test, class or module that fails. It says whether the result is told."""

    def add(usual: Callable[..., None], test: Any, *details: Any) -> None:
        # A subtest that has passed has no exception.
        is_failure = details[-1:] != (None,)
        fixture = FIXTURE_ID.fullmatch(test.id())
        if not is_failure or on_failure(fixture[1] if fixture else test.id()):
            usual(test, *details)

    for name in ("addError", "addFailure", "addSubTest", "addUnexpectedSuccess"):
        if hasattr(result, name):
            setattr(result, name, partial(add, getattr(result, name)))

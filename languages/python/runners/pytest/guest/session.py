"""Runs a pytest session in the guest's own process, and describes how the project has set it up."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import traceback
from typing import Any

import pytest

from . import options


def run_pytest(arguments: list[str], plugin: object) -> int:
    """Runs pytest as `python -m pytest` would, with one more plugin. Returns the exit code of that command."""
    sys.argv[:] = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), "-q", *arguments]
    try:
        return int(pytest.main(["-q", "--assert=plain", "--tb=no", *arguments], plugins=[options, plugin]))
    except SystemExit as request:
        return request.code if isinstance(request.code, int) else int(request.code is not None)
    except Exception:
        # pytest lets an error escape from its last steps, such as a warning about an unraisable exception.
        traceback.print_exc()
        return 1


def shut_down() -> None:
    """Waits for threads and calls the exit handlers, as the interpreter does before it exits."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()


def hook_functions(config: pytest.Config, names: list[str]) -> list[Any]:
    """Returns every plugin's implementations of these hooks, which are named without `pytest_`."""
    return [each.function for name in names for each in getattr(config.hook, f"pytest_{name}").get_hookimpls()]


def files_of_tests(session: pytest.Session) -> list[str]:
    """Returns the files from which tests were collected, unless the project keeps its tests inside its sources."""
    if "*.py" in session.config.getini("python_files"):
        return []
    return sorted({str(item.path) for item in session.items if isinstance(item, pytest.Function)})


def limits_warnings(config: pytest.Config) -> bool:
    """Returns whether `max_warnings` is set. An older pytest has no such setting."""
    if not hasattr(config.option, "max_warnings"):
        return False
    return config.option.max_warnings is not None or config.getini("max_warnings") is not None

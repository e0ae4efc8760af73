"""Runs a pytest session in the guest's own process, and describes how the project has set it up."""

from __future__ import annotations

import os
import sys
from typing import Any

import _pytest.config
import pytest

from polymut_guest.framework import exit_code_of
from polymut_guest.stack_depth import call_at

from . import options


def run_pytest(arguments: list[str], plugin: object, main_depth: int) -> int:
    """Runs pytest as `python -m pytest` would, with one more plugin. Returns the exit code of that command."""
    sys.argv[:] = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), "-q", *arguments]
    # That command calls `main` through one more function, unless both call `_main`.
    depth = main_depth + (not hasattr(_pytest.config, "_main"))
    arguments = ["-q", "--assert=plain", "--tb=no", *arguments]
    return exit_code_of(lambda: call_at(depth, pytest.main, arguments, plugins=[options, plugin]))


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

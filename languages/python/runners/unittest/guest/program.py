"""Runs the project's own test command in this process, and takes over when that starts to run its suite.

The command may be `-m unittest`, `manage.py test` or any script. So the project's own settings, loader, runner and
result class all stay in use.
"""

from __future__ import annotations

import os
import sys
import unittest
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Callable

from polymut_guest.django_databases import DATABASES
from polymut_guest.framework import exit_code_of
from polymut_guest.import_hook import after_import
from polymut_guest.stack_depth import call_at, depth

# polymut's own option, since unittest has none that leaves a test out.
DESELECT = "--deselect="
# The frames that `runpy` puts below a module which `python -m` runs, and which a script does not have.
RUNPY_FRAMES = 2

# Runs a suite into a result. It also gets the depth of the frame in which unittest would do that.
SuiteLoop = Callable[[unittest.TestSuite, Any, int], None]


def run_program(arguments: list[str], loop: SuiteLoop, main_depth: int) -> int:
    """Runs what `python` would with these arguments, with `loop` for its first suite. Returns the exit code."""
    deselected = [it[len(DESELECT) :] for it in arguments if it.startswith(DESELECT)]
    usual_run = unittest.TestSuite.run

    def run_first_suite(suite: unittest.TestSuite, result: Any, debug: bool = False) -> Any:
        unittest.TestSuite.run = usual_run  # type: ignore[method-assign]
        if deselected:
            deselect(suite, deselected)
        loop(suite, result, depth())
        return result

    unittest.TestSuite.run = run_first_suite  # type: ignore[method-assign, assignment]
    DATABASES.install()
    if find_spec("django"):
        after_import("django.test.runner", keep_in_one_process)
    return exit_code_of(lambda: run_main([it for it in arguments if not it.startswith(DESELECT)], main_depth))


def run_main(arguments: list[str], main_depth: int) -> None:
    """Runs `-m MODULE` or a script as the main module. `runpy` would restore `__main__` and add frames."""
    main = ModuleType("__main__")
    # The depth that `exec` adds, beside the frame of the code that it runs.
    exec_cost = call_at(main_depth, eval, "depth()", {"depth": depth}) - main_depth - 1
    if arguments[0] == "-m":
        spec: Any = find_spec(arguments[1])
        spec = find_spec(f"{arguments[1]}.__main__") if spec and spec.submodule_search_locations else spec
        if spec is None:
            raise ModuleNotFoundError(f"No module named {arguments[1]!r}")
        main.__spec__, main.__package__, main.__file__ = spec, spec.parent, spec.origin
        code = spec.loader.get_code(spec.name)
        sys.argv[:] = [spec.origin, *arguments[2:]]
    else:
        main.__file__ = path = os.path.abspath(arguments[0])
        code = SourceFileLoader("__main__", path).get_code("__main__")
        sys.argv[:] = arguments
        sys.path[0] = os.path.dirname(os.path.realpath(path))
        main_depth -= RUNPY_FRAMES + exec_cost
    sys.modules["__main__"] = main
    call_at(main_depth - exec_cost - 1, exec, code, vars(main))


def keep_in_one_process(module: Any) -> None:
    """Makes Django's runner start no workers and shuffle nothing, whatever the project's subclass asks for."""
    build = module.DiscoverRunner.build_suite

    def build_suite(runner: Any, *arguments: Any, **keywords: Any) -> Any:
        runner.parallel, runner.shuffle = min(runner.parallel, 1), False
        return call_at(depth() - 1, build, runner, *arguments, **keywords)

    module.DiscoverRunner.build_suite = build_suite


def deselect(suite: Any, names: list[str]) -> None:
    """Removes the tests with these ids, and those in the classes and modules with these names."""
    prefixes = tuple(f"{name}." for name in names)
    suite._tests = [it for it in suite._tests if not (hasattr(it, "id") and f"{it.id()}.".startswith(prefixes))]
    for inner in suite._tests:
        if isinstance(inner, unittest.BaseTestSuite):
            deselect(inner, names)

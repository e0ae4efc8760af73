"""Runs the project's test command for the plain engine, and logs what happens. unittest runs the suite itself."""

from __future__ import annotations

import unittest
from typing import Any

from polymut_guest.django_databases import DATABASES
from polymut_guest.run_log import MAY_BE_EMPTY, STOPS_EARLY, write, write_test_files
from polymut_guest.stack_depth import call_at

from .cases import cases_in, test_files
from .program import run_program
from .results import watch_failures

NO_TESTS = 5


def run(arguments: list[str], only_collects: bool, main_depth: int) -> int:
    """Returns the command's exit code."""

    def on_failure(name: str) -> bool:
        write("failed", name)
        if STOPS_EARLY:
            write("stopped")
        return True

    def loop(suite: Any, result: Any, depth: int) -> None:
        cases = list(cases_in(suite))
        if not cases:
            write("empty")
        if only_collects:
            write_test_files(test_files(cases))
            # A module that cannot be imported is reported by a test that fails.
            suite = unittest.TestSuite(case.test for case in cases if case.has_failed_to_load())
        del cases
        watch_failures(result, on_failure)
        result.failfast = STOPS_EARLY
        call_at(depth - 1, unittest.TestSuite.run, suite, result)

    exit_code = run_program(arguments, loop, main_depth)
    DATABASES.drop_without_cleaner()
    return 0 if exit_code == NO_TESTS and (MAY_BE_EMPTY or only_collects) else exit_code

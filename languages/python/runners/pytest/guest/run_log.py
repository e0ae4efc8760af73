"""A pytest plugin for the plain engine, which logs what happens."""

from __future__ import annotations

import pytest

from polymut_guest.run_log import MAY_BE_EMPTY, STOPS_EARLY, write, write_test_files

from .session import files_of_tests


def pytest_runtest_logreport(report: pytest.TestReport | pytest.CollectReport) -> None:
    if report.failed:
        write("failed", report.nodeid)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    pytest_runtest_logreport(report)


def pytest_collection_finish(session: pytest.Session) -> None:
    if session.config.option.collectonly:
        write_test_files(files_of_tests(session))


def pytest_sessionfinish(session: pytest.Session) -> None:
    if STOPS_EARLY and session.shouldfail:
        write("stopped")
    if MAY_BE_EMPTY and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        write("empty")
        session.exitstatus = pytest.ExitCode.OK

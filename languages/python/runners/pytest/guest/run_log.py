"""A pytest plugin for the plain engine, which writes what happens to a file. `plain_runs.rs` describes its lines.

The file is created on import, so its existence shows that pytest has started.
"""

from __future__ import annotations

import os

import pytest

from polymut_guest.input_markers import mark

from .session import files_of_tests

LOG = os.open(os.environ["POLYMUT_RUN_LOG"], os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
MAY_BE_EMPTY = bool(os.environ.pop("POLYMUT_MAY_BE_EMPTY", ""))
STOPS_EARLY = bool(os.environ.pop("POLYMUT_STOPS_EARLY", ""))


def write(kind: str, text: str = "") -> None:
    os.write(LOG, f"{kind} {text}\n".encode(errors="replace"))


def pytest_runtest_logreport(report: pytest.TestReport | pytest.CollectReport) -> None:
    if report.failed:
        write("failed", report.nodeid)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    pytest_runtest_logreport(report)


def pytest_collection_finish(session: pytest.Session) -> None:
    if session.config.option.collectonly:
        # The baseline collects again, so the variables that this run has read need not count.
        mark("variables")
        for file in files_of_tests(session):
            write("tests", file)


def pytest_sessionfinish(session: pytest.Session) -> None:
    if STOPS_EARLY and session.shouldfail:
        write("stopped")
    if MAY_BE_EMPTY and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        write("empty")
        session.exitstatus = pytest.ExitCode.OK

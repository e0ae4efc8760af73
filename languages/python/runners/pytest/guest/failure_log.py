"""A pytest plugin for the plain engine, which writes the names of failing tests to a file.

The file is created on import, so its existence shows that pytest has started.
"""

from __future__ import annotations

import os

import pytest

NAMES = os.open(os.environ["POLYMUT_FAILURES"], os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)


def pytest_runtest_logreport(report: pytest.TestReport | pytest.CollectReport) -> None:
    if report.failed:
        os.write(NAMES, report.nodeid.encode(errors="replace") + b"\n")


def pytest_collectreport(report: pytest.CollectReport) -> None:
    pytest_runtest_logreport(report)

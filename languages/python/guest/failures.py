"""A pytest plugin for the plain engine, which names what fails in a file. The file shows that pytest started."""

from __future__ import annotations

import os

import pytest

NAMES = os.open(os.environ["POLYMUT_FAILURES"], os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)


def pytest_runtest_logreport(report: pytest.TestReport | pytest.CollectReport) -> None:
    if report.failed:
        os.write(NAMES, report.nodeid.encode(errors="replace") + b"\n")


def pytest_collectreport(report: pytest.CollectReport) -> None:
    pytest_runtest_logreport(report)

"""The pytest plugin that runs the collected tests as polymut asks, and waits after each while it reads the probes.

`session.rs` describes the messages.
"""

from __future__ import annotations

import os
import random
from collections import Counter
from time import perf_counter

import pytest

from polymut_guest import channel
from polymut_guest.forks import HAS_FORK, has_threads
from polymut_guest.input_markers import mark

HOST = channel.connect(channel.take_address())
# A pytest that a test starts must not load this plugin.
os.environ["PYTEST_PLUGINS"] = ",".join(name for name in os.environ["PYTEST_PLUGINS"].split(",") if name != __name__)
failed_reports: list[pytest.TestReport] = []


def keys_of(items: list[pytest.Item]) -> list[str]:
    """Numbers the cases of each test function, since the parameters in their names can differ between runs."""
    cases: Counter[str] = Counter()
    keys = []
    for function in (printable(item.nodeid).partition("[")[0] for item in items):
        cases[function] += 1
        keys.append(f"{function} {cases[function]}")
    return keys


def printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed:
        failed_reports.append(report)


def pytest_runtestloop(session: pytest.Session) -> bool:
    if session.testsfailed:
        return True
    items, keys, folder = session.items, keys_of(session.items), os.getcwd()
    tests = [{"key": key, "name": printable(it.nodeid), "path": str(it.path)} for key, it in zip(keys, items)]
    HOST.send({"event": "collected", "tests": tests, "can_fork": HAS_FORK and not has_threads()})
    # Python reseeds `random` in a fork, but the project may have set a seed.
    seeded = random.getstate()
    while request := HOST.receive():
        chosen = [(test, keys[test], items[test]) for test in request["tests"]]
        if not request["forks"]:
            run(chosen)
            HOST.send({"event": "done", "has_crashed": False})
            return True
        # The last trial may have deleted the folder, and polymut has then created it again.
        os.chdir(folder)
        if (fork := os.fork()) == 0:
            try:
                random.setstate(seeded)
                run(chosen)
                os._exit(0)
            finally:
                os._exit(1)
        HOST.send({"event": "done", "has_crashed": os.waitpid(fork, 0)[1] != 0})
    os._exit(0)


def run(chosen: list[tuple[int, str, pytest.Item]]) -> None:
    process, later_items = os.getpid(), [*(item for _, _, item in chosen[1:]), None]
    for (test, key, item), next_item in zip(chosen, later_items):
        failed_reports.clear()
        mark("test", key)
        began = perf_counter()
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
        # A process that the test has forked may have returned from it.
        if os.getpid() != process:
            os._exit(1)
        mark("test", "")
        HOST.send({"event": "test", "test": test, "passed": not failed_reports, "seconds": perf_counter() - began})
        if not (HOST.receive() or {}).get("goes_on"):
            return


@pytest.hookimpl(trylast=True)
def pytest_unconfigure() -> None:
    HOST.send({"event": "exit"})

"""The pytest plugins that hand a session's tests to the tracer or to a fork server."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from polymut_guest import stack_depth
from polymut_guest.item_index import function_name

from .collected_suite import PytestSuite
from .item_runner import ItemRunner, no_traceback
from .session import run_pytest

if TYPE_CHECKING:
    from polymut_guest.fork_server import ForkServer
    from polymut_guest.tracer import SessionTracer


def trace(tracer: SessionTracer, main_depth: int) -> int:
    return run_pytest(tracer.setup["arguments"], TracePlugin(tracer), main_depth)


def serve(server: ForkServer, main_depth: int) -> int:
    return run_pytest(server.setup["arguments"], TrialPlugin(server), main_depth)


class TracePlugin:
    """Replaces pytest's test loop by the tracer's."""

    def __init__(self, tracer: SessionTracer) -> None:
        self.tracer = tracer

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        if self.tracer.fork_safety:
            self.tracer.fork_safety.accept_open_files()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        if fixturedef.scope == "function":
            yield
            return
        with self.tracer.shared_setup(fixturedef.argname):
            yield

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if not session.testsfailed:
            runner = ItemRunner(session, self.tracer.options["shortcuts"], {"protocol": stack_depth.depth()})
            self.tracer.run_suite(PytestSuite(runner, self.tracer.setup["tree"]))
        return True


class TrialPlugin:
    """Replaces pytest's test loop by a fork server's, and collects only what a partial trial needs."""

    def __init__(self, server: ForkServer) -> None:
        self.server = server

    def is_partial(self) -> bool:
        return self.server.trial is not None and self.server.trial.is_partial

    def needed_tests(self) -> list[int]:
        return self.server.trial.request["tests"] if self.server.trial else []

    @cached_property
    def needed_paths(self) -> set[Path]:
        files = {Path(self.server.context.item_index.paths[test]) for test in self.needed_tests()}
        return files.union(*(file.parents for file in files))

    @cached_property
    def needed_names(self) -> set[str]:
        names = [self.server.context.item_index.keys[test][0].split("::") for test in self.needed_tests()]
        return {"::".join(parts[:length]) for parts in names for length in range(2, len(parts) + 1)}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Iterator[None]:
        outcome: Any = yield
        if self.server.trial and outcome.excinfo:
            self.server.trial.reply_and_exit("failed")

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        return True if self.is_partial() and collection_path not in self.needed_paths else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> pytest.CollectReport | None:
        collector.repr_failure = collector._repr_failure_py = no_traceback
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        if is_file and self.is_partial() and collector.path not in self.needed_paths:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> list[pytest.Item] | None:
        is_left_out = self.is_partial() and function_name(f"{collector.nodeid}::{name}") not in self.needed_names
        return [] if is_left_out else None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.server.fail_collection()

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if not session.testsfailed:
            setup = self.server.setup
            runner = ItemRunner(
                session, setup["shortcuts"], setup["profile"]["framework"] | {"protocol": stack_depth.depth()}
            )
            self.server.run_suite(PytestSuite(runner, setup["tree"]))
        return True

"""Serves the host while it judges mutants.

The first process only imports pytest. It forks parents, each of which takes a run of pytest up to
some point and waits there. A parent never runs a test: it forks for each trial.
Where there is no `fork`, the first process runs one trial itself.
"""

from __future__ import annotations

import gc
import mmap
import os
import random
import traceback
from collections.abc import Iterator
from contextlib import suppress
from json import dumps
from types import CodeType
from typing import Any, NoReturn

import pytest

from . import link, loading
from .forks import HAS_FORK, Fork, has_threads
from .items import Items, no_traceback, run_pytest
from .library import Library
from .link import Link, Message
from .state import State
from .trial import Stage, Trial

NO_TEST = -1


def serve(address: str) -> None:
    host = link.connect(address)
    setup = host.receive()
    if setup is None:
        return
    library = Library(setup)
    if not HAS_FORK:
        serve_once(host, setup, library)
    library.preload(setup)
    folder = os.getcwd()
    gc.freeze()
    host.send({"is_ready": True})
    while request := host.receive():
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        if os.fork() == 0:
            host.close()
            try:
                os.chdir(folder)
                Parent(link.connect(address), setup, library, request).run()
            except BaseException:
                traceback.print_exc()
            os._exit(0)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def serve_once(host: Link, setup: Message, library: Library) -> NoReturn:
    host.send({"is_ready": True})
    if request := host.receive():
        parent = Parent(host, setup, library, {"at": "start"})
        parent.trial = Trial(request, parent.stage, host, parent.progress)
        parent.run()
    os._exit(0)


class Parent:
    """A pytest plugin. In a fork of the parent it has a trial, and goes on from where the parent waits."""

    def __init__(self, host: Link, setup: Message, library: Library, request: Message) -> None:
        self.host, self.setup, self.library = host, setup, library
        self.waits_at = request["at"]
        self.awaited = library.source(request["file"]) if self.waits_at == "import" else None
        self.stage = Stage(setup, library)
        self.loaded: set[str] = set()
        # The test that a fork is at, which outlives a crash.
        self.progress = memoryview(mmap.mmap(-1, 8)).cast("q")
        self.trial: Trial | None = None
        self.warm: Fork | None = None
        self.unseeded = random.getstate()

    def run(self) -> None:
        loading.intercept(self.provide)
        if self.waits_at == "start" and not self.trial:
            self.wait()
        exit_code = run_pytest(self.setup["arguments"], self)
        if self.trial:
            self.trial.conclude(exit_code)

    def provide(self, path: str, is_custom: bool) -> CodeType | None:
        if is_custom:
            return None
        if self.awaited and self.awaited.path == path:
            source, self.awaited = self.awaited, None
            self.library.import_ahead_of(source)
            self.wait()
        self.loaded.add(path)
        return self.trial and self.trial.module(path) or self.library.code(path)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Iterator[None]:
        outcome: Any = yield
        if self.trial and outcome.excinfo:
            self.trial.answer("failed")

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        return True if self.trial and not self.trial.needs_path(collection_path) else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> pytest.CollectReport | None:
        collector.repr_failure = collector._repr_failure_py = no_traceback
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        if self.trial and is_file and not self.trial.needs_path(collector.path):
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> list[pytest.Item] | None:
        return [] if self.trial and not self.trial.needs_name(f"{collector.nodeid}::{name}") else None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if self.trial and report.failed and not self.setup["needs_ending"]:
            self.trial.answer("failed")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            return True
        self.stage.items = Items(session, self.setup["shortcuts"])
        self.stage.suite.take(session.items)
        if self.trial:
            self.trial.run_to_the_end(may_end_pytest=True)
            return True
        self.awaited = None
        if not self.stage.suite.has_same_functions():
            raise LookupError("pytest collects other tests in each run")
        for item in session.items:
            self.stage.items.way(item)
        self.stage.state = State(self.stage.tree)
        self.stage.live.index(self.loaded & self.library.by_path.keys())
        self.wait().run_to_the_end(may_end_pytest=False)
        return True

    def wait(self) -> Trial:
        """Answers the host for ever. It returns only in a fork, with that fork's trial."""
        if has_threads():
            self.host.send({"is_ready": False})
            os._exit(0)
        # A fork gets a new seed, which is wrong only if the project has chosen one.
        seeded = random.getstate() if random.getstate() != self.unseeded else None
        folder = os.getcwd()
        gc.freeze()
        self.host.send({"is_ready": True})
        while request := self.host.receive():
            # The last trial may have deleted it, and then it was made anew.
            os.chdir(folder)
            self.progress[0] = NO_TEST
            if not request["keeps_warm"]:
                self.end_warm()
            is_warm = request["mode"] == "warm"
            fork = self.warm if is_warm and self.warm else Fork()
            if fork.is_here:
                self.host.close()
                if seeded:
                    random.setstate(seeded)
                if is_warm:
                    self.serve_warm(fork.link, folder)
                self.trial = Trial(request, self.stage, fork.link, self.progress)
                return self.trial
            if is_warm:
                self.warm = fork
                with suppress(BrokenPipeError):
                    fork.link.send(request)
            self.host.send_line(self.await_answer(fork, request["seconds"]))
        self.end_warm()
        os._exit(0)

    def await_answer(self, fork: Fork, seconds: float) -> bytes:
        line = fork.answer(seconds)
        if line and fork is self.warm:
            return line
        if fork is self.warm:
            self.warm = None
        exit_code = fork.end()
        test = None if self.progress[0] == NO_TEST else self.progress[0]
        outcome = "timed-out" if line is None else "crashed" if exit_code else "vanished"
        return line or dumps({"outcome": outcome, "test": test}).encode() + b"\n"

    def serve_warm(self, parent: Link, folder: str) -> None:
        while request := parent.receive():
            os.chdir(folder)
            self.stage.live.index(self.loaded & self.library.by_path.keys())
            Trial(request, self.stage, parent, self.progress).run_and_undo()
        os._exit(0)

    def end_warm(self) -> None:
        if self.warm:
            self.warm.end()
            self.warm = None

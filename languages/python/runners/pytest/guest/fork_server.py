"""The servers for trials.

The first process only imports pytest and preloads code. It forks a server for each fork point, which runs a
pytest session up to that point and pauses there. A server never runs a test itself: it forks for each trial.
Without `os.fork`, the first process runs a single trial.
"""

from __future__ import annotations

import gc
import os
import random
import traceback
from collections.abc import Iterator
from contextlib import suppress
from json import dumps
from types import CodeType
from typing import Any, NoReturn

import pytest

from polymut_guest import channel, import_hook
from polymut_guest.channel import Channel, Message
from polymut_guest.code_cache import CodeCache
from polymut_guest.forks import HAS_FORK, Fork, has_threads
from polymut_guest.mutant_compiler import InvalidMutant, MutatedFile

from .item_runner import ItemRunner, no_traceback
from .session import run_pytest
from .trial import NO_TEST, Trial, TrialContext

STARTED = {"outcome": "started"}


def serve(address: str) -> None:
    """Starts a server for each fork point that the host sends, until it closes the channel."""
    host = channel.connect(address)
    setup = host.receive()
    if setup is None:
        return
    code_cache = CodeCache(setup)
    if not HAS_FORK:
        serve_once(host, setup, code_cache)
    code_cache.preload(setup)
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
                ForkServer(channel.connect(address), setup, code_cache, request).run()
            except BaseException:
                traceback.print_exc()
            os._exit(0)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def serve_once(host: Channel, setup: Message, code_cache: CodeCache) -> NoReturn:
    """Runs one trial in this process, and exits."""
    code_cache.compile_sources(setup)
    host.send({"is_ready": True})
    server = ForkServer(host, setup, code_cache, {"at": "start"})
    if (request := host.receive()) and (mutated := server.compile(request, host)) is not None:
        host.send(STARTED)
        server.trial = Trial(request, mutated, server.context, host)
        server.run()
    os._exit(0)


class ForkServer:
    """The pytest plugin that pauses a session at a fork point. In a fork, `trial` is set and the session goes on."""

    def __init__(self, host: Channel, setup: Message, code_cache: CodeCache, request: Message) -> None:
        self.host, self.setup, self.code_cache = host, setup, code_cache
        self.fork_point = request["at"]
        self.awaited_import = code_cache.source(request["file"]) if self.fork_point == "import" else None
        self.context = TrialContext(setup)
        self.loaded: set[str] = set()
        self.trial: Trial | None = None
        self.warm_fork: Fork | None = None
        self.unseeded = random.getstate()

    def run(self) -> None:
        import_hook.intercept(self.provide)
        if self.fork_point == "start" and not self.trial:
            self.serve_trials()
        exit_code = run_pytest(self.setup["arguments"], self)
        if self.trial:
            self.trial.reply_after_pytest(exit_code)

    def compile(self, request: Message, client: Channel) -> dict[str, MutatedFile] | None:
        """Compiles a request's mutants. If they are invalid, it sends the reply and returns None."""
        try:
            return self.code_cache.mutated(request["mutants"])
        except InvalidMutant as error:
            client.send({"outcome": "compile-error", "message": str(error)})
            return None

    def provide(self, path: str, is_custom: bool) -> CodeType | None:
        """Returns the code for an import, which is the mutant's in a fork. Pauses first if this is the fork point."""
        if is_custom:
            return None
        if self.awaited_import and self.awaited_import.path == path:
            source, self.awaited_import = self.awaited_import, None
            self.code_cache.preimport_dependencies(source)
            self.serve_trials()
        self.loaded.add(path)
        return self.trial and self.trial.module(path) or self.code_cache.code(path)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Iterator[None]:
        outcome: Any = yield
        if self.trial and outcome.excinfo:
            self.trial.reply_and_exit("failed")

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
        if self.trial and report.failed and not self.setup["has_finish_hooks"]:
            self.trial.reply_and_exit("failed")

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            return True
        self.context.items = ItemRunner(session, self.setup["shortcuts"])
        self.context.item_index.add(session.items)
        if self.trial:
            self.trial.run_in_new_fork()
            return True
        self.awaited_import = None
        if not self.context.item_index.has_same_functions():
            raise LookupError("pytest collects different tests in each run")
        for item in session.items:
            self.context.items.strategy(item)
        self.context.is_collected = True
        self.context.live_functions.index(self.loaded & self.code_cache.by_path.keys())
        self.serve_trials().run_in_new_fork()
        return True

    def serve_trials(self) -> Trial:
        """Answers the host's requests until it closes the channel. It returns only in a new fork, with its trial."""
        if has_threads():
            self.host.send({"is_ready": False})
            os._exit(0)
        # Python reseeds `random` in a fork. If the project has set a seed, the fork must restore it.
        seeded = random.getstate() if random.getstate() != self.unseeded else None
        folder = os.getcwd()
        gc.freeze()
        self.host.send({"is_ready": True})
        while request := self.host.receive():
            if "stop" in request:
                # The trial that the host wants stopped has had its reply.
                self.host.send({"outcome": "stopped"})
                continue
            # The last trial may have deleted the folder, and the host has then created it again.
            os.chdir(folder)
            self.context.progress[0] = NO_TEST
            if request["discards_warm_fork"]:
                self.end_warm_fork()
            is_warm = request["mode"] == "warm"
            mutated = {} if is_warm else self.compile(request, self.host)
            if mutated is None:
                continue
            self.host.send(STARTED)
            fork = self.warm_fork if is_warm and self.warm_fork else Fork()
            if fork.is_child:
                self.host.close()
                if seeded:
                    random.setstate(seeded)
                if is_warm:
                    self.serve_warm(fork.channel, folder)
                self.trial = Trial(request, mutated, self.context, fork.channel)
                return self.trial
            if is_warm:
                self.warm_fork = fork
                with suppress(BrokenPipeError):
                    fork.channel.send(request)
            self.host.send_line(self.await_reply(fork))
        self.end_warm_fork()
        os._exit(0)

    def await_reply(self, fork: Fork) -> bytes:
        """Returns a fork's reply, or makes one up if the fork has died or must stop. Ends any fork but the warm one."""
        line = fork.read_reply(self.host)
        if line and fork is self.warm_fork:
            return line
        if fork is self.warm_fork:
            self.warm_fork = None
        exit_code = fork.end()
        test = None if self.context.progress[0] == NO_TEST else self.context.progress[0]
        outcome = "timed-out" if line is None else "crashed" if exit_code else "exited-early"
        return line or dumps({"outcome": outcome, "test": test}).encode() + b"\n"

    def serve_warm(self, server: Channel, folder: str) -> None:
        """Runs trials in the warm fork, one after another, and then exits."""
        while request := server.receive():
            os.chdir(folder)
            self.context.live_functions.index(self.loaded & self.code_cache.by_path.keys())
            # The garbage collection after the trial then has only that trial's objects to examine.
            gc.freeze()
            if (mutated := self.compile(request, server)) is not None:
                Trial(request, mutated, self.context, server).run_in_warm_fork()
        os._exit(0)

    def end_warm_fork(self) -> None:
        if self.warm_fork:
            self.warm_fork.end()
            self.warm_fork = None

"""The servers for trials.

The first process only imports the framework and preloads code. It forks a server for each fork point, which runs a
session up to that point and pauses there. A server never runs a test itself: it forks for each trial.
Without `os.fork`, the first process runs a single trial.
"""

from __future__ import annotations

import gc
import os
import random
import traceback
from contextlib import suppress
from json import dumps
from pathlib import Path
from types import CodeType
from typing import Callable, NoReturn

from . import channel, import_hook
from .channel import Channel, Message
from .code_cache import CodeCache
from .django_databases import DATABASES
from .fork_safety import temporary_folders
from .forks import HAS_FORK, Fork, has_threads
from .framework import CollectedSuite
from .mutant_compiler import InvalidMutant, MutatedFile
from .saved_files import SavedFiles
from .trial import NO_TEST, Trial, TrialContext

STARTED = {"outcome": "started"}
# Runs the framework's session, gives its suite to the server, and returns the exit code.
Session = Callable[["ForkServer"], int]


def serve(address: str, run_session: Session) -> None:
    """Starts a server for each fork point that the host sends, until it closes the channel."""
    host = channel.connect(address)
    setup = host.receive()
    if setup is None:
        return
    code_cache = CodeCache(setup)
    DATABASES.required_aliases = setup["profile"]["databases"]
    if not HAS_FORK:
        serve_once(host, setup, code_cache, run_session)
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
                ForkServer(channel.connect(address), setup, code_cache, request).run(run_session)
            except BaseException:
                traceback.print_exc()
            os._exit(0)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def serve_once(host: Channel, setup: Message, code_cache: CodeCache, run_session: Session) -> NoReturn:
    """Runs one trial in this process, and exits."""
    code_cache.compile_sources(setup)
    host.send({"is_ready": True})
    server = ForkServer(host, setup, code_cache, {"at": "start"})
    if (request := host.receive()) and (mutated := server.compile(request, host)) is not None:
        host.send(STARTED)
        server.trial = Trial(request, mutated, server.context, host)
        server.run(run_session)
    os._exit(0)


class ForkServer:
    """Pauses a session at a fork point. In a fork, `trial` is set and the session goes on."""

    def __init__(self, host: Channel, setup: Message, code_cache: CodeCache, request: Message) -> None:
        self.host, self.setup, self.code_cache = host, setup, code_cache
        self.fork_point = request["at"]
        self.awaited_import = code_cache.source(request["file"]) if self.fork_point == "import" else None
        self.context = TrialContext(setup, set(code_cache.by_path))
        self.loaded: set[str] = set()
        self.trial: Trial | None = None
        self.warm_fork: Fork | None = None
        self.unseeded = random.getstate()

    def run(self, run_session: Session) -> None:
        import_hook.intercept(self.provide)
        if self.fork_point == "start" and not self.trial:
            self.serve_trials()
        exit_code = run_session(self)
        if self.trial:
            self.trial.reply_after_session(exit_code)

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

    def fail_collection(self) -> None:
        """Ends the trial, if there is one, after a failure to collect. A hook of the project's could forgive that."""
        if self.trial and not self.setup["has_finish_hooks"]:
            self.trial.reply_and_exit("failed")

    def run_suite(self, suite: CollectedSuite) -> None:
        """Takes the place of the framework's test loop. It returns only if the session must be finished."""
        self.context.suite = suite
        self.context.item_index.add(suite)
        if self.trial:
            self.trial.run_in_new_fork()
            return
        self.awaited_import = None
        if not self.context.item_index.has_same_functions():
            raise LookupError("different tests are collected in each run")
        profile = self.setup["profile"]
        is_early = self.fork_point == "fixtures" if profile["shares_fixtures"] else profile["sets_up_early"]
        if is_early and (early := suite.set_up_early()):
            early.keep()
        suite.prepare_forks()
        _ = suite.late_items
        self.context.is_collected = True
        # The index cannot find the functions that the project has frozen, as a web application may before it forks.
        gc.unfreeze()
        self.context.live_functions.index(self.loaded & self.code_cache.by_path.keys())
        self.serve_trials().run_in_new_fork()

    def serve_trials(self) -> Trial:
        """Answers the host's requests until it closes the channel. It returns only in a new fork, with its trial."""
        if not DATABASES.save() or has_threads():
            self.host.send({"is_ready": False})
            os._exit(0)
        # Python reseeds `random` in a fork. If the project has set a seed, the fork must restore it.
        seeded = random.getstate() if random.getstate() != self.unseeded else None
        folder, temporary, was_warm = os.getcwd(), temporary_folders(), False
        needed = self.setup["profile"]["files_to_restore"] if self.fork_point != "start" else []
        files = SavedFiles(Path(self.setup["tree"], file) for file in needed)
        gc.freeze()
        self.host.send({"is_ready": True})
        while request := self.host.receive():
            if "stop" in request:
                # The trial that the host wants stopped has had its reply.
                self.host.send({"outcome": "stopped"})
                continue
            # The host empties the temporary folder after each trial.
            for each in temporary:
                os.makedirs(each, exist_ok=True)
            files.restore()
            # The last trial may have deleted the folder, and the host has then created it again.
            os.chdir(folder)
            self.context.progress[0] = NO_TEST
            if request["discards_warm_fork"]:
                self.end_warm_fork()
            is_warm = request["mode"] == "warm"
            mutated = {} if is_warm else self.compile(request, self.host)
            if mutated is None:
                continue
            DATABASES.restore_for_fork(is_new=not (is_warm and was_warm and self.warm_fork))
            was_warm = is_warm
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
            reply = self.await_reply(fork)
            DATABASES.remove_files()
            self.host.send_line(reply)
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

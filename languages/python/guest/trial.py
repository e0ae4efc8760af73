"""Runs one trial inside a fork, and sends its result to the fork server."""

from __future__ import annotations

import gc
import mmap
import sys
from contextlib import closing
from os import _exit, getpid
from types import CodeType

from . import call_log, hot_swap
from .channel import Channel, Message
from .django_databases import DATABASES
from .framework import CollectedSuite, ItemResult, shut_down
from .item_index import ItemIndex
from .mutant_compiler import MutatedFile

NO_TEST = -1


class TrialContext:
    """What a fork inherits from its server. `suite` is set once the tests are collected."""

    def __init__(self, setup: Message, sources: set[str]) -> None:
        self.sources = sources
        self.test_names: list[str] = [name for name, *_ in setup["tests"]]
        self.item_index = ItemIndex(setup["tests"])
        self.live_functions = hot_swap.LiveFunctions()
        self.has_finish_hooks: bool = setup["has_finish_hooks"]
        self.suite: CollectedSuite
        # Whether the server has collected the tests, with no mutant.
        self.is_collected = False
        # The index of the running test. It lies in shared memory, so the server can read it after a crash.
        self.progress = memoryview(mmap.mmap(-1, 8)).cast("q")


class Trial:
    """One request from the host: some tests, and the mutants, if any, that they run against."""

    def __init__(
        self, request: Message, mutated: dict[str, MutatedFile], context: TrialContext, channel: Channel
    ) -> None:
        self.request, self.mutated, self.context, self.channel = request, mutated, context, channel
        self.is_partial = request["mode"] == "partial"
        self.is_unfiltered: bool = request["is_unfiltered"]
        self.pid = getpid()
        self.failures: list[int] = []
        self.result: tuple[str, int | None] | None = None

    def module(self, path: str) -> CodeType | None:
        """Returns the mutated code for an import of this file, or None if it has no mutant."""
        return self.mutated[path].module() if path in self.mutated else None

    def run_in_warm_fork(self) -> None:
        """Swaps the mutant in, runs the tests, restores the original code, and replies."""
        DATABASES.restore_in_process()
        try:
            undo = hot_swap.apply(self.swaps())
        except hot_swap.Unswappable:
            self.send("unswappable", None)
            return
        result = self.run_tests()
        collect_garbage_quietly()
        DATABASES.close_connections()
        hot_swap.apply(undo)
        self.send(*result)

    def run_in_new_fork(self) -> None:
        """Runs the tests, replies and exits. It returns only if the session must be finished before the reply."""
        try:
            hot_swap.apply(self.swaps())
        except hot_swap.Unswappable:
            self.reply_and_exit("unswappable")
        # The project's hooks may undo what the start of the session has made, which the server's other forks need.
        runs_own_hooks = self.context.has_finish_hooks and not self.context.is_collected
        self.context.suite.is_whole_run = self.is_unfiltered or runs_own_hooks
        self.result = self.run_tests()
        if not (runs_own_hooks or self.is_unfiltered and self.result[0] == "passed"):
            self.reply_and_exit(*self.result)

    def swaps(self) -> list[hot_swap.Swap]:
        return [swap for file in self.mutated.values() for swap in self.context.live_functions.swaps(file)]

    def run_tests(self) -> tuple[str, int | None]:
        """Returns the outcome of the tests, and the test at which they stopped."""
        suite, item_index, tests = self.context.suite, self.context.item_index, self.request["tests"]
        if self.context.is_collected and not self.is_unfiltered:
            chosen = sorted(item_index.in_given_order(tests), key=lambda pair: pair[1] in suite.late_items)
        else:
            chosen = item_index.in_collected_order(tests, not self.is_partial)
        if not chosen:
            is_failure = suite.fails_when_empty and not (self.is_partial or item_index.collected)
            return "failed" if is_failure else "not-collected", None
        suite.prepare_trial(self.request["mode"] == "warm")
        outcome = "passed"
        with closing(suite.run([item for _, item in chosen])) as results:
            for test, _ in chosen:
                self.context.progress[0] = NO_TEST if test is None else test
                name = "" if test is None else self.context.test_names[test]
                with call_log.recording(self.request["calls"], self.context.sources, name):
                    result = next(results)
                if result is ItemResult.PASSED:
                    continue
                if self.request["runs_all"]:
                    outcome = "failed"
                    self.failures.extend([] if test is None else [test])
                elif result is ItemResult.FAILED_SHARED_TEARDOWN and not self.is_unfiltered:
                    outcome = "left-state"
                elif result is ItemResult.FAILED_SHARED_TEARDOWN:
                    return "failed", None
                else:
                    return "failed", test
        self.context.progress[0] = NO_TEST
        return outcome, None

    def reply_after_session(self, exit_code: int) -> None:
        """Replies once the framework has finished the session with this exit code."""
        outcome, test = self.result or ("failed" if exit_code else "not-collected", None)
        if outcome == "failed" and not exit_code:
            outcome = "forgiven"
        elif outcome == "passed" and exit_code:
            # A check of the whole session may fail only because some tests have not run.
            outcome = "failed" if self.is_unfiltered else "left-state"
        elif outcome == "passed" and self.is_unfiltered:
            shut_down()
        self.reply_and_exit(outcome, test)

    def send(self, outcome: str, test: int | None) -> None:
        # A process that a test has forked may have returned from that test. It must not reply.
        if getpid() != self.pid:
            _exit(1)
        self.channel.send({"outcome": outcome, "test": test, "failures": self.failures})

    def reply_and_exit(self, outcome: str, test: int | None = None) -> None:
        DATABASES.drop_without_cleaner()
        self.send(outcome, test)
        _exit(0)


def collect_garbage_quietly() -> None:
    """Frees what a trial has left in cycles, so that an exception in a finaliser is not blamed on the next trial."""
    hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    gc.collect()
    sys.unraisablehook = hook

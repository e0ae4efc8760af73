"""Runs one trial inside a fork, and sends its result to the fork server."""

from __future__ import annotations

import builtins
import threading
from contextlib import closing
from functools import cached_property
from itertools import chain, repeat
from os import _exit, getpid
from pathlib import Path
from types import CodeType

from polymut_guest import hot_swap
from polymut_guest.channel import Channel, Message
from polymut_guest.code_cache import CodeCache
from polymut_guest.global_state import StateSnapshot

from .item_index import ItemIndex, function_name
from .item_runner import ItemRunner


class TrialContext:
    """What a fork inherits from its server. `items` and `state` are set once the tests are collected."""

    def __init__(self, setup: Message, code_cache: CodeCache) -> None:
        self.code_cache = code_cache
        self.tree: str = setup["tree"]
        self.item_index = ItemIndex(setup["tests"])
        self.live_functions = hot_swap.LiveFunctions()
        self.usual_changes = set(setup["profile"]["changes"])
        self.has_finish_hooks: bool = setup["has_finish_hooks"]
        self.items: ItemRunner
        # Only the server that pauses before the first test takes this snapshot.
        self.state: StateSnapshot | None = None


class Trial:
    """One request from the host: a mutant or the original code, some tests, and their limits."""

    def __init__(self, request: Message, context: TrialContext, channel: Channel, progress: memoryview[int]) -> None:
        self.request, self.context, self.channel, self.progress = request, context, channel, progress
        self.mutant: Message | None = request["mutant"]
        self.source = context.code_cache.source(self.mutant["file"]) if self.mutant else None
        self.is_partial = request["mode"] == "partial"
        self.pid = getpid()
        self.failures: list[int] = []
        self.result: tuple[str, int | None] | None = None
        # A tick calls only C code, so it is quick and adds no frame to the stack.
        ticks = chain(repeat(None, request["ticks"]), iter(lambda: self.reply_and_exit("loop-limit-reached"), 0))
        builtins.__polymut_tick__ = ticks.__next__  # type: ignore[attr-defined]

    def module(self, path: str) -> CodeType | None:
        """Returns the mutated code for an import of this file, or None if the mutant lies elsewhere."""
        return self.source.module(self.mutant) if self.mutant and self.source and self.source.path == path else None

    @cached_property
    def needed_paths(self) -> set[Path]:
        files = {Path(self.context.item_index.paths[test]) for test in self.request["tests"]}
        return files.union(*(file.parents for file in files))

    @cached_property
    def needed_names(self) -> set[str]:
        names = [self.context.item_index.keys[test][0].split("::") for test in self.request["tests"]]
        return {"::".join(parts[:length]) for parts in names for length in range(2, len(parts) + 1)}

    def needs_path(self, path: Path) -> bool:
        """Returns whether pytest must collect this file or folder."""
        return not self.is_partial or path in self.needed_paths

    def needs_name(self, name: str) -> bool:
        """Returns whether pytest must collect the class or function with this node id."""
        return not self.is_partial or function_name(name) in self.needed_names

    def run_in_warm_fork(self) -> None:
        """Swaps the mutant in, runs the tests, restores the original code, and replies."""
        # The host has emptied the temporary folder since the last trial.
        if folders := getattr(self.context.items.config, "_tmp_path_factory", None):
            folders._basetemp = None
        try:
            undo = hot_swap.apply(self.swaps())
        except hot_swap.Unswappable:
            self.send("unswappable", None)
            return
        result = self.run_tests()
        hot_swap.apply(undo)
        self.send(*result)

    def run_in_new_fork(self, may_end_pytest: bool) -> None:
        """Runs the tests, replies and exits. It returns only if pytest's finish hooks must run before the reply."""
        try:
            hot_swap.apply(self.swaps())
        except hot_swap.Unswappable:
            self.reply_and_exit("unswappable")
        state = (self.context.state or StateSnapshot(self.context.tree)) if self.request["watches_state"] else None
        outcome, test = self.run_tests()
        if outcome == "passed" and not self.is_partial:
            outcome = self.check_after_tests(state)
        if not (may_end_pytest and self.context.has_finish_hooks):
            self.reply_and_exit(outcome, test)
        self.result = outcome, test

    def swaps(self) -> list[hot_swap.Swap]:
        return self.context.live_functions.swaps(self.source, self.mutant) if self.source and self.mutant else []

    def run_tests(self) -> tuple[str, int | None]:
        """Returns the outcome of the tests, and the test at which they stopped."""
        item_index, tests = self.context.item_index, self.request["tests"]
        chosen = (
            item_index.in_given_order(tests)
            if self.context.state
            else item_index.in_collected_order(tests, not self.is_partial)
        )
        if not chosen:
            return "not-collected" if self.is_partial or item_index.collected else "failed", None
        self.context.items.clear_captured_output()
        has_failed = False
        with closing(self.context.items.run([item for _, item in chosen])) as results:
            for test, _ in chosen:
                self.progress[0] = -1 if test is None else test
                if not next(results):
                    has_failed = True
                    if not self.request["runs_all"]:
                        return "failed", test
                    self.failures.extend([] if test is None else [test])
        self.progress[0] = -1
        return "failed" if has_failed else "passed", None

    def check_after_tests(self, state: StateSnapshot | None) -> str:
        """Does what follows the last test of a real session, and returns the outcome of a trial whose tests passed."""
        if not self.context.items.garbage_is_harmless():
            return "garbage-warning"
        has_left_state = state is not None and not state.changes() <= self.context.usual_changes
        if threading.active_count() > 1:
            threading._shutdown()  # type: ignore[attr-defined]
        return "left-state" if has_left_state else "passed"

    def reply_after_pytest(self, exit_code: int) -> None:
        """Replies once pytest has finished the session with this exit code."""
        outcome, test = self.result or ("not-collected", None)
        self.reply_and_exit("failed" if exit_code else outcome, test)

    def send(self, outcome: str, test: int | None) -> None:
        # A process that a test has forked may have returned from that test. It must not reply.
        if getpid() != self.pid:
            _exit(1)
        self.channel.send({"outcome": outcome, "test": test, "failures": self.failures})

    def reply_and_exit(self, outcome: str, test: int | None = None) -> None:
        self.send(outcome, test)
        _exit(0)

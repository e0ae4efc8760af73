"""One trial, as the fork that runs it sees it."""

from __future__ import annotations

import builtins
import threading
from contextlib import closing
from functools import cached_property
from itertools import chain, repeat
from os import _exit, getpid
from pathlib import Path
from types import CodeType

from . import swapping
from .items import Items
from .library import Library
from .link import Link, Message
from .state import State
from .suite import Suite, function_of


class Stage:
    """What a fork inherits. The last two parts are there once the tests are collected."""

    def __init__(self, setup: Message, library: Library) -> None:
        self.library = library
        self.tree: str = setup["tree"]
        self.suite = Suite(setup["tests"])
        self.live = swapping.Live()
        self.usual_changes = set(setup["habits"]["changes"])
        self.needs_ending: bool = setup["needs_ending"]
        self.items: Items
        # Only a parent that waits before the first test has it.
        self.state: State | None = None


class Trial:
    def __init__(self, request: Message, stage: Stage, parent: Link, progress: memoryview[int]) -> None:
        self.request, self.stage, self.parent, self.progress = request, stage, parent, progress
        self.mutant: Message | None = request["mutant"]
        self.source = stage.library.source(self.mutant["file"]) if self.mutant else None
        self.is_partial = request["mode"] == "partial"
        self.pid = getpid()
        self.failures: list[int] = []
        self.result: tuple[str, int | None] | None = None
        # Built from C parts alone, so that a tick is quick and takes no room on the stack.
        ticks = chain(repeat(None, request["ticks"]), iter(lambda: self.answer("loop-limit-reached"), 0))
        builtins.__polymut_tick__ = ticks.__next__  # type: ignore[attr-defined]

    def module(self, path: str) -> CodeType | None:
        return self.source.module(self.mutant) if self.mutant and self.source and self.source.path == path else None

    @cached_property
    def needed_paths(self) -> set[Path]:
        files = {Path(self.stage.suite.paths[test]) for test in self.request["tests"]}
        return files.union(*(file.parents for file in files))

    @cached_property
    def needed_names(self) -> set[str]:
        names = [self.stage.suite.keys[test][0].split("::") for test in self.request["tests"]]
        return {"::".join(parts[:length]) for parts in names for length in range(2, len(parts) + 1)}

    def needs_path(self, path: Path) -> bool:
        return not self.is_partial or path in self.needed_paths

    def needs_name(self, name: str) -> bool:
        return not self.is_partial or function_of(name) in self.needed_names

    def run_and_undo(self) -> None:
        # The host has emptied the temporary folder since the last trial.
        if folders := getattr(self.stage.items.config, "_tmp_path_factory", None):
            folders._basetemp = None
        try:
            undo = swapping.apply(self.swaps())
        except swapping.Unswappable:
            self.send("unswappable", None)
            return
        result = self.run_tests()
        swapping.apply(undo)
        self.send(*result)

    def run_to_the_end(self, may_end_pytest: bool) -> None:
        """Returns only if pytest is to end the run, and then `conclude` answers."""
        try:
            swapping.apply(self.swaps())
        except swapping.Unswappable:
            self.answer("unswappable")
        state = (self.stage.state or State(self.stage.tree)) if self.request["watches_state"] else None
        outcome, test = self.run_tests()
        if outcome == "passed" and not self.is_partial:
            outcome = self.aftermath(state)
        if not (may_end_pytest and self.stage.needs_ending):
            self.answer(outcome, test)
        self.result = outcome, test

    def swaps(self) -> list[swapping.Swap]:
        return self.stage.live.swaps(self.source, self.mutant) if self.source and self.mutant else []

    def run_tests(self) -> tuple[str, int | None]:
        suite, tests = self.stage.suite, self.request["tests"]
        chosen = (
            suite.in_given_order(tests) if self.stage.state else suite.in_collected_order(tests, not self.is_partial)
        )
        if not chosen:
            return "untested" if self.is_partial or suite.collected else "failed", None
        self.stage.items.forget_output()
        has_failed = False
        with closing(self.stage.items.run([item for _, item in chosen])) as results:
            for test, _ in chosen:
                self.progress[0] = -1 if test is None else test
                if not next(results):
                    has_failed = True
                    if not self.request["runs_all"]:
                        return "failed", test
                    self.failures.extend([] if test is None else [test])
        self.progress[0] = -1
        return "failed" if has_failed else "passed", None

    def aftermath(self, state: State | None) -> str:
        """What would follow the last test in a real run."""
        if not self.stage.items.garbage_is_harmless():
            return "untidy"
        is_polluted = state is not None and not state.changes() <= self.stage.usual_changes
        if threading.active_count() > 1:
            threading._shutdown()  # type: ignore[attr-defined]
        return "left-state" if is_polluted else "passed"

    def conclude(self, exit_code: int) -> None:
        outcome, test = self.result or ("untested", None)
        self.answer("failed" if exit_code else outcome, test)

    def send(self, outcome: str, test: int | None) -> None:
        # A child of a test may have strayed out of that test.
        if getpid() != self.pid:
            _exit(1)
        self.parent.send({"outcome": outcome, "test": test, "failures": self.failures})

    def answer(self, outcome: str, test: int | None = None) -> None:
        self.send(outcome, test)
        _exit(0)

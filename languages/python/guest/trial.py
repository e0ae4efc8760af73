"""One trial, as the fork that runs it sees it."""

from __future__ import annotations

import builtins
import threading
from collections import defaultdict
from contextlib import closing
from functools import cached_property
from itertools import chain, repeat
from os import _exit, getpid
from pathlib import Path
from types import CodeType

from . import swapping
from .items import Item, Items
from .library import Library
from .link import Link, Message
from .state import State


class Suite:
    """The baseline's tests, and those that this process has collected."""

    def __init__(self, setup: Message, library: Library, live: swapping.Live) -> None:
        self.library, self.live = library, live
        self.names: list[str] = [name for name, _ in setup["tests"]]
        self.paths: list[str] = [path for _, path in setup["tests"]]
        self.cases: dict[str, list[int]] = defaultdict(list)
        for test, name in enumerate(self.names):
            self.cases[stem(name)].append(test)
        self.usual_changes = set(setup["habits"]["changes"])
        self.needs_ending: bool = setup["needs_ending"]
        self.state: State | None = None

    def take(self, items: Items) -> None:
        self.items = items
        self.collected: list[Item] = items.session.items
        found: dict[str, list[Item]] = defaultdict(list)
        for item in self.collected:
            found[stem(item.nodeid)].append(item)
        # The ids of parameters may differ from run to run, or with a mutant, so cases go by their place if they can.
        self.by_number: dict[int, Item] = {}
        for function, cases in found.items():
            known = self.cases.get(function, [])
            if len(known) == len(cases):
                self.by_number.update(zip(known, cases))
            else:
                by_name = {item.nodeid: item for item in cases}
                self.by_number.update((test, by_name[self.names[test]]) for test in known if self.names[test] in by_name)

    def prepare_for_forks(self, state: State) -> None:
        if not len(self.by_number) == len(self.names) == len(self.collected):
            raise LookupError("pytest collects other tests in each run")
        self.state = state
        for item in self.collected:
            self.items.way(item)

    def chosen(self, tests: list[int], is_partial: bool) -> list[tuple[int | None, Item]]:
        """Tests that the mutant has made or renamed run too."""
        if self.state or not is_partial and len(self.by_number) == len(self.collected):
            return [(test, self.by_number[test]) for test in tests if test in self.by_number]
        numbers = {item: test for test, item in self.by_number.items()}
        wanted, functions = set(tests), {stem(self.names[test]) for test in tests}

        def is_chosen(test: int | None, item: Item) -> bool:
            if is_partial and stem(item.nodeid) not in functions:
                return False
            return test is None or test in wanted or is_partial and self.names[test] != item.nodeid

        return [(numbers.get(item), item) for item in self.collected if is_chosen(numbers.get(item), item)]


class Trial:
    def __init__(self, request: Message, suite: Suite, parent: Link, progress: memoryview[int]) -> None:
        self.request, self.suite, self.parent, self.progress = request, suite, parent, progress
        self.mutant: Message | None = request["mutant"]
        self.source = suite.library.source(self.mutant["file"]) if self.mutant else None
        self.is_partial = request["mode"] == "partial"
        self.pid = getpid()
        self.result: tuple[str, int | None] | None = None
        # Built from C parts alone, so that a tick is quick and takes no room on the stack.
        ticks = chain(repeat(None, request["ticks"]), iter(lambda: self.answer("endless"), 0))
        builtins.__polymut_tick__ = ticks.__next__  # type: ignore[attr-defined]

    def module(self, path: str) -> CodeType | None:
        return self.source.module(self.mutant) if self.mutant and self.source and self.source.path == path else None

    @cached_property
    def needed_paths(self) -> set[Path]:
        files = {Path(self.suite.paths[test]) for test in self.request["tests"]}
        return files.union(*(file.parents for file in files))

    @cached_property
    def needed_names(self) -> set[str]:
        names = [stem(self.suite.names[test]).split("::") for test in self.request["tests"]]
        return {"::".join(parts[:length]) for parts in names for length in range(2, len(parts) + 1)}

    def needs_path(self, path: Path) -> bool:
        return not self.is_partial or path in self.needed_paths

    def needs_name(self, name: str) -> bool:
        return not self.is_partial or stem(name) in self.needed_names

    def run_and_undo(self) -> None:
        # The host has emptied the temporary folder since the last trial.
        if folders := getattr(self.suite.items.config, "_tmp_path_factory", None):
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
        outcome, test = self.run_tests()
        if outcome == "passed" and not self.is_partial:
            outcome = self.aftermath()
        if not (may_end_pytest and self.suite.needs_ending):
            self.answer(outcome, test)
        self.result = outcome, test

    def swaps(self) -> list[swapping.Swap]:
        return self.suite.live.swaps(self.source, self.mutant) if self.source and self.mutant else []

    def run_tests(self) -> tuple[str, int | None]:
        chosen = self.suite.chosen(self.request["tests"], self.is_partial)
        if not chosen:
            return "untested" if self.is_partial or self.suite.collected else "failed", None
        self.suite.items.forget_output()
        with closing(self.suite.items.run([item for _, item in chosen])) as results:
            for test, _ in chosen:
                self.progress[0] = -1 if test is None else test
                if not next(results):
                    return "failed", test
        self.progress[0] = -1
        return "passed", None

    def aftermath(self) -> str:
        """What would follow the last test in a real run."""
        if not self.suite.items.garbage_is_harmless():
            return "untidy"
        state = self.suite.state if self.request["watches_state"] else None
        is_polluted = state is not None and not state.changes() <= self.suite.usual_changes
        if threading.active_count() > 1:
            threading._shutdown()  # type: ignore[attr-defined]
        return "polluted" if is_polluted else "passed"

    def conclude(self, exit_code: int) -> None:
        outcome, test = self.result or ("untested", None)
        self.answer("failed" if exit_code else outcome, test)

    def send(self, outcome: str, test: int | None) -> None:
        # A child of a test may have strayed out of that test.
        if getpid() != self.pid:
            _exit(1)
        self.parent.send({"outcome": outcome, "test": test})

    def answer(self, outcome: str, test: int | None = None) -> None:
        self.send(outcome, test)
        _exit(0)


def stem(name: str) -> str:
    """A test's name without its parameters. Its path may hold brackets too."""
    path, separator, rest = name.partition("::")
    return path + separator + rest.partition("[")[0]

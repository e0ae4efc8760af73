"""The pytest plugin for one traced run of the suite."""

from __future__ import annotations

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from time import perf_counter
from types import CodeType
from typing import Any

import pytest

from . import loading
from .belongings import Belongings
from .forks import HAS_FORK
from .items import Item, Items
from .link import Link, Message
from .outside import Outside
from .recorder import Recorder
from .state import ATOMS, State
from .suite import fingerprint
from .survey import Survey

# A hook that uses one of these may decide how the whole run ends.
VERDICT_NAMES = {"exitstatus", "testsfailed", "exit", "Exit"}


@dataclass
class Probed:
    recorder: Recorder
    surveys: dict[str, Survey] = field(default_factory=dict)
    # By path, the probe for a use of the whole file.
    uses: dict[str, int] = field(default_factory=dict)
    # By a constant's name, the probe for a test that names it.
    constants: dict[str, int] = field(default_factory=dict)


@dataclass
class Cost:
    hits: set[int] = field(default_factory=set)
    seconds: float = 0
    ticks: int = 0


class Tracer:
    def __init__(self, host: Link, setup: Message, run: Message, probed: Probed) -> None:
        self.host, self.setup, self.run, self.probed = host, setup, run, probed
        self.recorder = probed.recorder
        unprobed = set(map(loading.real_path, run["unprobed"]))
        self.surveys = {path: survey for path, survey in probed.surveys.items() if path not in unprobed}
        self.originals = set(setup["originals"])
        trees = {path: survey.tree for path, survey in self.surveys.items()} if run["children"] else None
        self.outside = Outside(self.recorder.hits, probed.uses, trees, setup["log"])
        self.loaded: dict[str, None] = {}
        self.fixtures: dict[str, Cost] = defaultdict(Cost)
        self.fingerprints: dict[Item, int] = {}
        self.shared_fixtures: set[str] = set()
        self.belongings = Belongings(setup["tree"]) if HAS_FORK else None
        self.recorder.install()
        self.outside.install()
        loading.intercept(self.provide)
        self.clock, self.ticks = perf_counter(), self.recorder.ticks()

    def provide(self, path: str, is_custom: bool) -> CodeType | None:
        self.loaded[path] = None
        if is_custom and path in self.surveys:
            self.recorder.hits.add(self.probed.uses[path])
        return self.surveys[path].code if path in self.surveys and not is_custom else None

    def take_cost(self) -> Cost:
        """Since the last call."""
        clock, ticks = self.clock, self.ticks
        hits = self.recorder.take_hits() | self.outside.take_child_hits()
        self.clock, self.ticks = perf_counter(), self.recorder.ticks()
        return Cost(hits, self.clock - clock, self.ticks - ticks - 1)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        """What a fixture of a wider scope runs belongs to every test that uses it."""
        if fixturedef.scope == "function":
            yield
            return
        earlier = self.take_cost()
        yield
        own, known = self.take_cost(), self.fixtures[fixturedef.argname]
        known.hits |= own.hits
        known.seconds, known.ticks = max(known.seconds, own.seconds), max(known.ticks, own.ticks)
        self.recorder.hits |= earlier.hits | own.hits
        self.ticks -= earlier.ticks
        value = (fixturedef.cached_result or [None])[0]
        is_inert = isinstance(value, (*ATOMS, PurePath)) or type(value).__module__.startswith("_pytest.")
        if fixturedef.scope == "class" or not is_inert and fixturedef.argname != "doctest_namespace":
            self.shared_fixtures.add(fixturedef.argname)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            return True
        collection = self.take_cost()
        endings = session.config.hook.pytest_sessionfinish, session.config.hook.pytest_unconfigure
        codes = [getattr(each.function, "__code__", None) for hook in endings for each in hook.get_hookimpls()]
        own_endings = [code for code in codes if code and loading.is_own(code.co_filename, self.setup["tree"])]
        may_fail_the_run = any(not VERDICT_NAMES.isdisjoint(code.co_names) for code in own_endings)
        start = {
            "hits": sorted(collection.hits),
            "seconds": collection.seconds,
            "ticks": collection.ticks,
            "imported": [use for path, use in self.probed.uses.items() if path in self.loaded],
            "needs_ending": bool(own_endings),
            "cannot_fork": not self.belongings or self.belongings.exist(set(self.surveys)) or may_fail_the_run,
        }
        items = Items(session, self.run["shortcuts"])
        self.fingerprints = {item: fingerprint(item) for item in session.items}
        state = State(self.setup["tree"])
        for _ in range(self.run["passes"]):
            tests = self.trace_pass(items, session.items)
            self.host.send({"news": "pass", "tests": tests, "start": start, "findings": self.findings(state)})
            if self.host.receive() is None:
                os._exit(0)
        session.testsfailed = 0
        self.take_cost()
        return True

    def trace_pass(self, items: Items, collected: list[Item]) -> list[Message]:
        order = collected[::-1] if self.run["reversed"] else collected
        self.fixtures.clear()
        self.take_cost()
        results = {item: (passed, self.take_cost()) for passed, item in zip(items.run(order), order)}
        return [self.describe(item, *results[item]) for item in collected]

    def describe(self, item: Item, passed: bool, own: Cost) -> Message:
        fixtures = [name for name in getattr(item, "fixturenames", ()) if name in self.fixtures]
        costs = [own, *(self.fixtures[name] for name in fixtures)]
        named = getattr(getattr(getattr(item, "function", None), "__code__", None), "co_names", ())
        # The constants that its module has imported may be among its parameters.
        imported = vars(item.module) if hasattr(item, "callspec") else ()
        constants = {self.probed.constants[name] for name in self.probed.constants.keys() & {*named, *imported}}
        return {
            "name": item.nodeid.encode(errors="replace").decode(),
            "path": str(item.path),
            "fingerprint": self.fingerprints[item],
            "passed": passed,
            "hits": list(constants.union(*(cost.hits for cost in costs))),
            "seconds": sum(cost.seconds for cost in costs),
            "ticks": sum(cost.ticks for cost in costs),
            "shares": [name for name in fixtures if name in self.shared_fixtures],
        }

    def findings(self, state: State) -> Message:
        changes = state.changes()
        names = {path.rpartition(".")[2] for path in changes}
        functions = (function for survey in self.surveys.values() for function in survey.names.items())
        return {
            "stateful": [entry for entry, used in functions if not names.isdisjoint(used)],
            "lines_run": list(self.recorder.lines),
            "child_hits": list(self.outside.child_hits),
            "has_lingering_child": self.outside.has_lingering_child,
            "operands": list(self.recorder.ranges.items()),
            "strays": [path for path in self.loaded if path in self.originals],
            "habits": {"changes": list(changes), **self.preloads()},
        }

    def preloads(self) -> Message:
        """What every fork would otherwise have to load and compile for itself."""
        tree, standard = self.setup["tree"], os.path.dirname(os.__file__)
        files = {name: loading.file_of(module) for name, module in list(sys.modules.items())}
        foreign = {name: file for name, file in files.items() if file and not loading.is_own(file, tree)}
        patterns = [key[1:] for key in getattr(re, "_cache", ()) if key[0] is str]
        return {
            "standard": [name for name, file in foreign.items() if loading.is_own(file, standard)],
            "foreign": list(foreign),
            "files": [os.path.relpath(path, tree) if loading.is_own(path, tree) else path for path in self.loaded],
            "patterns": [(text.encode(errors="replace").decode(), int(flags)) for text, flags in patterns],
        }

    def finish(self, exit_code: int) -> None:
        self.host.send({"news": "end", "exit_code": exit_code, "hits": list(self.take_cost().hits)})

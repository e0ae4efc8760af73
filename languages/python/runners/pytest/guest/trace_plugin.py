"""The pytest plugin for one traced session. It runs the tests and reports what each of them did."""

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

from polymut_guest import import_hook
from polymut_guest.channel import Channel, Message
from polymut_guest.external_use import ExternalUseTracker
from polymut_guest.fork_safety import ForkSafetyCheck
from polymut_guest.forks import HAS_FORK
from polymut_guest.global_state import IMMUTABLE_TYPES, StateSnapshot
from polymut_guest.instrumented_project import InstrumentedProject

from .item_index import fingerprint
from .item_runner import Item, ItemRunner

# A finish hook that uses one of these names may fail the whole session.
EXIT_STATUS_NAMES = {"exitstatus", "testsfailed", "exit", "Exit"}


@dataclass
class Measurement:
    """The probes hit, the time and the ticks in one part of a session."""

    hits: set[int] = field(default_factory=set)
    seconds: float = 0
    ticks: int = 0


class TracePlugin:
    """Loads the instrumented code, replaces pytest's test loop, and sends the host an event after each pass."""

    def __init__(self, host: Channel, setup: Message, options: Message, project: InstrumentedProject) -> None:
        self.host, self.setup, self.options, self.project = host, setup, options, project
        self.recorder = project.recorder
        excluded = set(map(import_hook.real_path, options["excluded"]))
        self.files = {path: file for path, file in project.files.items() if path not in excluded}
        self.originals = set(setup["originals"])
        trees = {path: file.tree for path, file in self.files.items()} if options["traces_children"] else None
        self.external_use = ExternalUseTracker(self.recorder.hits, project.use_probes, trees, setup["child_log"])
        self.loaded: dict[str, None] = {}
        self.fixtures: dict[str, Measurement] = defaultdict(Measurement)
        self.fingerprints: dict[Item, int] = {}
        self.shared_fixtures: set[str] = set()
        self.fork_safety = ForkSafetyCheck(setup["tree"]) if HAS_FORK else None
        self.recorder.install()
        self.external_use.install()
        import_hook.intercept(self.provide)
        self.clock, self.ticks = perf_counter(), self.recorder.ticks()

    def provide(self, path: str, is_custom: bool) -> CodeType | None:
        """Returns the instrumented code for an import. A custom loader reads the file itself, which counts as a use."""
        self.loaded[path] = None
        if is_custom and path in self.files:
            self.recorder.hits.add(self.project.use_probes[path])
        return self.files[path].code if path in self.files and not is_custom else None

    def take_measurement(self) -> Measurement:
        """Returns what has happened since the last call."""
        clock, ticks = self.clock, self.ticks
        hits = self.recorder.take_hits() | self.external_use.take_child_hits()
        self.clock, self.ticks = perf_counter(), self.recorder.ticks()
        return Measurement(hits, self.clock - clock, self.ticks - ticks - 1)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        """Measures a fixture of a wider scope by itself, since its work counts for every test that uses it."""
        if fixturedef.scope == "function":
            yield
            return
        earlier = self.take_measurement()
        yield
        own, known = self.take_measurement(), self.fixtures[fixturedef.argname]
        known.hits |= own.hits
        known.seconds, known.ticks = max(known.seconds, own.seconds), max(known.ticks, own.ticks)
        self.recorder.hits |= earlier.hits | own.hits
        self.ticks -= earlier.ticks
        value = (fixturedef.cached_result or [None])[0]
        is_immutable = isinstance(value, (*IMMUTABLE_TYPES, PurePath)) or type(value).__module__.startswith("_pytest.")
        if fixturedef.scope == "class" or not is_immutable and fixturedef.argname != "doctest_namespace":
            self.shared_fixtures.add(fixturedef.argname)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            return True
        collection = self.take_measurement()
        finish_hooks = session.config.hook.pytest_sessionfinish, session.config.hook.pytest_unconfigure
        codes = [getattr(each.function, "__code__", None) for hook in finish_hooks for each in hook.get_hookimpls()]
        own_hooks = [code for code in codes if code and import_hook.is_source_in(code.co_filename, self.setup["tree"])]
        may_fail_the_run = any(not EXIT_STATUS_NAMES.isdisjoint(code.co_names) for code in own_hooks)
        is_safe_to_fork = self.fork_safety is not None and self.fork_safety.is_safe_to_fork(set(self.files))
        start = {
            "hits": sorted(collection.hits),
            "seconds": collection.seconds,
            "ticks": collection.ticks,
            "imported": [use for path, use in self.project.use_probes.items() if path in self.loaded],
            "has_finish_hooks": bool(own_hooks),
            "can_fork": is_safe_to_fork and not may_fail_the_run,
        }
        items = ItemRunner(session, self.options["shortcuts"])
        self.fingerprints = {item: fingerprint(item) for item in session.items}
        state = StateSnapshot(self.setup["tree"])
        for _ in range(self.options["passes"]):
            tests = self.trace_pass(items, session.items)
            self.host.send({"event": "pass", "tests": tests, "collection": start, "findings": self.findings(state)})
            if self.host.receive() is None:
                os._exit(0)
        session.testsfailed = 0
        self.take_measurement()
        return True

    def trace_pass(self, items: ItemRunner, collected: list[Item]) -> list[Message]:
        """Runs every test once, and describes them in the order of their collection."""
        order = collected[::-1] if self.options["reversed"] else collected
        self.fixtures.clear()
        self.take_measurement()
        results = {item: (passed, self.take_measurement()) for passed, item in zip(items.run(order), order)}
        return [self.describe(item, *results[item]) for item in collected]

    def describe(self, item: Item, passed: bool, own: Measurement) -> Message:
        fixtures = [name for name in getattr(item, "fixturenames", ()) if name in self.fixtures]
        parts = [own, *(self.fixtures[name] for name in fixtures)]
        named = getattr(getattr(getattr(item, "function", None), "__code__", None), "co_names", ())
        # A parametrised test may get its values from any constant that its module has imported.
        imported = vars(item.module) if hasattr(item, "callspec") else ()
        constant_probes = {
            self.project.constant_probes[name] for name in self.project.constant_probes.keys() & {*named, *imported}
        }
        return {
            "name": item.nodeid.encode(errors="replace").decode(),
            "path": str(item.path),
            "fingerprint": self.fingerprints[item],
            "passed": passed,
            "hits": list(constant_probes.union(*(part.hits for part in parts))),
            "seconds": sum(part.seconds for part in parts),
            "ticks": sum(part.ticks for part in parts),
            "shared_fixtures": [name for name in fixtures if name in self.shared_fixtures],
        }

    def findings(self, state: StateSnapshot) -> Message:
        """Describes what the session has shown so far, apart from single tests."""
        changes = state.changes()
        names = {path.rpartition(".")[2] for path in changes}
        functions = (function for file in self.files.values() for function in file.names.items())
        return {
            "stateful": [entry for entry, used in functions if not names.isdisjoint(used)],
            "lines_run": list(self.recorder.lines),
            "child_hits": list(self.external_use.child_hits),
            "has_lingering_child": self.external_use.has_lingering_child,
            "operands": list(self.recorder.ranges.items()),
            "imported_originals": [path for path in self.loaded if path in self.originals],
            "profile": {"changes": list(changes), **self.preloads()},
        }

    def preloads(self) -> Message:
        """Lists the modules, files and regular expressions that each fork would otherwise have to load for itself."""
        tree, standard = self.setup["tree"], os.path.dirname(os.__file__)
        files = {name: import_hook.file_of(module) for name, module in list(sys.modules.items())}
        third_party = {name: file for name, file in files.items() if file and not import_hook.is_source_in(file, tree)}
        patterns = [key[1:] for key in getattr(re, "_cache", ()) if key[0] is str]
        return {
            "standard": [name for name, file in third_party.items() if import_hook.is_source_in(file, standard)],
            "third_party": list(third_party),
            "files": [
                os.path.relpath(path, tree) if import_hook.is_source_in(path, tree) else path for path in self.loaded
            ],
            "patterns": [(text.encode(errors="replace").decode(), int(flags)) for text, flags in patterns],
        }

    def finish(self, exit_code: int) -> None:
        self.host.send({"event": "exit", "exit_code": exit_code, "hits": list(self.take_measurement().hits)})

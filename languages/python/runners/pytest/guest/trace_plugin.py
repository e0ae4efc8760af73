"""The pytest plugin for one traced session. It runs the tests and reports what each of them did."""

from __future__ import annotations

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from time import perf_counter
from types import CodeType
from typing import Any

import pytest

from polymut_guest import import_hook
from polymut_guest.channel import Channel, Message
from polymut_guest.external_use import ExternalUseTracker
from polymut_guest.fork_safety import ForkSafetyCheck
from polymut_guest.forks import HAS_FORK
from polymut_guest.global_state import StateSnapshot
from polymut_guest.input_markers import InputMarkers
from polymut_guest.instrumented_project import InstrumentedProject

from .item_index import fingerprint, function_name
from .item_result import ItemResult
from .item_runner import Item, ItemRunner
from .session import files_of_tests, hook_functions, limits_warnings

# A finish hook that uses one of these names may make a session pass although a test has failed.
EXIT_STATUS_NAMES = {"exitstatus", "testsfailed", "exit", "Exit"}


@dataclass
class Measurement:
    """The probes hit and the time taken in one part of a session."""

    hits: set[int] = field(default_factory=set)
    seconds: float = 0


def name_of(item: Item) -> str:
    return str(item.nodeid.encode(errors="replace").decode())


class TracePlugin:
    """Loads the instrumented code, replaces pytest's test loop, and sends the host an event after each pass."""

    def __init__(
        self, host: Channel, setup: Message, options: Message, project: InstrumentedProject, markers: InputMarkers
    ) -> None:
        self.host, self.setup, self.options, self.project, self.markers = host, setup, options, project, markers
        self.recorder = project.recorder
        excluded = set(map(import_hook.real_path, options["excluded"]))
        self.files = {path: file for path, file in project.files.items() if path not in excluded}
        self.originals = set(setup["originals"])
        self.external_use = ExternalUseTracker(
            self.recorder.hits, project.use_probes, self.files, options["traces_children"], setup["child_log"]
        )
        self.loaded: dict[str, None] = {}
        self.fixtures: dict[str, Measurement] = defaultdict(Measurement)
        self.fingerprints: dict[Item, int] = {}
        self.fork_safety = ForkSafetyCheck(setup["tree"]) if HAS_FORK else None
        self.recorder.install()
        self.external_use.install()
        import_hook.intercept(self.provide)
        self.clock = perf_counter()

    def provide(self, path: str, is_custom: bool) -> CodeType | None:
        """Returns the instrumented code for an import. A custom loader reads the file itself, which counts as a use."""
        self.loaded[path] = None
        if is_custom and path in self.files:
            self.external_use.run_without_probes(path)
        return self.files[path].code if path in self.files and not is_custom else None

    def take_measurement(self) -> Measurement:
        """Returns what has happened since the last call."""
        hits = self.recorder.take_hits() | self.external_use.take_child_hits()
        began, self.clock = self.clock, perf_counter()
        return Measurement(hits, self.clock - began)

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        if self.fork_safety:
            self.fork_safety.accept_open_files()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        """Measures a fixture of a wider scope by itself, since its work counts for every test that uses it."""
        if fixturedef.scope == "function":
            yield
            return
        earlier, test = self.take_measurement(), self.markers.test
        self.markers.begin("")
        yield
        self.markers.begin(test)
        own, known = self.take_measurement(), self.fixtures[fixturedef.argname]
        known.hits |= own.hits
        known.seconds = max(known.seconds, own.seconds)
        self.recorder.hits |= earlier.hits | own.hits

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            return True
        collection = self.describe_collection(session)
        items = ItemRunner(session, self.options["shortcuts"])
        self.fingerprints = {item: fingerprint(item) for item in session.items}
        state = StateSnapshot(self.setup["tree"])
        for number in range(self.options["passes"]):
            items.is_whole_run = number == 0 and not self.options["reversed"]
            tests = self.trace_pass(items, session.items)
            collection["hits"] += self.uses_by_other_loaders()
            findings = self.findings(session.config, state)
            self.host.send({"event": "pass", "tests": tests, "collection": collection, "findings": findings})
            if self.host.receive() is None:
                os._exit(0)
        session.testsfailed = 0
        self.take_measurement()
        return True

    def describe_collection(self, session: pytest.Session) -> Message:
        measured = self.take_measurement()
        finish_hooks = hook_functions(session.config, ["sessionfinish", "unconfigure"])
        codes = [getattr(function, "__code__", None) for function in finish_hooks]
        own_hooks = [code for code in codes if code and import_hook.is_source_in(code.co_filename, self.setup["tree"])]
        may_set_exit_code = any(not EXIT_STATUS_NAMES.isdisjoint(code.co_names) for code in own_hooks)
        is_safe_to_fork = self.fork_safety is not None and self.fork_safety.is_safe_to_fork(set(self.files))
        return {
            "hits": sorted(measured.hits),
            "seconds": measured.seconds,
            "imported": [use for path, use in self.project.use_probes.items() if path in self.loaded],
            "test_files": files_of_tests(session),
            "has_finish_hooks": bool(own_hooks),
            "can_fork": is_safe_to_fork and not may_set_exit_code,
        }

    def uses_by_other_loaders(self) -> list[int]:
        """Returns the use probes of the files that have been imported without the import hook, at an unknown time."""
        paths = {self.external_use.instrumented_path(import_hook.file_of(it)) for it in list(sys.modules.values())}
        bypassed = [path for path in paths if path and path not in self.loaded]
        self.external_use.unprobed.update(bypassed)
        return [self.project.use_probes[path] for path in bypassed]

    def trace_pass(self, items: ItemRunner, collected: list[Item]) -> list[Message]:
        """Runs every test once, and describes them in the order of their collection."""
        # The parameters in a name can differ between runs, as they do if they hold an address or the time.
        keys = {item: f"{position} {function_name(name_of(item))}" for position, item in enumerate(collected)}
        order = collected[::-1] if self.options["reversed"] else collected
        self.fixtures.clear()
        self.take_measurement()
        results = {}
        with closing(items.run(order)) as run:
            for item in order:
                self.markers.begin(keys[item])
                results[item] = next(run) is ItemResult.PASSED, self.take_measurement()
        self.markers.begin("")
        return [self.describe(item, keys[item], *results[item]) for item in collected]

    def describe(self, item: Item, key: str, passed: bool, own: Measurement) -> Message:
        fixtures = [name for name in getattr(item, "fixturenames", ()) if name in self.fixtures]
        parts = [own, *(self.fixtures[name] for name in fixtures)]
        named = getattr(getattr(getattr(item, "function", None), "__code__", None), "co_names", ())
        # A parametrised test may get its values from any constant that its module has imported.
        imported = vars(item.module) if hasattr(item, "callspec") else ()
        constant_probes = {
            self.project.constant_probes[name] for name in self.project.constant_probes.keys() & {*named, *imported}
        }
        return {
            "key": key,
            "name": name_of(item),
            "path": str(item.path),
            "fingerprint": self.fingerprints[item],
            "passed": passed,
            "hits": list(constant_probes.union(*(part.hits for part in parts))),
            "seconds": sum(part.seconds for part in parts),
        }

    def findings(self, config: pytest.Config, state: StateSnapshot) -> Message:
        """Describes what the session has shown so far, apart from single tests."""
        names = {path.rpartition(".")[2] for path in state.changes()}
        functions = (function for file in self.files.values() for function in file.names.items())
        return {
            "stateful": [entry for entry, used in functions if not names.isdisjoint(used)],
            "lines_run": list(self.recorder.lines),
            "child_hits": list(self.external_use.child_hits),
            "has_lingering_child": self.external_use.has_lingering_child,
            "operands": list(self.recorder.ranges.items()),
            "imported_originals": [path for path in self.loaded if path in self.originals],
            "unprobed": [self.project.use_probes[path] for path in self.external_use.unprobed],
            "profile": self.preloads(config),
        }

    def preloads(self, config: pytest.Config) -> Message:
        """Lists the modules, files and regular expressions that each fork would otherwise have to load for itself."""
        tree, standard = self.setup["tree"], os.path.dirname(os.__file__)
        files = {name: import_hook.file_of(module) for name, module in list(sys.modules.items())}
        third_party = {name: file for name, file in files.items() if file and not import_hook.is_source_in(file, tree)}
        if limits_warnings(config):
            # The warnings that an import gives must be counted in each trial.
            third_party.clear()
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
        ending = self.take_measurement()
        self.host.send({"event": "exit", "exit_code": exit_code, "hits": list(ending.hits), "seconds": ending.seconds})

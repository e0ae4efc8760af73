"""Traces one session: runs the tests, and reports what each of them did."""

from __future__ import annotations

import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from types import CodeType

from . import import_hook
from .channel import Channel, Message
from .django_databases import DATABASES
from .external_use import ExternalUseTracker
from .fork_safety import ForkSafetyCheck
from .forks import HAS_FORK
from .framework import CollectedSuite, Item, ItemResult
from .global_state import StateSnapshot
from .input_markers import InputMarkers
from .instrumented_project import InstrumentedProject
from .item_index import fingerprint, function_name

# freezegun replaces the clock under every name that any module has for it, but not inside another object.
now = partial(time.perf_counter)
# A quicker set-up is repeated in each trial. Sharing it would make the mutants that it runs collect the tests anew.
COSTLY_SETUP_SECONDS = 0.1


@dataclass
class Measurement:
    """The probes hit and the time taken in one part of a session."""

    hits: set[int] = field(default_factory=set)
    seconds: float = 0


class SessionTracer:
    """Loads the instrumented code, runs the collected tests, and sends the host an event after each pass."""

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
        self.shared_setups: dict[str, Measurement] = defaultdict(Measurement)
        self.fingerprints: dict[Item, int] = {}
        # The probes that tests of Hypothesis have hit.
        self.property_hits: set[int] = set()
        self.sets_up_early = self.shares_fixtures = False
        self.has_added_failure = False
        self.fork_safety = ForkSafetyCheck(setup["tree"]) if HAS_FORK else None
        self.recorder.install()
        self.external_use.install()
        import_hook.intercept(self.provide)
        self.start_time = self.clock = now()

    def provide(self, path: str, is_custom: bool) -> CodeType | None:
        """Returns the instrumented code for an import. A custom loader reads the file itself, which counts as a use."""
        self.loaded[path] = None
        if is_custom and path in self.files:
            self.external_use.run_without_probes(path)
        return self.files[path].code if path in self.files and not is_custom else None

    def take_measurement(self) -> Measurement:
        """Returns what has happened since the last call."""
        hits = self.recorder.take_hits() | self.external_use.take_child_hits()
        began, self.clock = self.clock, now()
        return Measurement(hits, self.clock - began)

    @contextmanager
    def shared_setup(self, name: str) -> Iterator[None]:
        """Measures a set-up by itself, since its work counts for every test that shares it."""
        earlier, test = self.take_measurement(), self.markers.test
        self.markers.begin("")
        yield
        self.markers.begin(test)
        own, known = self.take_measurement(), self.shared_setups[name]
        known.hits |= own.hits
        known.seconds = max(known.seconds, own.seconds)
        self.recorder.hits |= earlier.hits | own.hits

    def run_suite(self, suite: CollectedSuite) -> None:
        """Takes the place of the framework's test loop."""
        suite.shared_setup = self.shared_setup
        collection = self.describe_collection(suite)
        are_databases_saved = self.options["passes"] > 1 and DATABASES.by_alias and DATABASES.save()
        self.fingerprints = {item: fingerprint(suite.parameters(item)) for item in suite.items}
        state = StateSnapshot(self.setup["tree"])
        for number in range(self.options["passes"]):
            if number and are_databases_saved and DATABASES.close_connections():
                DATABASES.restore_for_fork(is_new=True)
                DATABASES.restore_in_process()
            suite.is_whole_run = number == 0 and not self.options["reversed"]
            began = now()
            event = {"event": "pass", "tests": self.trace_pass(suite), "seconds": now() - began}
            collection["hits"] += self.uses_by_other_loaders()
            self.host.send({**event, "collection": collection, "findings": self.findings(suite, state)})
            if self.host.receive() is None:
                os._exit(0)
        # The exit code of a reversed session is otherwise unused, so it can show whether a failure counts.
        self.has_added_failure = suite.end_tracing(adds_failure=self.options["reversed"])
        self.take_measurement()

    def describe_collection(self, suite: CollectedSuite) -> Message:
        can_fork = self.is_safe_to_fork() and not suite.may_set_exit_code
        hits = self.take_measurement().hits
        if can_fork and self.options["sets_up_early"]:
            hits |= self.set_up_early(suite)
        if self.fork_safety:
            self.fork_safety.stop()
        return {
            "hits": sorted(hits),
            "seconds": now() - self.start_time,
            "imported": [use for path, use in self.project.use_probes.items() if path in self.loaded],
            "test_files": suite.test_files(),
            "has_finish_hooks": suite.has_finish_hooks,
            "can_fork": can_fork,
        }

    def set_up_early(self, suite: CollectedSuite) -> set[int]:
        """Does the first test's shared set-up, and keeps it if that pays. Returns the hits that belong to no test."""
        began, early = now(), suite.set_up_early()
        is_costly = self.options["reversed"] or now() - began > COSTLY_SETUP_SECONDS
        if not (early and (early.has_databases or is_costly and self.is_safe_to_fork())):
            return set()
        early.keep()
        self.shared_setups.clear()
        self.sets_up_early, self.shares_fixtures = self.is_safe_to_fork(), not early.has_databases
        return self.take_measurement().hits

    def is_safe_to_fork(self) -> bool:
        if not (self.fork_safety and DATABASES.can_be_saved()):
            return False
        return self.fork_safety.is_safe_to_fork({*self.files, *DATABASES.files()})

    def uses_by_other_loaders(self) -> list[int]:
        """Returns the use probes of the files that have been imported without the import hook, at an unknown time."""
        paths = {self.external_use.instrumented_path(import_hook.file_of(it)) for it in list(sys.modules.values())}
        bypassed = [path for path in paths if path and path not in self.loaded]
        self.external_use.unprobed.update(bypassed)
        return [self.project.use_probes[path] for path in bypassed]

    def trace_pass(self, suite: CollectedSuite) -> list[Message]:
        """Runs every test once, and describes them in the order of their collection."""
        # The parameters in a name can differ between runs, as they do if they hold an address or the time.
        keys = {item: f"{place} {function_name(printable(suite.name(item)))}" for place, item in enumerate(suite.items)}
        order = suite.items
        if self.options["reversed"]:
            order = order[::-1]
            order.sort(key=lambda item: item in suite.late_items)
        self.take_measurement()
        results = {}
        with closing(suite.run(order)) as run:
            for item in order:
                self.markers.begin(keys[item])
                results[item] = next(run) is ItemResult.PASSED, self.take_measurement()
        self.markers.begin("")
        described = [self.describe(suite, item, keys[item], *results[item]) for item in suite.items]
        self.shared_setups.clear()
        return described

    def describe(self, suite: CollectedSuite, item: Item, key: str, passed: bool, own: Measurement) -> Message:
        parts = [own, *(self.shared_setups[name] for name in suite.shared_setups(item) if name in self.shared_setups)]
        function = suite.function(item)
        named = {*getattr(getattr(function, "__code__", None), "co_names", ()), *suite.constants_in_scope(item)}
        constant_probes = {self.project.constant_probes[name] for name in self.project.constant_probes.keys() & named}
        if hasattr(function, "is_hypothesis_test"):
            self.property_hits |= own.hits
        return {
            "key": key,
            "name": printable(suite.name(item)),
            "path": suite.path(item),
            "fingerprint": self.fingerprints[item],
            "passed": passed,
            "hits": list(constant_probes.union(*(part.hits for part in parts))),
            "seconds": sum(part.seconds for part in parts),
        }

    def findings(self, suite: CollectedSuite, state: StateSnapshot) -> Message:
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
            "property_hits": list(self.property_hits) if self.external_use.is_read_by_hypothesis else [],
            "profile": {
                **self.preloads(suite),
                "databases": list(DATABASES.by_alias),
                "sets_up_early": self.sets_up_early,
                "shares_fixtures": self.shares_fixtures,
                "files_to_restore": self.fork_safety.files_to_restore if self.fork_safety else [],
                "framework": suite.profile(),
            },
        }

    def preloads(self, suite: CollectedSuite) -> Message:
        """Lists the modules, files and regular expressions that each fork would otherwise have to load for itself."""
        tree, standard = self.setup["tree"], os.path.dirname(os.__file__)
        files = {name: import_hook.file_of(module) for name, module in list(sys.modules.items())}
        third_party = {name: file for name, file in files.items() if file and not import_hook.is_source_in(file, tree)}
        if suite.counts_import_warnings:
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
        event = {"event": "exit", "exit_code": exit_code, "hits": list(ending.hits), "seconds": ending.seconds}
        self.host.send({**event, "forgives_failures": self.has_added_failure and exit_code == 0})


def printable(name: str) -> str:
    return name.encode(errors="replace").decode()

"""Describes the items of a pytest session to the tracer and the fork servers."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence

from polymut_guest.channel import Message
from polymut_guest.framework import CollectedSuite, EarlySetup, Item, ItemResult
from polymut_guest.import_hook import is_source_in

from . import django_fixtures, session_fixtures
from .item_runner import ItemRunner
from .session import files_of_tests, hook_functions, limits_warnings

# A finish hook that uses one of these names may make a session pass although a test has failed.
EXIT_STATUS_NAMES = {"exitstatus", "testsfailed", "exit", "Exit"}


class PytestSuite(CollectedSuite):
    """The items that pytest has collected."""

    fails_when_empty = True

    def __init__(self, runner: ItemRunner, tree: str) -> None:
        self.runner, self.session = runner, runner.session
        self.items = self.session.items
        finish_hooks = hook_functions(runner.config, ["sessionfinish", "unconfigure"])
        codes = [getattr(function, "__code__", None) for function in finish_hooks]
        own_hooks = [code for code in codes if code and is_source_in(code.co_filename, tree)]
        self.has_finish_hooks = bool(own_hooks)
        self.may_set_exit_code = any(not EXIT_STATUS_NAMES.isdisjoint(code.co_names) for code in own_hooks)
        self.counts_import_warnings = limits_warnings(runner.config)

    def name(self, item: Item) -> str:
        return str(item.nodeid)

    def path(self, item: Item) -> str:
        return str(item.path)

    def function(self, item: Item) -> object:
        return getattr(item, "function", None)

    def shared_setups(self, item: Item) -> Iterable[str]:
        return getattr(item, "fixturenames", ())

    def test_files(self) -> list[str]:
        return files_of_tests(self.session)

    def flushes_database(self, item: Item) -> bool:
        return django_fixtures.flushes_database(item)

    def run(self, items: Sequence[Item]) -> Generator[ItemResult, None, None]:
        self.runner.is_whole_run = self.is_whole_run
        return self.runner.run(items)

    def parameters(self, item: Item) -> dict[str, object] | None:
        return item.callspec.params if hasattr(item, "callspec") else None

    def constants_in_scope(self, item: Item) -> Iterable[str]:
        # A parametrised test may get its values from any constant that its module has imported.
        return vars(item.module) if hasattr(item, "callspec") else ()

    def set_up_early(self) -> EarlySetup | None:
        # The warnings of a set-up outside a test would not be counted.
        return None if self.counts_import_warnings else session_fixtures.set_up(self.session)

    def prepare_forks(self) -> None:
        for item in self.items:
            self.runner.strategy(item)

    def prepare_trial(self, is_warm: bool) -> None:
        self.runner.clear_captured_output()
        # The host has emptied the temporary folder since the last trial.
        if is_warm and (folders := getattr(self.runner.config, "_tmp_path_factory", None)):
            folders._basetemp = None

    def profile(self) -> Message:
        return self.runner.depths

    def end_tracing(self, adds_failure: bool) -> bool:
        self.session.testsfailed = 0
        return False

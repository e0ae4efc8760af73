"""What the trace server and the fork servers need from a test framework, and what they offer it."""

from __future__ import annotations

import atexit
import enum
import threading
import traceback
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any, Callable, NamedTuple

from .channel import Message

# The framework's own object for one test.
Item = Any


class ItemResult(enum.Enum):
    """How one test ended."""

    PASSED = enum.auto()
    FAILED = enum.auto()
    # A set-up that several tests share failed in its teardown, which may depend on which of them have run.
    FAILED_SHARED_TEARDOWN = enum.auto()


class EarlySetup(NamedTuple):
    """A set-up that has been done before the first test."""

    # Whether it has created Django's test databases, which each fork gets a copy of.
    has_databases: bool
    # Makes it stay until the session finishes, and not only to the end of the next run of tests.
    keep: Callable[[], None]


class CollectedSuite(ABC):
    """The tests that one session has collected, and the means to run any of them."""

    # The tests in their usual order.
    items: list[Item]
    # Whether the session fails if it has collected no tests.
    fails_when_empty = False
    # Whether the framework will finish the session, so that it must learn all that its last checks may need.
    is_whole_run = False
    # Whether the project has code of its own that runs after the last test, and whether that may set the exit code.
    has_finish_hooks = False
    may_set_exit_code = False
    # Whether the session counts the warnings that imports give, so that no module may be loaded ahead of it.
    counts_import_warnings = False
    # Returns the context in which the set-up or teardown with this name runs, if several tests share it.
    shared_setup: Callable[[str], AbstractContextManager[object]] = nullcontext

    @abstractmethod
    def name(self, item: Item) -> str:
        """Returns the name by which the framework shows a test."""

    @abstractmethod
    def path(self, item: Item) -> str:
        """Returns the file of a test."""

    @abstractmethod
    def function(self, item: Item) -> object:
        """Returns the function of a test, or None if it has none."""

    @abstractmethod
    def shared_setups(self, item: Item) -> Iterable[str]:
        """Returns the names of the set-ups whose work counts for a test."""

    @abstractmethod
    def test_files(self) -> list[str]:
        """Returns the files from which tests other than doctests were collected."""

    @abstractmethod
    def flushes_database(self, item: Item) -> bool:
        """Returns whether a test empties Django's test database, even of what the migrations have put there."""

    @abstractmethod
    def run(self, items: Sequence[Item]) -> Generator[ItemResult, None, None]:
        """Yields the result of each item. Closing the generator early tears down what is still set up."""

    def parameters(self, item: Item) -> dict[str, object] | None:
        """Returns the parameter values of a test, if it is one case of many."""
        return None

    def constants_in_scope(self, item: Item) -> Iterable[str]:
        """Returns the names from which a test may take values, besides those in its function."""
        return ()

    def set_up_early(self) -> EarlySetup | None:
        """Does the set-up that the first test would do for the whole session, if forks could share it."""
        return None

    def prepare_forks(self) -> None:  # noqa: B027
        """Does in a server what each of its forks would otherwise do."""

    def prepare_trial(self, is_warm: bool) -> None:  # noqa: B027
        """Discards what earlier trials have left in the framework."""

    def profile(self) -> Message:
        """Returns what a traced session has learnt that the sessions of trials need."""
        return {}

    def end_tracing(self, adds_failure: bool) -> bool:
        """Makes the session go on as if all tests had passed. Returns whether it has added a failure, as asked."""
        return False

    @cached_property
    def late_items(self) -> set[Item]:
        """Returns the tests that Django keeps for the end in any order, since the others need its initial data."""
        flushing = (place for place, item in enumerate(self.items) if self.flushes_database(item))
        return set(self.items[next(flushing, len(self.items)) :])


def exit_code_of(program: Callable[[], int | None]) -> int:
    """Runs a framework's main function, and returns the code with which its process would exit."""
    try:
        return int(program() or 0)
    except SystemExit as request:
        return int(request.code if isinstance(request.code, int) else request.code is not None)
    except Exception:
        traceback.print_exc()
        return 1


def shut_down() -> None:
    """Waits for threads and calls the exit handlers, as the interpreter does before it exits."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()

"""A pytest plugin for both engines. It turns off the options that could fail a run without a test, or reorder tests.

The project's `addopts` stay in force, since they also select tests. Options are changed after
they are parsed, because disabling a plugin would make its flags a usage error.
"""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

import pytest

from polymut_guest.django_databases import DATABASES

COVERAGE: dict[str, object] = {"cov_source": [], "no_cov": True}
OTHER_PROCESSES: dict[str, object] = {"numprocesses": 0, "dist": "no", "tx": [], "distload": False, "looponfail": False}
SHUFFLES: dict[str, object] = {"randomly_reorganize": False, "randomly_seed": 0, "random_order_enabled": False}
EARLIER_RUNS = ["lf", "failedfirst", "newfirst", "stepwise", "testmon"]
LINTS = ["black", "flake8", "flakes", "isort", "mypy", "pycodestyle", "pydocstyle", "pylint", "ruff", "ruff_format"]

DATABASES.install()


def override_options(options: Namespace) -> None:
    for name, value in {**COVERAGE, **OTHER_PROCESSES, **SHUFFLES}.items():
        if hasattr(options, name):
            setattr(options, name, value)
    for name in [*EARLIER_RUNS, *LINTS, "usepdb"]:
        if getattr(options, name, None) is True:
            setattr(options, name, False)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    override_options(early_config.known_args_namespace)
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Iterator[None]:
    override_options(config.option)
    yield

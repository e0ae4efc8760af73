"""Writes what happens in a run of the plain engine to a file. `plain_runs.rs` describes its lines.

The file is created on import, so its existence shows that the test framework has started.
"""

from __future__ import annotations

import os

from .input_markers import mark

LOG = os.open(os.environ["POLYMUT_RUN_LOG"], os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
MAY_BE_EMPTY = bool(os.environ.pop("POLYMUT_MAY_BE_EMPTY", ""))
STOPS_EARLY = bool(os.environ.pop("POLYMUT_STOPS_EARLY", ""))


def write(kind: str, text: str = "") -> None:
    os.write(LOG, f"{kind} {text}\n".encode(errors="replace"))


def write_test_files(files: list[str]) -> None:
    """Logs the result of a run that only collects."""
    # The baseline collects again, so the variables that this run has read need not count.
    mark("variables")
    for file in files:
        write("tests", file)

"""Instruments all of a project's files. `instrument/protocol.rs` describes the requests and the answers."""

from __future__ import annotations

import sys
import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from .channel import Message
from .import_hook import file_of, real_path
from .instrumented_file import InstrumentedFile
from .recorder import HitRecorder


@dataclass
class InstrumentedProject:
    """The instrumented files by their real paths, and the recorder that their probes call."""

    recorder: HitRecorder
    files: dict[str, InstrumentedFile] = field(default_factory=dict)
    # For each path, the probe for a use of the whole file.
    use_probes: dict[str, int] = field(default_factory=dict)
    # For each constant's name, the probe that counts as hit by a test that mentions it.
    constant_probes: dict[str, int] = field(default_factory=dict)


def instrument_project(files: list[Message]) -> tuple[InstrumentedProject, list[Message]]:
    """Instruments the requested files. Returns the project, and the answer to the host for each file."""
    project = InstrumentedProject(HitRecorder())
    numbers = count()
    imported = {real_path(file_of(module)) for module in list(sys.modules.values())}
    answers: list[Message] = []
    for file in files:
        path = real_path(file["path"])
        answer: Message = {
            "use_probe": next(numbers),
            "sites": [],
            "lines": [],
            "entries": [],
            "outline": None,
            "fallback_reason": None,
        }
        answers.append(answer)
        if path in imported:
            answer["fallback_reason"] = "the test runner itself imports its file"
            continue
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                instrumented = InstrumentedFile(path, file["mutants"], numbers, project.recorder)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            answer["fallback_reason"] = "Python cannot compile its file with probes"
            continue
        answer.update(
            sites=instrumented.sites,
            lines=instrumented.lines,
            entries=instrumented.entries,
            outline=instrumented.outline,
        )
        project.files[path] = instrumented
        project.use_probes[path] = answer["use_probe"]

    # Code that runs at import is probably read by the functions and tests that mention a name which it defines.
    readers = defaultdict(list)
    for instrumented in project.files.values():
        for entry, names in instrumented.names.items():
            for name in names:
                readers[name].append(entry)
    for site in (site for answer in answers for site in answer["sites"]):
        names = site.pop("defines")
        functions = {entry for name in names for entry in readers[name]}
        tests = [project.constant_probes.setdefault(name, next(numbers)) for name in names]
        neighbours = set(site.pop("neighbours"))
        site["readers"] = [*((functions & neighbours) or (functions | neighbours)), *tests]
    return project, answers

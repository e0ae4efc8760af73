"""Serves the host while it traces the baseline: surveys the sources once, and forks for each run of the suite."""

from __future__ import annotations

import os
import sys
import warnings
from collections import defaultdict
from itertools import count
from typing import NoReturn

from .forks import HAS_FORK, Fork
from .items import run_pytest
from .link import Link, Message
from .loading import file_of, real_path
from .recorder import Recorder
from .survey import Survey
from .tracer import Probed, Tracer


def serve(host: Link) -> None:
    setup = host.receive()
    if setup is None:
        return
    probed, files = survey(setup["files"])
    host.send({"files": files, "has_fork": HAS_FORK})
    if not HAS_FORK and (request := host.receive()):
        trace(host, setup, request["start"], probed)
    run: Fork | None = None
    while request := host.receive():
        if request["start"]:
            if run:
                run.end()
            run = Fork()
            if run.is_here:
                host.close()
                trace(run.link, setup, request["start"], probed)
        elif run:
            run.link.send({})
        host.send_line((run.answer(request["seconds"]) if run else None) or b'{"news": "stopped"}\n')
    if run:
        run.end()
    os._exit(0)


def trace(link: Link, setup: Message, run: Message, probed: Probed) -> NoReturn:
    tracer = Tracer(link, setup, run, probed)
    tracer.finish(run_pytest(setup["arguments"], tracer))
    os._exit(0)


def survey(files: list[Message]) -> tuple[Probed, list[Message]]:
    probed = Probed(Recorder())
    numbers = count()
    imported = {real_path(file_of(module)) for module in list(sys.modules.values())}
    answers: list[Message] = []
    for file in files:
        path = real_path(file["path"])
        answer: Message = {"use_probe": next(numbers), "sites": [], "lines": [], "outline": None, "refusal": None}
        answers.append(answer)
        if path in imported:
            answer["refusal"] = "pytest itself imports its file"
            continue
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                surveyed = Survey(path, file["mutants"], numbers, probed.recorder)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            answer["refusal"] = "Python cannot compile its file with probes"
            continue
        answer.update(sites=surveyed.sites, lines=surveyed.lines, outline=surveyed.outline if surveyed.sites else None)
        probed.surveys[path] = surveyed
        probed.uses[path] = answer["use_probe"]

    readers = defaultdict(list)
    for surveyed in probed.surveys.values():
        for entry, names in surveyed.names.items():
            for name in names:
                readers[name].append(entry)
    for site in (site for answer in answers for site in answer["sites"]):
        names = site.pop("defines")
        functions = {entry for name in names for entry in readers[name]}
        tests = [probed.constants.setdefault(name, next(numbers)) for name in names]
        neighbours = set(site.pop("neighbours"))
        site["readers"] = [*((functions & neighbours) or (functions | neighbours)), *tests]
    return probed, answers

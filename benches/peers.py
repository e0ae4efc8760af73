"""Runs polymut and its peers in turn on the same files, and sets their costs side by side."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

from .corpus import Project
from .measure import Cost, measure
from .table import spread, table
from .tools import PEERS, Polymut, Tool

HEADINGS = ["project", "tool", "runs", "mutants", "wall s", "CPU s", "peak MB", "CPU ms each", "ratio", "floors"]


@dataclass(frozen=True)
class Run:
    mutants: int
    cost: Cost
    floor: float | None


def compare(projects: Sequence[Project], work: Path, program: Path, repeats: int, limit: float, resumes: bool) -> str:
    rows: list[list[str]] = []
    for project in projects:
        tools = [Polymut(project, work, program), *(peer(project, work) for peer in PEERS[project.name])]
        runs = [_recorded(tool) if resumes else [] for tool in tools]
        for done in range(repeats):
            for tool, own in zip(tools, runs):
                if len(own) == done:
                    own.append(_run(tool, limit))
                    _record(tool).write_text(json.dumps([asdict(run) for run in own]))
        rows += _rows(tools, runs)
    return table(HEADINGS, rows, words=2)


def _record(tool: Tool) -> Path:
    return tool.folder.with_name(f"{tool.project.name}.runs.json")


def _recorded(tool: Tool) -> list[Run]:
    runs = json.loads(_record(tool).read_text()) if _record(tool).exists() else []
    return [Run(run["mutants"], Cost(**run["cost"]), run["floor"]) for run in runs]


def _run(tool: Tool, limit: float) -> Run:
    print(f"{tool.name} on {tool.project.name}", file=sys.stderr, flush=True)
    tool.install_once()
    tool.chill()
    log = tool.folder.with_name(f"{tool.project.name}.log")
    cost = measure(tool.command(), tool.folder, log, limit if tool.can_be_stopped else math.inf, tool.variables)
    if cost.exit_code not in (None, *tool.exit_codes) or not tool.decided():
        sys.exit(f"{tool.name} decided nothing or failed, with exit code {cost.exit_code}. Its output is in {log}.")
    return Run(tool.decided(), cost, tool.floor())


def _rows(tools: Sequence[Tool], runs: Sequence[Sequence[Run]]) -> Iterator[list[str]]:
    costs_of_each = [[1000 * run.cost.cpu / run.mutants for run in own] for own in runs]
    for tool, own, each in zip(tools, runs, costs_of_each):
        is_peer = not isinstance(tool, Polymut)
        is_stopped = any(run.cost.exit_code is None for run in own)
        yield [
            "" if is_peer else tool.project.name,
            tool.name + (", stopped" if is_stopped else ""),
            str(len(own)),
            spread(run.mutants for run in own),
            spread(run.cost.wall for run in own),
            spread(run.cost.cpu for run in own),
            f"{max(run.cost.peak_bytes for run in own) / 1e6:,.0f}",
            f"{median(each):,.0f}",
            f"{median(each) / median(costs_of_each[0]):.1f}" if is_peer else "",
            "" if is_peer else spread(run.cost.cpu / run.floor for run in own if run.floor),
        ]

"""How polymut's cost grows with the code, with the mutants and with the workers."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from .corpus import PROJECTS
from .measure import Cost, measure
from .table import spread, table
from .tools import Polymut, build, decided_in_report

LIMIT = 3600
# For each language: a project, its manifest, its sources, and their ending.
SOURCES = [
    ("semver", "Cargo.toml", "src", ".rs"),
    ("marshmallow", "pyproject.toml", "src", ".py"),
    ("zod", "package.json", "src", ".ts"),
    ("commons-cli", "pom.xml", "src/main/java", ".java"),
]
FUNCTIONS_IN_A_FILE = 100
FUNCTION = """
def fare_{n}(kilometres: int, is_child: bool) -> int:
    fare = {n} + kilometres * 3
    if is_child and kilometres > 10:
        fare -= 4
    return max(fare, {n} + 9)
"""
TEST = """
def test_fare_{n}():
    trips = [(0, False), (10, True), (11, True), (11, False)]
    assert [fares.fare_{n}(*trip) - {n} for trip in trips] == [9, 30, 29, 33]
"""
MUTANTS_IN_A_FUNCTION = 20


def listing(work: Path, program: Path, repeats: int) -> str:
    parser, rows = build("--bench", "bare_parse"), []
    for wanted in (100_000, 1_000_000):
        tree = _emptied(work / "scale/lines")
        lines = sum(
            _copy(_installed(name, work, program), manifest, sources, ending, tree, wanted // len(SOURCES))
            for name, manifest, sources, ending in SOURCES
        )
        pairs = [(_cost([parser, tree], tree), _cost([program, "list"], tree)) for _ in range(repeats)]
        rows.append(
            [
                f"{lines:,}",
                spread(parse.cpu for parse, _ in pairs),
                spread(listed.cpu for _, listed in pairs),
                f"{median(listed.cpu / parse.cpu for parse, listed in pairs):.1f}",
                f"{max(listed.own_peak_bytes for _, listed in pairs) / 1e6:,.0f}",
            ]
        )
    return table(["lines", "bare parse, CPU s", "`list`, CPU s", "ratio", "`list`, peak MB"], rows, words=0)


def many_mutants(work: Path, program: Path) -> str:
    rows = []
    for wanted in (10_000, 100_000):
        tree = _emptied(work / "scale/mutants")
        (tree / ".venv").symlink_to(_installed("isodate", work, program) / ".venv")
        _write_fares(tree, files=wanted // (MUTANTS_IN_A_FUNCTION * FUNCTIONS_IN_A_FILE))
        cost = _cost([program, "run", "--jobs", "2"], tree)
        figures = [decided_in_report(tree / ".polymut/report.json"), cost.wall, cost.cpu, cost.own_peak_bytes / 1e6]
        rows.append([*(f"{figure:,.0f}" for figure in figures), f"{cost.own_cpu / cost.cpu:.1%}"])
    return table(["mutants", "wall s", "CPU s", "own peak MB", "own share of CPU"], rows, words=0)


def workers(work: Path, program: Path) -> str:
    folder = _installed("marshmallow", work, program)
    one, two = (_cost([program, "run", "--no-cache", "--jobs", jobs], folder).wall for jobs in "12")
    row = [f"{one:.0f}", f"{two:.0f}", f"{one / two:.2f}"]
    return table(["one worker, wall s", "two workers, wall s", "ratio"], [row], words=0)


def _cost(command: Sequence[str | Path], folder: Path) -> Cost:
    log = folder.with_suffix(".log")
    cost = measure(command, folder, log, LIMIT)
    if cost.exit_code != 0:
        sys.exit(f"{command[0]} failed, with exit code {cost.exit_code}. Its output is in {log}.")
    return cost


def _installed(name: str, work: Path, program: Path) -> Path:
    tool = Polymut(next(project for project in PROJECTS if project.name == name), work, program)
    tool.install_once()
    return tool.folder


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _copy(project: Path, manifest: str, sources: str, ending: str, tree: Path, wanted: int) -> int:
    """Copies a project's sources again and again, and says how many lines that made."""
    files = [file for file in sorted((project / sources).rglob(f"*{ending}")) if "tests" not in file.parts[-3:]]
    lines = copies = 0
    while lines < wanted:
        file = files[copies % len(files)]
        copy = tree / project.name / sources / f"copy{copies // len(files)}" / file.relative_to(project / sources)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
        lines, copies = lines + file.read_bytes().count(b"\n"), copies + 1
    shutil.copy(project / manifest, tree / project.name)
    return lines


def _write_fares(tree: Path, files: int) -> None:
    (tree / "pyproject.toml").write_text('[project]\nname = "fares"\nversion = "1"\n')
    for folder in ("src", "tests"):
        (tree / folder).mkdir()
    for file in range(files):
        numbers = range(1, FUNCTIONS_IN_A_FILE + 1)
        (tree / f"src/fares_{file}.py").write_text("\n".join(FUNCTION.format(n=n) for n in numbers))
        tests = "\n".join(TEST.format(n=n) for n in numbers)
        (tree / f"tests/test_fares_{file}.py").write_text(f"import fares_{file} as fares\n\n{tests}")

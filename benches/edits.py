"""What a full run costs after an edit, as a share of a cold run."""

from __future__ import annotations

import json
import random
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from .corpus import Project
from .measure import measure
from .table import table
from .tools import Polymut

LIMIT = 3600
BODY_EDITS = 6
UNJUDGED = ("Ignored", "Pending")
STATUSES = ("Killed", "Timeout", "Survived")
HEADINGS = ["project", "change", "verdicts reused", "kills reused", "CPU s", "share of cold"]
PROFILE_HEADINGS = ["build and baseline s", "kills s", "timeouts s", "survivors s"]
# By language: a comment, and a statement that does nothing. It has no mutants, which would shift a sample.
INSERTIONS = {
    "rust": ("/* A comment. */", "let _ = ();"),
    "python": ("# A comment.", "pass"),
    "typescript": ("/* A comment. */", "let edited;"),
    "java": ("/* A comment. */", "int edited;"),
}
SIGNAL_TEST = "\ntest('a new test', () => { const it = atom('', 1); it.set(2); expect(it.get()).toBe(2) })\n"
# By project: a test file, and a test to add at its end, inside any last brace.
NEW_TESTS = {
    "strsim": ("src/lib.rs", '#[test]\nfn a_new_test() { assert_eq!(Ok(1), hamming("ab", "ac")); }\n'),
    "marshmallow": ("tests/test_validate.py", '\n\ndef test_a_new_one():\n    assert validate.Length(1, 2)("a")\n'),
    "tldraw-state": ("src/lib/__tests__/atom.test.ts", SIGNAL_TEST),
    "tldraw-state-jest": ("src/lib/__tests__/atom.test.ts", SIGNAL_TEST),
    "commons-cli": (
        "src/test/java/org/apache/commons/cli/OptionTest.java",
        '@Test void testANewOne() { assertEquals("a", new Option("a", "b").getOpt()); }\n',
    ),
}


@dataclass(frozen=True)
class Edit:
    """A text that is inserted into a file, which need not exist."""

    change: str
    file: str
    offset: int
    text: str


@dataclass(frozen=True)
class EditCost:
    reused: float
    kills_reused: float
    cpu: float
    # The workers' seconds, by PROFILE_HEADINGS.
    profile: tuple[float, ...]


def compare(projects: Sequence[Project], work: Path, program: Path, sample: str | None) -> str:
    arguments = [f"--sample={sample}"] if sample else []
    whole = [replace(it, files=()) for it in projects if it.name in NEW_TESTS]
    rows = [row for it in whole for row in _rows(Polymut(it, work / "edits", program, arguments))]
    return table([*HEADINGS, *PROFILE_HEADINGS], rows, words=2)


def _rows(tool: Polymut) -> Iterator[list[str]]:
    tool.install_once()
    readme = tool.folder / "README.md"
    if not readme.exists():
        readme.write_text("A library.\n")
    tool.chill()
    cold = _run(tool)
    print(tool.project.name, cold, file=sys.stderr)
    results, saved = tool.folder / ".polymut", tool.folder.with_suffix(".saved")
    shutil.rmtree(saved, ignore_errors=True)
    shutil.copytree(results, saved)

    costs: dict[str, list[EditCost]] = {"cold": [cold]}
    for edit in _edits(tool, _report(tool)):
        shutil.rmtree(results)
        shutil.copytree(saved, results)
        file = tool.folder / edit.file
        original = file.read_bytes() if file.exists() else b""
        file.write_bytes(original[: edit.offset] + edit.text.encode() + original[edit.offset :])
        try:
            costs.setdefault(edit.change, []).append(_run(tool))
        finally:
            file.write_bytes(original) if original else file.unlink()
        print(tool.project.name, edit, costs[edit.change][-1], file=sys.stderr)
    for change, own in costs.items():
        cpu = median(it.cpu for it in own)
        shares = [f"{median(it.reused for it in own):.0%}", f"{median(it.kills_reused for it in own):.0%}"]
        profile = [f"{median(part):.0f}" for part in zip(*(it.profile for it in own))]
        yield [tool.project.name, change, *shares, f"{cpu:.1f}", f"{cpu / cold.cpu:.1%}", *profile]


def _edits(tool: Polymut, report: Any) -> Iterator[Edit]:
    """Yields ten edits. The functions are drawn from those that tests run."""
    language, chance = tool.project.language, random.Random(0)
    comment, statement = INSERTIONS[language]
    yield Edit("documentation", "README.md", 0, "A new first line.\n")
    commented, *edited = chance.sample(list(_bodies(tool, report)), 1 + BODY_EDITS)
    yield Edit("a comment", *commented[:2], comment + commented[2])

    path, test = NEW_TESTS[tool.project.name]
    text = (tool.folder / path).read_bytes()
    yield Edit("one new test", path, text.rindex(b"}") if language in ("rust", "java") else len(text), test)
    for file, offset, separator in edited:
        yield Edit("a function's body, median", file, offset, statement + separator)
    yield Edit("a setting", "polymut.toml", 0, "[[project]]\npath = '.'\nenv = { EDITED = '1' }\n")


def _bodies(tool: Polymut, report: Any) -> Iterator[tuple[str, int, str]]:
    """Yields a file, the offset at which a function's statements begin, and what must follow a new first one."""
    for path, file in sorted(report["files"].items()):
        lines = (tool.folder / path).read_bytes().splitlines(keepends=True)
        for function in (it for it in file["functions"] if it["lineCoverage"]):
            line, column = (function["body"]["start"][part] - 1 for part in ("line", "column"))
            offset, rest = len(b"".join(lines[:line])) + column, b"".join(lines[line:])[column:]
            if tool.project.language == "python":
                is_docstring = rest.startswith(b'"""')
                skipped = rest.index(b'"""', 3) + 4 + column if is_docstring else 0
                if lines[line][:column].isspace() and not rest[skipped:].startswith((b"\n", b" ")):
                    yield path, offset + skipped, "\n" + " " * column
            elif rest.startswith(b"{") and not rest[1:].lstrip().startswith((b"super(", b"this(")):
                yield path, offset + 1, " "


def _run(tool: Polymut) -> EditCost:
    log = tool.folder.with_suffix(".log")
    cost = measure(tool.command(), tool.folder, log, LIMIT, tool.variables)
    if cost.exit_code != 0:
        sys.exit(f"polymut failed, with exit code {cost.exit_code}. Its output is in {log}.")
    report = _report(tool)
    mutants = [it for file in report["files"].values() for it in file["mutants"] if it["status"] not in UNJUDGED]
    kills = [it for it in mutants if it["status"] in ("Killed", "Timeout")]
    reused, kills_reused = (sum(it["reused"] for it in some) / len(some) for some in (mutants, kills))
    phases = sum(sum(project["timings"]["phases"].values()) for project in report["polymut"]["projects"])
    tried = [it for it in mutants if not it["reused"]]
    trials = (sum(it.get("duration", 0) for it in tried if it["status"] == status) / 1000 for status in STATUSES)
    return EditCost(reused, kills_reused, cost.cpu, (phases, *trials))


def _report(tool: Polymut) -> Any:
    return json.loads((tool.folder / ".polymut/report.json").read_text())

"""What a run costs with a warm cache: after no change, and after a one-line edit."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from .corpus import Project, run
from .measure import measure
from .table import table
from .tools import Polymut, decided_in_report

LIMIT = 3600
HEADINGS = ["project", "cold s", "unchanged s", "share", "own build and tests s", "`--since` s", "mutants", "ratio"]
OWN_TESTS = {
    "rust": ["cargo", "test", "--offline"],
    "python": [".venv/bin/python", "-m", "pytest", "-q"],
    "typescript": ["node_modules/.bin/vitest", "run"],
    "java": ["mvn", "-B", "-o", "test"],
}
# By project: a file, a part of one of its lines, and other words for that part.
EDITS = {
    "strsim": ("src/lib.rs", "if a_len == 0 && b_len == 0 {", "if b_len == 0 && a_len == 0 {"),
    "marshmallow": ("src/marshmallow/validate.py", "if length != self.equal:", "if self.equal != length:"),
    "zod": ("src/v3/helpers/parseUtil.ts", 'if (s.status === "dirty")', 'if ("dirty" === s.status)'),
    "commons-cli": (
        "src/main/java/org/apache/commons/cli/Option.java",
        "return argCount > 1 ||",
        "return 1 < argCount ||",
    ),
}
GIT = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]


def compare(projects: Sequence[Project], work: Path, program: Path) -> str:
    tools = [Polymut(project, work / "changes", program) for project in projects if project.name in EDITS]
    return table(HEADINGS, map(_row, tools), words=1)


def _row(tool: Polymut) -> list[str]:
    def seconds(command: Sequence[str | Path]) -> float:
        log = tool.folder.with_suffix(".log")
        cost = measure(command, tool.folder, log, LIMIT)
        if cost.exit_code != 0:
            sys.exit(f"{command[0]} failed, with exit code {cost.exit_code}. Its output is in {log}.")
        return cost.wall

    tool.install_once()
    _commit_once(tool.folder)
    run(tool.folder, *GIT, "checkout", "--quiet", "--", ".")
    tool.chill()
    own_tests = OWN_TESTS[tool.project.language]
    seconds(own_tests)
    cold, unchanged = seconds(tool.command()), seconds(tool.command())

    name, old, new = EDITS[tool.project.name]
    file = tool.folder / name
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode(), 1))
    own, since = seconds(own_tests), seconds([*tool.command(), "--since", "HEAD"])
    mutants = decided_in_report(tool.folder / ".polymut/report.json")
    if not mutants:
        sys.exit(f"The edit of {file} has no mutant.")
    figures = [f"{cold:.1f}", f"{unchanged:.2f}", f"{unchanged / cold:.1%}", f"{own:.1f}", f"{since:.1f}"]
    return [tool.project.name, *figures, str(mutants), f"{since / own:.1f}"]


def _commit_once(folder: Path) -> None:
    if not (folder / ".git").exists():
        run(folder, *GIT, "init", "--quiet", "--initial-branch=main")
        (folder / ".git/info/exclude").write_text(".venv\nnode_modules\ntarget\n__pycache__\n")
        run(folder, *GIT, "add", "--all")
        run(folder, *GIT, "commit", "--quiet", "--message", "As published")

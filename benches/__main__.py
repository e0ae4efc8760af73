"""Measures polymut beside each language's own tools, and at scale. Prints Markdown. Needs an idle Linux machine."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from . import changes, edits, peers, sandboxes, scale
from .corpus import PROJECTS
from .tools import build

PARTS = ["peers", "changes", "edits", "list", "mutants", "workers", "sandboxes"]

parser = argparse.ArgumentParser(prog="python3 -m benches", description=__doc__)
parser.add_argument("--part", action="append", choices=PARTS, help="(default: all)")
parser.add_argument("--language", action="append", choices=sorted({project.language for project in PROJECTS}))
parser.add_argument("--project", action="append", choices=[project.name for project in PROJECTS])
parser.add_argument("--repeats", type=int, default=3, help="runs of each tool (default: %(default)s)")
parser.add_argument(
    "--limit", type=float, default=120, help="seconds before a Rust peer is stopped (default: %(default)s)"
)
parser.add_argument("--sample", help="for the edits: the mutants to judge, as for polymut (default: all)")
parser.add_argument("--resume", action="store_true", help="count the runs that are on record in the work folder")
parser.add_argument("--polymut", type=Path, help="the program to measure (default: a release build of this checkout)")
parser.add_argument(
    "--work",
    type=Path,
    default=Path(tempfile.gettempdir(), "polymut-benchmark"),
    help="where projects and peers are installed, outside any repository (default: %(default)s)",
)
options = parser.parse_args()

work = options.work.resolve()
program = options.polymut.resolve() if options.polymut else build("--bin", "polymut")
named = {*(options.language or []), *(options.project or [])}
chosen = [it for it in PROJECTS if named & {it.language, it.name}]
tables = {
    "peers": lambda: peers.compare(chosen or PROJECTS, work, program, options.repeats, options.limit, options.resume),
    "changes": lambda: changes.compare(chosen or PROJECTS, work, program),
    "edits": lambda: edits.compare(chosen or PROJECTS, work, program, options.sample),
    "list": lambda: scale.listing(work, program, options.repeats),
    "mutants": lambda: scale.many_mutants(work, program),
    "workers": lambda: scale.workers(work, program),
    "sandboxes": lambda: sandboxes.compare(work, program),
}
for part in options.part or (["peers"] if named else PARTS):
    print(tables[part](), end="\n\n", flush=True)

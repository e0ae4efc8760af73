"""What sandboxes cost in a repository with much data, beside the same projects with none."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from .corpus import PROJECTS as CORPUS
from .corpus import run
from .table import table
from .tools import WORKERS, Polymut

LEVELS = ("overlay", "guarded")
PROJECTS = 20
# 100,000 files in all.
TRACKED_IN_A_PROJECT, TRACKED_BESIDE, IGNORED = 2_000, 30_000, 30_000
IGNORED_DUMPS, DUMP_BYTES = 8, 250_000_000
FUNCTIONS = 5
FUNCTION = "def fare_{n}(kilometres):\n    return {n} + kilometres * 3 if kilometres > 10 else {n}\n\n\n"
TEST = """
def test_fare_{n}():
    Path("receipt.txt").write_text("paid")
    assert [fares.fare_{n}(it) - {n} for it in (10, 11)] == [0, 33]
"""


def compare(work: Path, program: Path) -> str:
    python = Polymut(next(project for project in CORPUS if project.name == "isodate"), work, program)
    python.install_once()
    folder = work / "scale/sandboxes"
    shutil.rmtree(folder, ignore_errors=True)
    small, large = (_repository(folder / name, has_data=name == "large") for name in ("small", "large"))
    rows = []
    for level in LEVELS:
        variables = {"POLYMUT_SANDBOX": level, "VIRTUAL_ENV": str(python.folder / ".venv")}
        (_, usual_trial), (wall, trial) = costs = [_time(program, it, variables) for it in (small, large)]
        space = [_peak_bytes(program, it, variables) / 1e6 for it in (small, large)]
        rows.append(
            [
                level,
                " / ".join(f"{figure:,.0f}" for figure in space),
                f"{costs[0][0]:.1f} / {wall:.1f}",
                f"{1000 * usual_trial:.1f} / {1000 * trial:.1f}",
                f"{trial / usual_trial:.2f}",
            ]
        )
    shutil.rmtree(folder)
    headings = ["level", "peak MB, small / large", "wall s, small / large", "trial ms, small / large", "trial ratio"]
    return table(headings, rows, words=1)


def _repository(root: Path, has_data: bool) -> Path:
    numbers = range(1, FUNCTIONS + 1)
    for number in range(PROJECTS):
        project = root / f"shop{number}"
        project.mkdir(parents=True)
        (project / "pyproject.toml").write_text(f'[project]\nname = "shop{number}"\nversion = "1"\n')
        (project / "fares.py").write_text("".join(FUNCTION.format(n=n) for n in numbers))
        tests = "\n".join(TEST.format(n=n) for n in numbers)
        (project / "test_fares.py").write_text(f"from pathlib import Path\n\nimport fares\n\n{tests}")
        # Without this, pytest itself would search the data for tests.
        (project / "pytest.ini").write_text("[pytest]\ntestpaths = test_fares.py\n")
        _fill(project / "samples", TRACKED_IN_A_PROJECT * has_data)
    _fill(root / "assets", TRACKED_BESIDE * has_data)
    _fill(root / "dumps", IGNORED * has_data)
    for number in range(IGNORED_DUMPS * has_data):
        (root / f"dumps/{number}.bin").write_bytes(os.urandom(DUMP_BYTES))
    (root / ".gitignore").write_text("dumps/\n")
    run(root, "git", "init", "--quiet")
    run(root, "git", "add", ".")
    return root


def _fill(folder: Path, files: int) -> None:
    for number in range(files):
        file = folder / str(number // 100) / f"{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("sample\n")


def _start(program: Path, root: Path, variables: dict[str, str]) -> subprocess.Popen[bytes]:
    """A run from cold, with a temporary folder of its own."""
    temporary = root.with_name("temporary")
    for leftover in (temporary, root / ".polymut"):
        shutil.rmtree(leftover, ignore_errors=True)
    temporary.mkdir()
    with root.with_suffix(".log").open("wb") as log:
        environment = {**os.environ, **variables, "TMPDIR": str(temporary)}
        return subprocess.Popen([program, "run", "--jobs", WORKERS], cwd=root, env=environment, stdout=log, stderr=log)


def _finish(process: subprocess.Popen[bytes], root: Path) -> None:
    if process.wait() != 0:
        sys.exit(f"polymut failed, with exit code {process.returncode}. Its output is in {root.with_suffix('.log')}.")


def _time(program: Path, root: Path, variables: dict[str, str]) -> tuple[float, float]:
    """The seconds of the whole run, and the median of those that a mutant took."""
    began = time.monotonic()
    _finish(_start(program, root, variables), root)
    wall = time.monotonic() - began
    files = json.loads((root / ".polymut/report.json").read_text())["files"].values()
    return wall, median(mutant["duration"] / 1000 for file in files for mutant in file["mutants"])


def _peak_bytes(program: Path, root: Path, variables: dict[str, str]) -> int:
    """Measured in a run of its own, since looking slows the trials. It counts the snapshot in memory too."""
    process, peak, temporary = _start(program, root, variables), 0, root.with_name("temporary")
    while process.poll() is None:
        in_memory = Path(f"/proc/{process.pid}/root{temporary}").glob("*/*/mounts")
        command: list[str | Path] = ["du", "-skx", temporary, root / ".polymut", *in_memory]
        sizes = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
        peak = max(peak, sum(int(line.split()[0]) << 10 for line in sizes))
        time.sleep(0.1)
    _finish(process, root)
    return peak

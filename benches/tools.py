"""polymut and its peers: how each is installed, run from cold with two workers, and asked how much it has decided."""

from __future__ import annotations

import json
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree

from .corpus import GRADLE, Project, npm_install, pip_install, run

WORKERS = "2"
NO_DEBUG_INFORMATION = {"CARGO_PROFILE_DEV_DEBUG": "none", "CARGO_PROFILE_TEST_DEBUG": "none"}
BUILT = ("target", "build", ".gradle", "node_modules/.vite", "node_modules/.cache")
REPOSITORY = Path(__file__).resolve().parent.parent


class Tool(ABC):
    """One tool on its own copy of one project."""

    name: str
    # What a run leaves in the project's folder.
    leftovers: tuple[str, ...] = ()
    exit_codes: tuple[int, ...] = (0,)
    variables: Mapping[str, str] = {}
    # Whether it can tell what it has decided after it was stopped. The others have no time limit.
    can_be_stopped = False

    def __init__(self, project: Project, work: Path) -> None:
        self.project = project
        self.folder = work / self.name / project.name
        self.programs = work / "programs"

    def install_once(self) -> None:
        done = self.folder.with_name(f"{self.project.name}.installed")
        if not done.exists():
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
            self.project.install(self.folder)
            self.install()
            done.touch()

    def chill(self) -> None:
        caches = [path for top in ("src", "tests") for path in self.folder.glob(f"{top}/**/__pycache__")]
        for path in [*caches, *(self.folder / name for name in (*self.leftovers, *BUILT))]:
            shutil.rmtree(path, ignore_errors=True)

    def floor(self) -> float | None:
        """The least CPU seconds in which the last run's verdicts could have been had, if the tool knows them."""
        return None

    @abstractmethod
    def install(self) -> None: ...

    @abstractmethod
    def command(self) -> list[str | Path]: ...

    @abstractmethod
    def decided(self) -> int:
        """Unviable and unreached mutants count, and skipped ones do not."""


def build(*target: str) -> Path:
    """Builds one of this repository's programs for release."""
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics", *target]
    messages = subprocess.run(command, cwd=REPOSITORY, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    built = [json.loads(message) for message in messages]
    return Path(next(it["executable"] for it in built if it.get("executable") and it["target"]["name"] == target[-1]))


def decided_in_report(report: Path) -> int:
    """For the report format that polymut, Stryker and cargo-gamma share."""
    files = json.loads(report.read_text())["files"].values()
    return sum(mutant["status"] not in ("Ignored", "Pending") for file in files for mutant in file["mutants"])


class Polymut(Tool):
    name = "polymut"
    variables = NO_DEBUG_INFORMATION

    def __init__(self, project: Project, work: Path, program: Path, arguments: Iterable[str] = ()) -> None:
        super().__init__(project, work)
        self.program, self.arguments = program, list(arguments)

    def install(self) -> None:
        pass

    def chill(self) -> None:
        run(self.folder, self.program, "clean")
        super().chill()

    def command(self) -> list[str | Path]:
        return [self.program, "run", "--jobs", WORKERS, *self.arguments, *self.project.files]

    def decided(self) -> int:
        return decided_in_report(self.folder / ".polymut/report.json")

    def floor(self) -> float:
        report = json.loads((self.folder / ".polymut/report.json").read_text())
        return float(sum(project["timings"]["floor"] for project in report["polymut"]["projects"]))


class CargoMutants(Tool):
    name = "cargo-mutants"
    leftovers = ("mutants.out",)
    exit_codes = (0, 2, 3)
    can_be_stopped = True
    variables = NO_DEBUG_INFORMATION

    def install(self) -> None:
        run(self.folder, "cargo", "install", "--locked", "--root", self.programs, "cargo-mutants@27.1.0")

    def command(self) -> list[str | Path]:
        # Shuffled, so that a run that is stopped has decided a fair sample.
        return [self.programs / "bin/cargo-mutants", "mutants", "--jobs", WORKERS, "--shuffle"]

    def decided(self) -> int:
        lists = ("caught", "missed", "timeout", "unviable")
        return _lines(self.folder / "mutants.out" / f"{name}.txt" for name in lists)


class CargoGamma(Tool):
    name = "cargo-gamma"
    can_be_stopped = True
    variables = NO_DEBUG_INFORMATION

    @property
    def cache(self) -> Path:
        return self.folder.with_name(f"{self.project.name}.cache")

    def install(self) -> None:
        run(self.folder, "cargo", "install", "--locked", "--root", self.programs, "cargo-gamma@0.4.0")

    def chill(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)
        super().chill()

    def command(self) -> list[str | Path]:
        # Its own memory control needs a cgroup.
        settings = ["--jobs", WORKERS, "--memory", "off", "--no-relaunch"]
        return [self.programs / "bin/cargo-gamma", "gamma", "run", *settings, "--cache-dir", self.cache]

    def decided(self) -> int:
        report = self.folder / "target/cargo-gamma/gamma-report.json"
        # A stopped run writes no report, but has logged one line for each verdict.
        return decided_in_report(report) if report.exists() else _lines([self.cache / "gamma-progress.log"])


class Mutmut(Tool):
    name = "mutmut"
    leftovers = ("mutants",)

    def install(self) -> None:
        pip_install(self.folder, "mutmut==3.8.1")
        settings = [f'source_paths = ["src/{self.project.name}"]', f"only_mutate = {json.dumps(self.project.files)}"]
        if self.project.name == "marshmallow":
            # Its tests pass only once in a process.
            settings.append('process_isolation = "forkserver"')
        with (self.folder / "pyproject.toml").open("a") as pyproject:
            print("", "[tool.mutmut]", *settings, sep="\n", file=pyproject)

    def command(self) -> list[str | Path]:
        return [self.folder / ".venv/bin/mutmut", "run", "--max-children", WORKERS]

    def decided(self) -> int:
        files = [json.loads(file.read_text()) for file in self.folder.glob("mutants/**/*.py.meta")]
        return sum(code is not None for file in files for code in file["exit_code_by_key"].values())


class Moonbuggy(Tool):
    name = "moonbuggy"
    leftovers = (".moonbuggy",)
    exit_codes = (0, 1)

    def install(self) -> None:
        pip_install(self.folder, "moonbuggy==0.2.0")

    def command(self) -> list[str | Path]:
        settings = ["--jobs", WORKERS, "--no-cache", "--quiet", "--no-progress"]
        settings += [f"--include={Path(file).name}" for file in self.project.files]
        return [self.folder / ".venv/bin/moonbuggy", "--source", f"src/{self.project.name}", *settings]

    def decided(self) -> int:
        results = (self.folder / ".moonbuggy/results.jsonl").read_text().splitlines()
        return sum(json.loads(result)["status"] != "SKIPPED" for result in results)


class Irradiate(Tool):
    name = "irradiate"
    leftovers = ("mutants", ".irradiate")
    exit_codes = (0, 1)

    def install(self) -> None:
        pip_install(self.folder, "irradiate==0.4.3")

    def command(self) -> list[str | Path]:
        settings = ["--workers", WORKERS, "--no-cache", "--report", "json", "--output", "mutants/report.json"]
        # Given one file, it puts that file's folder on the module path, where it may hide the standard library.
        package, wanted = f"src/{self.project.name}", self.project.files
        files = [str(file.relative_to(self.folder)) for file in self.folder.glob(f"{package}/**/*.py")]
        settings += [f"--ignore={file}" for file in files if wanted and file not in wanted]
        return [self.folder / ".venv/bin/irradiate", "run", package, *settings]

    def decided(self) -> int:
        return decided_in_report(self.folder / "mutants/report.json")


class Fermut(Tool):
    name = "fermut"
    leftovers = (".fermut",)
    exit_codes = (0, 1)
    # It starts pytest for each mutant, and reports nothing if it is stopped.
    SAMPLE = 0.1

    def install(self) -> None:
        pip_install(self.folder, "fermut==0.6.1", "pytest-cov==7.1.0", "ty==1.5.0")
        # It copies no ignored file, and a generated module may be one.
        (self.folder / ".gitignore").write_text(".venv\n")

    def command(self) -> list[str | Path]:
        # It selects tests by the coverage that it finds, so measuring that is part of its run.
        coverage = f"pytest -q --cov=src/{self.project.name} --cov-context=test"
        settings = f"--tests tests --jobs {WORKERS} --no-cache --sample {self.SAMPLE} --json .fermut/report.json"
        run_both = f". .venv/bin/activate && mkdir .fermut && {coverage} && fermut run"
        sources = next(iter(self.project.files), f"src/{self.project.name}")
        return ["sh", "-c", f"{run_both} {sources} {settings}"]

    def decided(self) -> int:
        outcomes = json.loads((self.folder / ".fermut/report.json").read_text())["outcomes"]
        return sum(outcome.get("filter") not in ("sample", "parity", "profile") for outcome in outcomes)


class Stryker(Tool):
    name = "Stryker"
    leftovers = ("reports", ".stryker-tmp")
    runner = "vitest"

    def install(self) -> None:
        npm_install(self.folder, *(f"@stryker-mutator/{part}@10.1.1" for part in ("core", f"{self.runner}-runner")))

    def command(self) -> list[str | Path]:
        settings = ["--testRunner", self.runner, "--reporters", "json", "--concurrency", WORKERS]
        return [self.folder / "node_modules/.bin/stryker", "run", *settings, "--mutate", ",".join(self.project.files)]

    def decided(self) -> int:
        return decided_in_report(self.folder / "reports/mutation/mutation.json")


class StrykerWithJest(Stryker):
    runner = "jest"


class Pit(Tool):
    name = "PIT"
    # For Maven's own JVM, as polymut sets them.
    variables = {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    NAMESPACE = "http://maven.apache.org/POM/4.0.0"
    PLUGIN = f"""<plugin xmlns="{NAMESPACE}">
        <groupId>org.pitest</groupId> <artifactId>pitest-maven</artifactId> <version>1.30.2</version>
        <dependencies><dependency>
            <groupId>org.pitest</groupId> <artifactId>pitest-junit5-plugin</artifactId> <version>1.2.3</version>
        </dependency></dependencies>
    </plugin>"""

    def install(self) -> None:
        ElementTree.register_namespace("", self.NAMESPACE)
        pom = ElementTree.parse(self.folder / "pom.xml")
        pom.findall("{*}build/{*}plugins")[0].append(ElementTree.fromstring(self.PLUGIN))
        pom.write(self.folder / "pom.xml", encoding="utf-8")
        run(self.folder, *self.command(), "-Dpit.dryRun=true")

    def command(self) -> list[str | Path]:
        names = [".".join(Path(file).with_suffix("").parts[3:]) for file in self.project.files]
        classes = ",".join(f"{name},{name}$*" for name in names) or "org.apache.commons.*"
        return [
            *("mvn", "-B", "test-compile", "org.pitest:pitest-maven:mutationCoverage", f"-Dthreads={WORKERS}"),
            *("-DoutputFormats=XML", "-DjvmArgs=-XX:TieredStopAtLevel=1,-XX:+UseSerialGC"),
            *(f"-DtargetClasses={classes}", "-DtargetTests=org.apache.commons.*Test"),
        ]

    def decided(self) -> int:
        return (self.folder / "target/pit-reports/mutations.xml").read_text().count("<mutation ")


class PitWithGradle(Tool):
    name = "PIT"
    PLUGIN = """buildscript {
    repositories.mavenCentral()
    dependencies { classpath 'info.solidsoft.gradle.pitest:gradle-pitest-plugin:1.15.0' }
}
"""
    SETTINGS = f"""apply plugin: 'info.solidsoft.pitest'
pitest {{
    pitestVersion = '1.30.2'
    junit5PluginVersion = '1.2.3'
    threads = {WORKERS}
    outputFormats = ['XML']
    jvmArgs = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC']
    targetClasses = ['org.apache.commons.*']
    targetTests = ['org.apache.commons.*Test']
}}
tasks.register('download') {{ doLast {{ configurations.pitest.resolve() }} }}
"""

    def install(self) -> None:
        script = self.folder / "build.gradle"
        script.write_text(self.PLUGIN + script.read_text() + self.SETTINGS)
        run(self.folder, *GRADLE, "download")

    def command(self) -> list[str | Path]:
        return [*GRADLE, "pitest"]

    def decided(self) -> int:
        return (self.folder / "build/reports/pitest/mutations.xml").read_text().count("<mutation ")


def _lines(files: Iterable[Path]) -> int:
    return sum(len(file.read_text().splitlines()) for file in files)


# The tools that each project is compared with.
PEERS: dict[str, list[type[Tool]]] = {
    "strsim": [CargoMutants],
    "semver": [CargoMutants, CargoGamma],
    "fixedbitset": [CargoGamma],
    "isodate": [Mutmut, Moonbuggy, Irradiate, Fermut],
    "marshmallow": [Mutmut, Moonbuggy, Irradiate, Fermut],
    "tldraw-state": [Stryker],
    "tldraw-state-jest": [StrykerWithJest],
    "zod": [Stryker],
    "commons-cli": [Pit],
    "commons-cli-gradle": [PitWithGradle],
    "commons-csv": [Pit],
}

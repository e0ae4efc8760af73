"""The published projects that are judged, and how each is installed from its registry, ready to test."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tarfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

# The oldest that every Python peer runs on.
PYTHON = "python3.12"
PYTEST = "pytest==9.2.0"
# A daemon would keep its work from one run to the next.
GRADLE = ("gradle", "--no-daemon", "--quiet")
COPY_ARTIFACT = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"


@dataclass(frozen=True)
class Project:
    name: str
    language: str
    install: Callable[[Path], None]
    # What every tool mutates. None are named where that is the whole project.
    files: tuple[str, ...] = ()


def run(folder: Path, *command: str | Path) -> None:
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def pip_install(folder: Path, *requirements: str) -> None:
    run(folder, folder / ".venv/bin/python", "-m", "pip", "install", "--disable-pip-version-check", *requirements)


def npm_install(folder: Path, *packages: str) -> None:
    run(folder, "npm", "install", "--save-dev", "--save-exact", "--no-audit", "--no-fund", *packages)


def _unpack(archive: Path, folder: Path, below: str = "") -> None:
    """Leaves out the archive's one top folder."""
    with tarfile.open(archive) as tar:
        for member in tar:
            member.name = member.name.partition("/")[2]
            if member.isfile() and member.name.startswith(below):
                tar.extract(member, folder, filter="data")


def _crate(name: str, version: str, folder: Path) -> None:
    run(folder, "cargo", "info", "--quiet", f"{name}@{version}")
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    _unpack(next(home.glob(f"registry/cache/*/{name}-{version}.crate")), folder)
    run(folder, "cargo", "fetch", "--quiet")


def _python_package(name: str, version: str, test_needs: tuple[str, ...], folder: Path) -> None:
    run(folder, PYTHON, "-m", "venv", ".venv")
    download = ["download", "--disable-pip-version-check", "--no-deps", "--no-binary", name, f"{name}=={version}"]
    run(folder, folder / ".venv/bin/python", "-m", "pip", *download)
    archive = next(folder.glob("*.tar.gz"))
    _unpack(archive, folder)
    archive.unlink()
    pip_install(folder, "--editable", ".", PYTEST, *test_needs)


def _npm_package(package: str, sources: str, config: str, needs: list[str], folder: Path) -> None:
    """A tarball has its tests, but not the settings of the monorepo that it came from."""
    run(folder, "npm", "pack", "--silent", package)
    archive = next(folder.glob("*.tgz"))
    _unpack(archive, folder, sources)
    archive.unlink()
    manifest = {"name": "judged", "private": True, "type": "module", "scripts": {"test": "vitest run"}}
    (folder / "package.json").write_text(json.dumps(manifest))
    (folder / "vitest.config.js").write_text(f"export default {config};\n")
    npm_install(folder, *needs)


def _tldraw_state(folder: Path) -> None:
    needs = ["@tldraw/utils@4.5.12", "jsdom@26.1.0", "lodash@4.17.21", "vitest@3.2.7"]
    _npm_package("@tldraw/state@4.5.12", "src/", "{ test: { globals: true } }", needs, folder)
    in_a_page = folder / "src/lib/__tests__/localStorageAtom.test.ts"
    in_a_page.write_text(f"// @vitest-environment jsdom\n{in_a_page.read_text()}")


def _tldraw_state_on_jest(folder: Path) -> None:
    needs = ["@tldraw/utils@3.15.4", "@swc/core@1.16.32", "@swc/jest@0.2.39", "jest@30.5.2", "lodash@4.17.21"]
    _npm_package("@tldraw/state@3.15.4", "src/", "{}", [*needs, "jest-environment-jsdom@30.5.2"], folder)
    (folder / "vitest.config.js").unlink()
    swc = {
        "jsc": {"parser": {"syntax": "typescript", "decorators": True}, "transform": {"decoratorVersion": "2022-03"}}
    }
    library = {"NAME": "@tldraw/state", "VERSION": "3.15.4", "MODULES": "cjs"}
    jest = {
        "testMatch": ["<rootDir>/src/**/*.test.ts"],
        "transform": {r"\.ts$": ["@swc/jest", swc]},
        "globals": {f"TLDRAW_LIBRARY_{name}": value for name, value in library.items()},
        "testEnvironmentOptions": {"globalsCleanup": "off"},
    }
    manifest = json.loads((folder / "package.json").read_text())
    manifest.update(type="commonjs", scripts={"test": "jest"}, jest=jest)
    (folder / "package.json").write_text(json.dumps(manifest))


def _zod(folder: Path) -> None:
    config = '{ resolve: { alias: { "zod/v3": `${import.meta.dirname}/src/v3/index.ts` } } }'
    _npm_package("zod@4.6.7", "src/v3/", config, ["vitest@4.1.12"], folder)
    shutil.rmtree(folder / "src/v3/benchmarks")


def _maven_sources(coordinates: str, folder: Path) -> None:
    downloads = folder / "downloads"
    for kind in ("pom", "jar:sources", "jar:test-sources"):
        run(folder, "mvn", "-B", COPY_ARTIFACT, f"-Dartifact={coordinates}:{kind}", f"-DoutputDirectory={downloads}")
    for jar in downloads.glob("*.jar"):
        sources = folder / ("src/test" if jar.stem.endswith("-test-sources") else "src/main")
        with zipfile.ZipFile(jar) as archive:
            for file in archive.infolist():
                if not file.is_dir() and not file.filename.startswith("META-INF/"):
                    archive.extract(file, sources / ("java" if file.filename.endswith(".java") else "resources"))
    next(downloads.glob("*.pom")).rename(folder / "pom.xml")
    shutil.rmtree(downloads)


def _maven_artifact(coordinates: str, folder: Path) -> None:
    _maven_sources(coordinates, folder)
    # These need the project's repository. The lints that polymut turns off are off for its peer too.
    skipped = ["maven.buildNumber", "rat", "animal.sniffer", "jacoco", "enforcer"]
    (folder / ".mvn").mkdir()
    (folder / ".mvn/maven.config").write_text("".join(f"-D{plugin}.skip=true\n" for plugin in skipped))
    # Only a run downloads all that a run needs.
    run(folder, "mvn", "-B", "test")
    shutil.rmtree(folder / "target")


def _commons_cli_on_gradle(folder: Path) -> None:
    _maven_sources(_COMMONS_CLI, folder)
    (folder / "pom.xml").unlink()
    (folder / "settings.gradle").write_text("rootProject.name = 'judged'\n")
    (folder / "build.gradle").write_text(_GRADLE_BUILD)
    run(folder, *GRADLE, "test")


_COMMONS_CLI = "commons-cli:commons-cli:1.9.0"
_GRADLE_BUILD = """apply plugin: 'java-library'
repositories.mavenCentral()
dependencies {
    testImplementation 'commons-io:commons-io:2.16.1', 'org.mockito:mockito-core:4.11.0'
    testImplementation 'org.junit.jupiter:junit-jupiter:5.11.0'
    testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
}
tasks.withType(JavaCompile).configureEach { options.encoding = 'UTF-8' }
test.useJUnitPlatform()
"""
_SIGNALS = ("src/lib/HistoryBuffer.ts", "src/lib/EffectScheduler.ts")
_CSV = "src/main/java/org/apache/commons/csv"
PROJECTS = [
    Project("strsim", "rust", partial(_crate, "strsim", "0.11.1")),
    Project("semver", "rust", partial(_crate, "semver", "1.0.28")),
    Project("fixedbitset", "rust", partial(_crate, "fixedbitset", "0.5.9")),
    Project("isodate", "python", partial(_python_package, "isodate", "0.7.2", ())),
    Project(
        "marshmallow",
        "python",
        partial(_python_package, "marshmallow", "4.4.0", ("simplejson", "tzdata")),
        ("src/marshmallow/validate.py",),
    ),
    Project("tldraw-state", "typescript", _tldraw_state, _SIGNALS),
    Project("tldraw-state-jest", "typescript", _tldraw_state_on_jest, _SIGNALS),
    Project("zod", "typescript", _zod, ("src/v3/helpers/parseUtil.ts",)),
    Project("commons-cli", "java", partial(_maven_artifact, _COMMONS_CLI)),
    Project("commons-cli-gradle", "java", _commons_cli_on_gradle),
    Project(
        "commons-csv",
        "java",
        partial(_maven_artifact, "org.apache.commons:commons-csv:1.10.0"),
        (f"{_CSV}/Lexer.java", f"{_CSV}/CSVParser.java"),
    ),
]

"""Prints a JSON description of the interpreter that runs it. The arguments are the root and the source folders."""

# ruff: noqa: E402

import sys

# The project's own modules must not shadow the standard ones below.
sys.path[:] = [entry for entry in sys.path if entry]

import glob
import json
import os
import runpy
from contextlib import suppress
from importlib.util import find_spec
from urllib.parse import unquote, urlsplit


def pytest_version() -> "str | None":
    """Returns pytest's version from its file, since importing pytest takes ten times as long."""
    spec = find_spec("_pytest")
    if spec is None or spec.origin is None:
        return None
    return str(runpy.run_path(os.path.join(os.path.dirname(spec.origin), "_version.py"))["version"])


def django_version() -> "str | None":
    """Returns Django's version from the name of its metadata folder. A checkout has none."""
    spec = find_spec("django")
    if spec is None or spec.origin is None:
        return None
    records = glob.glob(os.path.join(glob.escape(os.path.dirname(os.path.dirname(spec.origin))), "[Dd]jango-[0-9]*"))
    return os.path.splitext(records[0])[0].rpartition("-")[2] if records else "from a checkout"


def is_below(path: str, folder: str) -> bool:
    return os.path.join(os.path.realpath(path), "").startswith(os.path.join(os.path.realpath(folder), ""))


def hides_standard_module(folder: str) -> bool:
    standard = {os.path.splitext(name)[0] for name in os.listdir(os.path.dirname(os.__file__))} - {"test"}
    return any(
        os.path.isfile(os.path.join(folder, name + ending)) for name in standard for ending in (".py", "/__init__.py")
    )


def import_roots(root: str, source_folders: "list[str]") -> "list[str]":
    """Returns the folders under the root that an editable install or PYTHONPATH has added, then the project's own."""
    homes = [home for home in (sys.prefix, sys.base_prefix) if not is_below(root, home)]
    installed = [entry for entry in sys.path if is_below(entry, root) and not any(is_below(entry, it) for it in homes)]
    folders = [os.path.relpath(os.path.realpath(entry), root) for entry in installed if "site-packages" not in entry]
    return [folder for folder in folders + source_folders if not hides_standard_module(os.path.join(root, folder))]


def packages(root: str) -> "list[str]":
    """Returns the folders on the path that hold neither the standard library nor the repository's own code."""

    def is_installed(entry: str) -> bool:
        is_other = is_below(entry, root) or is_below(root, entry) or is_below(entry, sys.base_prefix)
        return entry.endswith("-packages") or not is_other

    return list(filter(is_installed, sys.path))


def checkouts(root: str) -> "list[str]":
    """Returns the paths under the root from which packages were installed, whether as editable or not."""
    paths = []
    for folder in packages(root):
        for record in glob.glob(os.path.join(glob.escape(folder), "*.dist-info", "direct_url.json")):
            with suppress(OSError, ValueError, KeyError), open(record, encoding="utf-8") as file:
                url = urlsplit(json.load(file)["url"])
                # The URL of a Windows path has a slash before the drive.
                paths += [unquote(url.path)[os.name == "nt" :]] if url.scheme == "file" else []
    return [os.path.relpath(os.path.realpath(path), root) for path in paths if is_below(path, root)]


if __name__ == "__main__":
    description = {
        "executable": sys.executable,
        "version": sys.version_info[:3],
        "build": f"{sys.implementation.name} {sys.version.split()[0]} {sys.platform}",
        "packages": packages(sys.argv[1]),
        "environment": sys.prefix if sys.prefix != sys.base_prefix else None,
        "pytest": pytest_version(),
        "django": django_version(),
        "import_roots": import_roots(sys.argv[1], sys.argv[2:]),
        "checkouts": checkouts(sys.argv[1]),
    }
    print("\n" + json.dumps(description))

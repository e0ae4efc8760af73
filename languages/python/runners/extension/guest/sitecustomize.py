"""Makes every Python process of a test run import polymut's build of an extension in place of the installed one.

The interpreter imports this module at its start. It then runs the `sitecustomize` that it hides, if there is one.
"""

from __future__ import annotations

import json
import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))


class ExtensionFinder:
    """Finds the modules that `POLYMUT_EXTENSIONS` names, ahead of all other finders."""

    def __init__(self, libraries: dict[str, str], receipt: str) -> None:
        self.libraries, self.receipt = libraries, receipt

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.libraries:
            return None
        os.close(os.open(self.receipt, os.O_WRONLY | os.O_CREAT, 0o600))
        return spec_from_file_location(
            name, self.libraries[name], loader=ExtensionFileLoader(name, self.libraries[name])
        )


def pass_on_to_children() -> None:
    """Keeps this module in a Python child that a test starts with variables of its own."""
    import subprocess

    popen: Any = subprocess.Popen
    start, scripts = popen.__init__, os.path.dirname(sys.executable)
    own = {name: value for name, value in os.environ.items() if name.startswith("POLYMUT_")}

    def is_python(args: Any) -> bool:
        program = os.fsdecode(args if isinstance(args, (str, bytes, os.PathLike)) else next(iter(args), ""))
        return scripts in program or "python" in program

    def start_with_extensions(process: Any, args: Any, *positional: Any, **named: Any) -> None:
        given = named.get("env")
        if given is not None and is_python(args) and FOLDER not in given.get("PYTHONPATH", ""):
            path = os.pathsep.join(filter(None, [FOLDER, given.get("PYTHONPATH")]))
            named["env"] = {**own, **given, "PYTHONPATH": path}
        start(process, args, *positional, **named)

    popen.__init__ = start_with_extensions


def run_hidden_module() -> None:
    spec = PathFinder.find_spec(__name__, [folder for folder in sys.path if os.path.abspath(folder) != FOLDER])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if "POLYMUT_EXTENSIONS" in os.environ:
    sys.meta_path.insert(0, ExtensionFinder(**json.loads(os.environ["POLYMUT_EXTENSIONS"])))
    pass_on_to_children()
run_hidden_module()

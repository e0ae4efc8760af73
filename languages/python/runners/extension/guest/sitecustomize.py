"""Makes every Python process of a test run import polymut's build of an extension in place of the installed one.

The interpreter imports this module at its start. It then runs the `sitecustomize` that it hides, if there is one.
"""

from __future__ import annotations

import json
import os
import re
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
# A word of the interpreter's options: its flags, and then perhaps an option that has a value.
OPTIONS = r"(?s)-([^-cmWX]*)([cmWX]?)(.*)"
# The code that does what follows those options, for each kind of program.
PROGRAMS = {
    "c": "exec({!r})",
    "m": "__import__('runpy').run_module({!r}, run_name='__main__', alter_sys=True)",
    "": "__import__('runpy').run_path({!r}, run_name='__main__')",
}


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


def with_this_module(words: list[str]) -> list[str]:
    """Makes an interpreter's command line run this module first, if `-I`, `-E` or `-S` keeps it from being found."""
    kept, rest, flags, kind = words[:1], words[1:], "", ""
    while rest and not kind and (found := re.fullmatch(OPTIONS, rest[0])):
        more_flags, option, value = found.groups()
        rest[:1], flags = [value] if value else [], flags + more_flags
        kept += ["-" + more_flags] if more_flags else []
        if option in ("W", "X") and rest:
            kept += ["-" + option, rest.pop(0)]
        elif option:
            kind = option
        elif value or not more_flags:
            return words
    if not rest or not set(flags) & set("IES"):
        return words
    code = f"exec(open({__file__!r}, 'rb').read(), {{'__name__': {__name__!r}, '__file__': {__file__!r}}}); "
    if not kind and not set(flags) & set("IP"):
        code += f"__import__('sys').path[0] = {os.path.dirname(rest[0])!r}; "
    return [*kept, "-c", code + PROGRAMS[kind].format(rest[0]), *rest[1:]]


def pass_on_to_children() -> None:
    """Keeps this module in a Python child that a test starts with variables or options of its own."""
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
        if isinstance(args, (list, tuple)) and args and os.path.basename(os.fsdecode(args[0])).startswith("python"):
            args = with_this_module([os.fsdecode(word) for word in args])
        start(process, args, *positional, **named)

    popen.__init__ = start_with_extensions


def run_hidden_module() -> None:
    spec = PathFinder.find_spec(__name__, [folder for folder in sys.path if os.path.abspath(folder) != FOLDER])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if "POLYMUT_EXTENSIONS" in os.environ:
    sys.meta_path.insert(0, ExtensionFinder(**json.loads(os.environ["POLYMUT_EXTENSIONS"])))
    pass_on_to_children()
if not (sys.flags.ignore_environment or sys.flags.no_site):
    run_hidden_module()

"""What the text of a user's file says of the methods in it. Nothing is run to find out."""

import ast
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path

from bssgui.separation.outside.spelling import is_file

LARGEST_FILE = 4 * 1024**2  # bytes; a larger one is not looked into
GIVEN = 3  # arguments that bssgui passes: mics, bins and sources; or mixture, rate and sources


@dataclass(frozen=True)
class Definition:
    """A class works frame by frame, and a function on a whole file."""

    is_class: bool
    obeys_marks: bool
    parameters: dict[str, str] | None = None  # each one's default as written; None if they cannot be told
    summary: str = ""


def describe(place: str, name: str) -> Definition:
    """Of what is imported or assigned, only the name is known: a capital stands for a class."""
    node = _top_level(locate(place)).get(name)
    return _definition(node) if node else Definition(name[0].isupper(), name[0].isupper())


def methods_in(path: Path) -> dict[str, Definition]:
    """The classes and functions that look like methods, by name."""
    return {
        name: _definition(node)
        for name, node in _top_level(path).items()
        if not name.startswith("_") and _looks_like_method(node)
    }


def locate(place: str) -> Path | None:
    """The file of a module is found without importing its packages."""
    if is_file(place):
        return Path(place).expanduser()
    folders = None
    spec = None
    for part in place.split("."):
        spec = PathFinder.find_spec(part, folders)
        if spec is None:
            return None
        folders = list(spec.submodule_search_locations or [])
    return Path(spec.origin) if spec and spec.origin else None


def _top_level(path: Path | None) -> dict[str, ast.ClassDef | ast.FunctionDef]:
    """Empty if the file cannot be read: running it will say why."""
    try:
        if not path or not path.is_file() or path.stat().st_size > LARGEST_FILE:
            return {}
        body = ast.parse(path.read_bytes()).body
    except OSError, SyntaxError, ValueError, RecursionError:
        return {}
    return {node.name: node for node in body if isinstance(node, ast.ClassDef | ast.FunctionDef)}


def _members(node: ast.ClassDef) -> dict[str, ast.FunctionDef]:
    return {member.name: member for member in node.body if isinstance(member, ast.FunctionDef)}


def _looks_like_method(node: ast.ClassDef | ast.FunctionDef) -> bool:
    if isinstance(node, ast.ClassDef):
        return "process" in _members(node) or bool(node.bases)
    return len(node.args.posonlyargs + node.args.args) >= GIVEN


def _definition(node: ast.ClassDef | ast.FunctionDef) -> Definition:
    summary = (ast.get_docstring(node) or "").partition("\n")[0]
    if isinstance(node, ast.FunctionDef):
        return Definition(False, False, _parameters(node, GIVEN), summary)
    members = _members(node)
    parameters = _parameters(members["__init__"], 1 + GIVEN) if "__init__" in members else None
    return Definition(True, "mark_moved" in members or bool(node.bases), parameters, summary)


def _parameters(function: ast.FunctionDef, given: int) -> dict[str, str] | None:
    arguments = function.args
    if arguments.kwarg:
        return None
    positional = arguments.posonlyargs + arguments.args
    defaults = [None] * (len(positional) - len(arguments.defaults)) + list(arguments.defaults)
    pairs = list(zip(positional, defaults, strict=True))[given:]
    pairs += zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return {argument.arg: ast.unparse(default) if default else "" for argument, default in pairs}

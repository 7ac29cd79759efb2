"""A Stan program and its data, from text or from files."""

import json
import os
import re
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from conjucheck.base.documents import without_repeats
from conjucheck.base.errors import InputError, UnsupportedError
from conjucheck.core.abilities import StanModel

_COMMENT = re.compile(r'"[^"\n]*"|(//.*|/\*[\s\S]*?\*/)')
_INCLUDE = re.compile(r'^[ \t]*#include[ \t]+(?:"([^"\n]+)"|<([^>\n]+)>|(\S+))', re.MULTILINE)
# A print that calls a function whose name ends in _lp adds to the density, and has to stay.
_PRINT = re.compile(r"\bprint\s*\((?![^;]*_lp\s*\()[^;]*\)\s*;")
_SPELT = {"NaN": "NaN", "Infinity": "Inf", "-Infinity": "-Inf"}


def require_stanli() -> Any:
    """Return the package stanli, or raise `UnsupportedError` with how to install it."""
    if not all(map(find_spec, ("stanli", "bridgestan", "stanio"))):
        raise UnsupportedError("A Stan program needs conjucheck's 'stan' extra. Install it.")
    return import_module("stanli")


def read(model: StanModel) -> StanModel:
    """Return the model with its data and its whole text, of which Stan has approved."""
    stanli = require_stanli()
    program = model.program
    is_text = isinstance(program, str) and "{" in program
    if not is_text and not isinstance(program, str | os.PathLike):
        raise InputError(f"The program is a {type(program).__name__}. Give its text or its path.")
    path = None if is_text else Path(program)
    text = _text(path) if path else str(program)
    folder = path.parent if path else Path.cwd()
    try:
        stanli.stan_to_mir(text, include_paths=[folder])
    except RuntimeError as error:
        message = str(error).replace("'string'", repr(str(path))) if path else error
        raise InputError(f"Stan cannot compile the program. It said:\n{message}") from None
    return StanModel(_with_includes(text, folder), _data(model.data), model.names)


def without_comments(program: str) -> str:
    """Return a program's code alone."""
    return _COMMENT.sub(lambda found: " " if found[1] else found[0], program)


def for_density(program: str, keeps_scaling: bool) -> str:
    """Return a program without its prints and, unless kept, its offsets and multipliers.

    Those change only the coordinates, and would tie each entry to other parameters.
    """
    code = _PRINT.sub(";", _bare(program))
    return code if keeps_scaling else re.sub(r"<\s*(offset|multiplier)\s*=[^<>]*>", " ", code)


def _bare(program: str) -> str:
    return re.sub(r'"[^"\n]*"', '""', without_comments(program))


def statements_of(program: str, name: str) -> str:
    """Return the statements of a program that give this variable a distribution."""
    subject = rf"(?:\w+\()?\b{re.escape(name)}\b(?:\[[^\]]*\])?\)?"
    pattern = rf"{subject}\s*~[^;]*;|\b\w+\s*\+=\s*\w+_lu?p[dm]f\(\s*{subject}\s*[|)][^;]*;"
    code = _bare(program)
    found = list(re.finditer(pattern, code))
    if any(_may_not_run(code[: each.start()]) for each in found):
        return ""
    return " ".join(" ".join(each[0] for each in found).split())


def _may_not_run(before: str) -> bool:
    """Tell whether the statement that follows this code is in a branch or in a function."""
    heads = [""]
    for piece in re.split(r"([{};])", before):
        if piece == "{":
            heads.append("")
        elif piece == "}":
            heads[-2:] = [""]
        else:
            heads[-1] = "" if piece == ";" else heads[-1] + piece
    return bool(re.search(r"\b(if|else|while|functions)\b", " ".join(heads)))


def up_to_parameters(program: str) -> str:
    """Return a program without the blocks that follow its parameters."""
    code = _bare(program)
    depth = start = 0
    for brace in re.finditer("[{}]", code):
        if not depth:
            title = code[start : brace.start()].strip()
        depth += 1 if brace[0] == "{" else -1
        start = start if depth else brace.end()
        if not depth and title == "parameters":
            return code[:start]
    return code


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: Cannot read this Stan program: {error.strerror}.") from None


def _with_includes(program: str, folder: Path) -> str:
    """Put each included file in its place, so that the text can be compiled anywhere."""
    if not _INCLUDE.search(code := without_comments(program)):
        return program

    def included(found: re.Match[str]) -> str:
        name = found[1] or found[2] or found[3]
        path = folder / name.lstrip("/")
        return _with_includes(_text(path if path.exists() else Path(name)), folder)

    return _INCLUDE.sub(included, code)


def _data(given: object) -> Mapping[str, object]:
    """Return data as Stan's JSON holds them."""
    if given is None:
        return {}
    if isinstance(given, Mapping):
        try:
            return json.loads(
                import_module("stanio").dump_stan_json(dict(given)), parse_constant=_SPELT.get
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"Stan's data must be numbers and arrays: {error}") from None
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"The data are a {type(given).__name__}. Give a mapping, or a JSON file.")
    try:
        found = json.loads(
            Path(given).read_bytes(), object_pairs_hook=without_repeats, parse_constant=_SPELT.get
        )
    except OSError as error:
        raise InputError(f"{given}: Cannot read these data: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{given}: This is not Stan's JSON ({str(error).rstrip('.')}). Write it with "
            "write_stan_json, which CmdStanPy and CmdStanR both have."
        ) from None
    if not isinstance(found, dict):
        raise InputError(f"{given}: Stan's data must be one JSON object, with a key for each name.")
    return found

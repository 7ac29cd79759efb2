"""Write a problem as a Stan program, for those who run Stan themselves."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from conjucheck.base.atomic import write_text
from conjucheck.base.documents import json_pieces
from conjucheck.base.errors import InputError
from conjucheck.core.abilities import HasStanModel, require
from conjucheck.core.problem import Problem, file_pieces
from conjucheck.jobs.problems import as_problem

# Any other character may mean something to make, or to the shell that CmdStan's rules run.
_FIT_FOR_MAKE = re.compile(r"[\w./-]+", re.ASCII)


def export(problem: Problem, folder: str | os.PathLike[str]) -> list[str]:
    """Write ``model.stan``, ``data.json`` and ``problem.json``. This needs no Stan.

    Parameters
    ----------
    problem : Problem
        Any built-in family, or your own if it has a `stan_model`.
    folder : path
        It is made if it does not exist. A file there with other content is never replaced.

    Returns
    -------
    list of str
        The shell commands that compile the program, sample it with CmdStan and check the draws.

    Examples
    --------
    >>> import conjucheck as cc
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     export(cc.named_problem("coal"), folder)[-1]
    'conjucheck check draws_*.csv --problem problem.json'
    """
    known = as_problem(problem)
    place = Path(folder)
    stan = require(known, HasStanModel).stan_model()
    unwritten: dict[Path, Iterable[str]] = {
        place / "model.stan": [stan.program],
        place / "data.json": json_pieces(stan.data),
        place / "problem.json": file_pieces(known),
    }
    try:
        for path in list(unwritten):
            if path.exists() and not _holds(path, unwritten.pop(path)):
                raise InputError(f"{path}: This exists, with other content. Name another folder.")
        place.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{place}: Cannot use this as a folder: {error.strerror}.") from error
    for path, text in unwritten.items():
        write_text(path, text)
    renaming = "".join(f" --var {ours}={theirs}" for ours, theirs in stan.names.items())
    return [
        f"cd {shlex.quote(str(place.resolve()))}",
        *_compiling(place.resolve()),
        "./model sample num_chains=4 data file=data.json output file=draws.csv",
        f"conjucheck check draws_*.csv --problem problem.json{renaming}",
    ]


def _compiling(folder: Path) -> list[str]:
    """Return the commands that leave the compiled program in the current folder."""
    if _FIT_FOR_MAKE.fullmatch(folder.as_posix()):
        return ['make -C "$CMDSTAN" "$PWD/model"']
    return [
        'build="$(mktemp -d /tmp/stan.XXXXXX)" && cp model.stan "$build"',
        'make -C "$CMDSTAN" "$build/model" && mv "$build/model" . && rm -r "$build"',
    ]


def _holds(path: Path, pieces: Iterable[str]) -> bool:
    """Tell whether a file has this text, however its lines end."""
    if not path.is_file():
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        same = all(file.read(len(piece)) in (piece, piece.removesuffix("\n")) for piece in pieces)
        return same and not file.read(1)

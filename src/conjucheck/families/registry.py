"""The built-in families and their named problems, and problems that were stored."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib import import_module

from conjucheck.base.damage import flaw_of_entry
from conjucheck.base.documents import (
    SCHEMA,
    Document,
    has_digest,
    require_known_keys,
    require_schema,
)
from conjucheck.base.errors import InputError, listing
from conjucheck.core.problem import FAMILIES, Problem, entries_of
from conjucheck.families import (
    change_point,
    gamma_poisson,
    hierarchical_normal,
    normal_wishart,
    pareto_uniform,
)
from conjucheck.families.dirichlet import mixture
from conjucheck.families.dirichlet import named as dirichlet
from conjucheck.families.regression import named as regression

PROBLEMS = {
    **dirichlet.NAMED,
    **gamma_poisson.NAMED,
    **regression.NAMED,
    **hierarchical_normal.NAMED,
    **mixture.NAMED,
    **pareto_uniform.NAMED,
    **normal_wishart.NAMED,
    **change_point.NAMED,
}
# Users' samplers rely on the default set being single Dirichlets.
DEFAULT_PROBLEMS = tuple(name for name, entry in PROBLEMS.items() if entry.by_default)
ALL_PROBLEMS = tuple(name for name, entry in PROBLEMS.items() if not entry.on_request)
# Between them, these catch every sampler's bug in benchmarks.bugs that a named problem catches.
CORE_PROBLEMS = ("tiny", "two-modes", "wall", "covariance", "no-change")
# Most samplers take no discrete parameter, and `core` must still be able to pass for them.
_OPTIONAL_IN_CORE = ("no-change",)
_SETS = {"all": ALL_PROBLEMS, "core": CORE_PROBLEMS}
# Each family's module. That of Distributions needs scipy.stats, which takes a second to import.
BUILT_IN = {
    "DirichletMixture": "dirichlet.mixture",
    "DirichletMultinomial": "dirichlet.problem",
    "Distributions": "distributions.problem",
    "GammaPoisson": "gamma_poisson",
    "HierarchicalNormal": "hierarchical_normal",
    "LinearRegression": "regression.problem",
    "NormalWishart": "normal_wishart",
    "ParetoUniform": "pareto_uniform",
    "PoissonChangePoint": "change_point",
    "SolvedModel": "solved.problem",
}

_WRITE_AGAIN = "Undo any edit of the file, or write it again."


def named_problem(name: str) -> Problem:
    """Return one of the problems that ``conjucheck problems`` lists.

    Parameters
    ----------
    name : str
        The problem's name, in any letter case.

    Examples
    --------
    >>> named_problem("phones").counts
    array([180, 230,  62,  41])
    """
    entry = PROBLEMS.get(name.lower()) if isinstance(name, str) else None
    if isinstance(name, str) and name.lower() in _SETS:
        raise InputError(
            f"{name!r} stands for several problems: {listing(_SETS[name.lower()])}. Name one of "
            "them, or run them all as a suite."
        )
    if entry is None:
        raise InputError(f"There is no problem {name!r}. Choose from {listing(PROBLEMS, 40)}.")
    return entry.build()


def expanded(names: object) -> list[str]:
    """Return problems' names without repeats, with "all" and "core" spelt out."""
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    groups = (_SETS.get(str(name).lower(), [name]) for name in listed)
    return list(dict.fromkeys(str(name) for group in groups for name in group))


def optional_among(names: Iterable[str]) -> tuple[str, ...]:
    """Return those of these problems that a sampler need not be able to run."""
    return _OPTIONAL_IN_CORE if set(CORE_PROBLEMS) <= set(names) else ()


def stored_problem(description: Mapping[str, object]) -> Problem:
    """Rebuild a problem from `Problem.to_dict`. One that names no family is a Dirichlet."""
    arguments = dict(description)
    require_schema(arguments.pop("schema", SCHEMA))
    if arguments.get("family") == "UnsolvedModel":
        raise InputError(
            "This is of a model that was not solved, and a file never says which code runs. Give "
            "the model itself: with --model, or as the problem in Python."
        )
    if has_digest(arguments):
        raise InputError(
            "This holds only a digest of the problem's data, as a result does. Give the problem "
            "itself, or a file that problem.save(path) wrote."
        )
    family = arguments.pop("family", "DirichletMultinomial")
    try:
        return _rebuilt(_class_of(family), arguments)
    except InputError:
        # Some files of schema 1 give a user's class the plain name of its built-in namesake.
        if namesake := FAMILIES.get(f"user.{family}"):
            with suppress(InputError):
                return _rebuilt(namesake, arguments)
        raise


def _rebuilt(kind: type[Problem], arguments: Document) -> Problem:
    family = kind.family
    try:
        problem = kind.from_arguments(dict(arguments))
    except InputError:
        raise
    except KeyError as error:
        raise InputError(
            f"The stored {family} is damaged: it lacks the key {error}. It has the keys "
            f"{listing(dict.fromkeys(_keys(arguments)), 20)}. {_WRITE_AGAIN}"
        ) from error
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        flaw = flaw_of_entry(error)
        raise InputError(f"The stored {family} is damaged: {flaw}. {_WRITE_AGAIN}") from error
    # A key that the problem would not write again was not read.
    require_known_keys(arguments, entries_of(problem))
    return problem


def _class_of(family: object) -> type[Problem]:
    if not isinstance(family, str) or family not in BUILT_IN.keys() | FAMILIES.keys():
        raise InputError(
            f"The family {family!r} is not known. If it is your own, import its class first; "
            "otherwise upgrade conjucheck."
        )
    if family in BUILT_IN:
        return getattr(import_module(f"conjucheck.families.{BUILT_IN[family]}"), family)
    return FAMILIES[family]


def _keys(stored: object) -> Iterator[str]:
    """Yield the keys at every depth."""
    if isinstance(stored, Mapping):
        yield from stored
        stored = list(stored.values())
    if isinstance(stored, list):
        for item in stored:
            yield from _keys(item)

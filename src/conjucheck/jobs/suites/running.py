"""Run a suite."""

import os
from collections.abc import Container, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, count
from typing import Any

from conjucheck.base.documents import plain
from conjucheck.base.errors import InputError, UnsupportedError, listing, whole
from conjucheck.base.limits import TIMEOUT
from conjucheck.base.seeds import derive_seed, settle_seed
from conjucheck.core.levels import FALSE_ALARM, Levels
from conjucheck.core.problem import Problem, described
from conjucheck.families.registry import (
    DEFAULT_PROBLEMS,
    PROBLEMS,
    expanded,
    named_problem,
    optional_among,
)
from conjucheck.frontends.registry import is_model
from conjucheck.jobs.checking import compare
from conjucheck.jobs.problems import Posed, as_judged
from conjucheck.jobs.suites import baseline as stored
from conjucheck.jobs.suites.cell import Batch, Cell, excusing
from conjucheck.jobs.suites.regression import (
    changed_problems,
    compare_with,
    counterparts,
    seeds_to_settle,
)
from conjucheck.jobs.suites.result import SuiteResult
from conjucheck.results.suites import SKIPPED, SuiteRecord, by_cell, worst
from conjucheck.sampling import registry
from conjucheck.sampling.running import validate_run
from conjucheck.sampling.settings import RunSettings, Sampler
from conjucheck.sampling.workers.dispatch import Workers, refuse_parameters, vet

type Samplers = Sampler | Iterable[Sampler] | Mapping[str, Sampler]
type Problems = str | Posed | Iterable[str | Posed] | Mapping[str, Posed]

_DEFAULTS = {
    "draws": 1000,
    "chains": 4,
    "tune": None,
    "false_alarm": FALSE_ALARM,
    "timeout": TIMEOUT,
    "tolerance": None,
}
# Keeps a baseline of every named problem and sampler within the size that can be read again.
_MOST_REPEATS = 500


def suite(
    samplers: Samplers | None = None,
    problems: Problems | None = None,
    *,
    draws: int | None = None,
    chains: int | None = None,
    tune: int | None = None,
    seed: int | None = None,
    tolerance: float | None = None,
    false_alarm: float | None = None,
    repeats: int = 1,
    baseline: SuiteResult | str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    timeout: float | None = None,
    progress: bool = True,
    **options: Any,
) -> SuiteResult:
    """Run every problem with every sampler. Ctrl-C returns the runs that finished.

    Parameters
    ----------
    samplers : name, callable, list of them, or mapping from names to them, optional
        The samplers to run, as in `compare`. The default is "nutpie", or a model's own sampler.
    problems : name, problem or model, list of these, or mapping from names to problems or models
        By default these are the single Dirichlets. "core" stands for the few problems that catch
        the most bugs, and "all" for the whole catalogue. A problem in a list is named after its
        family, with a number from the second of that family on.
    draws, chains, tune, seed, tolerance, **options
        As in `compare`. Each run's seed derives from `seed` and its two names.
    false_alarm : float, default 0.001
        How often correct samplers may fail, over the whole matrix.
    repeats : int, default 1
        Seeds for each problem and sampler, of which the worst run counts. A baseline made with
        about 20 shows which runs fail at times.
    baseline : path or SuiteResult, optional
        An earlier result. The verdict is then a fail only for a regression. It supplies the
        problems, named samplers and settings that you leave out, apart from `seed` and `repeats`.
    jobs : int, optional
        Local processes; by default one for each core, up to 8.
    executor : concurrent.futures.Executor, optional
        Used instead of local processes, such as Dask's ``client.get_executor()``.
    timeout : float, default 300
        Seconds for each run, compilation included.
    progress : bool, default True
        Show progress on standard error.

    Returns
    -------
    SuiteResult

    Examples
    --------
    >>> result = suite("exact", ["tiny", "huge"], seed=1, jobs=1, progress=False)
    >>> [(run.problem, run.verdict) for run in result.runs]
    [('tiny', 'pass'), ('huge', 'pass')]
    """
    earlier = stored.record_of(baseline)
    at_hand = baseline.problems if isinstance(baseline, SuiteResult) else {}
    named_problems = _problems(problems, earlier, at_hand)
    named_samplers = _samplers(samplers, earlier, named_problems.values())
    then = earlier.settings if earlier else {}
    given = (draws, chains, tune, false_alarm, timeout, tolerance)
    settings: dict[str, Any] = {
        name: then.get(name, default) if value is None else value
        for (name, default), value in zip(_DEFAULTS.items(), given, strict=True)
    }
    options = stored.with_stored_options(earlier, options) if earlier else options
    size = {name: settings[name] for name in ("draws", "chains", "tune")}
    levels = Levels(settings["tolerance"], settings["false_alarm"])
    refuse_parameters(options, compare)
    for problem in named_problems.values():
        registry.validate_size(len(problem.posterior.labels), **size)
    # Fails are counted against the baseline's, so they are judged at the level that those were.
    seeds = max(whole("repeats", n, 1, _MOST_REPEATS) for n in (repeats, then.get("repeats", 1)))
    share = levels.false_alarm / (len(named_samplers) * len(named_problems) * seeds)
    each = size | options | {"false_alarm": max(share, 1e-12), "tolerance": levels.tolerance}
    seed = settle_seed(seed)
    cells = {
        (title, name): Cell(title, name, derive_seed(seed, title, name), problem, sampler, each)
        for name, sampler in named_samplers.items()
        for title, problem in named_problems.items()
        if samplers is not None or registry.speaks(sampler, problem)
    }
    descriptions = {title: described(problem) for title, problem in named_problems.items()}
    before = counterparts(earlier, descriptions) if earlier else {}
    if earlier and not cells.keys() & before.keys():
        if changed := changed_problems(earlier, descriptions):
            raise InputError(
                "The baseline has none of these runs, because the model or the data of "
                f"{listing(changed)} have changed since. If that is meant, make a new baseline."
            )
        raise InputError(
            f"The baseline has none of these runs. It has {listing(before, 4)}: "
            "name the same problems and samplers, or leave them out."
        )
    planned = [
        replace(cell, seed=derive_seed(cell.seed, n) if n else cell.seed)
        for cell in cells.values()
        for n in range(repeats)
    ]
    first = Batch(planned)
    settling = Batch([])
    with Workers(jobs, executor, settings["timeout"], progress) as workers:
        for sampler in named_samplers.values():
            first_problem = next(
                (
                    cell.problem
                    for cell in planned
                    if cell.sampler == sampler and registry.speaks(sampler, cell.problem)
                ),
                planned[0].problem,
            )
            validate = partial(_validate, first_problem, sampler, size, options)
            vet(sampler, validate, workers)  # a crash comes again, and is recorded, in each run
        first.run(workers, "Runs")
        first.runs = excusing(first.runs, optional_among(named_problems), named_samplers, before)
        unsettled = [
            replace(cells[key], seed=again)
            for key, runs in by_cell(first.runs).items()
            for again in seeds_to_settle(before.get(key, []), worst(runs))
        ]
        settling = Batch(unsettled)
        settling.run(workers, "Repeats")
    grouped = by_cell(first.runs).values()
    others = [run for runs in grouped for run in runs if run is not worst(runs)] + settling.runs
    settings |= {"repeats": repeats, "options": {k: stored.storable(v) for k, v in options.items()}}
    record = SuiteRecord(
        tuple(map(worst, grouped)),
        seed,
        plain(settings),
        descriptions,
        dict(sorted((first.versions | settling.versions).items())),
        workers.interrupted,
        tuple(run for run in others if run.verdict != SKIPPED),
        {name: PROBLEMS[name].theme for name in descriptions if name in PROBLEMS},
    )
    comparison = compare_with(earlier, record, settling.runs) if earlier else None
    return SuiteResult(record, comparison, named_problems)


def _validate(
    problem: Problem, sampler: Sampler, size: Mapping[str, Any], options: Mapping[str, object]
) -> None:
    with suppress(UnsupportedError):  # recorded as skipped where it would have run
        validate_run(problem, sampler, RunSettings(**size, options=options))


def _samplers(
    given: Samplers | None, earlier: SuiteRecord | None, problems: Iterable[Problem]
) -> dict[str, Sampler]:
    if given is None:
        defaults = [registry.default_for(each, registry.REFIT_SAMPLER) for each in problems]
        given = stored.stored_samplers(earlier) if earlier else defaults
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        listed = [given] if isinstance(given, str) or callable(given) else given
        pairs = [(registry.name_of(sampler), sampler) for sampler in listed]
    named: dict[str, Sampler] = {}
    for name, sampler in pairs:
        sampler = registry.name_of(sampler) if isinstance(sampler, str) else sampler
        if named.setdefault(name, sampler) != sampler:
            raise InputError(f"Two samplers are called {name!r}. Give a mapping of names.")
    if not named:
        raise InputError("There is no sampler to run. Name at least one.")
    return named


def _problems(
    given: Problems | None, earlier: SuiteRecord | None, at_hand: Mapping[str, Problem]
) -> dict[str, Problem]:
    def by_name(name: str) -> tuple[str, Problem]:
        if name in at_hand:
            return name, at_hand[name]
        if earlier and name in earlier.problems:
            return name, stored.stored_problem(earlier, name)
        return name.lower(), named_problem(name)

    if given is None:
        named = dict(map(by_name, earlier.problems if earlier else DEFAULT_PROBLEMS))
    elif isinstance(given, Problem) or is_model(given):
        named = {"custom": as_judged(given)}
    elif isinstance(given, Mapping):
        named = {name: as_judged(problem) for name, problem in given.items()}
    else:
        named = {}
        for each in (
            given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        ):
            if isinstance(each, Problem | Mapping) or is_model(each):
                problem = as_judged(each)
                named[_free_name(problem.family, named)] = problem
            else:
                named.update(map(by_name, expanded([each])))
    if not named:
        raise InputError("There is no problem to run. Name at least one.")
    return named


def _free_name(name: str, taken: Container[str]) -> str:
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(each for each in names if each not in taken)

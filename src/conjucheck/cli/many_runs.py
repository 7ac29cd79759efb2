"""The commands suite, calibrate and problems."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from conjucheck.base.documents import Document, document
from conjucheck.base.errors import InputError, listing
from conjucheck.base.limits import TIMEOUT
from conjucheck.cli.output import Output
from conjucheck.cli.problem_options import ProblemName, ProblemOptions, is_problem_file
from conjucheck.cli.run_options import (
    SAMPLER_HELP,
    FalseAlarm,
    RunOptions,
    SamplerOptions,
    Tolerance,
    passed_on,
)
from conjucheck.core.levels import FALSE_ALARM
from conjucheck.families.named import Theme
from conjucheck.families.registry import CORE_PROBLEMS, PROBLEMS, expanded
from conjucheck.report.layout import Entries, Grid, Report
from conjucheck.report.reportable import Reportable
from conjucheck.sampling.registry import REFIT_SAMPLER


@dataclass(frozen=True)
class WorkerOptions:
    """Where the runs happen."""

    jobs: Annotated[int | None, Option(help="Local processes (default: one per core).")] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None
    timeout: Annotated[float, Option(help="Seconds allowed for each run.")] = TIMEOUT

    def call[T](self, function: Callable[..., T], *arguments: object, **settings: object) -> T:
        """Call `suite` or `calibrate` with these workers."""
        from conjucheck.sampling.workers.dispatch import dask_executor

        with dask_executor(self.scheduler) as executor:
            return function(*arguments, jobs=self.jobs, executor=executor, **settings)


def suite(
    context: Context,
    *,
    sampler: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help=f"Repeatable (default: {REFIT_SAMPLER}, or a model's own): {SAMPLER_HELP}",
        ),
    ] = None,
    problem: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A name, a problem file, core or all. Repeatable (default: the Dirichlets).",
        ),
    ] = None,
    source: ProblemOptions,
    run: RunOptions,
    options: SamplerOptions = None,
    tolerance: Tolerance = None,
    false_alarm: FalseAlarm = FALSE_ALARM,
    repeats: Annotated[
        int, Option(help="The number of seeds for each run. Use 20 for a baseline.")
    ] = 1,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="An earlier result. Only a regression then fails.")
    ] = None,
    workers: WorkerOptions,
    out: Output,
) -> None:
    """Run several problems with several samplers."""
    from conjucheck.jobs.suites import running

    settings = dict(
        vars(run), false_alarm=false_alarm, tolerance=tolerance, timeout=workers.timeout
    )
    with out.working([*source.files(*problem or ()), baseline]):
        problems: Any = problem or None
        if source.model:
            named = {name: ProblemOptions().pose(name).problem for name in expanded(problem or ())}
            models = source.solved()
            if both := named.keys() & models.keys():
                raise InputError(
                    f"{listing(both)} names both a problem and a model. Rename the model."
                )
            problems = named | models
        elif source.given or any(map(is_problem_file, problem or ())):
            problems = {name: source.pose(name).problem for name in expanded(problem or ())}
            problems = problems or {"custom": source.pose(None).problem}
        result = workers.call(
            running.suite,
            sampler or None,
            problems,
            repeats=repeats,
            baseline=baseline,
            # Whatever was not typed comes from the baseline.
            **{name: value for name, value in settings.items() if _was_typed(context, name)},
            **passed_on(options, running.suite),
        )
    status = "interrupted" if result.record.interrupted else result.verdict
    _finish(out, context, result, status, result.record.seed)


def calibrate(
    context: Context,
    *,
    problem: ProblemName = None,
    source: ProblemOptions,
    simulations: Annotated[int, Option(help="The number of data sets.")] = 200,
    sampler: Annotated[
        str | None,
        Option(
            metavar="NAME", help=f"{SAMPLER_HELP} The default is {REFIT_SAMPLER}, or a model's own."
        ),
    ] = None,
    run: RunOptions,
    options: SamplerOptions = None,
    false_alarm: FalseAlarm = FALSE_ALARM,
    workers: WorkerOptions,
    out: Output,
) -> None:
    """Fit many data sets simulated from the prior (by default, the phone survey's)."""
    from conjucheck.jobs.calibration import running

    with out.working(source.files(problem)):
        own = problem or source.counts is not None or source.data or source.model
        result = workers.call(
            running.calibrate,
            source.generative(problem if own else "phones"),
            sampler,
            simulations=simulations,
            false_alarm=false_alarm,
            timeout=workers.timeout,
            **vars(run),
            **passed_on(options, running.calibrate),
        )
    status = "error" if result.fits["error"] and result.verdict != "fail" else result.verdict
    _finish(out, context, result, "interrupted" if result.interrupted else status, result.seed)


def _was_typed(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"


def _finish(out: Output, context: Context, result: Reportable, status: str, seed: int) -> None:
    if status == "interrupted":
        out = replace(out, output=_beside(out.output), html=_beside(out.html))
    out.finish(context, result, status, seed)


def _beside(path: Path | None) -> Path | None:
    """Return where a partial result can go without replacing a file."""
    if path is None or not path.is_file():
        return path
    names = (path.with_stem(f"{path.stem}.partial-{number}") for number in count(1))
    free = next(name for name in names if not name.exists())
    print(f"Interrupted, so {path} is kept. The partial result goes to {free}.", file=sys.stderr)
    return free


def problems(context: Context, *, out: Output) -> None:
    """List the named problems."""
    out.finish(context, _ProblemList())


class _ProblemList(Reportable):
    def to_dict(self) -> Document:
        return document(
            problems=[
                {"name": name, "theme": entry.theme, "stresses": entry.stresses}
                | {"on_request": entry.on_request, "core": name in CORE_PROBLEMS}
                | entry.build().to_dict()
                for name, entry in PROBLEMS.items()
            ]
        )

    def _report(self, for_page: bool = False) -> Report:
        rows = [
            ["" if place else theme, name, PROBLEMS[name].stresses]
            for theme in Theme
            for place, name in enumerate(n for n in PROBLEMS if PROBLEMS[n].theme == theme)
        ]
        slow = " and ".join(name for name, entry in PROBLEMS.items() if entry.on_request)
        sets = [
            ("core", f"stands for {', '.join(CORE_PROBLEMS)}. Run these first."),
            ("all", f"stands for every problem but {slow}, which are slow."),
        ]
        table = Grid(("theme", "name", "what it stresses"), rows, names=3)
        return Report("", "Named problems", [table, Entries(sets)])

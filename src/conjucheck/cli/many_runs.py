"""The commands suite, calibrate and problems."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from conjucheck.cli.groups import with_groups
from conjucheck.cli.output import Output
from conjucheck.cli.problem_options import ProblemName, ProblemOptions
from conjucheck.cli.run_options import (
    SAMPLER_HELP,
    FalseAlarm,
    RunOptions,
    SamplerName,
    SamplerOptions,
    passed_on,
)
from conjucheck.documents import document
from conjucheck.errors import InputError
from conjucheck.levels import FALSE_ALARM
from conjucheck.limits import TIMEOUT
from conjucheck.problems.named import DEFAULT_PROBLEMS, PROBLEMS, named_problem
from conjucheck.report.layout import Grid, Report, Reportable
from conjucheck.report.problem import describe
from conjucheck.samplers.registry import REFIT_SAMPLER, SAMPLER_NAMES


@dataclass(frozen=True)
class WorkerOptions:
    """Where the runs happen."""

    jobs: Annotated[int | None, Option(help="Local processes (default: one a core).")] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None
    timeout: Annotated[float, Option(help="Seconds allowed for each run.")] = TIMEOUT

    def call(self, function: Any, *arguments: Any, **settings: Any) -> Any:
        """Call `suite` or `calibrate` with these workers."""
        from conjucheck.workers.dispatch import dask_executor

        with dask_executor(self.scheduler) as executor:
            return function(
                *arguments, jobs=self.jobs, executor=executor, timeout=self.timeout, **settings
            )


@with_groups
def suite(
    context: Context,
    *,
    sampler: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"Repeatable (default: {REFIT_SAMPLER}): {SAMPLER_HELP}"),
    ] = None,
    problem: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeatable (default: all but wide-1000).")
    ] = None,
    source: ProblemOptions,
    run: RunOptions,
    false_alarm: FalseAlarm = FALSE_ALARM,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="An earlier --json: fail only on a regression.")
    ] = None,
    workers: WorkerOptions,
    out: Output,
) -> None:
    """Run named problems by samplers."""
    from conjucheck.suites import running
    from conjucheck.suites.baseline import read_baseline

    with out.working([source.data, baseline]):
        earlier = read_baseline(baseline).runs if baseline else ()
        samplers = sampler or list(dict.fromkeys(each.sampler for each in earlier))
        # A file never decides what code is imported.
        for name in set() if sampler else set(samplers) - set(SAMPLER_NAMES):
            raise InputError(f"{baseline}: It used the sampler {name!r}. Name it with --sampler.")
        problems: Any = problem or [each.problem for each in earlier] or DEFAULT_PROBLEMS
        if source.given:
            problems = {name: source.pose(name).problem for name in problem or ()}
            problems = problems or {"custom": source.pose(None).problem}
        result = workers.call(
            running.suite,
            samplers or REFIT_SAMPLER,
            problems,
            false_alarm=false_alarm,
            baseline=baseline,
            **vars(run),
        )
    status = "interrupted" if result.record.interrupted else result.verdict
    out.finish(context, result, status, result.record.seed)


@with_groups
def calibrate(
    context: Context,
    *,
    problem: ProblemName = None,
    source: ProblemOptions,
    simulations: Annotated[int, Option(help="The number of data sets.")] = 200,
    sampler: SamplerName = REFIT_SAMPLER,
    run: RunOptions,
    options: SamplerOptions = None,
    false_alarm: FalseAlarm = FALSE_ALARM,
    workers: WorkerOptions,
    out: Output,
) -> None:
    """Fit many data sets simulated from the prior (by default, the phone survey's)."""
    from conjucheck.calibration import running

    with out.working([source.data]):
        own = problem or source.counts is not None or source.data
        result = workers.call(
            running.calibrate,
            source.pose(problem if own else "phones").problem,
            sampler,
            simulations=simulations,
            false_alarm=false_alarm,
            **vars(run),
            **passed_on(options, running.calibrate),
        )
    crashed = result.fits["error"] and result.verdict != "fail"
    out.finish(context, result, "error" if crashed else result.verdict, result.seed)


@with_groups
def problems(context: Context, *, out: Output) -> None:
    """List the named problems."""
    out.finish(context, _ProblemList())


class _ProblemList(Reportable):
    def to_dict(self) -> dict[str, Any]:
        return document(
            problems=[
                {"name": name, "stresses": entry.stresses, "on_request": entry.on_request}
                | describe(named_problem(name))
                for name, entry in PROBLEMS.items()
            ]
        )

    def _report(self, roomy: bool = False) -> Report:
        rows = [
            [name, entry.stresses + " (only on request)" * entry.on_request]
            for name, entry in PROBLEMS.items()
        ]
        return Report("", "Named problems", [Grid(("name", "what it stresses"), rows, names=2)])

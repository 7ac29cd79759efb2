"""The commands exact, compare, check, check-model and export. Each imports only what it needs."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from conjucheck.base.errors import InputError, listing
from conjucheck.base.seeds import settle_seed
from conjucheck.cli import parsing
from conjucheck.cli.output import Output
from conjucheck.cli.problem_options import Posed, ProblemName, ProblemOptions
from conjucheck.cli.question_options import QuestionOptions
from conjucheck.cli.run_options import (
    SAMPLER_HELP,
    CiProb,
    FalseAlarm,
    RunOptions,
    SamplerOptions,
    Tolerance,
    passed_on,
)
from conjucheck.core.levels import CI_PROB, FALSE_ALARM, Levels
from conjucheck.families.registry import named_problem
from conjucheck.files import save_run
from conjucheck.inputs.draws.selection import Selection
from conjucheck.jobs.exact import exact as summarise
from conjucheck.jobs.problems import as_judged
from conjucheck.report.models import ModelReport
from conjucheck.report.wording import printable
from conjucheck.sampling.faults import faults_to_run
from conjucheck.sampling.registry import DEFAULT_SAMPLER
from conjucheck.sampling.settings import RunSettings

_FAULTS = ", ".join(faults_to_run(named_problem("phones")))
Var = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="Your name for the problem's variable, or OURS=THEIRS for each. A vector may be in "
        "pieces, as in beta=a,b.",
    ),
]


def exact(
    context: Context,
    *,
    problem: ProblemName = None,
    source: ProblemOptions,
    ci_prob: CiProb = CI_PROB,
    questions: QuestionOptions,
    out: Output,
) -> None:
    """Show the exact posterior."""
    with out.working([*source.files(problem), *questions.files()]):
        posed = source.pose(problem)
        answers = questions.answer(posed, ci_prob)
        summary = summarise(posed.problem, ci_prob=ci_prob)
        summary = replace(summary, answers=answers, notes=posed.notes + summary.notes)
    out.finish(context, summary)


def compare(
    context: Context,
    *,
    problem: ProblemName = None,
    source: ProblemOptions,
    sampler: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help=f"{SAMPLER_HELP} The default is {DEFAULT_SAMPLER}, or a model's own.",
        ),
    ] = None,
    var: Var = None,
    run: RunOptions,
    options: SamplerOptions = None,
    fault: Annotated[
        str | None, Option(metavar="NAME", help=f"Go wrong on purpose: {_FAULTS}.")
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE.nc", help="Write the draws with their problem.")
    ] = None,
    tolerance: Tolerance = None,
    false_alarm: FalseAlarm = FALSE_ALARM,
    ci_prob: CiProb = CI_PROB,
    questions: QuestionOptions,
    out: Output,
) -> None:
    """Run a sampler, then check the draws."""
    from conjucheck.jobs import checking

    with out.working([*source.files(problem), *questions.files()], save):
        model = None
        if source.names_two(problem):
            model, other = source.pair(problem)
            posed = Posed(as_judged(other, True, source.timeout))
        else:
            posed = source.pose(problem)
        var_name = parsing.renaming(var)
        # A misspelt question should not cost a run.
        questions.answer(posed, ci_prob, var_name=var_name)
        levels = Levels(tolerance, false_alarm, ci_prob)
        settings = RunSettings(
            **vars(run) | {"seed": settle_seed(run.seed)},
            options=passed_on(options, checking.compare),
            model=model,
            var_name=var_name,
            fault=fault,
            progress=True,
        )
        result = checking.sample_and_judge(
            posed.problem, sampler, settings, levels, context.obj.call
        )
        judged = replace(posed, problem=result.problem)
        answers = questions.answer(judged, ci_prob, result.sampled, var_name)
        result = replace(result, answers=answers, notes=posed.notes + result.notes)
    out.finish(
        context,
        result,
        result.verdict,
        result.run.seed if result.run else None,
        save=partial(save_run, save, result.sampled, result.problem, levels) if save else None,
    )


def check(
    context: Context,
    *,
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="CSV, netCDF, Zarr, Parquet, JSON, CODA and others."),
    ],
    var: Var = None,
    weight_column: Annotated[
        str | None, Option(metavar="NAME", help="The column with each draw's weight, or none.")
    ] = None,
    discard: Annotated[
        float, Option(help="The warm-up to leave out of each chain: draws, or a share below 1.")
    ] = 0,
    problem: ProblemName = None,
    source: ProblemOptions,
    tolerance: Tolerance = None,
    false_alarm: Annotated[
        float | None,
        Option(help=f"How often a correct sampler may fail (default: as saved, or {FALSE_ALARM})."),
    ] = None,
    ci_prob: Annotated[
        float | None,
        Option(help=f"The probability of the intervals (default: as saved, or {CI_PROB})."),
    ] = None,
    questions: QuestionOptions,
    out: Output,
) -> None:
    """Check draws made elsewhere."""
    from conjucheck.jobs import checking, judging

    with out.working([*source.files(problem), *questions.files(), *files]):
        levels, notes = checking.levels_for(files, tolerance, false_alarm, ci_prob)
        source, reading = source.split_for_draws()
        saved = None if problem or source.given else checking.saved_problem(files)
        posed = Posed(saved) if saved is not None else source.pose(problem)
        variables = posed.problem.posterior.variables
        wanted = Selection(variables, parsing.renaming(var), None, weight_column, discard)
        draws = checking.draws_for(files, wanted, **reading).noting(*notes)
        if doubtful := [labels for labels in posed.unordered if labels in draws.by_position]:
            raise InputError(
                f"{files[0]}: The draws have no labels, and {source.data} and --prior do not "
                f"settle the order of {listing(doubtful[0])}. Label the draws, or give the counts "
                "in their order, as --counts NAME=COUNT,NAME=COUNT,... or in a table."
            )
        result = judging.judge_draws(draws, posed.problem, levels)
        judged = replace(posed, problem=result.problem)
        answers = questions.answer(judged, levels.ci_prob, result.sampled, parsing.renaming(var))
        result = replace(result, answers=answers, notes=posed.notes + result.notes)
    out.finish(context, result, result.verdict)


def check_model(
    context: Context,
    *,
    problem: ProblemName = None,
    source: ProblemOptions,
    var: Var = None,
    out: Output,
) -> None:
    """Compare your --model with a problem or a second --model, without sampling it."""
    from conjucheck.jobs import own_model

    if source.solve_timeout is not None:
        raise InputError("--solve-timeout does not apply to check-model. Leave it out.")
    with out.working(source.files(problem)):
        report = ModelReport(own_model.check_model(*source.pair(problem), parsing.renaming(var)))
    out.finish(context, report, report.verdict)


def export(
    *,
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder to write the files to.")],
    problem: ProblemName = None,
    source: ProblemOptions,
) -> None:
    """Write a problem as a Stan program with its data."""
    from conjucheck.jobs import exporting

    posed = source.pose(problem)
    commands = exporting.export(posed.problem, folder)
    lines = [
        "# Wrote model.stan, data.json and problem.json.",
        *(f"# {note}" for note in posed.notes),
        "# With CMDSTAN set to CmdStan's folder, these commands sample and check:",
        *commands,
    ]
    print("\n".join(map(printable, lines)))

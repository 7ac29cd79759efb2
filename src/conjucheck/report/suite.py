"""What the report of a suite says."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import batched

from conjucheck.base.vocabulary import ESS
from conjucheck.core.questions import Pictures
from conjucheck.report import plots
from conjucheck.report.layout import WIDTH, Entries, Grid, Marked, Part, Report
from conjucheck.report.wording import figure, percent, short_labels, verdict_word
from conjucheck.results.suites import SKIPPED, BaselineComparison, SuiteRecord, SuiteRun, by_cell

# Headings for the kinds of change that JSON stores.
_CHANGES = {"unsettled": "Not confirmed", "unsteady": "Varies by seed", "missing": "Not run"}
# As many as fit in 80 columns.
_SAMPLERS_ACROSS = 4
_SAMPLER_WIDTH = 12
_NAME_WIDTH = 21
_NAME_WIDTH_ON_PAGE = 60
# A page is about so many characters wider than a terminal.
_EXTRA_ON_PAGE = 20
# More problems than this are not taken in at a glance, so the worst come first.
_FEW = 6
_WORST_FIRST = ("fail", "error", "inconclusive", "pass", SKIPPED)


def suite_report(
    verdict: str, record: SuiteRecord, baseline: BaselineComparison | None, for_page: bool
) -> Report:
    """Return the matrix, what changed, and each run's figures."""
    title = _tally(record.runs)
    if baseline:
        worse = sum(change.kind == "regression" for change in baseline.changes)
        title = f"Regressions since the baseline: {worse}. Runs: {title}"
    if tolerance := record.settings.get("tolerance"):
        title += f", at a tolerance of {tolerance:g}"
    samplers = list(dict.fromkeys(run.sampler for run in record.runs))
    order = [problem for problems in _themes(record).values() for problem in problems]
    runs = sorted(record.runs, key=lambda run: order.index(run.problem))
    reading = (
        "Each cell has the verdict, and the largest error of a mean or an sd, in exact sd. A star "
        "marks a run that is wrong although R-hat, ESS and divergences look fine."
    )
    parts: list[Part] = [
        Entries(list(_changes(record, baseline))),
        *(_matrix(record, some, for_page) for some in batched(samplers, _SAMPLERS_ACROSS)),
        Entries(list(_remarks(record))),
        Pictures("The matrix", reading, lambda: [plots.plot_matrix(runs)]),
    ]
    for sampler in samplers:
        parts += _details(sampler, [run for run in runs if run.sampler == sampler], for_page)
    return Report(verdict, title, parts)


def _matrix(record: SuiteRecord, samplers: tuple[str, ...], for_page: bool) -> Grid:
    cells = {(run.problem, run.sampler): run for run in record.runs}
    # The names get the room that fewer samplers leave, and the other way round.
    spare = (_SAMPLERS_ACROSS - len(samplers)) * (_SAMPLER_WIDTH + 2)
    wanted = max(map(len, record.problems)) - _NAME_WIDTH
    taken = max(min(wanted, spare), 0)
    names = short_labels(record.problems, _NAME_WIDTH_ON_PAGE if for_page else _NAME_WIDTH + taken)
    width = _SAMPLER_WIDTH + (spare - taken) // len(samplers)
    headings = short_labels(samplers, _NAME_WIDTH_ON_PAGE if for_page else width)
    rows: list[list[str | Marked]] = []
    for theme, problems in _themes(record).items():
        if theme:
            rows.append([Marked(theme, "name"), *[""] * len(samplers)])
        for problem in problems:
            marks = (_mark(cells.get((problem, sampler))) for sampler in samplers)
            rows.append([f"  {names[problem]}" if theme else names[problem], *marks])
    return Grid(["", *headings.values()], rows, names=len(samplers) + 1)


def _mark(run: SuiteRun | None) -> str | Marked:
    """Return a cell of the matrix. By default, only its own language's sampler runs a model."""
    return "" if run is None else Marked(verdict_word(run.verdict, run.silent), run.verdict)


def _themes(record: SuiteRecord) -> dict[str, list[str]]:
    """Group the problems by what they stress, where there are enough of them for that to help."""
    themes: dict[str, list[str]] = {}
    problems = list(record.problems)
    if len(problems) > _FEW:
        # Only the verdict counts here, so that a suite that passes keeps its order.
        worst = {run.problem: _badness(run)[0] for run in sorted(record.runs, key=_badness)[::-1]}
        problems.sort(key=lambda problem: worst.get(problem, len(_WORST_FIRST)))
    for problem in problems:
        themes.setdefault(record.themes.get(problem, "your own"), []).append(problem)
    return themes if 1 < len(themes) < len(problems) > _FEW else {"": problems}


def _badness(run: SuiteRun) -> tuple[int, float]:
    """Return a key that sorts the worst verdict first, and then the largest error."""
    return _WORST_FIRST.index(run.verdict), -(run.worst_error or 0)


def _changes(record: SuiteRecord, baseline: BaselineComparison | None) -> Iterator[tuple[str, str]]:
    if record.interrupted:
        yield "Interrupted", "The finished runs are kept, and the others were skipped."
    if not baseline:
        return
    for change in sorted(baseline.changes, key=lambda each: each.kind != "regression"):
        heading = _CHANGES.get(change.kind, change.kind.capitalize())
        yield heading, f"{change.problem} by {change.sampler}: {change.text}"
    versions, settings = (
        ", ".join(f"{name} {then} to {now}" for name, (then, now) in changed.items())
        for changed in (baseline.versions, baseline.settings)
    )
    yield "Versions", versions or "unchanged"
    if settings:
        yield "Settings", settings


def _remarks(record: SuiteRecord) -> Iterator[tuple[str, str]]:
    if any(run.silent for run in record.runs):
        yield "*", "The draws are wrong, although R-hat, ESS and divergences look fine."
    everything = (*record.runs, *record.repeats)
    for (problem, sampler), runs in by_cell(everything).items():
        if len({run.verdict for run in runs}) > 1:
            yield "Seeds", f"{problem} by {sampler}: {_tally(runs)}"
    for text in dict.fromkeys(text for run in record.runs for text in run.not_judged):
        problems = dict.fromkeys(run.problem for run in record.runs if text in run.not_judged)
        yield "Not judged", f"{', '.join(problems)}: {text}"
    for run in (run for run in record.runs if run.excused):
        text = "It did not run this problem, so a discrete update was not tested. core allows that."
        yield "Not judged", f"{run.problem} by {run.sampler}: {text}"
    settings = record.settings
    asked = f"{settings['chains']:,} x {settings['draws']:,}"
    got = dict.fromkeys(f"{run.chains:,} x {run.draws:,}" for run in everything if run.chains)
    size = f"{' and '.join(got)} draws ({asked} asked for)" if got else f"{asked} draws asked for"
    size = f"{asked} draws" if list(got) == [asked] else size
    if (repeats := settings.get("repeats", 1)) > 1:
        size += f", the worst of {repeats} repeats"
    size += "".join(f", {name}={value}" for name, value in settings.get("options", {}).items())
    rate = percent(settings["false_alarm"])
    yield "Run", f"{size}, seed {record.seed}, at a false-alarm rate of {rate} over all runs."
    yield "Terms", f"{ESS} Errors are in exact standard deviations (sd)."


def _tally(runs: Iterable[SuiteRun]) -> str:
    counts = Counter(run.verdict for run in runs)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())


def _details(sampler: str, runs: list[SuiteRun], for_page: bool) -> list[Part]:
    if all(run.verdict == SKIPPED for run in runs):
        return [Entries([("Skipped", f"{sampler}: {runs[0].reason}")])]
    if len(runs) > _FEW:
        runs = sorted(runs, key=_badness)
    if any(run.log_evidence is not None for run in runs):
        middle = {
            "log evidence": [_fixed(run.log_evidence, 2) for run in runs],
            "exact": [_fixed(run.exact_log_evidence, 2) for run in runs],
        }
    else:
        middle = {
            "ESS per gradient": [figure(run.ess_per_gradient, digits=2) for run in runs],
            "divergences": [_fixed(run.divergences, 0) for run in runs],
        }
    columns = {
        "largest error": [figure(run.worst_error, digits=2) for run in runs],
        "ESS per second": [figure(run.ess_per_second, digits=2) for run in runs],
        **middle,
        "compile seconds": [_fixed(run.compile_seconds, 1) for run in runs],
        "sampling seconds": [_fixed(run.sampling_seconds, 2) for run in runs],
    }
    width = _room_beside(columns) + (_EXTRA_ON_PAGE if for_page else 0)
    names = short_labels((run.problem for run in runs), width)
    rows = list(zip((names[run.problem] for run in runs), *columns.values(), strict=True))
    reasons = [
        # A long name as the heading would squeeze every sentence into a narrow column.
        (
            run.verdict.capitalize(),
            " ".join([f"{run.problem}: {run.reason.rstrip('.')}.", *run.causes]),
        )
        for run in runs
        if run.verdict != "pass"
    ]
    return [Grid(["", *columns], rows, title=sampler), Entries(reasons)]


def _room_beside(columns: Mapping[str, list[str]]) -> int:
    """Return the characters that a terminal has left for a name, once the headings have wrapped."""
    taken = sum(2 + max(map(len, [*heading.split(), *cells])) for heading, cells in columns.items())
    return max(WIDTH - taken, _SAMPLER_WIDTH)


def _fixed(value: float | None, places: int) -> str:
    if value is None:
        return "-"
    return f"{value:z,.{places}f}" if abs(value) < 1e6 else f"{value:.2e}"

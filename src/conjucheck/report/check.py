"""What the report of a check says."""

import math
from collections.abc import Iterator, Sequence
from itertools import batched, zip_longest

from conjucheck.base import vocabulary
from conjucheck.core.abilities import facts_of, setting_of, solution_of
from conjucheck.core.findings import Kind, Unit
from conjucheck.report import diagnostics, subject, wording
from conjucheck.report.answers import answer_parts
from conjucheck.report.check_pictures import pictures_of
from conjucheck.report.layout import Entries, Entry, Grid, Marked, Part, Report
from conjucheck.report.names import Names
from conjucheck.report.wording import LABEL_WIDTH, counted, figure, percent, rounded_up
from conjucheck.results.judgement import Bounds, ErrorEstimate, Judgement, Verdict
from conjucheck.results.outcomes import CheckOutcome
from conjucheck.results.records import Row

_TITLES = {
    "pass": "The draws match the exact posterior.",
    "fail": "The draws contradict the exact posterior.",
    "inconclusive": "The draws say too little for a verdict.",
    Kind.WRONG_MODEL: "The model is wrong: it does not have the problem's posterior.",
    Kind.OTHER_MODEL: "The draws did not come from this model with these data.",
    Kind.WRONG_SUMMARY: "ArviZ's summary does not match the draws.",
    Kind.INVALID_DRAWS: "The draws are not valid.",
}
_CONDITIONAL_TITLES = {
    Verdict.PASS: "The draws match the model's exact conditional distributions.",
    Verdict.FAIL: "The draws contradict the model's density.",
    Verdict.INCONCLUSIVE: _TITLES["inconclusive"],
}
_MARGINALS_MATCH = "The draws match the exact marginal distributions."
_AT_TOLERANCE = {
    Verdict.PASS: "The errors are within the tolerance of {}.",
    Verdict.FAIL: "The draws are off by more than the tolerance of {}.",
    Verdict.INCONCLUSIVE: "The draws may or may not be within the tolerance of {}.",
}
_NOT_THE_MODEL = "The verdict is on the sampler: a slip in the model is solved like the rest of it."
_ON_THE_SAMPLER = "The verdict is on the sampler, and not on the model."
_MOVES = (
    "An exact move replaces a draw by one from its line, and leaves correct draws correct. The "
    "errors in the table are what such moves take away, in MCSE."
)
_POOR = "A ! marks a poor ESS or R-hat."
_TERMS = {"normal score": vocabulary.NORMAL_SCORES, "stick-breaking": vocabulary.STICKS}
# The usual rule of thumb, in MCSE.
_NOTABLE_ERROR = 4
# More parameters than this are not taken in at a glance, so the worst come first.
_FEW = 6


def check_report(result: CheckOutcome, for_page: bool) -> Report:
    """Return the verdict, its problem and its grounds, and then the table and the plots."""
    count = len(result.problem.posterior.labels)
    judgement = result.judgement
    whole_up_to, otherwise = (20, 10) if for_page else (6, 3)
    shown = worst_blocks(result, count if count <= whole_up_to else otherwise)
    names = names_in(result)
    blame = [(heading, names.within(text)) for heading, text in _blame(result)]
    errors = _error_entries(result.errors, names)
    grounds = judgement_entries(names.reworded(judgement), blame, errors)
    context = list(_context(result, for_page))
    if len(shown) < count:
        text = f"The table has the worst {len(shown)} of {count:,} parameters."
        context.insert(0, ("Shown", f"{text} The JSON and to_dataframe() have them all."))
    is_exact = result.basis == "exact"
    terms = [vocabulary.MCSE, vocabulary.ESS, vocabulary.INTERVALS if is_exact else _MOVES]
    for words, term in _TERMS.items():
        if any(words in text for _, text in grounds):
            terms.append(term)
    if any(diagnostics.is_poor(result.diagnostics, column) for column in range(count)):
        terms.append(_POOR)
    first, others = pictures_of(result, worst_labels(result, 20), names) if for_page else ([], [])
    context.append(("Terms", " ".join(terms)))
    table = (
        _table(result, shown, names, for_page)
        if is_exact
        else _conditional_table(result, shown, names)
    )
    lead: list[Entry] = [*diagnostics.diagnostic_entries(result, names), *grounds]
    parts: list[Part] = []
    if for_page:
        parts.append(Entries(_subject(result, names)))
    else:
        lead.insert(0, subject.problem_line(setting_of(result.problem)))
    parts += [Entries(lead), *first, table, Entries(context)]
    parts += [*answer_parts(result.answers, for_page), *others]
    return Report(judgement.verdict, _title(judgement, is_exact), parts)


def names_in(result: CheckOutcome) -> Names:
    """Return the names that the draws have for the problem's columns."""
    return Names(result.problem.posterior, result.sampled.names)


def _subject(result: CheckOutcome, names: Names) -> list[tuple[str, str]]:
    setting = setting_of(result.problem)
    entries = [*subject.model_entries(setting), *subject.data_entries(setting)]
    entries.append(_basis(result) or ("Exact answer", subject.basis_of(setting)))
    return entries + subject.name_entries(names)


def _basis(result: CheckOutcome) -> tuple[str, str] | None:
    """Say how a user's model was solved, or why it was not."""
    solution = solution_of(result.problem)
    if result.basis == "conditional":
        return "Basis", f"{solution['method']} {_ON_THE_SAMPLER}"
    return ("Exact answer", f"{solution['method']} {_NOT_THE_MODEL}") if solution else None


def _title(judgement: Judgement, is_exact: bool) -> str:
    if (kind := judgement.findings[0].kind) in _TITLES:
        return _TITLES[kind]
    if not is_exact:
        return _CONDITIONAL_TITLES[judgement.verdict]
    if judgement.tolerance is not None:
        return _AT_TOLERANCE[judgement.verdict].format(f"{judgement.tolerance:g}")
    lacks_dependence = any(
        not each.startswith(vocabulary.ONLY_PARAMETERS) for each in judgement.not_judged
    )
    if judgement.verdict == Verdict.PASS and lacks_dependence:
        return _MARGINALS_MATCH
    return _TITLES[judgement.verdict]


def judgement_entries(
    judgement: Judgement,
    blame: Sequence[tuple[str, str]] = (),
    errors: Sequence[tuple[str, str]] = (),
    scope: str = "",
) -> list[tuple[str, str]]:
    """Return headed sentences on why the verdict is what it is, the most useful first."""
    texts = [wording.sentence(finding.text) for finding in judgement.findings]
    entries = [("Why", doubt) for doubt in judgement.doubts]
    if judgement.verdict == Verdict.FAIL:
        entries.append(("Worst finding", texts[0]))
    elif texts and judgement.verdict == Verdict.PASS and not errors:
        entries.append(("Largest error", f"{texts[0]} That is within chance."))
    entries += [*blame, *(("" if n else "Also", text) for n, text in enumerate(texts[1:4]))]
    if judgement.draws_to_try:
        entries.append(("Try", f"{judgement.draws_to_try:,} draws per chain may settle it."))
    entries += errors
    if bounds := judgement.rules_out:
        entries += _bound_entries(bounds, scope)
    return entries + [("Not judged", text) for text in judgement.not_judged]


def _error_entries(errors: Sequence[ErrorEstimate], names: Names) -> list[tuple[str, str]]:
    """Give the largest estimated error of a mean and of an sd, each with its interval."""
    parts = []
    for statistic, form, unit in ("mean", "{:+z,.3f}", " sd"), ("sd", "{:+z,.1%}", ""):
        own = [each for each in errors if each.statistic == statistic]
        if not own:
            continue
        worst = max(own, key=lambda each: abs(each.error))
        error, low, high = map(form.format, (worst.error, worst.low, worst.high))
        ends = f"{low} to {high}" if math.isfinite(worst.bound) else "unbounded"
        name = wording.short(names.quantity(worst.quantity), LABEL_WIDTH)
        if worst.unit == Unit.SCORE:
            name = f"the normal scores of {name}"
        parts.append(f"{error}{unit} in the {statistic} of {name} ({ends})")
    text = f"The largest, with 99.9% intervals, are {' and '.join(parts)}."
    return [("Errors", text)] if parts else []


def _bound_entries(bounds: Bounds, scope: str) -> Iterator[tuple[str, str]]:
    errors = []
    if bounds.mean is not None:
        errors.append(f"no mean is off by more than {rounded_up(bounds.mean)} sd")
    if bounds.sd is not None:
        errors.append(f"no sd is off by more than {rounded_up(100 * bounds.sd)}%")
    if bounds.quartiles is not None:
        size = rounded_up(bounds.quartiles)
        errors.append(f"no probability below a quartile is off by more than {size}")
    if errors:
        confidence = percent(bounds.confidence)
        yield "Rules out", f"At {confidence} confidence, {', and '.join(errors)}{scope}."
    if bounds.sd is None:
        what = "means or sds" if bounds.mean is None else "sds"
        why = "some parameter has heavy tails or is nearly certain"
        yield "No bound", f"Draws cannot bound the error of the {what}, because {why}."


def worst_blocks(result: CheckOutcome, most: int) -> list[tuple[Row, ...]]:
    """Return the rows by variable: worst first, unless they are few and nothing failed."""
    count = len(result.problem.posterior.labels)
    groups = list(batched(result.rows, len(result.rows) // count))
    if result.verdict != Verdict.FAIL and count <= min(most, _FEW):
        return groups
    blamed = result.judgement.findings[0].quantity
    found = result.diagnostics

    def rank(column: int) -> tuple[float, bool, float]:
        # What keeps a run from a verdict is slow mixing, and its errors say little.
        is_slow = result.verdict == Verdict.INCONCLUSIVE and diagnostics.is_poor(found, column)
        rows = groups[column]
        ess = found.ess[column] if is_slow else math.inf
        return ess, rows[0].quantity != blamed, -_worst_error(rows)

    return [groups[column] for column in sorted(range(count), key=rank)[:most]]


def worst_labels(result: CheckOutcome, most: int) -> list[str]:
    """Return the columns that a plot shows by default."""
    return [block[0].quantity for block in worst_blocks(result, most)]


def _worst_error(rows: tuple[Row, ...]) -> float:
    return max((abs(row.error) for row in rows if math.isfinite(row.error)), default=0)


def _blame(result: CheckOutcome) -> Iterator[tuple[str, str]]:
    for index, cause in enumerate(result.causes):
        yield "Or" if index else "Likely cause", cause.text
    if result.model_check is None:
        return
    if result.model_check.matches and result.judgement.verdict == Verdict.FAIL:
        yield "Model", "Its log density is the exact one, so the sampler or its transform is wrong."
    elif result.model_check.matches:
        yield "Model", "Its log density is the exact one."
    elif result.model_check.matches is None:
        yield "Model", f"It was judged by its draws alone. {result.model_check.reason}"
    elif result.judgement.tolerance is not None:
        yield "Model", f"Its log density is not the exact one. {result.model_check.reason}".strip()


def _table(
    result: CheckOutcome, shown: list[tuple[Row, ...]], names: Names, for_page: bool
) -> Grid:
    rows = []
    labels = result.problem.posterior.labels
    cut = wording.short_labels((names.of(block[0].quantity) for block in shown), LABEL_WIDTH)
    for block in shown:
        label = block[0].quantity
        column = labels.index(label)
        margin = [Marked(cut[names.of(label)], "name")]
        for name, values in facts_of(result.problem).items():
            margin.append(Marked(f"  {name} {wording.fact(values[column])}", "aside"))
        figures = diagnostics.figures_of(result.diagnostics, column)
        for name, cell in zip(("ESS", "R-hat"), figures, strict=True):
            if (for_page or cell.mark) and len(margin) < len(block):
                margin.append(Marked(f"  {name} {cell.text}", cell.mark or "aside"))
        for side, row in zip_longest(margin, block):
            kind, _, end = row.statistic.partition("_")
            # One precision for the mean and the intervals, unless an end is far smaller.
            unit = row.mcse if kind == "variance" else min(block[0].mcse, row.mcse)
            cells = [
                f"{percent(result.ci_prob)} {kind.upper()} {end}" if end else kind,
                figure(row.exact, unit),
                figure(row.sampled, unit),
                f"{row.mcse:.1e}" if math.isfinite(row.mcse) else "-",
                wording.signed(row.error),
            ]
            notable = result.judgement.verdict == Verdict.FAIL and abs(row.error) >= _NOTABLE_ERROR
            rows.append([side or "", *(Marked(c, "fail") if notable else c for c in cells)])
    return Grid(("", "", "exact", "ArviZ", "MCSE", "error in MCSE"), rows, names=2)


def _conditional_table(result: CheckOutcome, shown: list[tuple[Row, ...]], names: Names) -> Grid:
    places = {label: at for at, label in enumerate(result.problem.posterior.labels)}
    cut = wording.short_labels((names.of(block[0].quantity) for block in shown), LABEL_WIDTH)
    rows = []
    for mean, variance, *_ in shown:
        at = places[mean.quantity]
        sd = math.sqrt(variance.sampled)
        cells: list[str | Marked] = [cut[names.of(mean.quantity)], figure(mean.sampled, sd / 100)]
        cells += [figure(sd, digits=3), *diagnostics.figures_of(result.diagnostics, at)]
        for row in mean, variance:
            notable = result.verdict == Verdict.FAIL and abs(row.error) >= _NOTABLE_ERROR
            cells.append(Marked(wording.signed(row.error), "fail" if notable else ""))
        rows.append(cells)
    errors = "centre error", "spread error"
    return Grid(("", "mean", "sd", "ESS", "R-hat", *errors), rows)


def _context(result: CheckOutcome, for_page: bool) -> Iterator[tuple[str, str]]:
    chains, draws, _ = result.sampled.values.shape
    ran = f"{counted(chains, 'chain')} of {counted(draws, 'draw')}"
    if run := result.run:
        fault = f" with the fault {run.settings['fault']}" if "fault" in run.settings else ""
        ran = f"{run.sampler}{fault}, {ran}, seed {run.seed}"
    yield "Run", f"{ran}, at a false-alarm rate of {percent(result.judgement.false_alarm)}."
    if not for_page and (basis := _basis(result)):  # a page begins with it
        yield basis
    exact = result.problem.log_evidence
    if run and run.log_evidence is not None and exact is not None:
        text = f"The estimate is {run.log_evidence:.3f}, and the exact value is {exact:.3f}."
        yield "Log evidence", text
    yield from (("Note", note) for note in result.notes)

"""Answers to questions about the posterior, as a small table for each question."""

import math
from collections.abc import Iterator, Sequence

from conjucheck.core.questions import STANDARD_ERRORS
from conjucheck.report.layout import Entries, Grid, Part
from conjucheck.report.wording import LABEL_WIDTH, figure, short_labels, signed
from conjucheck.results.records import Answer

type _Rows = dict[str, list[Answer]]

_BESIDE_DRAWS = ("sampled", "MCSE", "error in MCSE")
_LEAST_PROBABILITY = 1e-8


def answer_parts(answers: Sequence[Answer], for_page: bool) -> list[Part]:
    """Return a table for each question, with its notes and, for a page, its pictures."""
    tables: dict[str, dict[str, Answer]] = {}
    for answer in answers:  # a question that was asked twice is shown once
        tables.setdefault(answer.place.table, {}).setdefault(answer.question, answer)
    return [
        part
        for title, table in tables.items()
        for part in _parts(title, list(table.values()), for_page)
    ]


def _parts(title: str, answers: list[Answer], for_page: bool) -> Iterator[Part]:
    rows: _Rows = {}
    for answer in answers:
        place = answer.place
        rows.setdefault(place.row if place.column else answer.question, []).append(answer)
    names = list(rows)
    most = 200 if for_page else 24
    left_out = ""
    if len(names) > most:
        which = f"first {most}"
        if answers[0].place.is_probability:
            names.sort(key=lambda name: -rows[name][0].exact)
            which = f"{most} most probable"
        left_out = f"Only the {which} of {len(names):,} rows are shown; --json has them all."
    rows = {name: rows[name] for name in names[:most]}
    shown = [answer for row in rows.values() for answer in row]
    sampled = {name: [a for a in row if not math.isnan(a.sampled)] for name, row in rows.items()}
    estimates = sum(map(len, sampled.values()))
    if not estimates:
        yield _across(title, rows)
    elif len(rows) == 1 or estimates == len(shown):
        yield _beside_draws(title, rows, rows)
    else:
        yield _across(title, rows)
        yield _beside_draws(f"{title}, beside the draws", sampled, rows)
    if notes := dict.fromkeys(filter(None, (*(answer.note for answer in shown), left_out))):
        yield Entries([("Note", note) for note in notes])
    if for_page:
        yield from (answer.pictures for answer in answers if answer.pictures)


def _across(title: str, rows: _Rows) -> Grid:
    """Give each statistic a column. Two answers in one cell are the ends of an interval."""
    widest = sorted(rows.values(), key=len, reverse=True)
    columns = list(dict.fromkeys(answer.place.column for row in widest for answer in row))
    lines = []
    for name, row in rows.items():
        cells = ([_exact(a, row) for a in row if a.place.column == column] for column in columns)
        lines.append([name, *(" to ".join(cell) or "-" for cell in cells)])
    headings = ["", *(column or "exact" for column in columns)]
    if any(rows):
        return Grid(headings, lines, 1, title)
    return Grid(headings[1:], [line[1:] for line in lines], 0, title)


def _beside_draws(title: str, chosen: _Rows, rows: _Rows) -> Grid:
    """Give each answer a line, with the draws' estimate beside it."""
    columns = {answer.place.column for row in chosen.values() for answer in row}
    has_rows = any(chosen)
    has_columns = columns != {"probability"} or not has_rows
    # Beside a second column of words, a long name would fold over several lines.
    labels = short_labels(chosen, LABEL_WIDTH) if has_columns else {}
    lines = []
    for name, row in chosen.items():
        for at, answer in enumerate(row):
            line = []
            if has_rows:
                line.append("" if at else labels.get(name, name))
            if has_columns:
                line.append(answer.place.column)
            line += [_exact(answer, rows[name]), _number(answer.sampled, answer.mcse)]
            if answer.mcse > 0:
                both = math.hypot(answer.mcse, answer.error / STANDARD_ERRORS)
                line += [f"{answer.mcse:.1e}", signed((answer.sampled - answer.exact) / both)]
            else:
                line += ["-", "-"]
            lines.append(line)
    names = has_rows + has_columns
    is_exact = not any(is_estimate(answer) for row in chosen.values() for answer in row)
    return Grid(
        (*("",) * names, "exact" if is_exact else "answer", *_BESIDE_DRAWS), lines, names, title
    )


def _exact(answer: Answer, row: Sequence[Answer]) -> str:
    """Show four digits, or more if the MCSE, the row's sd or the distance from 1 is finer."""
    value = answer.exact
    place = answer.place
    units = [answer.mcse]
    if isinstance(value, int):
        return f"{value:,}"
    if math.isinf(value) and place.column in ("mean", "sd"):
        return "does not exist"
    if is_estimate(answer) or (place.is_probability and answer.error > min(value, 1 - value)):
        return _within_error(answer)
    if place.is_probability:
        # Quadrature resolves no more than this, and neither 0 nor 1 would be true.
        if value == 0 or value > 1 - 1e-8:
            return "> 0.99999999" if value else "< 1e-15"
        units = [max(unit, 1e-9) for unit in (answer.mcse, (1 - value) / 10) if unit > 0]
    elif place.column != "sd":
        units += [other.exact / 10 for other in row if other.place.column == "sd"]
    return _number(value, min((unit for unit in units if unit > 0), default=math.nan))


def is_estimate(answer: Answer) -> bool:
    """Tell whether an answer's error reaches the digits that are shown."""
    size = abs(answer.exact)
    if answer.place.is_probability:
        size = min(size, 1 - size)
    return answer.error > max(5e-5 * size, 2 * _LEAST_PROBABILITY * answer.place.is_probability)


def _within_error(answer: Answer) -> str:
    value, error = answer.exact, answer.error
    if math.isinf(error):
        return "too far out"
    if answer.place.is_probability and error > min(value, 1 - value):
        bound = _rounded_up(min(value, 1 - value) + error)
        return f"< {bound:.1g}" if value < 0.5 else f"> {1 - bound:.10g}"
    error = _rounded_up(error)
    places = -math.floor(math.log10(error))
    shown = f"{value:.2g}" if error > abs(value) else f"{round(value, places + 1):z.12g}"
    return f"{shown} ± {error:.6g}"


def _rounded_up(number: float) -> float:
    unit = 10 ** math.floor(math.log10(number))
    return math.ceil(number / unit - 1e-9) * unit


def _number(value: float, unit: float) -> str:
    return figure(value, min(unit, abs(value) / 1000) if unit > 0 else math.nan)

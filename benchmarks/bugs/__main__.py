"""Which problem catches which bug, beside R-hat with ESS and the 4-MCSE rule."""

from functools import partial

from benchmarks import rows
from benchmarks.bugs import trials
from benchmarks.bugs.catalogue import BUGS, OWN_PROBLEMS, PROBLEMS
from benchmarks.bugs.trials import ACCEPTED, UNDECIDED, WRONG
from benchmarks.common import publish, table
from conjucheck.families.registry import CORE_PROBLEMS

_COLUMNS = (*PROBLEMS, "coal", "no-change", *OWN_PROBLEMS)
_RULES = ("R-hat, ESS", "4 MCSE")
_ASSERTIONS = {"S": trials.by_sampler, "I": trials.by_invariance}
# No problem is known to show this.
_HIDDEN = ("Stretch move: partners from the same half",)
# This needs predictors, and the only quick problem that has them is too hard for `core`.
_BEYOND_CORE = ("Regression: the prior on a centred intercept",)
_FOR_RESOLUTION = ("tiny", "wall")


def _run(repeat, trial, cases):
    """Return the trial's outcome for each pair of a sampler and a problem."""
    cases = list(dict.fromkeys(cases))
    return dict(zip(cases, repeat.each(trial, cases), strict=True))


def _is_caught(row, columns=_COLUMNS):
    return any(set(row.get(name, "")) & set("SIR") for name in columns)


def _missed(measured, quick):
    for title, row in measured.items():
        if not _is_caught(row):
            yield from [title] * (title not in _HIDDEN)
        elif not (quick or title in _BEYOND_CORE):
            yield from [f"core: {title}"] * (not _is_caught(row, (*CORE_PROBLEMS, *OWN_PROBLEMS)))


def _publish_table(texts, quick):
    headings = (*_COLUMNS, *_RULES)
    lines = [[title, *(row.get(name, "") for name in headings)] for title, row in texts.items()]
    caught = sum(map(_is_caught, texts.values()))
    peers = [sum(not row[rule].startswith("0 ") for row in texts.values()) for rule in _RULES]
    summary = (
        f"Of these {len(texts)} bugs, conjucheck caught {caught}, R-hat with ESS {peers[0]}, and "
        f"the 4-MCSE rule {peers[1]}."
    )
    publish("bugs", f"{table(['Bug', *headings], lines)}\n\n{summary}", quick)


def measure(titles, repeat, quick):
    """Publish the table, and return the targets that were missed."""
    is_whole = len(titles) == len(BUGS)
    if quick and is_whole:
        titles = [title for title in titles if title.startswith(("MALA", "Wishart"))]
    chosen = {title: BUGS[title] for title in titles}
    cells = [(title, name) for title in chosen for name in chosen[title][2][: 1 if quick else None]]
    run, marks, twins = partial(_run, repeat), dict.fromkeys(cells, ""), []
    for letter, trial in _ASSERTIONS.items():
        right = run(trial, [(BUGS[title][1], name) for title, name in cells])
        # Where even the twin mixes too slowly for a verdict, the problem is no test of the bug.
        usable = [cell for cell in cells if right[BUGS[cell[0]][1], cell[1]] == ACCEPTED]
        wrong = run(trial, [(BUGS[title][0], name) for title, name in usable])
        for title, name in cells:
            seen = wrong.get((BUGS[title][0], name))
            marks[title, name] += {WRONG: letter, UNDECIDED: letter.lower()}.get(seen, "")
        twins += right.values()
    hidden = [t for t in chosen if not any("S" in marks[cell] for cell in cells if cell[0] == t)]
    fine = [(title, name) for title in hidden for name in _FOR_RESOLUTION if (title, name) in marks]
    found = run(
        trials.by_resolution, [(BUGS[t][side], name) for t, name in fine for side in (0, 1)]
    )
    for title, name in fine:
        marks[title, name] += "R" * (found[BUGS[title][0], name] == WRONG)
    twins += [found[case] for case in {(BUGS[title][1], name) for title, name in fine}]
    alarms = run(trials.by_rules, [(BUGS[t][side], name) for t, name in cells for side in (0, 1)])
    measured = {title: {} for title in chosen}
    for title, (bug, twin, _) in chosen.items():
        names = [name for own, name in cells if own == title]
        for name in names:
            measured[title][name] = " ".join(marks[title, name]) or "·"
        for at, rule in enumerate(_RULES):
            count = sum(alarms[bug, name][at] > alarms[twin, name][at] for name in names)
            measured[title][rule] = f"{count} of {len(names)}"
    _publish_table(rows.merged(rows.published("bugs"), measured, titles if quick else BUGS), quick)
    falsely = [sum(alarms[BUGS[t][1], name][at] for t, name in cells) for at in (0, 1)]
    summary = (
        f"Of {len(twins)} assertions on the correct twins of {len(chosen)} bugs, "
        f"{twins.count(WRONG)} failed, and {twins.count(UNDECIDED)} ran out of budget because the "
        f"twin mixes too slowly there. In their {len(cells)} cells, R-hat with ESS objected to the "
        f"twin {falsely[0]} times, and the 4-MCSE rule {falsely[1]} times."
    )
    # The table does not hold these counts by row, so only a whole run can replace them.
    publish("bug-twins", summary, quick or not is_whole)
    return [*_missed(measured, quick), *["a twin failed"] * (WRONG in twins)]


if __name__ == "__main__":
    rows.main(__doc__, measure, BUGS)

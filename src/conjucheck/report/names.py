"""The names that the user has for a problem's variables, in place of the problem's own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from conjucheck.base.vocabulary import Quantity, spoken
from conjucheck.core.findings import Finding
from conjucheck.core.posterior import Posterior
from conjucheck.results.judgement import Judgement

# A name of this form cannot be a word of the sentence around it, as "rate" or "change" can.
_NO_WORD = re.compile(r".*[\d_\[].*|alpha|beta|mu|sigma|tau|theta")


class Names:
    """The user's names for a posterior's columns, given those that `Draws.names` holds.

    `changed` has every column that has another name, and `key` says the same in brief.
    """

    def __init__(self, posterior: Posterior, given: Mapping[str, str]) -> None:
        self._labels = frozenset(posterior.labels)
        self.changed = _by_label(posterior, given) if given else {}
        wholes = {
            each.name: given[each.name]
            for each in posterior.variables
            # A category may have the name of its variable.
            if each.name in given and (each.size == 1 or each.name not in self._labels)
        }
        self._words = wholes | {spoken(ours): theirs for ours, theirs in self.changed.items()}
        # A variable that was renamed as a whole speaks for its entries.
        self.key = wholes | {
            ours: theirs
            for ours, theirs in self.changed.items()
            if ours.partition("[")[0] not in wholes
        }

    def of(self, label: str) -> str:
        """Return the user's name for a column."""
        return self.changed.get(label, label)

    def to_plot(self, chosen: Sequence[str]) -> list[str]:
        """Return labels that a plot shows by the user's names, given either kind of name."""
        ours = {theirs: label for label, theirs in self.changed.items()}
        given = [chosen] if isinstance(chosen, str) else chosen
        labels = [each if each in self._labels else ours.get(each, each) for each in given]
        return [Quantity(each, self.of(each)) if each in self.changed else each for each in labels]

    def quantity(self, name: str) -> str:
        """Return a column, or a function of several, in words."""
        if name in self._labels:
            return self.changed.get(name) or spoken(name)
        return self._replaced(spoken(name), is_prose=False)

    def reworded(self, judgement: Judgement) -> Judgement:
        """Return a judgement whose sentences have the user's names."""
        return replace(
            judgement,
            findings=tuple(replace(each, text=self._finding(each)) for each in judgement.findings),
            doubts=tuple(map(self.within, judgement.doubts)),
            not_judged=tuple(map(self.within, judgement.not_judged)),
        )

    def _finding(self, finding: Finding) -> str:
        subject = f"{spoken(finding.quantity)}: "
        if not finding.text.startswith(subject):
            return self.within(finding.text)
        return f"{self.quantity(finding.quantity)}: {self.within(finding.text[len(subject) :])}"

    def within(self, text: str) -> str:
        """Return a sentence with the user's names, wherever a name cannot be an ordinary word."""
        return self._replaced(text, is_prose=True)

    def _replaced(self, text: str, is_prose: bool) -> str:
        present = sorted((each for each in self._words if each in text), key=len, reverse=True)
        if not present:
            return text

        def renamed(found: re.Match[str]) -> str:
            is_subject = text.startswith((":", "'", " (counting"), found.end())
            follows_of = text.endswith(" of ", 0, found.start()) and found[0] != "a"
            is_name = not is_prose or is_subject or follows_of or _NO_WORD.fullmatch(found[0])
            return self._words[found[0]] if is_name else found[0]

        return re.sub(rf"(?<![\w\[-])(?:{'|'.join(map(re.escape, present))})(?!\w)", renamed, text)


def _by_label(posterior: Posterior, given: Mapping[str, str]) -> dict[str, str]:
    entries = [(each.name, entry) for each in posterior.variables for entry in each.labels]
    names = {}
    for label, (variable, entry) in zip(posterior.labels, entries, strict=True):
        names[label] = given.get(entry, label)
        # A category's label does not name its variable, and so stays.
        if entry not in given and variable in given and label.startswith(f"{variable}["):
            theirs = given[variable] + label.removeprefix(variable)
            names[label] = given.get(theirs, theirs)  # they may count from another number
    if len(set(names.values())) < len(names):  # two columns must never look alike
        return {}
    return {label: name for label, name in names.items() if name != label}

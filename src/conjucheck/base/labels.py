"""Match the labels that a user wrote in one place with those in another."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

type Labels = tuple[str, ...]
type Spelling = Callable[[str], Hashable]


def tidy(cell: str) -> str:
    """Spell a cell one way, whatever its stray spaces and however its accents are stored."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def numbered(count: int) -> Labels:
    """Return the labels of entries that were given none."""
    return tuple(str(number) for number in range(1, count + 1))


def is_numbering(labels: Sequence[str]) -> bool:
    """Tell whether the labels are the numbers from 0 or from 1, in any order."""
    every = numbered(len(labels))
    return set(labels) in (set(every), {"0", *every[:-1]})


def positions(
    wanted: Sequence[str], given: Sequence[str], spellings: Sequence[Spelling] = (str, str.casefold)
) -> dict[str, int]:
    """Find a given label of its own for each wanted one that has one, strictest spelling first."""
    found: dict[str, int] = {}
    for spell in spellings:
        taken = set(found.values())
        free = defaultdict(list)
        for position, label in enumerate(given):
            if position not in taken:
                free[spell(label)].append(position)
        rivals = defaultdict(list)
        for label in wanted:
            if label not in found:
                rivals[spell(label)].append(label)
        for key, labels in rivals.items():
            if key and len(labels) == len(free[key]) == 1:
                found[labels[0]] = free[key][0]
        if len(found) == len(wanted):
            break
    return found


def order(
    wanted: Sequence[str], given: Sequence[str], spellings: Sequence[Spelling] = (str, str.casefold)
) -> list[int]:
    """Return where each wanted label stands among those given, or nothing if one is missing."""
    found = positions(wanted, given, spellings)
    return [found[label] for label in wanted] if len(found) == len(wanted) else []

"""Find categories, and groups of them, by label."""

from collections.abc import Iterable, Mapping

from conjucheck.base.errors import InputError, listing
from conjucheck.base.labels import Labels
from conjucheck.inputs.arguments import shown
from conjucheck.inputs.labelled import checked_labels

# One label, or several that stand for the sum of their shares.
type Categories = str | Iterable[str]


def members(categories: Categories, positions: Mapping[str, int]) -> list[int]:
    """Return the positions of one or more labels."""
    is_single = isinstance(categories, str) or not isinstance(categories, Iterable)
    names = checked_labels([categories] if is_single else list(categories))
    if not names:
        raise InputError(f"No category is named. Choose from {listing(positions)}.")
    if unknown := [name for name in names if name not in positions]:
        raise InputError(
            f"There is no category {listing(unknown)}. Choose from {listing(positions)}."
        )
    return [positions[name] for name in names]


def partition(
    groups: Mapping[str, Categories], labels: Labels, positions: Mapping[str, int]
) -> dict[str, list[int]]:
    """Return the members of each group and each ungrouped category, in order of first member."""
    if not isinstance(groups, Mapping):
        raise InputError(f"The groups are {shown(groups)}. Give a mapping from name to labels.")
    names = checked_labels(list(groups))
    owners: dict[int, str] = {}
    for name, categories in zip(names, groups.values(), strict=True):
        for position in members(categories, positions):
            if owners.setdefault(position, name) != name:
                raise InputError(
                    f"{labels[position]!r} is in both {owners[position]!r} and {name!r}. "
                    "Put it in one group."
                )
    if taken := [name for name in names if name in positions and positions[name] not in owners]:
        raise InputError(f"{taken[0]!r} names both a group and a category. Rename the group.")
    parts: dict[str, list[int]] = {}
    for position, label in enumerate(labels):
        parts.setdefault(owners.get(position, label), []).append(position)
    if len(parts) < 2:
        raise InputError(f"The group {names[0]!r} holds every category. Leave at least one out.")
    return parts


def disjoint_pair(
    first: Categories, second: Categories, labels: Labels, positions: Mapping[str, int]
) -> tuple[list[int], list[int]]:
    """Return the positions of the two sides of a comparison."""
    one, other = members(first, positions), members(second, positions)
    if shared := [labels[position] for position in sorted({*one} & {*other})]:
        raise InputError(
            f"Both sides of the comparison hold {listing(shared)}. Compare different categories."
        )
    return one, other

"""How a solution was found, in plain sentences."""

from collections.abc import Sequence

import numpy as np

from conjucheck.solving.block import Block
from conjucheck.solving.closed_forms import ClosedForm

_MOST_TOLD = 4
_MOST_NAMES = 6


def method_of(
    forms: Sequence[ClosedForm], blocks: Sequence[Block], accuracy: float, no_evidence: str
) -> str:
    """Say what each independent part is, how far the result is right, and what it lacks."""
    parts = [*(form.named.sentence() for form in forms), *map(_block_sentence, blocks)]
    sentences = parts[:_MOST_TOLD]
    if len(parts) > 1:
        told = f", and these are the first {_MOST_TOLD}" if len(parts) > _MOST_TOLD else ""
        sentences.insert(0, f"The posterior has {len(parts):,} independent parts{told}")
    sentences.append(
        "This was confirmed against the model's own density, and means and sds are right to "
        f"about {accuracy:.0e} sd"
    )
    sentences += _missing_moments(blocks)
    if no_evidence:
        sentences.append(f"No evidence is given, because {no_evidence}")
    return " ".join(f"{sentence}." for sentence in sentences)


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1:,} more"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def _block_sentence(block: Block) -> str:
    given, section = block.given, block.section
    outer = section.chart.names_of(section.coordinates[given.outer])
    inner = section.chart.names_of(section.coordinates[given.inner])
    nodes = f"{np.count_nonzero(block.rule.weights):,}"
    if block.rule.is_discrete.all():
        how = f"summed over {nodes} values"
    elif len(given.outer) == 1:
        how = f"integrated by adaptive quadrature on {nodes} nodes"
    else:
        how = f"integrated on a lattice of {nodes} nodes"
    if block.peaks > 1:
        how += f", over {block.peaks} modes"
    if not inner:
        return f"The density of {_listed(outer)} was {how}"
    if len(given.inner) == 1:
        what = f"{inner[0]} {given.words_for_one}"
    else:
        what = f"the {len(given.inner):,} parameters in {_listed(inner)} {given.words}"
    if not outer:
        return f"{what[0].upper()}{what[1:]}" if len(given.inner) > 1 else what
    return f"Given {_listed(outer)}, {what}. The density of {_listed(outer)} was then {how}"


def _missing_moments(blocks: Sequence[Block]) -> list[str]:
    sentences = []
    for order, what in ((0, "mean and the variance"), (1, "variance")):
        labels = [
            block.section.chart.labels[column]
            for block in blocks
            for column in block.integrand.columns[block.rule.orders == order]
        ]
        if labels:
            verb = "does" if order else "do"
            verb = "may" if any(block.is_unsure for block in blocks) else verb
            sentences.append(f"The {what} of {_listed(labels)} {verb} not exist")
    return sentences

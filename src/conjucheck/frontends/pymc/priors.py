"""What a model's graph says that its density cannot: whether it is normalised, and has branches."""

import pymc as pm
from pymc.distributions.transforms import _default_transform
from pymc.logprob.abstract import MeasurableOp
from pymc.variational.minibatch_rv import MinibatchRandomVariable
from pytensor.graph import Variable, ancestors
from pytensor.scalar.basic import (
    Ceil,
    Floor,
    LogicalComparison,
    RoundHalfAwayFromZero,
    RoundHalfToEven,
)
from pytensor.tensor.random.op import RNGConsumerOp

from conjucheck.base.errors import UnsupportedError, listing

# These have no integral, or PyMC does not promise their constants.
_UNNORMALISED = ("icar", "car", "lkj", "custom", "wishart")
_WITH_POINT_MASSES = ("censored", "hurdle", "dirac")
_BRANCHES = (LogicalComparison, Floor, Ceil, RoundHalfToEven, RoundHalfAwayFromZero)


def _parts_of(free: Variable, model: pm.Model | None = None) -> list[Variable]:
    """Return the random variables that make one up, such as the start of a random walk."""
    others = [each for each in model.basic_RVs if each is not free] if model else []
    found = ancestors([free], blockers=others)
    return [
        each
        for each in found
        if each.owner
        and isinstance(each.owner.op, RNGConsumerOp | MeasurableOp)
        and each not in others
    ]


def is_flat(free: Variable, model: pm.Model | None = None) -> bool:
    """Tell whether a variable has a flat prior, or a part that has one."""
    unnamed = [each for each in _parts_of(free, model) if each is free or each.name is None]
    return any(isinstance(each.owner.op, pm.Flat | pm.HalfFlat) for each in unnamed)


def _is_of(variable: Variable, model: pm.Model, words: tuple[str, ...] = _UNNORMALISED) -> bool:
    """Tell whether the name of its distribution, or of a part's, starts with one of the words."""
    kinds = (type(each.owner.op).__name__.lower() for each in _parts_of(variable, model))
    return any(kind.lstrip("_").startswith(words) for kind in kinds)


def _is_cut(free: Variable, model: pm.Model) -> bool:
    """Tell whether a transform of the user's choosing may leave out part of the prior."""
    own, usual = model.rvs_to_transforms[free], _default_transform(free.owner.op, free)
    return own is not None and type(own) is not type(usual)


def _is_scaled(variable: Variable) -> bool:
    return isinstance(variable.owner.op, MinibatchRandomVariable)


def why_no_evidence(model: pm.Model) -> str:
    """Say why the integral of the model's density need not be the probability of its data."""
    if not (reason := _beyond_its_draws(model)) and (
        doubtful := [each.name for each in model.basic_RVs if _is_of(each, model)]
    ):
        return f"the density of {listing(doubtful)} need not be normalised"
    return reason


def why_not_generative(model: pm.Model) -> str:
    """Say why draws of the model's variables would not follow its density, if they would not."""
    reason = _beyond_its_draws(model)
    return reason and f"No data can be simulated from this model, because {reason}."


def _beyond_its_draws(model: pm.Model) -> str:
    if flat := [each.name for each in model.free_RVs if is_flat(each, model)]:
        return f"the prior of {listing(flat)} is improper"
    if model.potentials:
        names = listing(each.name for each in model.potentials)
        return f"the potential {names} need not be normalised"
    if scaled := [each.name for each in model.basic_RVs if _is_scaled(each)]:
        return f"total_size scales the density of {listing(scaled)}"
    if cut := [each.name for each in model.free_RVs if _is_cut(each, model)]:
        return f"the transform of {listing(cut)} may leave out a part of its prior"
    return ""


def is_plain(model: pm.Model) -> bool:
    """Tell whether the model has only PyMC's simple distributions, and compares no parameter."""
    if model.potentials or any(
        _is_of(each, model, (*_UNNORMALISED, "mixture", "interpolated")) for each in model.basic_RVs
    ):
        return False
    continuous = {each for each in model.free_RVs if each.dtype == "float64"}
    return not any(
        continuous.intersection(ancestors([node]))
        for node in ancestors(model.basic_RVs)
        if node.owner and isinstance(getattr(node.owner.op, "scalar_op", None), _BRANCHES)
    )


def refuse_point_masses(model: pm.Model) -> None:
    """Raise `UnsupportedError` for a continuous variable that also has mass at single points."""
    continuous = [each for each in model.free_RVs if each.dtype == "float64"]
    if mixed := [each.name for each in continuous if _is_of(each, model, _WITH_POINT_MASSES)]:
        raise UnsupportedError(
            f"The distribution of {listing(mixed)} has mass at single points, which no density "
            "describes and no gradient sampler can reach. Write it with a discrete variable."
        )

"""Data from a PyMC model's own prior, and the model of those data."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pymc.model.transform.conditioning import remove_value_transforms
from pymc.pytensorf import find_rng_nodes, reseed_rngs

from conjucheck.base.arrays import Floats
from conjucheck.base.errors import UnsupportedError
from conjucheck.core.density import Arrays
from conjucheck.frontends.pymc.batches import Batched, flattened
from conjucheck.frontends.pymc.priors import why_not_generative
from conjucheck.frontends.pymc.starts import copied, without_initvals


class PyMCSimulator:
    """A copy of a model whose data are frozen, and whose observations can be swapped."""

    def __init__(self, model: pm.Model) -> None:
        if reason := why_not_generative(model):
            raise UnsupportedError(reason)
        self._source = model

    def __getstate__(self) -> dict[str, Any]:
        return {"_source": self._source}

    @cached_property
    def _model(self) -> pm.Model:
        model = copied(self._source)
        for each in model.observed_RVs:
            value = model.rvs_to_values[each].eval(mode="FAST_COMPILE")
            # pm.Data would cut integers to 32 bits.
            data = pytensor.shared(value, f"{each.name}_simulated", shape=value.shape)
            model.register_data_var(data)
            model.rvs_to_values[each] = data
            model.values_to_rvs[data] = each
        return model

    @cached_property
    def _draw(self) -> Any:
        model = self._source
        return pm.compile([], [*model.free_RVs, *model.observed_RVs], mode="FAST_COMPILE")

    def simulate(self, seed: int) -> tuple[Arrays, Arrays]:
        """Return the free variables and the observed ones, drawn from the prior."""
        reseed_rngs(find_rng_nodes(self._draw.maker.fgraph.outputs), seed)
        try:
            drawn = iter(self._draw())
        except NotImplementedError as error:
            raise UnsupportedError(
                f"The model cannot be simulated, since PyMC cannot draw from it: {error!s:.200}"
            ) from error
        kinds = self._source.free_RVs, self._source.observed_RVs
        free, observed = ({each.name: np.array(next(drawn)) for each in own} for own in kinds)
        return free, observed

    def given(self, data: Arrays) -> pm.Model:
        """Return the model of these data. It is the same object every time."""
        for each in self._model.observed_RVs:
            held = self._model.rvs_to_values[each]
            held.set_value(data[each.name].astype(held.dtype))
        return self._model

    @cached_property
    def _log_likelihood(self) -> tuple[Batched, list[str]]:
        """A function of the free and the observed variables side by side, and their names."""
        bare = remove_value_transforms(without_initvals(self._model))
        names = [each.name for each in bare.basic_RVs]
        free, observed = self.simulate(0)
        example = [{**free, **observed}[name] for name in names]
        inputs = [bare.rvs_to_values[each] for each in bare.basic_RVs]
        shapes = [each.shape for each in example]
        start = np.concatenate(example, axis=None, dtype=float)
        return flattened(inputs, shapes, [bare.observedlogp], start, 1), names

    def log_likelihood(self, data: Arrays, values: Mapping[str, Floats]) -> Floats:
        """Return the log likelihood of the data at each (point, *shape) value."""
        function, names = self._log_likelihood
        count = len(next(iter(values.values())))
        parts = {name: own.reshape(count, -1) for name, own in values.items()}
        parts |= {name: np.tile(own.ravel(), (count, 1)) for name, own in data.items()}
        return function(np.hstack([parts[name] for name in names]))[:, 0]

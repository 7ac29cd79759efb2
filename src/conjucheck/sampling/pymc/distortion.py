"""Make any model wrong on purpose."""

import pymc as pm


def distorted(model: pm.Model, jacobian: float, power: float) -> pm.Model:
    """Count the transforms' Jacobian so many times, and raise the whole density to a power."""
    log_jacobian = 0
    for variable in model.free_RVs:
        if transform := model.rvs_to_transforms[variable]:
            inputs = variable.owner.inputs
            log_jacobian += transform.log_jac_det(
                transform.forward(variable, *inputs), *inputs
            ).sum()
    term = (jacobian * power - 1) * log_jacobian
    if power != 1:
        values = {each: each for each in model.free_RVs}
        values |= {each: model.rvs_to_values[each] for each in model.observed_RVs}
        term += (power - 1) * sum(pm.logp(each, value).sum() for each, value in values.items())
    with model:
        pm.Potential("fault", term)
    return model

"""The scripts that people would write without conjucheck: ``python peers.py bare|simuk N SEED``."""

import sys
import time

import arviz as az
import pymc as pm
from phone_model import model

if sys.argv[1] == "bare":
    print(az.summary(pm.sample(model=model)))
else:
    import simuk

    settings = {"draws": 1000, "chains": 4}
    count, seed = map(int, sys.argv[2:])
    sbc = simuk.SBC(model, num_simulations=count, sample_kwargs=settings, seed=seed)
    started = time.perf_counter()
    sbc.run_simulations()
    assert len(sbc.posteriors) == count, "simuk stopped early"
    print(time.perf_counter() - started)

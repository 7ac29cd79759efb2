"""Real runs of samplers on named problems. The draws are cached, and are judged anew each time."""

import json
import signal
from dataclasses import fields
from importlib.metadata import version

import numpy as np

import conjucheck as cc
from benchmarks.common import cached
from conjucheck.base.errors import UnsupportedError
from conjucheck.core.draws import Draws
from conjucheck.sampling.registry import on_one_core
from conjucheck.sampling.running import sample
from conjucheck.sampling.settings import RunSettings

CPU_SECONDS = 150


def draws_of(sampler, problem, seed, key, draws=1000, tune=None, **options):
    """Return a run's `Draws`, or else "skipped" or "error" with the reason.

    `key` names the sampler, and holds whatever else would change its draws.
    """

    def make():
        settings = RunSettings(draws, 4, tune, seed, on_one_core(sampler) | options)
        signal.signal(signal.SIGPROF, _time_out)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            found, _ = sample(cc.named_problem(problem), sampler, settings)
        except (UnsupportedError, cc.SamplerError) as error:
            status = "skipped" if isinstance(error, UnsupportedError) else "error"
            if isinstance(error.__cause__, ImportError) or "Install" in str(error):
                raise  # that says nothing of the sampler, and must not be cached
            return {"outcome": json.dumps([status, str(error)])}
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        held = {each.name: getattr(found, each.name) for each in fields(found)}
        return {name: value for name, value in held.items() if isinstance(value, np.ndarray | int)}

    stored = cached(
        make, "run", key, problem, seed, draws, options | ({"tune": tune} if tune else {})
    )
    if "outcome" in stored:
        return tuple(json.loads(stored["outcome"].item()))
    return Draws(**{name: value if value.ndim else value.item() for name, value in stored.items()})


def versions_of(*packages):
    return {package: version(package) for package in packages}


def _time_out(*_):
    raise TimeoutError(f"It took more than {CPU_SECONDS} s.")

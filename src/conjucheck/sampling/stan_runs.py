"""Run Stan's NUTS on a problem's Stan program, through CmdStanPy."""

import hashlib
import json
import logging
import subprocess
import tempfile
import time
from functools import cache
from importlib.util import find_spec
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conjucheck.base.documents import as_json, plain
from conjucheck.base.errors import SamplerError, UnsupportedError
from conjucheck.core.abilities import HasStanModel, require
from conjucheck.core.problem import Problem
from conjucheck.sampling import starting_values
from conjucheck.sampling.option_table import STAN_WARM_UP
from conjucheck.sampling.settings import Fit, RunSettings

if TYPE_CHECKING:
    from cmdstanpy import CmdStanModel


def cmdstan_folder() -> str:
    """Return where CmdStan is, or raise `UnsupportedError` with how to install it."""
    if not all(map(find_spec, ("cmdstanpy", "filelock", "platformdirs"))):
        raise UnsupportedError(
            "CmdStanPy is not installed. Install conjucheck's 'stan' extra, and then CmdStan with "
            "`install_cmdstan` or `conda install -c conda-forge cmdstan`."
        )
    import cmdstanpy

    try:
        return cmdstanpy.cmdstan_path()
    except ValueError as error:
        raise UnsupportedError(
            "CmdStan was not found. Install it with `install_cmdstan` or `conda install -c "
            "conda-forge cmdstan`, or set the variable CMDSTAN to its folder."
        ) from error


def cmdstan_version() -> str:
    """Return the version of CmdStan, for the record of a run."""
    try:
        cmdstan_folder()
    except UnsupportedError:
        return "not installed"
    import cmdstanpy

    return ".".join(map(str, cmdstanpy.cmdstan_version() or ["unknown"]))


def initial_values(problem: Problem, settings: RunSettings) -> Any:
    """Return the option `inits` for CmdStanPy, or raise `InputError` if Stan would ignore some."""
    inits = settings.options.get("inits")
    if inits is None:
        return None
    if isinstance(inits, Real):
        return float(inits)
    stan = require(problem, HasStanModel).stan_model()
    return starting_values.for_stan(inits, stan, _parameters(stan.program), settings.chains)


@cache
def _parameters(program: str) -> tuple[str, ...]:
    """Ask Stan's parser for the names in the parameters block. That compiles nothing."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "model.stan")
        source.write_text(program, "utf-8")
        command = [str(Path(cmdstan_folder(), "bin", "stanc")), "--info", str(source)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SamplerError(f"CmdStan could not read the program. It said:\n{done.stderr[-800:]}")
    return tuple(json.loads(done.stdout)["parameters"])


def fit(problem: Problem, settings: RunSettings) -> Fit:
    """Sample, and return the draws under the problem's own names."""
    from cmdstanpy.utils import get_logger

    stan, options = require(problem, HasStanModel).stan_model(), dict(settings.options)
    options["inits"] = initial_values(problem, settings)
    tune = STAN_WARM_UP if settings.tune is None else settings.tune
    logger = get_logger()
    level = logger.level
    logger.setLevel(logging.ERROR)  # it warns of each divergence, and the result counts them
    try:
        model = _compiled(stan.program)
        with tempfile.TemporaryDirectory() as folder:
            (data := Path(folder, "data.json")).write_text(as_json(plain(stan.data)), "utf-8")
            started = time.perf_counter()
            found = model.sample(
                data,
                chains=settings.chains,
                parallel_chains=options.pop("cores", None),
                seed=settings.seed % 2**32,
                iter_warmup=tune,
                iter_sampling=settings.draws,
                adapt_engaged=tune > 0,
                output_dir=folder,
                sig_figs=17,
                show_progress=False,
                **options,
            )
            seconds, size = time.perf_counter() - started, (settings.chains, settings.draws)
            draws = {
                each.name: found.stan_variable(stan.names.get(each.name, each.name)).reshape(
                    *size, *each.shape
                )
                for each in problem.posterior.variables
            }
            return Fit(draws | found.method_variables(), seconds, tune)
    finally:
        logger.setLevel(level)


def _compiled(program: str) -> "CmdStanModel":
    """Compile a program once for each installation of CmdStan, into the user's cache folder."""
    import cmdstanpy
    from filelock import FileLock
    from platformdirs import user_cache_path

    key = repr((program, cmdstan_folder(), cmdstan_version())).encode()
    folder = user_cache_path("conjucheck") / "stan" / hashlib.sha256(key).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (found := list(folder.glob("model*"))):
            # Elsewhere at first, so that a compiler that is killed leaves no half of a program.
            with tempfile.TemporaryDirectory(dir=folder) as workshop:
                (source := Path(workshop, "model.stan")).write_text(program, "utf-8")
                try:
                    made = Path(cmdstanpy.compile_stan_file(source))
                except ValueError as error:
                    raise RuntimeError(
                        "CmdStan could not compile the program. If it came from conda, activate "
                        f"that environment, which has its compiler. It said:\n{str(error)[-800:]}"
                    ) from error
                found = [made.replace(folder / made.name)]
    return cmdstanpy.CmdStanModel(exe_file=found[0])

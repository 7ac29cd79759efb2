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

import numpy as np

from conjucheck.base.errors import InputError, SamplerError, UnsupportedError
from conjucheck.core.abilities import HasStanModel, require
from conjucheck.core.problem import Problem
from conjucheck.sampling import starting_values
from conjucheck.sampling.runner import Options, Runner, options_of
from conjucheck.sampling.settings import Fit, RunSettings

if TYPE_CHECKING:
    from cmdstanpy import CmdStanModel

_WARM_UP = 1000
# Stan estimates no metric in a warm-up that is shorter than this.
_LEAST_WARM_UP = 20
# The phases of that estimate, with their default lengths.
_PHASES = {"adapt_init_phase": 75, "adapt_metric_window": 25, "adapt_step_size": 50}
# What conjucheck sets itself, and what concerns files that it deletes or threads that it lacks.
_OURS = (
    *("data", "chains", "parallel_chains", "chain_ids", "seed", "iter_warmup", "iter_sampling"),
    *("adapt_engaged", "fixed_param", "thin", "output_dir", "sig_figs", "show_progress"),
    *("save_warmup", "save_diagnostics", "save_profile", "time_fmt", "refresh"),
    *("threads_per_chain", "force_one_process_per_chain"),
)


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


def _options(given: Options) -> Options:
    from cmdstanpy import CmdStanModel

    return options_of(CmdStanModel.sample, without=_OURS) | _PHASES | {"cores": None}


def _validate(problem: Problem, settings: RunSettings) -> None:
    """Stan drops the settings of a metric that it cannot estimate, and only prints a warning."""
    given = settings.options
    tune = _WARM_UP if settings.tune is None else settings.tune
    phases = [name for name in _PHASES if name in given]
    is_unit = given.get("metric") == "unit_e"
    idle = [name for name in (*phases, "inv_metric") if name in given]
    if idle and is_unit:
        raise InputError(
            f"The option {idle[0]!r} does nothing when 'metric' is 'unit_e'. Leave one out."
        )
    # Beside inv_metric, the option metric gives that matrix's form.
    asked = [*phases, "metric"] if "metric" in given and "inv_metric" not in given else phases
    if asked and not is_unit and tune < _LEAST_WARM_UP:
        raise InputError(
            f"The option {asked[0]!r} does nothing when tune is {tune}, since Stan then estimates "
            f"no metric. Leave it out, or give tune of {_LEAST_WARM_UP} or more."
        )
    lengths = {name: given.get(name, default) for name, default in _PHASES.items()}
    total = np.hstack(list(lengths.values())).sum()
    if phases and total > tune:
        each = ", ".join(f"{name}={length}" for name, length in lengths.items())
        raise InputError(
            f"The phases {each} take {total} steps, and tune is {tune}, so Stan would use lengths "
            "of its own. Shorten them, or raise tune."
        )
    _initial_values(problem, settings)


def _initial_values(problem: Problem, settings: RunSettings) -> object:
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


def _fit(problem: Problem, settings: RunSettings) -> Fit:
    """Sample, and return the draws under the problem's own names."""
    from cmdstanpy import write_stan_json
    from cmdstanpy.utils import get_logger

    stan = require(problem, HasStanModel).stan_model()
    options: dict[str, Any] = {**settings.options, "inits": _initial_values(problem, settings)}
    metric = options.get("inv_metric")
    # CmdStanPy takes a list for one metric a chain, and a command line can give no array.
    if isinstance(metric, list | tuple) and all(isinstance(x, Real | list | tuple) for x in metric):
        options["inv_metric"] = np.array(metric, dtype=float)
    tune = _WARM_UP if settings.tune is None else settings.tune
    logger = get_logger()
    level = logger.level
    logger.setLevel(logging.ERROR)  # it warns of each divergence, and the result counts them
    try:
        model = _compiled(stan.program)
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "data.json")
            write_stan_json(str(data), stan.data or {})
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
            seconds = time.perf_counter() - started
            size = settings.chains, settings.draws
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
                source = Path(workshop, "model.stan")
                source.write_text(program, "utf-8")
                try:
                    made = Path(cmdstanpy.compile_stan_file(source))
                except ValueError as error:
                    raise RuntimeError(
                        "CmdStan could not compile the program. If it came from conda, activate "
                        f"that environment, which has its compiler. It said:\n{str(error)[-800:]}"
                    ) from error
                found = [made.replace(folder / made.name)]
    return cmdstanpy.CmdStanModel(exe_file=found[0])


STAN = Runner(_fit, _options, _validate)

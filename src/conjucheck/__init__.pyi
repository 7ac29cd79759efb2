from .analytic import Beta as Beta
from .analytic import Dirichlet as Dirichlet
from .analytic import Gamma as Gamma
from .core.errors import InputError as InputError
from .core.errors import SamplerError as SamplerError
from .core.faults import Fault as Fault
from .core.posterior import Posterior as Posterior
from .core.posterior import Scores as Scores
from .core.problem import Problem as Problem
from .core.records import Verdict as Verdict
from .core.variables import Variable as Variable
from .families.dirichlet.problem import DirichletMultinomial as DirichletMultinomial
from .families.dirichlet.triangle import plot_triangle as plot_triangle
from .families.distributions.posterior import Independent as Independent
from .families.gamma_poisson import GammaPoisson as GammaPoisson
from .families.registry import named_problem as named_problem
from .files.problems import load_problem as load_problem
from .jobs.asking import ask as ask
from .jobs.calibration.running import calibrate as calibrate
from .jobs.checking import check as check
from .jobs.comparing import compare as compare
from .jobs.exact import exact as exact
from .jobs.own_model import check_model as check_model
from .jobs.result import Result as Result
from .jobs.suites.running import suite as suite

__version__: str

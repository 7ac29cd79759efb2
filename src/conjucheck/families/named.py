"""How a family lists its named problems."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from conjucheck.core.problem import Problem


class Theme(StrEnum):
    """The kinds of difficulty by which named problems are grouped."""

    EASY = "easy"
    SKEW = "skew"
    SCALE = "scale"
    SIZE = "size"
    FUNNEL = "funnel"
    MODES = "modes"
    WALL = "wall"
    MATRIX = "matrix"
    DISCRETE = "discrete"


class NamedProblem(NamedTuple):
    """How to build a problem, what it stresses, and when it is run without being named."""

    build: Callable[[], Problem]
    theme: Theme
    stresses: str
    by_default: bool = False
    on_request: bool = False

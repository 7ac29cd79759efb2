"""Fixed shares as people write them: equal, 9:3:3:1, 1/2,1/4,1/4 or a=1/3,b=2/3."""

import csv
import math
import re
from fractions import Fraction

from conjucheck.base.errors import InputError

EQUAL = "equal"
_FRACTION = re.compile(r"(\d{1,18}) */ *(0*[1-9]\d{0,17})")


def parse_shares(text: str) -> str | list[float] | dict[str, float]:
    """Return `EQUAL`, or the shares in order, or the shares by category."""
    if text.strip().casefold() == EQUAL:
        return EQUAL
    if ":" in text and "=" not in text:
        parts = [float(_number(part, text)) for part in text.split(":")]
        if min(parts) < 0 or not 0 < sum(parts) < math.inf:
            raise InputError(f"The ratio is {text!r}. Give positive numbers, such as 9:3:3:1.")
        return [part / sum(parts) for part in parts]
    items = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True)) or [""]
    pairs = [item.rpartition("=") for item in items]
    shares = [_number(value, text) for _, _, value in pairs]
    # Decimals may have been rounded, but fractions are meant exactly.
    if all(isinstance(share, Fraction) for share in shares) and sum(shares) != 1:
        raise InputError(f"The fixed shares {text!r} sum to {sum(shares)}, not 1. Correct them.")
    names = [name.strip() for name, equals, _ in pairs if equals]
    if not names:
        return [float(share) for share in shares]
    if len(set(names)) < len(shares):
        raise InputError(f"The fixed shares are {text!r}. Name every category once, or name none.")
    return dict(zip(names, map(float, shares), strict=True))


def _number(item: str, text: str) -> float | Fraction:
    if fraction := _FRACTION.fullmatch(item.strip()):
        return Fraction(int(fraction[1]), int(fraction[2]))
    try:
        return float(item)
    except ValueError:
        raise InputError(
            f"The fixed shares {text!r} hold {item.strip()!r}, which is not a number. Give equal, "
            "a ratio such as 3:1, or shares such as 0.75,0.25 or yes=3/4,no=1/4."
        ) from None

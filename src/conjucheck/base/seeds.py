"""Where seeds come from. The pytest plugin imports this, so it needs only the standard library."""

import hashlib
import os
import secrets

from conjucheck.base.errors import InputError, whole

# How pytest's option reaches assertions, also in the workers of a parallel run.
SEED_VARIABLE = "CONJUCHECK_SEED"


def settle_seed(seed: int | None) -> int:
    """Return the seed, or a fresh one for None."""
    return secrets.randbits(31) if seed is None else whole("seed", seed, 0, 2**63 - 1)


def seed_for_test(seed: int | None = None) -> int:
    """Return the seed given, or else pytest's ``--conjucheck-seed``, or else a fresh one."""
    if seed is None and (text := os.environ.get(SEED_VARIABLE)):
        if not text.isdecimal():
            raise InputError(f"The seed is {text!r}. Give a whole number from 0.")
        seed = int(text)
    return settle_seed(seed)


def derive_seed(seed: int, *names: object) -> int:
    """Return an independent seed that depends only on `seed` and the names."""
    digest = hashlib.sha256(repr((seed, *map(str, names))).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1  # 31 bits suit every library's seed argument

"""A damaged file is refused with what is wrong and what to do, and not in its parser's words."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import conjucheck as cc
from conjucheck.files.stored.runs import save_run

PROBLEM = cc.DirichletMultinomial({"a": 3, "b": 2, "c": 1})
DRAWS = PROBLEM.posterior.draw((2, 200), seed=1)
WRITERS = {
    "nc": lambda path: save_run(path, cc.check(DRAWS, PROBLEM).sampled, PROBLEM),
    "npy": lambda path: np.save(path, DRAWS),
    "npz": lambda path: np.savez_compressed(path, theta=DRAWS),
    "json": lambda path: path.write_text(json.dumps({"theta": DRAWS.tolist()})),
    "parquet": lambda path: pd.DataFrame(DRAWS[0], columns=PROBLEM.labels).to_parquet(path),
}
DAMAGES = {
    "halved": lambda whole: whole[: len(whole) // 2],
    "barely begun": lambda whole: whole[:30],
    "overwritten": lambda whole: whole[:20] + b"#" * (len(whole) - 50) + whole[-30:],
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("kind", WRITERS)
def test_damaged_draws(kind, damage, tmp_path):
    path = tmp_path / f"draws.{kind}"
    WRITERS[kind](path)
    path.write_bytes(DAMAGES[damage](path.read_bytes()))
    with pytest.raises(cc.InputError) as caught:
        cc.check(path, PROBLEM)
    assert re.fullmatch(r"[^()]+\. (Copy it|Save the draws) again[^()]+", str(caught.value))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"accuracy"', '"other"', "it lacks the key 'accuracy'"),
        ('"has_wall": false', '"has_wall": 3', "the entry 'has_wall' has a value that it cannot"),
        ('"parts": [', '"parts": [7, ', "one of its entries has the wrong kind of value"),
        ('"parts": [', '"parts": [,', "it cannot be read from line"),
    ],
)
def test_an_edited_solution(old, new, words, tmp_path):
    text = cc.solve(cc.DensityModel(lambda x: -x @ x / 2, np.zeros(1), lambda x: -x)).to_json()
    (tmp_path / "edited.json").write_text(json.dumps(json.loads(text)).replace(old, new))
    with pytest.raises(cc.InputError, match=words):
        cc.load_problem(tmp_path / "edited.json")

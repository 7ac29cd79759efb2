import json

import pytest

import conjucheck as cc
from conjucheck.files import read_counts


def test_a_problem_file_is_no_table(tmp_path, refusal):
    cc.named_problem("wall").save(path := tmp_path / "p.txt")
    assert "--problem" in refusal(read_counts, path)


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff{"tea": 3,\n"milk": 4}',
        '{"drink": "tea"}\n{"drink": "milk"}\n',
        '[{"a": 1}]',
        "[3, 4]",
        json.dumps(["tea", "milk"] * 500, indent=1),
        json.dumps([[1, 2]] * 500, indent=1),
    ],
    ids=range(6),
)
def test_any_json_is_refused(write, refusal, text):
    assert "This is JSON" in refusal(read_counts, write(text))


@pytest.mark.parametrize("label", ["[0-10)", "[1]", "[[1]]", "{a}"])
def test_labels_in_brackets_are_no_json(write, label):
    assert read_counts(write(f"{label},3\nmore,4\n")).values == (3, 4)


@pytest.mark.parametrize(
    "text",
    [
        "study,effect,se,n\nA,0.31,0.12,40\nB,0.12,0.2,25\nC,0.5,0.3,18\n",
        "study,y,sigma,n\nA,28,15,40\nB,8,10,25\nC,7,16,18\n",
        "study,logOR,N\nA,0.31,40\nB,-0.12,25\nC,0.5,18\n",
        "study;height;n\nA;171,2;40\nB;168,4;25\nC;180,9;18\n",
        "study,count,mean,std\nA,40,3.1,1\nB,25,2.2,1\nC,18,5.0,2\n",
    ],
)
@pytest.mark.parametrize("column", [None, "study"])
def test_sizes_of_samples_are_counts_only_if_named(write, refusal, text, column):
    message = refusal(read_counts, write(text), column)
    name = message.partition("--count-column ")[2].strip("'.")
    assert read_counts(write(text), column, count_column=name).values == (40, 25, 18)


@pytest.mark.parametrize("text", ["mean,sd,n\n50,10,40\n", "school,effect\nA,28\nB,8\n"])
def test_estimates_in_whole_numbers(write, refusal, text):
    assert "estimate" in refusal(read_counts, write(text))


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("percent", "48.2 30.1 21.7"),
        ("p", "0.48 0.3 0.22"),
        ("Anteil", "48.2% 30.1% 21.7%"),
        ("F", "0.4819 0.7831 1"),
        ("Cum.", "48.19 78.31 100.00"),
        ("running", "40 65 83"),
        ("year", "2020 2021 2022"),
    ],
)
def test_ordinary_columns_beside_counts(write, heading, cells):
    rows = zip("ABC", ("40", "25", "18"), cells.split(), strict=True)
    text = f"answer,n,{heading}\n" + "".join(",".join(row) + "\n" for row in rows)
    assert read_counts(write(text)).values == (40, 25, 18)


def test_fractions_as_labels_or_as_another_factor(write):
    assert read_counts(write("dose,n\n0.5,3\n1.5,4\n")).values == (3, 4)
    text = "cured,dose,n\nyes,0.5,3\nno,0.5,4\nyes,1.5,9\nno,1.5,1\n"
    assert read_counts(write(text), "cured").values == (12, 5)

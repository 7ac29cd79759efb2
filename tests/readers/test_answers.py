import pandas as pd
import pytest

from conjucheck.readers import Counts, read_counts

SURVEY = Counts(
    ("Android", "iPhone", "Other", "Windows"),
    (230, 180, 41, 62),
    ordered=False,
    notes=("7 blank answers were left out.",),
)


@pytest.fixture
def survey(data):
    return data / "one-row-per-answer.csv"


@pytest.mark.parametrize(
    "retype",
    [
        str,
        str.rstrip,
        lambda text: "\ufeff" + text.replace(",", ";").replace("\n", "\r\n"),
        lambda text: text.replace(",", " , "),
        lambda text: text.replace("phone", "Phone "),
        lambda text: "Phone\n\n" + text + ",,\n\n",
        lambda text: text.replace("\n", ",\n"),
        lambda text: text.replace("id,", "", 1),
        lambda text: text.replace("phone\n", "phone\n0\n").replace("\n4,62,", "", 1),
        lambda text: "".join(line.split(",")[2] + "\n" for line in text.splitlines()) + "\n",
    ],
)
def test_ordinary_forms_give_the_same_counts(survey, write, retype):
    assert read_counts(write(retype(survey.read_text())), "phone") == SURVEY


@pytest.mark.parametrize("columns", [["id", "age", "phone"], ["phone"]])
def test_answers_in_a_workbook(survey, tmp_path, columns):
    pd.read_csv(survey)[columns].to_excel(path := tmp_path / "survey.xlsx", index=False)
    assert read_counts(path, "phone") == SURVEY


@pytest.mark.parametrize(
    ("answers", "expected", "note"),
    [
        (["None", "NA", "None", "null"], {"NA": 1, "None": 2, "null": 1}, "'NA' was counted"),
        (["Yes", "yes.", "Yes", "No"], {"No": 1, "Yes": 3}, "counted together as 'Yes'"),
        (["AA", "Aa", "aa", "Aa"], {"AA": 1, "Aa": 2, "aa": 1}, ""),
        (["10.0", "2.0", "", "2.0"], {"2": 2, "10": 1}, "1 blank answer was left out."),
        (["01", "1", "01"], {"01": 2, "1": 1}, ""),
        (["TRUE", "FALSE", "TRUE"], {"FALSE": 1, "TRUE": 2}, ""),
        (["1", "2", "", "2"], {"1": 1, "2": 2}, "1 blank"),
        (["yes", "yes"], {"yes": 2}, ""),
        (["yes", "no", "no", "Total"], {"no": 2, "yes": 1}, "left out as a total"),
    ],
)
def test_awkward_answers(write, answers, expected, note):
    text = "answer,town\n" + "".join(f"{answer},Lund\n" for answer in answers)
    counts = read_counts(write(text), "answer")
    assert list(zip(counts.labels, counts.values, strict=True)) == list(expected.items())
    assert note in " ".join(counts.notes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,brand\n1,x\n", "no column 'phone'. Name one of these: 'id', 'brand'"),
        ("phone,phone\nx,y\n", "names 2 columns"),
        ("id,phone\n1,\n2,\n", "no answers"),
        ("id,phone\n1,x\n2,y,z\n3,x\n", "Line 3 has 3 cells"),
        ('id,phone\n1,x\n2,"y\n3,x\n', "Line 3 opens a quote"),
        ("id,phone\n1,Android\n2,Android\n3,Andr", "'Andr', looks cut off"),
        ("id,age,phone\n1,30,x\n2,40,x\n3,5", "cut off"),
        ("phone,people\nx,180\ny,230\n", "Leave out --column"),
        ("phone,sex,Freq\nx,f,3\nx,m,4\ny,f,5\ny,m,6\n", "Leave out --column"),
    ],
)
def test_refusals_name_the_cause(write, refusal, text, cause):
    assert cause in refusal(read_counts, write(text), "phone")


def test_answers_need_their_column_named(survey, refusal):
    assert "--column" in refusal(read_counts, survey)

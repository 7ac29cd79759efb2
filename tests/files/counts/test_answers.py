from dataclasses import replace

import pandas as pd
import pytest

from conjucheck.files import Counts, read_counts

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
        lambda text: text + ",,\n\n",
        lambda text: text.replace("\n", ",\n"),
        lambda text: text.replace("id,", "", 1),
        lambda text: text.replace("phone\n", "phone\n0\n").replace("\n4,62,", "", 1),
        lambda text: "".join(line.split(",")[2] + "\n" for line in text.splitlines()) + "\n",
    ],
)
def test_ordinary_forms_give_the_same_counts(survey, write, retype):
    assert read_counts(write(retype(survey.read_text())), "phone") == SURVEY


@pytest.mark.parametrize("title", ["Phone", "Exported,31 March,by Kim", "Survey,,"])
def test_a_title_is_left_out_with_a_note(survey, write, title):
    counts = read_counts(write(f"{title}\n\n{survey.read_text()}"), "phone")
    notes = ("Line 1, above the table, was left out.", *SURVEY.notes)
    assert counts == replace(SURVEY, notes=notes)


@pytest.mark.parametrize("columns", [["id", "age", "phone"], ["phone"]])
def test_answers_in_a_workbook(survey, tmp_path, columns):
    pd.read_csv(survey)[columns].to_excel(path := tmp_path / "survey.xlsx", index=False)
    assert read_counts(path, "phone") == SURVEY


@pytest.mark.parametrize(
    ("answers", "expected", "note"),
    [
        (["None", "NA", "None", "null"], {"NA": 1, "None": 2, "null": 1}, "'NA' was counted"),
        (["Yes", "yes.", "Yes", "No"], {"No": 1, "Yes": 3}, "counted together as 'Yes'"),
        (["AA", "Aa", "aa", "Aa"], {"AA": 1, "Aa": 2, "aa": 1}, None),
        (["10.0", "2.0", "", "2.0"], {"2": 2, "10": 1}, "1 blank answer was left out."),
        (["01", "1", "01"], {"01": 2, "1": 1}, None),
        (["TRUE", "FALSE", "TRUE"], {"FALSE": 1, "TRUE": 2}, None),
        (["1", "2", "", "2"], {"1": 1, "2": 2}, "1 blank"),
        (["yes", "yes"], {"yes": 2}, None),
        (["yes", "no", "no", "Total"], {"no": 2, "yes": 1}, "left out as a total"),
    ],
)
def test_awkward_answers(write, answers, expected, note):
    text = "answer,town\n" + "".join(f"{answer},Lund\n" for answer in answers)
    counts = read_counts(write(text), "answer")
    assert list(zip(counts.labels, counts.values, strict=True)) == list(expected.items())
    assert [note in each for each in counts.notes] == ([] if note is None else [True])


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
        ("phone,people\nx,180\ny,230\n", "--count-column 'people'"),
    ],
)
def test_refusals_name_the_cause(write, refusal, text, cause):
    assert cause in refusal(read_counts, write(text), "phone")


def test_answers_need_their_column_named(survey, refusal):
    assert "--column" in refusal(read_counts, survey)


def test_codes_stay_as_written_where_a_word_comes_late_in_a_long_file(write):
    text = "code,town\n" + "01,a\n1,a\n" * 700_000 + "none,a\n"
    counts = read_counts(write(text), "code")
    assert (counts.labels, counts.values) == (("none", "01", "1"), (1, 700_000, 700_000))


def test_codes_stay_as_written_where_a_word_comes_only_early_in_a_long_file(write):
    text = "code,town\nnone,a\n" + "01,a\n1,a\n" * 250_000
    counts = read_counts(write(text), "code")
    assert (counts.labels, counts.values) == (("none", "01", "1"), (1, 250_000, 250_000))


def test_groups_that_come_late_in_a_long_file(write):
    text = "drink,site\n" + "tea,south\n" * 400_000 + "milk,north\n" * 2
    assert read_counts(write(text), "drink", by="site").rows == ((2, 0), (0, 400_000))


def test_a_weight_column_and_a_recurring_heading_are_noted(write):
    text = "id,drink,weight\n1,tea,0.5\n2,tea,1.5\nid,drink,weight\n3,coffee,1\n"
    assert read_counts(write(text), "drink", ignore_weights=True).notes == (
        "The weights in 'weight' were ignored, so the shares are unweighted.",
        "The heading 'drink' recurs, and was counted as an answer.",
    )


def test_a_row_that_spills_far_down_the_file_is_found_by_its_line(write, refusal):
    text = "Title\n\nid,phone\n" + "1,x\n" * 300 + "2,y,z,z,z\n"
    assert "Line 304 has 5 cells" in refusal(read_counts, write(text), "phone")


def test_a_padded_cell_far_down_the_file(write):
    text = "id,drink\n" + "1,tea\n" * 60_000 + '2, "milk, hot"\n , \n'
    counts = read_counts(write(text), "drink")
    assert (counts.labels, counts.values, counts.notes) == (("milk, hot", "tea"), (1, 60_000), ())

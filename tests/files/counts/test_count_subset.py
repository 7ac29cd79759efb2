import pytest

from conjucheck.base.errors import InputError
from conjucheck.files import read_counts

ANSWERS = "drink,site,year\ntea,north,1\nTea,North,2\ncoffee,south,1\nunsure,north,1\ntea,east,2\n"


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ({"Dept": "A"}, ((512, 313), (89, 19))),
        ({"dept": " a", "DEPT": ["B"]}, ((865, 520), (106, 27))),
        ({"Dept": "F", "Gender": "female"}, ((24, 317),)),
    ],
)
def test_berkeley_admissions_within_departments(data, where, rows):
    counts = read_counts(data / "ucb.csv", "Admit", by="Gender", where=where)
    assert counts.rows == rows
    assert "left out" in counts.notes[-1]


def test_answers_keep_their_categories_and_lose_empty_groups(write):
    counts = read_counts(write(ANSWERS), "drink", by="site", where={"year": "1"}, drop="UNSURE")
    assert (counts.labels, counts.groups) == (("coffee", "tea"), ("north", "south"))
    assert counts.rows == ((0, 1), (1, 0))
    assert "'east'" in " ".join(counts.notes)
    counts = read_counts(write(ANSWERS), "drink", where={"site": "north"}, count_column="none")
    assert counts.values == (0, 2, 1)
    assert "'coffee'" in " ".join(counts.notes)


@pytest.mark.parametrize(
    "text", ["a,b,c\n1,2,3\n", "label,n\na,1\nb,2\nc,3\nTotal,6\n", "answer\na\nb\nc\nc\nb\nc\n"]
)
def test_an_answer_is_dropped_from_every_shape_of_table(write, text):
    counts = read_counts(write(text), drop=["b"])
    assert (counts.labels, counts.values) == (("a", "c"), (1, 3))


def test_letter_case_tells_genotypes_apart(write):
    path = write("type,n\nAA,1\nAa,2\naa,3\n")
    assert read_counts(path, where={"type": ["AA", "aa"]}).values == (1, 3)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"where": {"Faculty": "A"}}, "'Gender', 'Dept'"),
        ({"where": {"Dept": "G"}}, "'E', 'F'"),
        ({"where": {"Freq": "512"}}, "holds the counts"),
        ({"drop": "Waiting"}, "'Admitted', 'Rejected'"),
        ({"drop": ["Admitted", "Rejected"]}, "No row is left"),
    ],
)
def test_what_is_not_in_the_file_is_refused(data, options, said):
    with pytest.raises(InputError, match=said):
        read_counts(data / "ucb.csv", "Admit", **options)

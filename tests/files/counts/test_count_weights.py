import pytest

from conjucheck import cli
from conjucheck.base.errors import InputError
from conjucheck.files import read_counts

ANSWERS = "id,drink,site,{}\n1,tea,a,1\n2,tea,a,3\n3,milk,b,1\n4,tea,a,1\n"
HEADINGS = (
    "weight Weights wt wgt pweight survey_weight WEIGHT_W123 finalWeight pspwght anweight PWGTP "
    "_LLCPWT WTMEC2YR wtssall perwt weight2"
)


def counted(path, **options):
    counts = read_counts(path, **options)
    return dict(zip(counts.labels, counts.values, strict=True))


@pytest.mark.parametrize("heading", HEADINGS.split())
def test_weights_must_be_waived(write, heading):
    path = write(ANSWERS.format(heading))
    with pytest.raises(InputError, match=f"'{heading}'.*--ignore-weights"):
        read_counts(path, "drink")
    assert counted(path, column="drink", ignore_weights=True) == {"tea": 3, "milk": 1}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("drink,n,weight\ntea,3,0.4\nmilk,1,1.7\n", {}),
        ("drink,cups,weight\ntea,3,0.4\nmilk,1,1.7\n", {}),
        ("drink,cups,weight\ntea,3,0.4\nmilk,1,1.7\n", {"count_column": "cups"}),
        ("drink,site,n,wt\ntea,a,3,0.4\nmilk,b,1,1.7\n", {"column": "drink", "by": "site"}),
        ("drink,weight\ntea,1\ntea,2\ntea,\nmilk,1\n", {"column": "drink", "count_column": "none"}),
        ("tea,milk,weight\n3,1,0.8\n", {}),
    ],
)
def test_weights_in_every_shape_of_table(write, text, options):
    with pytest.raises(InputError, match="--ignore-weights"):
        read_counts(write(text), **options)
    assert counted(write(text), **options, ignore_weights=True) == {"tea": 3, "milk": 1}


def test_weights_are_not_taken_for_the_counts_unasked(write, refusal):
    assert "--count-column" in refusal(read_counts, write("drink,weight\ntea,3\nmilk,1\n"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"column": "weight", "count_column": "none"}, {"1": 3, "3": 1}),
        ({"column": "drink", "by": "weight"}, {"tea": 3, "milk": 1}),
        ({"column": "drink", "count_column": "weight"}, {"tea": 5, "milk": 1}),
    ],
)
def test_naming_the_column_settles_it(write, options, expected):
    path = write(ANSWERS.format("weight"))
    assert counted(path, **options) == expected
    with pytest.raises(InputError, match="no unused column of weights"):
        read_counts(path, **options, ignore_weights=True)


@pytest.mark.parametrize("heading", ["weight_kg", "overweight", "height", "growth", "WTP"])
def test_other_columns_are_no_weights(write, heading):
    assert counted(write(ANSWERS.format(heading)), column="drink") == {"tea": 3, "milk": 1}


def test_weight_as_a_category_or_a_question(write):
    assert counted(write("price,weight\n3,1\n")) == {"price": 3, "weight": 1}
    assert counted(write("drink,weight\ntea,low\ntea,high\n"), column="drink") == {"tea": 2}


def test_the_flag_is_never_without_effect(write, data, capfd):
    options = ["exact", "--ignore-weights"]
    assert cli.run([*options, "--data", str(write(ANSWERS.format("wt"))), "--column", "drink"]) == 0
    assert cli.run([*options, "--data", str(data / "phones.csv")]) == 2
    assert cli.run([*options, "--counts", "3,4"]) == 2
    assert "--ignore-weights says how to read a file" in capfd.readouterr().err

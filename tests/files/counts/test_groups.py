"""A table of counts by group."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from conjucheck.base.errors import InputError
from conjucheck.files import Counts, read_counts

BY_SITE = "drink,site,n\ntea,south,20\ncoffee,south,90\ntea,north,30\ncoffee,north,10\n"
by_site = partial(read_counts, column="drink", by="site")


def test_rows_with_counts_keep_their_order(write):
    assert by_site(write(BY_SITE)) == Counts(
        ("tea", "coffee"),
        (50, 100),
        notes=("The counts in 'n' were added up by 'drink' and 'site'.",),
        groups=("south", "north"),
        rows=((20, 90), (30, 10)),
    )


def test_without_by_there_are_no_groups(write):
    counts = read_counts(write(BY_SITE), "drink")
    assert (counts.values, counts.groups, counts.rows) == ((50, 100), (), ())


def test_answers_are_merged_across_groups_and_blanks_are_left_out(write):
    text = "site,drink\nSouth,tea\nnorth,Tea\nsouth.,tea\nSouth,milk\n,tea\nwest,\n,\n"
    assert by_site(write(text)) == Counts(
        ("milk", "tea"),
        (1, 3),
        ordered=False,
        notes=(
            "The answers 'tea', 'Tea' were counted together as 'tea'.",
            "1 blank answer was left out.",
            "The groups 'South', 'south.' were counted together as 'South'.",
            "1 answer with a blank group was left out.",
        ),
        groups=("north", "South", "west"),
        rows=((0, 1), (1, 2), (0, 0)),
        groups_ordered=False,
    )


@pytest.fixture
def answers():
    rng = np.random.default_rng(3)
    levels = {"drink": ["tea", "milk", "juice"], "site": [2, 10, 31], "sex": ["f", "m"]}
    return pd.DataFrame({name: rng.choice(each, 400) for name, each in levels.items()})


def with_margins(answers, name):
    for column in answers:
        answers = pd.concat([answers, answers.assign(**{column: name})])
    return answers.astype(str).value_counts().reset_index()


@pytest.mark.parametrize(
    "shape",
    [
        lambda answers: answers,
        lambda answers: answers.value_counts().reset_index(),
        lambda answers: with_margins(answers, "Sum"),
        lambda answers: with_margins(answers, "All"),
    ],
)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_every_shape_agrees_with_a_cross_tabulation(tmp_path, answers, shape, suffix):
    frame, path = shape(answers), tmp_path / f"drinks.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
    counts = by_site(path)
    expected = pd.crosstab(answers.site.astype(str), answers.drink)
    read = pd.DataFrame(counts.rows, counts.groups, counts.labels)
    assert read.to_dict() == expected.to_dict()
    assert dict(zip(counts.labels, counts.values, strict=True)) == expected.sum().to_dict()


@pytest.mark.parametrize(
    ("ending", "note"),
    [
        ("Total,,150\n", "The total of 150 on line 6 was left out."),
        ("Total,Total,150\n", "The total of 150 on line 6 was left out."),
        (",Total,150\n", "The total of 150 on line 6 was left out."),
        ("tea,,7\n", "A count of 7 with a blank group was left out."),
    ],
)
def test_rows_that_belong_to_no_group(write, ending, note):
    counts = by_site(write(BY_SITE + ending))
    assert (counts.values, counts.rows) == ((50, 100), ((20, 90), (30, 10)))
    assert counts.notes[1:] == (note,)


def test_a_level_that_holds_half_by_chance_is_no_margin(write):
    counts = by_site(write("drink,site,remark,n\ntea,All,,5\nmilk,a,hot,3\nmilk,b,cold,2\n"))
    assert (counts.groups, counts.rows) == (("All", "a", "b"), ((5, 0), (0, 3), (0, 2)))


def test_numbered_groups_are_in_order_of_number(write):
    counts = by_site(write("drink,site\ntea,10.0\ntea,2.0\nmilk,\nmilk,2.0\n"))
    assert (counts.groups, counts.rows) == (("2", "10"), ((1, 1), (0, 1)))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (BY_SITE, {"by": "Drink"}, "--column and --by both name 'drink'"),
        (BY_SITE, {"by": "n"}, "--by names 'n', which holds the counts"),
        (BY_SITE, {"count_column": "site"}, "--by names 'site', which holds the counts"),
        (BY_SITE, {"by": "town"}, "no column 'town'"),
        (BY_SITE + "tea,Total,51\n", {}, "not the sum of the others"),
        ("drink,site,cups\ntea,a,5\nmilk,b,7\njuice,c,2\n", {}, "--count-column 'cups'"),
        ("drink,site\ntea,\nmilk,\n", {}, "every group is blank"),
        ("drink,site\ntea,north\nmilk,north\ntea,nor", {}, "'nor', looks cut off"),
        (
            "drink,site\n" + "".join(f"d{k},s{k}\n" for k in range(317)),
            {},
            "317 categories in each of 317 groups is past the limit of 100,000",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals_name_the_cause(write, refusal, text, options, cause):
    assert cause in refusal(partial(by_site, **options), write(text))


def test_by_needs_a_column(write):
    with pytest.raises(InputError, match="name the column of answers with --column"):
        read_counts(write(BY_SITE), by="site")

"""Imitations of what R and survey tools write, and the options that settle a doubt."""

import csv
import io
import json
import re
import shlex
import struct
from itertools import product
from zipfile import ZipFile

import openpyxl
import pytest

from conjucheck import cli

DRINKS = {"tea": 50, "coffee": 100}
BY_SITE = "tea,north,30\ncoffee,north,10\ntea,south,20\ncoffee,south,90\n"


@pytest.fixture
def exact(write, capfd):
    """Run the command on a file, and return its counts in order, or else its refusal."""

    def exact(content, options=""):
        path = write(content) if isinstance(content, str | bytes) else content
        status = cli.run(["exact", "--json", "--data", str(path), *shlex.split(options)])
        out, err = capfd.readouterr()
        if status:
            assert status == 2
            return " ".join(err.split())
        exact.notes = json.loads(out)["notes"]
        return {row["name"]: row["count"] for row in json.loads(out)["categories"]}

    return exact


def written(rows, **options):
    csv.writer(text := io.StringIO(), **options).writerows(rows)
    return text.getvalue()


def r_table(levels, count):
    """Imitate write.csv of a table: row names, the first factor running fastest, and Freq."""
    cells = [cell[::-1] for cell in product(*reversed(levels.values()))]
    rows = [[str(number), *cell, count(*cell)] for number, cell in enumerate(cells, start=1)]
    return written([["", *levels, "Freq"], *rows], quoting=csv.QUOTE_NONNUMERIC)


HAIR = {"Hair": ["Black", "Red"], "Eye": ["Brown", "Blue", "Hazel"], "Sex": ["Male", "Female"]}
SHIP = {"Class": ["1st", "Crew"], "Age": ["Child", "Adult"], "Survived": ["No", "Yes"]}
ADMISSIONS = {"Admit": ["Admitted", "Rejected"], "Dept": list("ABN"), "Year": ["1973", "1974"]}


@pytest.mark.parametrize(
    ("levels", "column", "expected"),
    [
        (HAIR, "Hair", {"Black": 6 * 5, "Red": 6 * 3}),
        (HAIR, "eye", {"Brown": 16, "Blue": 16, "Hazel": 16}),
        (SHIP, "Survived", {"No": 14, "Yes": 14}),
        (ADMISSIONS, "Dept", {"A": 32, "B": 32, "N": 32}),
        (ADMISSIONS, "Year", {"1973": 48, "1974": 48}),
    ],
)
def test_a_table_of_several_factors_is_summed(exact, levels, column, expected):
    text = r_table(levels, lambda first, *_: len(first))
    assert list(exact(text, f"--column {column}").items()) == list(expected.items())
    assert exact.notes == [f"The counts in 'Freq' were added up by {column.title()!r}."]
    assert "--column" in exact(text)


def test_margins_are_not_counted_again(exact):
    levels = {"drink": ["tea", "coffee", "Sum"], "site": ["north", "south", "west", "Sum"]}
    text = r_table(
        levels, lambda d, s: {"tea": 1, "coffee": 4, "Sum": 5}[d] * (3 if s == "Sum" else 1)
    )
    assert exact(text, "--column drink") == {"tea": 3, "coffee": 12}
    assert exact(text, "--column site") == {"north": 5, "south": 5, "west": 5}


@pytest.mark.parametrize("first", [0, 1, 2])
@pytest.mark.parametrize("heading", ['""', '"id"'])
def test_numbers_as_labels_are_not_taken_for_row_numbers(exact, first, heading):
    text = r_table({"sixes": [str(first + k) for k in range(11)]}, lambda k: 7 * int(k))
    expected = {str(first + k): 7 * (first + k) for k in range(11)}
    assert exact(text.replace('""', heading)) == expected


@pytest.mark.parametrize("heading", ["n", "Freq", "COUNT"])
def test_counts_beside_the_named_column_are_used(exact, heading):
    assert exact(f"drink,site,{heading}\n{BY_SITE}", "--column drink") == DRINKS


SURVEY_MONKEY = [
    ["Respondent ID", "Start Date", "Which drink?", "Which snacks?", "", "Why?"],
    ["", "", "Response", "Nuts", "Fruit", "Open-Ended Response"],
    [114001, "3/1/2026", "tea", "Nuts", "", "Warm,\nand cheap"],
    [114002, "3/1/2026", "coffee", "", "Fruit", ""],
    [114003, "3/2/2026", "tea", "", "", ""],
]
QUALTRICS = [
    ["StartDate", "Progress", "Which drink?"],
    ["Start Date", "Progress", "Think of today.\n\nWhich drink, if any?"],
    ['{"ImportId":"startDate","timeZone":"Z"}', '{"ImportId":"progress"}', '{"ImportId":"QID1"}'],
    *(["2026-03-01 10:00", 100, drink] for drink in ("tea", "coffee", "tea")),
]
CHOICES_LAST = [["id", "Which drink?", "snacks", ""], ["", "", "nuts", "fruit"]] + [
    [number, drink, "", "fruit"] for number, drink in enumerate(["tea", "coffee", "tea"], start=1)
]


@pytest.mark.parametrize(
    "rows", [SURVEY_MONKEY, [row[::-1] for row in SURVEY_MONKEY], QUALTRICS, CHOICES_LAST]
)
@pytest.mark.parametrize("as_workbook", [False, True])
def test_further_rows_of_headings_are_no_answers(exact, tmp_path, rows, as_workbook):
    content = workbook(tmp_path, rows) if as_workbook else written(rows)
    assert exact(content, "--column 'Which drink?'") == {"coffee": 1, "tea": 2}
    assert exact.notes[0] == "Line 2, with more headings, was left out."
    assert not any("blank" in note for note in exact.notes)


@pytest.mark.parametrize(
    ("content", "options", "readings"),
    [
        (
            "phone,2020\nx,3\ny,4\n",
            "",
            {
                "--count-column 2020": {"x": 3, "y": 4},
                "--skip-rows 0": {"phone": 2020, "x": 3, "y": 4},
            },
        ),
        (
            "2020,phone\n3,x\n4,y\n",
            "",
            {
                "--count-column 2020": {"x": 3, "y": 4},
                "--skip-rows 0": {"phone": 2020, "x": 3, "y": 4},
            },
        ),
        (
            "yes,0\nno,20\nunsure,5\n",
            "",
            {
                "--count-column 0": {"no": 20, "unsure": 5},
                "--skip-rows 0": {"yes": 0, "no": 20, "unsure": 5},
            },
        ),
        (
            f"drink,site,people\n{BY_SITE}",
            "--column drink",
            {"--count-column 'people'": DRINKS, "--count-column none": {"tea": 2, "coffee": 2}},
        ),
        (
            "drink,year,sold\ntea,2019,30\ncoffee,2019,10\ntea,2020,20\ncoffee,2020,90\n",
            "--column drink",
            {"--count-column 'sold'": DRINKS, "--count-column none": {"tea": 2, "coffee": 2}},
        ),
        (
            "n,drink\n1,tea\n2,tea\n3,coffee\n",
            "--column drink",
            {
                "--count-column 'n'": {"tea": 3, "coffee": 3},
                "--count-column none": {"tea": 2, "coffee": 1},
            },
        ),
        (
            "id,drink\n,Antwort\nA,tea\nB,tea\nC,coffee\n",
            "--column drink",
            {
                "--skip-rows 2-2": {"tea": 2, "coffee": 1},
                "--skip-rows 0": {"tea": 2, "coffee": 1, "Antwort": 1},
            },
        ),
        (
            'V1,Q1\nAge,"Which\ndrink?"\n31,tea\n45,tea\n22,coffee\n',
            "--column Q1",
            {"--skip-rows 2-3": {"tea": 2, "coffee": 1}},
        ),
        ("tea\ncoffee\ntea\n", "", {"--column 'tea'": {"tea": 1, "coffee": 1}}),
        (
            "a;n\nthé;3\ncafé;4\n".encode("cp1252"),
            "",
            {"--encoding windows-1252": {"thé": 3, "café": 4}},
        ),
        (
            "a\tn\r\nthé\t3\r\n茶\t4".encode("utf-16"),
            "",
            {"--encoding utf-16": {"thé": 3, "茶": 4}},
        ),
    ],
)
def test_a_refusal_names_options_that_settle_it(exact, content, options, readings):
    refusal = exact(content, options)
    for option, counts in readings.items():
        assert option in refusal
        assert exact(content, f"{options} {option}") == counts


@pytest.mark.parametrize(
    ("text", "named", "options", "expected"),
    [
        ("id,stars\n1,5\n2,3\n3,5\n", "--column", "--column stars", {"3": 1, "5": 2}),
        ("guest,stars\n1,5\n2,3\n3,5\n", "--column", "--column stars", {"3": 1, "5": 2}),
        ("face,rolls\n1,10\n2,12\n", "--count-column", "--count-column rolls", {"1": 10, "2": 12}),
        ("a,2019,2020\nx,1,2\ny,3,4\n", "--count-column", "--count-column 2020", {"x": 2, "y": 4}),
        ("code,name,n\nT,tea,3\nM,milk,4\n", "--column", "--column name", {"tea": 3, "milk": 4}),
        ("X,kids,Freq\n1,0,30\n2,1,50\n", "--column", "--column kids", {"0": 30, "1": 50}),
        ("Tea, or not\na,b\nx,3\ny,4\n", "'b' for 'a'", "--skip-rows 1", {"x": 3, "y": 4}),
        ("a,n\nx,3\ny,4\nSource: us\n", "Line 4", "--skip-rows 4-4", {"x": 3, "y": 4}),
    ],
)
def test_what_is_not_guessed_can_be_said(exact, text, named, options, expected):
    assert named in exact(text)
    assert exact(text, options) == expected


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("drink\ntea\ngreen tea\ntea\n", ""),
        ("drink\ntea\ngreen tea\ntea\n", "--column drink"),
        ("drink\ntea\nmilk\ngreen tea\ntea\n", "--skip-rows 3-3"),
        ('"drink"\n"1" "tea"\n"2" "green tea"\n"3" "tea"\n', "--column drink"),
        ('site drink\nnorth tea\nsouth "green tea"\nnorth tea\n', "--column drink"),
        ("id,drink,\n1,tea,x\n2,green tea,x\n3,tea,y\n", "--column drink"),
        ("name,drink,age\nAl,tea,30\nBo,green tea,41\nCy,tea,25\n", "--column drink"),
        ("drink,frequency\ntea,daily\ngreen tea,weekly\ntea,weekly\n", "--column drink"),
    ],
)
def test_one_row_per_answer(exact, text, options):
    assert exact(text, options) == {"green tea": 1, "tea": 2}
    assert not any("blank" in note for note in exact.notes)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("drink,percent\ntea,38\ncoffee,62\n", "", "percentages"),
        ("drink,vote_share\ntea,38\ncoffee,62\n", "--column drink", "percentages"),
        ("id,drink,cups\n7,tea,2\n8,juice,3\n9,tea,1\n", "--column 2", "no column '2'"),
        ("name,drink\nAl,tea\nBo,juice\nCy,milk\n", "--column juice", "no column 'juice'"),
        ("who,drink,\n1,tea,x\n2,tea,x\n3,milk,y\n", "--column drink", "Head every column"),
        (",drink,Freq\n1,,3\n2,,4\n", "", "no column of labels"),
        ("phone,0.0\nx,3\ny,4\n", "", "could be a header"),
        ("a,n\nx,3\ny,4\n", "--count-column m", "no column 'm'"),
        ("a,n\nx,3\ny,4\n", "--count-column a", "not a number"),
        ("a,n\nx,3\ny,4\n", "--count-column n --column n", "both name"),
        ("a,n\nx,3\ny,4\n", "--count-column none", "--column"),
        ("a,n\nx,3\ny,4\n", "--encoding klingon", "'klingon'"),
        ("a,n\nx,3\ny,4\n", "--encoding rot13", "'rot13'"),
        ("a,n\nx,3\ny,4\n", "--skip-rows 9-9", "past the last line"),
        ("a,n\nx,3\ny,4\n", "--skip-rows 3", "empty"),
        *(("a,n\nx,3\n", f"--skip-rows={bad}", "such as 2-3") for bad in ("-1", "3-2", "2,3", "x")),
    ],
)
def test_refusals(exact, text, options, cause):
    refusal = exact(text, options)
    assert isinstance(refusal, str)
    assert cause in refusal


@pytest.mark.parametrize("option", ["--column", "--count-column", "--skip-rows", "--encoding"])
def test_an_option_for_a_file_needs_the_file(capfd, option):
    assert cli.run(["exact", "--counts", "3,4", option, "1"]) == 2
    assert re.search(f"{option} says how to read a file", capfd.readouterr().err)


def workbook(folder, rows, stray_sheet=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if stray_sheet is not None:
        sheet = book.active if stray_sheet == "same" else book.create_sheet("Notes", stray_sheet)
        sheet["D1"], sheet["XFD1048576"] = None if stray_sheet == "same" else "Notes", "x"
    book.save(path := folder / "book.xlsx")
    return path


@pytest.mark.parametrize("sheet", [0, 1, "same"])
def test_a_stray_cell_in_the_last_corner_of_a_sheet(exact, tmp_path, sheet):
    """Held densely, such a sheet would take 550 GB."""
    path = workbook(tmp_path, [("drink", "count"), *DRINKS.items()], sheet)
    assert "as far as row 1,048,576 and column 16,384" in exact(path)


def test_a_stray_cell_is_found_where_the_sheet_states_no_extent(exact, tmp_path):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [[None] * 16_000 + ["x"], *[["tea"]] * 1000]:
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert "row 1,001" in exact(path)


FAR_ODS = """<t:table xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0">
<t:table-row t:number-rows-repeated="89999"><t:table-cell t:number-columns-repeated="16384"/>
</t:table-row><t:table-row><t:table-cell t:number-columns-repeated="999"/>
<t:table-cell value-type="string"/></t:table-row></t:table>"""
FAR_XLSB = b"\x81\x01\x00\x94\x01\x10" + struct.pack("<4I", 0, 89_999, 0, 999)


@pytest.mark.parametrize(
    ("member", "content"),
    [("content.xml", FAR_ODS), ("xl/worksheets/sheet1.bin", FAR_XLSB)],
    ids=["ods", "xlsb"],
)
def test_a_stray_cell_in_other_kinds_of_workbook(exact, tmp_path, member, content):
    with ZipFile(path := tmp_path / "book", "w") as archive:
        archive.writestr(member, content)
    assert "row 90,000 and column 1,000" in exact(path)


def test_a_nearer_stray_cell_and_far_formatting_are_left_out(exact, tmp_path):
    book = openpyxl.load_workbook(path := workbook(tmp_path, [("a", "n"), *DRINKS.items()]))
    book.active["Z5000"] = "x"
    book.active["XFD1048576"].number_format = "0.0"
    book.save(path)
    assert exact(path) == DRINKS
    assert exact.notes == ["A lone cell on line 5000 was left out."]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("y,-4", "Line 5: the count"), ("y,4,4,4,4", "Line 5 has 5"), ('"y,4', "Line 5 opens")],
)
def test_a_cell_that_spans_lines_does_not_shift_the_line_of_an_error(exact, row, cause):
    assert cause in exact(f'a,n\n"tea,\nhot",3\nx,1\n{row}\n')


def test_options_on_a_workbook(exact, tmp_path):
    path = workbook(tmp_path, [("Sold", "in spring"), ("drink", "cups"), *DRINKS.items()])
    assert exact(path, "--skip-rows 1") == DRINKS
    assert "Leave out --encoding" in exact(path, "--skip-rows 1 --encoding utf-8")

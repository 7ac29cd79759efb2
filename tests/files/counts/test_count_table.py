import openpyxl
import pytest

from conjucheck.base.limits import MAX_CATEGORIES
from conjucheck.files import read_counts

PHONES = {"iPhone": 180, "Android": 230, "Windows": 62, "Other": 41}
ROWS = "iPhone,180\nAndroid,230\nWindows,62\nOther,41\n"
CLEAN = "phone,count\n" + ROWS


def pairs(counts):
    return list(zip(counts.labels, counts.values, strict=True))


@pytest.mark.parametrize(
    "name",
    [
        "phones",
        "phones-wide",
        "r-table",
        "r-table-semicolons",
        "r-table-with-sum",
    ],
)
def test_files_from_r_and_pandas(data, name):
    counts = read_counts(data / f"{name}.csv")
    assert dict(pairs(counts)) == PHONES
    assert counts.ordered


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").rstrip(),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", " ; "),
        CLEAN.replace("\n", ",\n") + ",,\n\n",
        CLEAN.replace("Android", "\n  \nAndroid"),
        CLEAN.replace(",", ";").replace("180", "180,0").replace("230", "2,3e2"),
        "Phones, spring survey\nAsked,513\n\n" + CLEAN,
        "Phones,\n,\nphone,people\n" + ROWS,
        CLEAN + "Total,513\n",
        CLEAN + "All,513\n",
        CLEAN + ",513\n",
        CLEAN + ",7\n",
        "N,phone\n180,iPhone\n230,Android\n62,Windows\n41,Other\n",
        '"Var1" "Freq"\n"1" "iPhone" 180\n"2" "Android" 230\n"3" "Windows" 62\n"4" "Other" 41\n',
        "a,b,\n180,iPhone,1\n230,Android,2\n62,Windows,3\n41,Other,4\n",
        ",a,b\n7,iPhone,180\n2,Android,230\n9,Windows,62\n4,Other,41\n",
        "a,b,%\niPhone,180,35\nAndroid,230,45\nWindows,62,12\nOther,41,8\n",
        "a,n,Remarks\niPhone,180,new\nAndroid,230,\nWindows,62,late\nOther,41,\n",
        ",iPhone,Android,Windows,Other\n0,180,230,62,41\n",
        "phone,iPhone,Android,Windows,Other,Total\ncount,180,230,62,41,513\n",
    ],
)
def test_ordinary_forms_give_the_same_counts(write, text):
    assert pairs(read_counts(write(text))) == list(PHONES.items())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,n\nNone,3\nNA,4\n", {"None": 3, "NA": 4}),
        ("face,count\n1,10\n2,12\n3,0\n", {"1": 10, "2": 12, "3": 0}),
        (",x\n0,10\n1,12\n2,9\n", {"0": 10, "1": 12, "2": 9}),
        ("1,2,3\n10,12,9\n", {"1": 10, "2": 12, "3": 9}),
        (",2020\nx,3\ny,4\n", {"x": 3, "y": 4}),
        ("a,1\nb,2\nc,3\n", {"a": 1, "b": 2, "c": 3}),
        ("kids,homes\n0,30\n1,50\n2+,4\n", {"0": 30, "1": 50, "2+": 4}),
        ("30,1\n50,2\n4,More\n", {"1": 30, "2": 50, "More": 4}),
        ("Y,N\n10,20\n", {"Y": 10, "N": 20}),
        ("yes,10\nno,20\n", {"yes": 10, "no": 20}),
        ("answer,count\nyes,10\n", {"yes": 10}),
        ("a,n\nSome,3\nNone,4\nAll,5\n", {"Some": 3, "None": 4, "All": 5}),
        ("type,n\nAA,3\nAa,4\naa,5\n", {"AA": 3, "Aa": 4, "aa": 5}),
        ('a,n\nx,"1,234"\ny,5 000\nz,1.234.567\n', {"x": 1234, "y": 5000, "z": 1234567}),
        ("a,n\nx,1e12\ny,999999999999\n", {"x": 10**12, "y": 10**12 - 1}),
        ('a,n\n"Yes, often",3\nCafe\u0301,4\n', {"Yes, often": 3, "Caf\u00e9": 4}),
    ],
)
def test_awkward_labels_and_numbers(write, text, expected):
    assert pairs(read_counts(write(text))) == list(expected.items())


def test_what_is_left_out_is_noted(write):
    assert read_counts(write(CLEAN)).notes == ()
    assert read_counts(write("Survey\n" + CLEAN + ",7\nSum,520\n")).notes == (
        "Line 1, above the table, was left out.",
        "The total of 520 on line 8 was left out.",
        "A count of 7 with a blank label was left out.",
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("62", "-62"), "Line 4: the count '-62' for 'Windows' is negative"),
        (CLEAN.replace("62", "6.5"), "Line 4: the count '6.5' for 'Windows' is not a whole"),
        (CLEAN.replace("180", ""), "Line 2: the count '' for 'iPhone' is missing"),
        (CLEAN.replace("180", "NA"), "Line 2: the count 'NA' for 'iPhone' is missing"),
        (ROWS.replace("180", "NA"), "Line 1: the count 'NA' for 'iPhone' is missing"),
        (CLEAN.replace("62", "many"), "'many' for 'Windows' is not a number"),
        (CLEAN.replace("62", "1e999"), "past the limit"),
        ("a,n\nx,9e12\ny,9e12\n", "past the limit"),
        (CLEAN.replace("180", "1.180"), "could be a decimal or 1180"),
        (CLEAN.replace("180", "1,180"), "Line 2 has 3 cells"),
        ("a,count\nx,1,180\ny,2,300\n", "Line 2 has 3 cells"),
        ("a,n\nx,0.25\ny,0.75\n", "'0.25' for 'x' is a proportion"),
        ("a,n\nx,25%\ny,75%\n", "'25%' for 'x' is a proportion"),
        (CLEAN + "android,3\n", "Line 6: the label 'android' repeats 'Android' on line 3"),
        (CLEAN + "Total,500\n", "not the sum of the others, 513"),
        ("a,b,c\n1,,3\n", "for 'b' is missing"),
        ("phone,2019 sales,2020 sales\nx,5,6\ny,7,9\n", "which of"),
        ('"","x"\n"1","iPhone"\n"2","Android"\n', "--column"),
        ("Windows,0\niPhone,180\nAndroid,230\n", "could be a header"),
        ("guest,stars\n1,5\n2,3\n3,unsure\n", "which of"),
        ("180\n230\n", "no column of labels"),
        ("phone,count\n", "no counts"),
        ('count,phone\n180,iPhone\n230,"Andr', "Line 3 opens a quote"),
        ("", "empty"),
        ("\n \n", "empty"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("a,n\ncaf\u00e9,3\n".encode("latin-1"), "UTF-8"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_refusals_name_the_cause(write, refusal, content, cause):
    assert cause in refusal(read_counts, write(content))


def test_the_heading_0_from_pandas_must_be_named(data, refusal):
    assert "--count-column 0" in refusal(read_counts, data / "pandas-groupby.csv")
    assert dict(pairs(read_counts(data / "pandas-groupby.csv", count_column="0"))) == PHONES


def test_proportions_from_r_are_refused(data, refusal):
    assert "proportion" in refusal(read_counts, data / "r-proportions.csv")


def test_paths_that_are_not_files(tmp_path, refusal):
    assert "No such file" in refusal(read_counts, tmp_path / "absent.csv")
    assert "folder" in refusal(read_counts, tmp_path)


def test_too_many_categories(write, refusal):
    text = "".join(f"c{number},5\n" for number in range(MAX_CATEGORIES + 1000))
    assert "past the limit" in refusal(read_counts, write(text))


def test_workbook_with_a_cover_sheet_and_a_margin(tmp_path, refusal):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Spring survey"])
    sheet = workbook.create_sheet("Phones")
    for row in [(), ("phone", "count"), *PHONES.items()]:
        sheet.append([None, *row])
    workbook.save(path := tmp_path / "survey.xlsx")
    counts = read_counts(path)
    assert pairs(counts) == list(PHONES.items())
    assert counts.notes == ("Only the sheet 'Phones' was read.",)

    sheet["C4"] = -1
    workbook.save(path)
    assert "Sheet 'Phones': Line 4: the count '-1'" in refusal(read_counts, path)

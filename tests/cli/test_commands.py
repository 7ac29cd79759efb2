import json
import shlex
import sys
from pathlib import Path

import pytest

from conjucheck import cli

DATA = Path(__file__).parents[1] / "data"
STAN = " ".join(f"{DATA}/cmdstan-phones-{chain}.csv" for chain in range(1, 5))
ANSWERS = f"--data {DATA}/one-row-per-answer.csv --column phone"
PRIOR = "iPhone=15,Android=15,Windows=10,Other=10"
MINE = "--sampler tests.samplers_under_test"


@pytest.fixture
def run(capfd):
    def run(command):
        status = cli.run(shlex.split(command))
        return status, *capfd.readouterr()

    return run


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    "problem",
    [
        "--problem phones",
        "--counts 180,230,62,41 --prior 15,15,10,10",
        "--counts '180, 230, 62, 41' --prior-mean 0.3,0.3,0.2,0.2 --prior-size 50",
        "--counts iPhone=180,Android=230,Windows=62,Other=41 --prior Other=10,Windows=10,"
        "Android=15,iPhone=15",
        f"--data {DATA}/phones.csv --prior 15,15,10,10",
        f"{ANSWERS} --prior {PRIOR.lower()}",
    ],
)
def test_exact_gives_the_reference_values_however_the_problem_is_posed(problem, run):
    status, out, _ = run(f"exact {problem} --json")
    document = strict(out)
    android = document["categories"][1]
    assert (status, document["schema"], android["count"], android["prior"]) == (0, 1, 230, 15)
    assert document["log_evidence"] == pytest.approx(-17.379389814705, abs=1e-10)
    found = [android["mean"], android["sd"] ** 2, *android["eti"], *android["hdi"]]
    reference = [0.4351687389, 4.3581011983e-4, 0.39448634, 0.47628745, 0.39433379, 0.47613267]
    assert found == pytest.approx(reference, rel=2e-8)
    assert android["prob_largest"] == pytest.approx(0.991541476992, abs=1e-11)


def test_a_category_only_in_the_prior_has_count_0(run):
    document = strict(run(f"exact {ANSWERS} --prior {PRIOR},Nokia=1 --json")[1])
    assert [document["categories"][-1][key] for key in ("name", "count")] == ["Nokia", 0]
    assert "7 blank" in document["notes"][0]


def test_exact_stays_short_for_10_000_categories(run):
    status, out, _ = run(f"exact --counts {','.join(['100000000'] * 10_000)}")
    assert status == 0
    assert len(out.splitlines()) < 55
    assert max(map(len, out.splitlines())) <= 80


def test_questions_may_name_groups_and_labels_with_signs(run):
    command = "exact --counts young=5,mid=3,65+=1 --group old=65++mid --exceeds old,young"
    answers = strict(run(f"{command} --ratio young,65+ --json")[1])["answers"]
    exact = {answer["question"]: answer["exact"] for answer in answers}
    assert exact["old: mean"] == exact["P(old > young)"] == pytest.approx(0.5)
    assert (exact["young / 65+: mean"], exact["young / 65+: sd"]) == (6, None)


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("compare --problem phones --sampler exact --seed 1", 0),
        (f"compare --problem phones {MINE}:narrow --seed 1", 1),
        ("compare --problem phones --sampler exact --draws 5 --seed 1", 3),
        (f"check {STAN} --problem phones", 0),
        (f"check {STAN} {ANSWERS} --prior {PRIOR}", 0),
        (f"check {STAN} --data {DATA}/phones.csv", 1),
        (f"check {DATA}/CODAindex.txt {DATA}/CODAchain1.txt --problem phones", 0),
        (f"suite --problem tiny {MINE}:raises", 4),
        (f"calibrate --simulations 3 --jobs 1 {MINE}:raises", 4),
        ("calibrate --simulations 3 --jobs 1 --sampler exact --seed 1", 0),
        ("problems", 0),
    ],
)
def test_exit_statuses(command, status, run):
    found, out, _ = run(f"{command} --json")
    assert found == status
    assert strict(out)["schema"] == 1


def test_a_crash_in_compare_gives_no_document(run):
    status, out, err = run(f"compare --problem phones {MINE}:exits --seed 7 --json")
    assert (status, out) == (4, "")
    assert "crashed with seed 7" in err


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("exact", "no problem"),
        ("exact --counts 3,-1", "-1"),
        ("exact --counts 3,1.5", "1.5"),
        ("exact --counts 3,,1", "empty value"),
        ("exact --counts ''", "empty value"),
        ("exact --counts 3,nan", "missing"),
        ("exact --counts 0.3,0.7", "proportions"),
        ("exact --counts 1,000,20", "without a separator"),
        ("exact --counts 3", "two"),
        ("exact --counts a=3,a=1", "repeats the label 'a'"),
        ("exact --counts a=3,1", "Name every value"),
        ("exact --counts 1e14,1", "limit"),
        ("exact --counts 3,1 --prior 0", "not positive"),
        ("exact --counts 3,1 --prior 1,1,1", "3"),
        ("exact --counts a=3,b=1 --prior a=1,c=1", "'c'"),
        ("exact --counts 3,1 --prior uniform", "'flat'"),
        ("exact --counts 3,1 --prior-size 5", "--prior-mean"),
        ("exact --counts 3,1 --problem tiny", "each give a problem"),
        ("exact --counts 3,1 --ci-prob 95", "0.95"),
        ("exact --counts 3,1 --exceeds 1", "two names"),
        ("exact --counts 3,1 --html /no/such/folder/x.html", "Cannot write"),
        ("exact --counts 3,1 --no-such-option", "No such option"),
        (f"exact --data {DATA}/phones.csv --html {DATA}/phones.csv", "uses that file already"),
        (f"exact {ANSWERS} --prior 15,15,10,10", "no order"),
        (f"exact {ANSWERS} --prior iPhone=1,Android=1", "no value for"),
        ("compare --counts 3,1 --option draws=5", "--option draws"),
        ("compare --counts 3,1 --option target_acept=0.99", "Did you mean 'target_accept'?"),
        ("calibrate --option maxdepth=deep", "'maxdepth' is 'deep'"),
        ("compare --counts 3,1 --option nuts={[]:1}", "Give a dict"),
        ("compare --counts 3,1 --sampler smc --tune 10", "no warm-up"),
        ("compare --counts 3,1 --option k=0.7 --option k=0.8", "--option k is given twice"),
        ("compare --counts 3,1 --sampler exact --sampler slice", "--sampler is given 2 times"),
        ("exact --counts 3,1 --prior 1 --prior=2", "--prior is given 2 times"),
        (f"check {STAN} --problem phones --problem tiny", "--problem is given 2 times"),
        ("suite --seed 1 --seed 1 --seed 2", "--seed is given 3 times"),
        ("calibrate --draws 5 --draws 6", "--draws is given 2 times"),
        (f"check {STAN}", "no problem"),
        (f"check {STAN} {ANSWERS}", "settle the order"),
        (
            f"check {STAN} --data {DATA}/phones.csv --prior Other=1,iPhone=1,Android=1,Windows=1",
            "order",
        ),
        (f"check {STAN} --problem tiny", "cmdstan-phones-1.csv"),
        ("suite --problem nope", "no problem 'nope'"),
        ("suite --baseline nope.json", "nope.json"),
        ("calibrate --simulations 0", "simulations is 0"),
    ],
)
def test_bad_input_exits_2_with_the_cause(command, words, run):
    status, out, err = run(command)
    assert (status, out) == (2, "")
    assert words in err
    assert "Traceback" not in err


def test_a_saved_run_checks_again_with_no_other_option(run, tmp_path):
    first = strict(
        run(f"compare --problem phones --sampler exact --save {tmp_path}/r.nc --json")[1]
    )
    again = strict(run(f"check {tmp_path}/r.nc --json")[1])
    assert again == first | {"run": None}


def test_a_baseline_supplies_the_runs_but_never_code(run, tmp_path):
    baseline = tmp_path / "b.json"
    assert run(f"suite --problem tiny --sampler exact --seed 1 --output {baseline}")[0] == 0
    status, out, _ = run(f"suite --baseline {baseline} --seed 2 --json")
    assert (status, len(strict(out)["runs"])) == (0, 1)
    baseline.write_text(baseline.read_text().replace('"exact"', '"this:d"'))
    assert run(f"suite --baseline {baseline}")[0] == 2
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    "command",
    [
        "exact --problem tiny",
        "problems",
        "suite --problem tiny --sampler exact",
        "calibrate --problem binomial --sampler exact --simulations 5 --jobs 1",
    ],
)
def test_every_command_writes_a_page_with_the_command_that_repeats_it(command, run, tmp_path):
    run(f"{command} --html {tmp_path}/page.html")
    page = (tmp_path / "page.html").read_text()
    assert f"conjucheck {command}" in page
    assert ("--seed" in page) == ("--sampler" in command)


def test_counts_by_group(write, capsys):
    rows = "".join(
        f"{arm},{answer}\n" * n
        for arm, answer, n in [("B", "no", 3), ("A", "yes", 2), ("A", "No", 1)]
    )
    data = (
        f"--data {write('arm,answer' + chr(10) + rows)} --column answer --by arm --prior yes=4,no=6"
    )
    assert cli.run(f"exact {data} --json".split()) == 0
    found = json.loads(capsys.readouterr().out)["variables"]
    assert [(each["index"], each["count"], each["prior"]) for each in found] == [
        (["A", "yes"], 2, 4),
        (["A", "no"], 1, 6),
        (["B", "yes"], 0, 4),
        (["B", "no"], 3, 6),
    ]
    # Answers give the groups no order, so draws that only number them cannot be matched.
    draws = write("theta.1,theta.2\n0.4,0.3\n0.5,0.2\n", "draws.csv")
    assert cli.run(f"check {draws} {data}".split()) == 2
    assert "order of 'A', 'B'" in capsys.readouterr().err

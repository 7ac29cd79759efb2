"""The manual's links, its table of pages, and its claims about what each job takes."""

import re
from collections import Counter
from pathlib import Path

import pytest
from scipy import stats

import conjucheck as cc

ROOT = Path(__file__).parents[1]
DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *DOCS]
MAPPING = {"x": stats.norm()}
ONE_OF_EACH_FAMILY = "phones births midges eight-schools two-modes covariance coal wall"


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return not target.exists() or bool(anchor and anchor not in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if is_broken(link, page)] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.*?\]\(docs/(.*?)\)", prose(ROOT / "README.md"))
    assert sorted(listed) == sorted(page.name for page in DOCS)


def test_each_measured_table_stands_once_between_its_markers():
    markers = Counter(re.findall(r"(?m)^<!-- (.*) -->$", "".join(map(prose, DOCS))))
    names = {marker.lstrip("/") for marker in markers}
    assert markers == {marker: 1 for name in names for marker in (name, f"/{name}")}


@pytest.mark.parametrize("name", [*ONE_OF_EACH_FAMILY.split(), "mapping"])
def test_exact_check_compare_and_suite_take_every_problem(name):
    problem = MAPPING if name == "mapping" else cc.named_problem(name)
    run = {"draws": 500, "seed": 1, "progress": False}
    assert str(cc.exact(problem))
    result = cc.compare(problem, "exact", **run)
    assert cc.check(result.variables, problem).verdict == result.verdict == "pass"
    assert cc.suite(problems=[problem], samplers=["exact"], jobs=1, **run).verdict == "pass"


@pytest.mark.parametrize("name", ONE_OF_EACH_FAMILY.split())
def test_export_takes_every_built_in_family(name, tmp_path):
    cc.export(cc.named_problem(name), tmp_path)
    assert (tmp_path / "model.stan").exists()


def test_a_job_names_what_a_problem_lacks(tmp_path):
    with pytest.raises(cc.UnsupportedError, match="no PyMC model"):
        cc.compare(MAPPING, "pymc", progress=False)
    with pytest.raises(cc.UnsupportedError, match="no Stan program"):
        cc.export(MAPPING, tmp_path)
    for problem in MAPPING, cc.named_problem("longley"):
        with pytest.raises(cc.UnsupportedError, match="prior"):
            cc.calibrate(problem, "exact", jobs=1, progress=False)

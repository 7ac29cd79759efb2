import json
import re
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from scipy import stats

import conjucheck as cc
from benchmarks import chains
from conjucheck.report.plots.chains import cdf_error
from conjucheck.report.wording import figure, rounded_up

HOSTILE = {"<b>x</b>": 30, "[red]y[/]": 20, r"$\bad$": 10, "\x1b[2J" + "long" * 30: 5}
EXTREMES = {
    "hostile labels": cc.DirichletMultinomial(HOSTILE),
    "two, peaks at both edges": cc.DirichletMultinomial([0, 0], 0.01),
    "narrow": cc.DirichletMultinomial({"a" * 40: 4 * 10**12, "b": 10**12, "c": 0}, 0.001),
    "a hundred": cc.named_problem("wide-100"),
}


@pytest.mark.parametrize("problem", EXTREMES.values(), ids=EXTREMES)
def test_reports_and_plots_cope_and_leave_global_settings_alone(problem):
    settings = dict(mpl.rcParams)
    result = cc.compare(problem, "exact", seed=1, draws=300)
    lines = str(result).splitlines()
    assert lines[0].startswith("PASS")
    assert max(map(len, lines)) <= 80
    assert len(lines) <= 45
    labels = problem.labels[:3]
    figures = [result.plot_densities(labels), result.plot_cdf_error(labels)]
    figures += [result.plot_intervals(), result.plot_convergence()]
    figures += [cc.plot_triangle(problem)] if len(problem.labels) > 2 else []
    assert all(each._repr_png_().startswith(b"\x89PNG") for each in figures)
    assert dict(mpl.rcParams) == settings


def test_labels_stay_text(tmp_path):
    result = cc.compare(EXTREMES["hostile labels"], "exact", seed=1)
    result.save_html(tmp_path / "page.html", "run <this>")
    for page in ((tmp_path / "page.html").read_text(), result._repr_html_()):
        assert "&lt;b&gt;x" in page
        assert "<b>" not in page
    assert "[red]y[/]" in str(result)
    assert "\x1b" not in str(result)


def test_the_page_needs_no_network_and_leads_with_the_verdict(phones, rng, tmp_path):
    result = cc.check(rng.dirichlet([181, 231, 63, 42], (4, 500)), phones)
    result.save_html(tmp_path / "page.html", "the command")
    page = (tmp_path / "page.html").read_text()
    landmarks = [">FAIL<", "prior left out", "<img", "<table", "the command"]
    assert sorted(landmarks, key=page.index) == landmarks
    assert set(re.findall(r'(?:src|href)="(.{10})', page)) == {"data:image"}


def test_invalid_draws_get_a_page_without_plots(nuts_draws, phones, tmp_path):
    nuts_draws[0, 0] = np.nan
    result = cc.check(nuts_draws, phones)
    result.save_html(tmp_path / "page.html")
    assert "<img" not in (tmp_path / "page.html").read_text()
    with pytest.raises(cc.InputError, match="NaN"):
        result.plot_densities()


def test_scalar_variables_are_plotted_under_their_own_density(rng):
    result = cc.check({"x": rng.standard_cauchy((4, 500))}, {"x": stats.cauchy()})
    x, y = result.plot_densities().axes[0].lines[0].get_data()
    np.testing.assert_allclose(y, 1 / (np.pi * (1 + x**2)), rtol=1e-3)


def test_the_cdf_band_allows_for_autocorrelation(rng):
    def leaves_band(scale):
        gap, band = cdf_error(scale * chains.autoregressive(rng, (4, 1000, 1), 5)[..., 0])
        return np.any(np.abs(gap) > band)

    assert sum(leaves_band(1) for _ in range(200)) <= 7  # Binomial(200, 0.01) passes 7 once in 1000
    assert sum(leaves_band(1.3) for _ in range(20)) == 20


def test_the_triangles_outer_ring_holds_95_percent(rng):
    problem = cc.DirichletMultinomial([12, 6, 3])
    ring = cc.plot_triangle(problem).axes[0].collections[0].get_paths()[0]
    points = rng.dirichlet([13, 7, 4], 20_000) @ [[0, 0], [1, 0], [0.5, 0.75**0.5]]
    assert ring.contains_points(points).mean() == pytest.approx(0.95, abs=0.01)


def test_a_result_keeps_every_key_of_schema_1(phones):
    def keys(value, path=""):
        if isinstance(value, list):
            return keys(value[0], path) if value else set()
        entries = value.items() if isinstance(value, dict) else ()
        return {path}.union(*(keys(item, f"{path}.{name}") for name, item in entries))

    stored = json.loads((Path(__file__).parents[1] / "data" / "result-schema-1.json").read_text())
    assert keys(stored) <= keys(cc.compare(phones, "exact", seed=1).to_dict())


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.34635879, 3e-4, "0.3464"),
        (0.99923012, 2e-7, "0.9992301"),
        (4.0141e-4, 9e-6, "4.01e-04"),
        (12345.6, np.nan, "12,346"),
        (np.nan, 1, "-"),
    ],
)
def test_figures_show_the_digits_that_matter(value, unit, text):
    assert figure(value, unit) == text


def test_bounds_are_never_rounded_down():
    assert [rounded_up(bound) for bound in (0.0611, 5.01, 123)] == ["0.062", "5.1", "130"]

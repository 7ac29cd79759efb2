"""Which picture leads a page, and what the figures say of themselves."""

import numpy as np
import pytest

import conjucheck as cc
from benchmarks import faults


def leading(draws, problem):
    picture = cc.check(draws, problem)._report(for_page=True).parts[2]
    (figure,) = picture.draw()
    assert figure.png(dpi=30)
    return picture.title


@pytest.mark.parametrize(
    ("fault", "title"),
    [
        ("a chain 1 sd off", "The path of each chain"),
        ("warm-up left in", "The path of each chain"),
        ("a repeated chain", "The path of each chain"),
        ("Jacobian dropped", "The sampled CDF minus the exact one"),
        ("data ignored", "The draws under the exact density"),
        (
            "right marginals, uncorrelated but dependent",
            "Two quantities that should be independent",
        ),
    ],
)
def test_the_picture_that_explains_the_worst_finding_comes_first(
    fault, title, phones, nuts_draws, rng
):
    assert leading(faults.FAULTS[fault][0](faults.take_apart(nuts_draws), rng), phones) == title


def test_among_many_chains_the_traces_include_the_stray_one(phones):
    draws = phones.posterior.draw((40, 200), 1)
    draws[33] = phones.prior.draw(200, 2)
    figure = cc.check(draws, phones).plot_traces()
    assert "chain 33" in [text.get_text() for text in figure.legends[0].texts]
    assert "6 chains that are furthest off, of 40" in figure.get_suptitle()


def test_a_figure_has_one_legend_named_panels_and_says_what_it_leaves_out():
    problem = cc.DirichletMultinomial([20, 10, 0, *[5] * 8], 0.5)
    result, some = cc.compare(problem, "exact", draws=200, seed=1), list("123456")
    for figure in (
        result.plot_densities(some),
        result.plot_autocorrelation(some),
        cc.plot_update(problem),
    ):
        assert (len(figure.legends), "6 of 11" in figure.get_suptitle()) == (1, True)
        assert "category 3" in [axes.get_title() for axes in figure.axes]
    scales = [axes.get_xscale() for axes in result.plot_densities(["1", "3"]).axes]
    assert scales == ["linear", "log"]


def test_the_update_shows_the_whole_prior():
    problem = cc.named_problem("prior-conflict")
    (axes,) = cc.plot_update(problem, ["1"]).axes
    low, high = axes.get_xlim()
    assert np.diff(problem.prior.marginal("1").cdf([low, high])) > 0.99
    x, likelihood = axes.lines[1].get_data()
    assert x[likelihood.argmax()] == pytest.approx(0.9, abs=0.003)  # 90 of 100


def test_the_convergence_plot_uses_every_chain_at_every_length(phones):
    draws = phones.posterior.draw((4, 1000), 1)
    before = cc.check(draws, phones).plot_convergence().axes[0].lines[0].get_ydata()
    draws[3] = phones.prior.draw(1000, 2)
    after = cc.check(draws, phones).plot_convergence().axes[0].lines[0].get_ydata()
    assert np.all(after > 2 * before)

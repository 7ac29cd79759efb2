"""Stan programs, from Python and from the command line."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import conjucheck as cc
from conjucheck import cli
from conjucheck.testing import assert_sampler
from tests.solving.truth import assert_moments, assert_same_as, marginal, on_grid, solved

SCHOOLS = """
data { int J; vector[J] y; vector[J] se; }
parameters { real mu; real<lower=0> tau; vector[J] z; }
transformed parameters { vector[J] theta = mu + tau * z; }
model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); z ~ std_normal(); y ~ normal(theta, se); }
generated quantities { real next = normal_rng(mu, tau); }
"""
DATA = {"J": 8, "y": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}
# The layout of the programs that brms writes.
GROUPS = """
data { int N; vector[N] Y; matrix[N, 1] X; int N_1; array[N] int J_1; int prior_only; }
transformed data { matrix[N, 1] Xc = X - mean(X); }
parameters {
  vector[1] b; real Intercept; real<lower=0> sigma; vector<lower=0>[1] sd_1;
  array[1] vector[N_1] z_1; vector[0] unused;
}
transformed parameters {
  real lprior = student_t_lpdf(Intercept | 3, 0, 2.5) + student_t_lpdf(sigma | 3, 0, 2.5)
    + student_t_lpdf(sd_1 | 3, 0, 2.5);
}
model {
  if (!prior_only)
    target += normal_id_glm_lpdf(Y | Xc, Intercept + sd_1[1] * z_1[1][J_1], b, sigma);
  target += lprior + std_normal_lpdf(z_1[1]);
}
"""


def program(parameters, model=""):
    return cc.StanModel(f"parameters {{ {parameters} }} model {{ {model} }}")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.stan").write_text(SCHOOLS)
    (tmp_path / "d.json").write_text(json.dumps(DATA))
    (tmp_path / "other.json").write_text(json.dumps({**DATA, "y": [28.5, *DATA["y"][1:]]}))
    return tmp_path


def run(capsys, *arguments):
    status = cli.run([*arguments])
    captured = capsys.readouterr()
    return status, " ".join((captured.out + captured.err).split())


def write_draws(folder, digits=6):
    """Write exact draws as CmdStan would, with the log density worked out here."""
    found = cc.named_problem("eight-schools").posterior.draw((4, 1000), seed=3)
    mu, tau, theta = found["mu"], found["tau"], found["theta"]
    z = (theta - mu[..., None]) / tau[..., None]
    lp = (stats.norm.logpdf(z) + stats.norm.logpdf(DATA["y"], theta, DATA["se"])).sum(axis=2)
    lp += stats.norm.logpdf(mu, 0, 5) + stats.cauchy.logpdf(tau, 0, 5) + np.log(tau)
    names = ["lp__", "mu", "tau", *(f"z.{at}" for at in range(1, 9))]
    for chain, rows in enumerate(np.dstack([lp, mu, tau, z])):
        table = pd.DataFrame(rows, columns=names)
        table.to_csv(folder / f"output-{chain}.csv", index=False, float_format=f"%.{digits}g")
    return [f"output-{chain}.csv" for chain in range(4)]


def test_eight_schools_has_stans_names():
    problem = solved(cc.StanModel(SCHOOLS, DATA))
    assert problem.posterior.labels[:3] == ("mu", "tau", "z[1]")
    assert_moments(problem, {"tau": (3.597705484098, 3.219958414663)})
    assert problem.log_evidence is None


@pytest.mark.parametrize(
    "name", ["phones", "two-polls", "births", "cement", "eight-schools-centred"]
)
def test_a_familys_own_program_gives_its_answer(name):
    family = cc.named_problem(name)
    problem = solved(family.stan_model())
    sizes = {each.name: each.labels for each in problem.posterior.variables}
    assert_same_as(
        problem,
        family,
        [label for each in family.posterior.variables for label in sizes[each.name]],
    )
    assert cc.check_model(family.stan_model(), family).matches


def test_check_model_sees_a_wrong_prior_and_follows_a_rewrite():
    wrong = cc.DirichletMultinomial([3, 2, 1], prior=2).stan_model()
    assert cc.check_model(wrong, cc.DirichletMultinomial([3, 2, 1])).matches is False
    found = cc.check_model(cc.StanModel(SCHOOLS, DATA), cc.named_problem("eight-schools"))
    assert (found.matches, found.compared) == (True, ("mu", "tau", "theta"))


def test_arrays_and_matrices_keep_their_indices():
    model = "for (i in 1:2) for (j in 1:3) "
    model += "{ m[i, j] ~ normal(10 * i + j, 1); a[i][j] ~ gamma(10 * i + j, 1); }"
    problem = solved(program("matrix[2, 3] m; array[2] vector<lower=0>[3] a;", model))
    assert_moments(
        problem, {"m[2, 1]": (21, 1), "a[1, 3]": (13, 13**0.5), "a[2, 1]": (21, 21**0.5)}
    )


@pytest.mark.parametrize(
    ("parameters", "model", "expected"),
    [
        ("ordered[2] x;", "x ~ std_normal();", {"x[2]": (np.pi**-0.5, (1 - 1 / np.pi) ** 0.5)}),
        ("positive_ordered[2] x;", "x ~ exponential(1);", {"x[2]": (1.5, 1.25**0.5)}),
        ("sum_to_zero_vector[9] x;", "x ~ std_normal();", {"x[9]": (0, (8 / 9) ** 0.5)}),
        ("real<upper=2> x;", "target += x;", {"x": (1, 1)}),
        ("real<offset=3, multiplier=2> x;", "x ~ normal(1, 5);", {"x": (1, 5)}),
        ("corr_matrix[2] x;", "x ~ lkj_corr(2);", {"x[1, 2]": (0, 0.2**0.5)}),
        ("cholesky_factor_corr[2] x;", "x ~ lkj_corr_cholesky(2);", {"x[2, 1]": (0, 0.2**0.5)}),
        (
            "cov_matrix[2] x;",
            "x ~ wishart(9, identity_matrix(2));",
            {"x[1, 2]": (0, 3), "x[2, 2]": (9, 18**0.5)},
        ),
        ("real<lower=0, upper=1> a; real<lower=0, upper=1 - a> b;", "", {"b": (1 / 3, 18**-0.5)}),
        ("real x;", 'if (x < 1) reject("low"); x ~ exponential(1);', {"x": (2, 1)}),
    ],
)
def test_constrained_types(parameters, model, expected):
    problem = solved(program(parameters, model))
    assert_moments(problem, expected)
    exact = problem.posterior.draw((4, 1000), seed=1)
    exact = exact if isinstance(exact, dict) else {"x": exact}
    assert cc.check({name: own.round(5) for name, own in exact.items()}, problem).verdict == "pass"


def test_a_program_in_the_style_of_brms():
    rng = np.random.default_rng(0)
    x, group = rng.normal(size=24), np.arange(24) % 6
    y = x + rng.normal(size=6)[group] + rng.normal(size=24)
    data = {"N": 24, "Y": y, "X": x[:, None], "N_1": 6, "J_1": group + 1, "prior_only": 0}
    problem = solved(cc.StanModel(GROUPS, data))
    values, vectors = np.linalg.eigh(group[:, None] == group)
    turned, ones, slopes = vectors.T @ y, vectors.sum(axis=0), vectors.T @ (x - x.mean())

    def log_density(intercept, sigma, sd):
        variances = sd[..., None] ** 2 * values + sigma[..., None] ** 2
        rest = turned - intercept[..., None] * ones
        precision, pull = (
            (slopes**2 / variances).sum(axis=-1),
            (slopes * rest / variances).sum(axis=-1),
        )
        logs = (
            -(np.log(variances) + rest**2 / variances).sum(axis=-1)
            - np.log(precision)
            + pull**2 / precision
        )
        return logs / 2 + sum(stats.t.logpdf(each, 3, 0, 2.5) for each in (intercept, sigma, sd))

    edges = [-30, -6, -2, 0, 2, 6, 30], [0.3, 0.8, 1.3, 2, 5], [0, 1, 2.5, 8, 80]
    _, moments, (intercept, sigma, sd) = on_grid(log_density, *edges, order=16)
    assert_moments(
        problem,
        {"Intercept": moments(intercept), "sigma": moments(sigma), "sd_1[1]": moments(sd)},
        1e-5,
    )


def test_files_with_includes_in_another_folder(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "prior.stan").write_text("x ~ normal(m, 2); // #include nothing.stan\n")
    text = "data { real m; }\nparameters { real x; }\nmodel {\n#include parts/prior.stan\n}\n"
    (tmp_path / "m.stan").write_text(text, encoding="utf-8-sig")
    (tmp_path / "d.json").write_text('{"m": 3}', encoding="utf-16")
    problem = solved(cc.StanModel(tmp_path / "m.stan", str(tmp_path / "d.json")))
    assert marginal(problem, "x").mean == 3
    assert "#include parts" not in problem.stan_model().program


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (cc.StanModel("parameters { real x } model { }"), r'(?s)line 1, column.*Expected ";"'),
        (cc.StanModel(SCHOOLS, {"J": 8, "y": DATA["y"]}), "they lack se"),
        (cc.StanModel(SCHOOLS, {**DATA, "J": 7}), "cannot load the program with its data"),
        (cc.StanModel("missing.stan"), "missing.stan: Cannot read"),
        (cc.StanModel(SCHOOLS, __file__), "This is not Stan's JSON"),
        (cc.StanModel("model { }"), "no parameters"),
        (program("real x;"), "improper"),
    ],
)
def test_bad_programs_and_data(model, words):
    with pytest.raises(cc.InputError, match=words):
        solved(model)


def test_stans_own_sampler_is_the_default_and_others_are_refused():
    model = cc.StanModel(SCHOOLS, DATA)
    result = cc.compare(model, seed=1, adapt_delta=0.95, progress=False)
    assert (result.verdict, result.run.sampler) == ("pass", "stanli")
    assert result.diagnostics.gradients > 4000
    assert str(result).startswith("PASS  The draws match the exact posterior.")
    assert "'theta', 'next' were not" in result.judgement.not_judged[0]
    assert_sampler("stanli", model, seed=1)
    with pytest.raises(cc.UnsupportedError, match="Choose from 'stan', 'stanli', 'exact'"):
        cc.compare(model, "nutpie")


@pytest.mark.parametrize("digits", [4, 6, 17])
def test_the_log_density_of_draws_tells_whose_they_are(files, capsys, digits):
    draws = write_draws(files, digits)
    status, text = run(capsys, "check", *draws, "--model", "m.stan", "--data", "d.json")
    assert (status, "are those of this model and these data" in text) == (0, True)
    status, text = run(capsys, "check", *draws, "--model", "m.stan", "--data", "other.json")
    # With four digits, so small a change of the data is lost in rounding.
    assert status == (0 if digits == 4 else 3)
    assert text.startswith("INCONCLUSIVE The draws did not come from this model") == (digits > 4)


def test_draws_of_another_model_fail_with_that_first(files):
    draws = write_draws(files)
    result = cc.check(draws, cc.StanModel(SCHOOLS.replace("normal(0, 5)", "normal(0, 1)"), DATA))
    assert (result.verdict, result.judgement.findings[0].kind) == ("fail", "other model")


def test_exact_from_the_command_line(files, capsys):
    status, text = run(capsys, "exact", "--model", "m.stan", "--data", "d.json", "--json")
    assert (status, json.loads(text)["variables"][1]["mean"]) == (0, pytest.approx(3.5977055))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--model", "m.stan", "--data", "d.json", "--prior", "2"], "--prior does not apply"),
        (["--model", "m.stan", "--problem", "phones"], "one --model or one --problem"),
        (["--model", "m.txt"], "Give a file such as m.stan"),
        (["--model", "nowhere:model"], "cannot be loaded"),
        (["--model", "math:pi"], "The model is a float"),
        (["--model", "math:pi", "--data", "d.json"], "--data is for a Stan program"),
        (["--model", "m.stan", "--data", "d.json", "--output", "d.json"], "d.json"),
        (["--problem", "phones", "--solve-timeout", "3"], "is for --model"),
    ],
)
def test_bad_options(files, capsys, arguments, words):
    status, text = run(capsys, "exact", *arguments)
    assert (status, words in text) == (2, True)


def test_a_saved_run_and_a_baseline(files, capsys):
    model = "--model", "m.stan", "--data", "d.json"
    assert run(capsys, "compare", *model, "--seed", "1", "--save", "run.nc")[0] == 0
    assert run(capsys, "check", "run.nc")[0] == 0
    suite = "suite", "--jobs", "1", "--seed", "1"
    both = "--model", "m.stan=d.json", "--model", "m.stan=other.json"
    assert run(capsys, *suite, *both, "--output", "baseline.json")[0] == 0
    again = *suite, "--baseline", "baseline.json"
    status, text = run(capsys, *again)
    assert (status, "a file never says which code runs" in text) == (2, True)
    (files / "d.json").write_text(json.dumps({**DATA, "se": [16, *DATA["se"][1:]]}))
    status, text = run(capsys, *again, *both)
    assert "m-d by stanli: The model or its data are not the baseline's" in text
    assert "m-other by stanli: The model" not in text


def test_offsets_and_multipliers_change_only_the_coordinates():
    import stanli

    parameters = "real mu; real<lower=0> tau; vector<offset=mu, multiplier=tau>[8] theta;"
    priors = "mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau);"
    model = f"{priors} {DATA['y']} ~ normal(theta, {DATA['se']});"
    stan = program(parameters, model)
    problem = solved(stan)
    assert_moments(problem, {"theta[1]": (6.211884204056, 5.593126195331)})
    result = cc.check(stanli.Model(stan_code=stan.program).sample(delta=0.95, refresh=0), problem)
    assert (result.verdict, "are those of this model" in " ".join(result.notes)) == ("pass", True)


def test_draws_that_break_a_constraint_are_not_valid():
    problem = solved(program("ordered[2] x;", "x ~ std_normal();"))
    draws = np.sort(np.random.default_rng(0).normal(size=(4, 1000, 2)))
    assert cc.check(draws.round(1), problem).verdict != "fail"
    draws[2, 5] = 0.3, 0.1
    finding = cc.check(draws, problem).judgement.findings[0]
    assert (finding.kind, "chain 2, draw 5" in finding.text) == ("invalid draws", True)


def test_a_fixed_entry_must_have_its_value():
    problem = solved(program("cholesky_factor_corr[2] x;", "x ~ lkj_corr_cholesky(2);"))
    draws = problem.posterior.draw((4, 100), seed=0)
    draws[..., 0, 0] = 7
    with pytest.raises(cc.InputError, match=r"x\[1, 1\] is always 1"):
        cc.check(draws, problem)


def test_another_bound_makes_another_problem():
    above, below = (
        solved(program(f"real<{side}=0> x;", "x ~ std_normal();")) for side in ("lower", "upper")
    )
    assert above != below


def test_an_infinite_bound_in_the_data_and_a_program_that_prints(capfd):
    text = """data { real u; } parameters { real<lower=0, upper=u> x; }
        model { print("a;", x); x ~ gamma(3, 1); }"""
    assert marginal(solved(cc.StanModel(text, {"u": np.inf})), "x").mean == 3
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("parameters { unit_vector[2] u; } model { target += 3 * u[1]; }", "'u' do not determine"),
        (
            "transformed data { real m = normal_rng(0, 5); }"
            "parameters { real a; } model { a ~ normal(m, 1); }",
            "changes with the seed",
        ),
    ],
)
def test_programs_without_one_posterior_of_their_values(text, words):
    with pytest.raises(cc.UnsupportedError, match=words):
        solved(cc.StanModel(text))


def test_a_print_that_adds_to_the_density_counts():
    text = """functions { real pull_lp(real x) { target += 2 * x; return x; } }
        parameters { real x; } model { x ~ std_normal(); print(pull_lp(x)); }"""
    assert_moments(solved(cc.StanModel(text)), {"x": (2, 1)})

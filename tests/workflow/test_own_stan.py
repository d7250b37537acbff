import json
import shutil

import h5netcdf
import pyarrow.parquet as pq
import pytest
from scipy import stats
from support.study import PROJECT, normal, table

# One program serves most tests, since each new one takes a compile.
REGRESSION = """
data {
  int N;
  int K;
  matrix[N, K] X;
  vector[N] y;
  real scale;
  int flat;
}
transformed data { if (scale < 0) reject("the scale is negative: ", scale); }
parameters { vector[K] beta; }
model {
#include "parts/prior.stan"
  y ~ normal(X * beta, 1);
}
generated quantities {
  matrix[2, 2] corner = [[1, beta[1]], [0, 1]];
  vector[N] log_lik;
  for (i in 1 : N) log_lik[i] = normal_lpdf(y[i] | X[i] * beta, 1);
}
"""
CENTRED_SCHOOLS = """
data { int J; vector[J] y; vector[J] sigma; }
parameters { real mu; real<lower=0> tau; vector[J] theta; }
model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, sigma); }
"""
Y = [1.2, 0.4, 2.2, 1.9, -0.3, 1.1]
OWN = {
    "model": "stan",
    "stan_file": "my (1), m.stan",
    "data": "t.csv",
    "columns": {"X": ["one", "x"]},
}
OWN |= {"constants": {"K": 2, "flat": 0, "scale": 1}}


def with_files(study):
    study.write("my (1), m.stan", REGRESSION).write(
        "parts/prior.stan", "if (!flat) beta ~ normal(0, scale);"
    )
    return study.write("t.csv", table(y=Y, one=[1] * 6, x=[1, -1] * 3))


def build(study):
    document = {
        "N": 6.0,
        "K": 2,
        "X": [[1, 1], [1, -1]] * 3,
        "y": Y,
        "scale": 1,
        "flat": 0,
        "other": 1,
    }
    analyses = {
        "table": OWN
        | {
            "priors": {"wide": {"scale": 10}, "narrow": {"scale": 0.5}},
            "hypotheses": ["beta[1] > 1"],
        },
        "json": {
            "model": "stan",
            "stan_file": OWN["stan_file"],
            "data": "d.json",
            "sample_sizes": [4],
        },
        "hopeless": OWN
        | {
            "columns": {"X": ["one", "one"]},
            "priors": {"flat": {"flat": 1}},
            "sampler": {"iter_warmup": 200, "iter_sampling": 200},
        },
        "rejecting": OWN | {"priors": {"p": {"scale": -1}}},
        "exact": normal("t.csv"),
    }
    with_files(study).write("d.json", json.dumps(document))
    study.configure(analyses, comparisons={"c": ["table", "exact"]})
    study.run("all", "results/table/fits/wide/n-all/stan/posterior.nc", succeeds=False)


@pytest.fixture
def built(once):
    return once("own stan, R&D (1)", build)


@pytest.mark.parametrize(
    ("analysis", "prior", "n", "scale"),
    [("table", "wide", 6, 10), ("table", "narrow", 6, 0.5), ("json", "default", 4, 1)],
)
def test_tables_json_priors_and_sample_sizes(built, analysis, prior, n, scale):
    error = built.estimate(analysis, "beta[1]", "mcse_mean", prior=prior)
    expected = sum(Y[:n]) / (n + scale**-2)
    assert built.estimate(analysis, "beta[1]", prior=prior) == pytest.approx(
        expected, abs=4.5 * error
    )
    assert built.estimate(analysis, "corner[2,2]", prior=prior) == 1


def test_a_hypothesis_on_an_element(built):
    row = built.row("table/hypotheses", prior="wide")
    expected = stats.norm.sf(1, sum(Y) / 6.01, 6.01**-0.5)
    assert float(row["probability"]) == pytest.approx(expected, abs=4.5 * float(row["mcse"]))


def test_skipped_checks_say_what_would_enable_them(built):
    messages = [
        row["message"] for row in built.rows("table/checks", prior="wide", status="skipped")
    ]
    assert [next(n for n in ("prior_only", "y_rep", "lprior") if n in m) for m in messages] == [
        "prior_only",
        "y_rep",
        "lprior",
        "y_rep",
    ]
    assert "was not checked against the data" in (built.results / "report.html").read_text()


def test_log_lik_serves_loo_and_arviz(built):
    assert [row["rank"] for row in built.rows("comparisons")] == ["1", "2", "3"]
    with h5netcdf.File(built.results / "table/fits/wide/n-all/stan/posterior.nc") as file:
        assert file["posterior/corner"].dimensions == (
            "chain",
            "draw",
            "corner_dim_0",
            "corner_dim_1",
        )
        assert (file["posterior/corner"][:, :, 0, 1] == file["posterior/beta"][:, :, 0]).all()
        mean = file["posterior/beta"][1, 5].sum()
        assert file["log_likelihood/y"][1, 5, 0] == pytest.approx(stats.norm.logpdf(Y[0], mean))


def test_a_hopeless_fit_shows_no_estimates_and_stops_nothing_else(built):
    diagnosis, fit = (
        built.row("hopeless/diagnostics"),
        built.results / "hopeless/fits/flat/n-all/stan",
    )
    assert diagnosis["status"] == "failed"
    assert "R-hat of beta" in built.output
    assert built.rows("hopeless/summary") == built.rows("hopeless/checks") == []
    assert len(pq.read_table(fit / "draws.parquet")) == 0
    assert len(pq.read_table(fit / "rejected_draws.parquet")) >= 800
    assert "failed the gate" in (built.results / "hopeless/figures/chains.svg").read_text()
    assert "proper prior" in (built.results / "report.html").read_text()
    assert built.estimate("exact", "mu") == pytest.approx(sum(Y) / 6)


def test_a_reject_shows_its_cause(built):
    assert "the scale is negative: -1" in built.output


def test_the_failure_is_repeated_by_a_second_run_and_by_a_single_target(built, study):
    shutil.copytree(built.folder, study.folder, dirs_exist_ok=True)
    assert study.planned() == set()
    assert "no results for hopeless, rejecting" in study.run(succeeds=False).output
    study.run("results/hopeless/fits/flat/n-all/stan/summary.csv", succeeds=False)
    study.run("results/table/fits/wide/n-all/stan/summary.csv")


def test_mistakes_are_found_before_any_compile(study, tmp_path):
    with_files(study).write("broken.stan", "parameters { real a }").write(
        "d.json", '{"N": 6, "K": 2.7}'
    )
    study.write(
        "typo.json", json.dumps({"N": 1, "K": 1, "X": [[1]], "Y": [1], "scale": 1, "flat": 0})
    )
    study.write("ints.stan", "data { int N; array[N] int y; } parameters { real a; }")
    from_json = {"model": "stan", "stan_file": OWN["stan_file"]}
    mistakes = {
        "Syntax error in 'broken.stan', line 1": OWN | {"stan_file": "broken.stan"},
        "no data variable 'scal'. Did you mean 'scale'?": OWN | {"priors": {"p": {"scal": 1}}},
        "needs the single number 'K'": OWN | {"constants": {"flat": 0, "scale": 1}},
        "declares 'K' an int, but it holds 2.7": OWN
        | {"constants": {"K": 2.7, "flat": 0, "scale": 1}},
        "declares 'X' with 2 dimension": OWN | {"columns": {"X": "x"}},
        "Did you mean 'Y'?": from_json | {"data": "typo.json"},
        "t.csv, line 2, column 'y': 1.2 should be a whole number": from_json
        | {"stan_file": "ints.stan", "data": "t.csv"},
    }
    study.configure({f"m{index}": keys for index, keys in enumerate(mistakes.values())})
    study.run(succeeds=False)
    assert [words for words in mistakes if words not in study.output] == []
    assert not list(study.folder.glob("logs/*/compile_model.log"))


def test_centred_eight_schools_is_refused_or_right(study):
    data = table(y=[28, 8, -3, 7, -1, 1, 18, 12], sigma=[15, 10, 16, 11, 9, 11, 10, 18])
    study.write("m.stan", CENTRED_SCHOOLS).write("t.csv", data)
    study.configure({"a": {"model": "stan", "stan_file": "m.stan", "data": "t.csv", "rows": "J"}})
    study.run("summaries", succeeds=False)
    assert "non-centred" in study.row("a/diagnostics", status="failed")["reason"]
    assert study.rows("a/summary") == []


def test_the_hierarchical_example(study):
    shutil.copytree(
        PROJECT / "examples/germination",
        study.folder,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("results", ".snakemake"),
    )
    study.run()
    assert study.estimate("germination", "tau", prior="tight") < study.estimate(
        "germination", "tau", prior="weak"
    )
    assert study.estimate("germination", "tau", "median", "prior", prior="weak") == pytest.approx(
        stats.halfnorm.median(0, 1.5),
        abs=4.5 * 1.25 * study.estimate("germination", "tau", "mcse_mean", "prior", prior="weak"),
    )
    assert not study.rows("germination/checks", status="skipped")
    assert study.rows("germination/checks", prior="tight", subject="tau", status="flagged")
    assert "1 = bog, 2 = brook" in (study.results / "report.html").read_text()

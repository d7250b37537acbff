"""People's own tables, groups and questions."""

import functools
import http.server
import shutil
import threading

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy import stats
from support.study import GARDEN, PROJECT, normal, table


def example(study, name):
    leftovers = shutil.ignore_patterns("results", ".snakemake")
    shutil.copytree(PROJECT / "examples" / name, study.folder, dirs_exist_ok=True, ignore=leftovers)
    return study.run()


def test_the_ab_example(study):
    example(study, "ab_test")
    rows = np.genfromtxt(study.folder / "visits.csv", delimiter=",", names=True, dtype=None)
    laws = {}
    for page in ("old", "new"):
        orders, visitors = (
            rows[name][rows["page"] == page].sum() for name in ("orders", "visitors")
        )
        laws[page] = stats.beta(orders + 0.5, visitors - orders + 0.5)
    row = study.row("checkout/contrasts")
    expected = laws["new"].expect(laws["old"].cdf, lb=0.03, ub=0.08)
    assert float(row["probability_positive"]) == pytest.approx(
        expected, abs=4.5 * float(row["mcse"])
    )
    assert "with 80% probability" in study.output


def test_the_workbook_example(study):
    example(study, "instruments")
    assert study.estimate("robust", "mu", group="C") == pytest.approx(100, abs=0.01)
    assert study.estimate("plain", "mu", group="C") > 100.03
    assert study.row("comparisons", group="C", rank=1)["analysis"] == "robust"
    assert "Dropped 1 row with a missing value" in study.output
    assert "Dropped 1 row with a missing value" in (study.results / "report.html").read_text()


def test_groups_are_labels_filtered_in_order_and_independent_of_each_other(study):
    labels = ["NA", "01", "1", "NA", "01", "1", "None", "NA", "01", "1", "NA", "1"]
    y = [1, 10, 100, "", 20, 200, 5, 3, 60, 600, 8, 999]
    study.write("y.csv", table(g=labels, keep=["yes"] * 11 + ["no"], y=y))
    keys = {"by": "g", "where": {"keep": "yes"}, "sample_sizes": [2], "engines": ["exact", "stan"]}
    keys["sampler"] = {"iter_sampling": 1000}
    study.configure({"a": normal(**keys)}).run("summaries")
    means = {
        row["group"]: float(row["median"])
        for row in study.rows("a/summary", parameter="mu", engine="exact")
    }
    assert means == {"NA": 2, "01": 15, "1": 150}
    assert (
        "One row"
        in study.row("a/diagnostics", group="None", engine="stan", status="skipped")["reason"]
    )

    def draws_of_01():
        files = [
            f"results/a/fits/default/n-2/{engine}/draws.parquet" for engine in ("exact", "stan")
        ]
        study.run(*files)
        return [
            pq.read_table(study.folder / f, filters=[("group", "=", "01")])["mu"] for f in files
        ]

    together = draws_of_01()
    study.configure({"a": normal(**keys | {"where": {"g": "01"}})})
    assert draws_of_01() == together


def test_problems_with_the_rows_are_explained_in_words(study):
    study.write(
        "y.csv", table(y=[3, 3, 2.5], n=[2, 5, 5], a=["x/y", "x", "x"], b=["z", "y/z", "y/z"])
    )
    problems = {
        "only 3 usable": normal(sample_sizes=[4]),
        "All 2 values of 'y' are 3": normal(sample_sizes=[2]),
        "both be called 'x/y/z'": normal(by=["a", "b"]),
        "line 4, column 'y': 2.5 should be a count": {
            "data": "y.csv",
            "model": "poisson",
            "column": "y",
        },
        "line 3, column 'n': 5 should be 0 or 1": {
            "data": "y.csv",
            "model": "binomial",
            "successes": "n",
            "where": {"a": "x"},
        },
    }
    study.configure(
        {f"p{i}": keys for i, keys in enumerate(problems.values())} | {"fine": normal()}
    )
    study.run("summaries", succeeds=False)
    assert [words for words in problems if words not in study.output] == []
    assert study.estimate("fine", "mu") == pytest.approx(8.5 / 3)


def test_agreeing_observers_and_a_sharded_calibration(study):
    study.write("g.csv", table(heads=[96] * 20, feet=[272] * 20))
    garden = {"data": "g.csv", "model": "student_t_totals", "kinds": GARDEN}
    prior = {"p": {"mu0": 90, "kappa0": 1, "sigma0": 5, "nu0": 30}}
    calibrated = normal(
        "g.csv", "heads", priors=prior, engines="stan", calibration={"replicates": 20}
    )
    study.configure({"a": garden, "b": calibrated}).run()
    assert float(study.row("a/integer_posterior", cranes=56, turtles=40)["probability"]) > 0.99
    assert "rounded to a step of 1" in (study.results / "report.html").read_text()
    assert study.row("b/calibration", parameter="mu")["replicates"] == "20"


def test_ten_thousand_groups(study):
    rng = np.random.default_rng(1)
    study.write("y.csv", table(g=np.arange(50_000) // 5, y=rng.normal(size=50_000)))
    study.configure({"a": normal(by="g", hypotheses=["mu > 0"])}).run()
    assert len(study.rows("a/hypotheses")) == 10_000
    assert (study.results / "report.html").stat().st_size < 10e6
    assert not list(study.results.rglob("*.parquet"))


def test_a_url_with_a_token_and_a_million_draws(study, tmp_path):
    (tmp_path / "y.csv").write_text(table(y=[1, 2, 4]))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        url = f"http://127.0.0.1:{server.server_port}/y.csv?token=hunter2"
        prior = {"p": {"mu0": 0, "kappa0": 1, "sigma0": 1, "nu0": 5}}
        try:
            study.configure({"a": normal(url, draws=10**6, priors=prior)}).run()
        finally:
            server.shutdown()
    assert pq.read_metadata(study.results / "a/fits/p/n-all/prior_draws.parquet").num_rows == 10**6
    shared = [
        *study.contents().values(),
        *(p.read_bytes() for p in study.folder.glob("logs/**/*.log")),
    ]
    assert not any(b"hunter2" in content for content in [*shared, study.output.encode()])

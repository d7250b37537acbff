"""Each script's `main`, called directly, with the earlier scripts' outputs as its inputs."""

import json
import runpy
import shutil
from contextlib import chdir
from functools import partial
from pathlib import Path

import h5netcdf
import pyarrow.parquet as pq
import pytest
from scipy import stats
from support.study import GARDEN, PROJECT, normal, table

from bayesmake.config.parse import parse_study
from bayesmake.data.sample import Sample
from bayesmake.errors import UserError
from bayesmake.posterior.archive import read_chains
from bayesmake.posterior.tables import read_table
from bayesmake.resources import SCRIPTS
from bayesmake.runtime import fitting
from bayesmake.runtime.fit_store import FitStore
from bayesmake.runtime.job import Job
from bayesmake.runtime.settings import step_settings

PRIORS = {"p": {"mu0": 0, "kappa0": 1}, "flat": "reference"}
QUESTIONS = {"hypotheses": ["mu > 2"], "forecast": {"parameter": "mu", "width": 1}}
CONFIG = {
    "analyses": {
        "a": normal(model="normal_known_variance", sigma=1, priors=PRIORS, by="g", **QUESTIONS)
        | {"contrasts": "pairs", "calibration": {"replicates": 200}},
        "garden": {"data": "garden.csv", "model": "student_t_totals", "kinds": GARDEN},
        "line": {"data": "line.csv", "formula": "y ~ x", "predict": {"far": {"x": 10}}},
    },
    "comparisons": {"c": ["a"]},
}
A = {"analysis": "a", "prior": "p", "n": "all", "engine": "exact"}
G = {"analysis": "garden", "prior": "default", "n": "all", "engine": "stan", "shard": "0"}
A_FITS = ["a/fits/p/n-all/exact", "a/fits/flat/n-all/exact"]
G_FIT = "garden/fits/default/n-all/stan"
ONE_FIT = {"rows": "a/data/rows.arrow", "fit": f"{A_FITS[0]}/fit.json"}
ALL_FITS = {"rows": "a/data/rows.arrow", "fits": [f"{fit}/fit.json" for fit in A_FITS]}
LINE = A | {"analysis": "line", "prior": "default"}
LINE_FIT = {"rows": "line/data/rows.arrow", "fit": "line/fits/default/n-all/exact/fit.json"}
G_ROWS, G_PROGRAM = "garden/data/rows.arrow", "garden/model/program.json"
EVERYTHING = {
    "rows": [ALL_FITS["rows"], G_ROWS, LINE_FIT["rows"]],
    "fits": [*ALL_FITS["fits"], f"{G_FIT}/fit.json", LINE_FIT["fit"]],
}


def build(study):
    shutil.copy(PROJECT / "data/garden.csv", study.folder)
    study.write("y.csv", table(g="uvuvuv", y=[1, 4, 2, 5, 3, 6]))
    study.write("line.csv", table(x=[1, 2, 3, 4, 5], y=[3, 1, 7, 7, 9.5]))
    study.configure(CONFIG["analyses"], comparisons=CONFIG["comparisons"]).run()


@pytest.fixture
def call(once, tmp_path, request):
    """Runs the script that the test is named after, and returns its outputs' paths."""
    step = request.node.name.removeprefix("test_")

    def called(wildcards, outputs, settings=None, **inputs):
        files = {
            k: [Path("results", p) for p in ([v] if isinstance(v, str) else v)]
            for k, v in inputs.items()
        }
        targets = {name: tmp_path / name for name in outputs.split()}
        with chdir(once("scripts", build).folder):
            planned = json.loads(step_settings(parse_study(CONFIG), step, wildcards))
            job = Job(files, targets, planned | (settings or {}), wildcards)
            job.complete(runpy.run_path(str(SCRIPTS / f"{step}.py"))["main"])
        return list(targets.values()) if len(targets) > 1 else targets[outputs]

    return called


def test_every_script_has_a_test():
    assert {f"test_{path.stem}" for path in SCRIPTS.glob("*.py")} <= set(globals())


def test_fetch_data(call, tmp_path):
    with pytest.raises(UserError, match="changed during the run"):
        call(A, "source receipt", {"sha256": "0"})
    assert list(tmp_path.iterdir()) == []
    assert call(A, "source receipt")[0].read_text().startswith("g,y\nu,1\n")


def test_prepare_data(call):
    sample = Sample.load(call(A, "rows", source="a/data/source", receipt="a/data/source.json"))
    assert (sample.labels, list(sample["y"])) == (["u", "v"], [1, 2, 3, 4, 5, 6])


def test_inspect_program(call):
    program = json.loads(call(G, "program").read_text())
    assert program["inputs"]["effect"] == {"type": "real", "dimensions": 2}


def test_compile_model(call, capsys):
    assert "sha256" in call(G, "compiled", program=G_PROGRAM).read_text()
    assert "Compiling" not in capsys.readouterr().out


def test_sample_prior(call):
    draws = pq.read_table(call(A, "draws prior", rows=ONE_FIT["rows"])[0])
    assert len(draws) == 2 * 4000
    assert stats.kstest(draws["mu"], "norm").pvalue > 1e-4


def test_fit_exact(call):
    fit = json.loads(call(A, "fit", rows=ONE_FIT["rows"]).read_text())
    assert fit["closed_form"]["mu"] == [6 / 4, 15 / 4]


def test_draw_exact(call):
    draws = pq.read_table(call(A, "draws", **ONE_FIT), filters=[("group", "=", "v")])
    assert stats.kstest(draws["mu"], stats.norm(15 / 4, 0.5).cdf).pvalue > 1e-4


def test_sample_posterior(call, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "FitStore", partial(FitStore, tmp_path / "store"))
    path = call(
        G,
        "shard",
        {"sampler": {"chains": 3, "iter_sampling": 700}},
        rows=G_ROWS,
        program=G_PROGRAM,
    )
    chains = Path(json.loads(path.read_text())["groups"][""]["chains"])
    assert read_chains(chains).draws.shape == (3, 700)


def test_fit_stan(call, tmp_path):
    fit, draws = call(G, "fit draws", rows=G_ROWS, shards=f"{G_FIT}/shards/0.json")
    assert json.loads(fit.read_text())["groups"][""]["status"] == "ok"
    assert len(pq.read_table(draws)) >= 6000
    assert not (tmp_path / "rejected_draws.parquet").exists()


def test_export_netcdf(call):
    with h5netcdf.File(call(A, "netcdf", **ONE_FIT), decode_vlen_strings=True) as file:
        assert list(file["posterior/group"]) == ["u", "v"]
        assert file["posterior/mu"].shape == (1, 4000, 2)
    with h5netcdf.File(call(G, "netcdf", rows=G_ROWS, fit=f"{G_FIT}/fit.json")) as file:
        assert file["posterior_predictive/heads"].shape[::2] == (4, 40)
        assert file["observed_data/feet"][0] == 275


def test_summarise_fit(call):
    summary = read_table(call(A, "table", **ONE_FIT))
    assert summary[["group", "stage", "mean", "sd"]][:2].to_numpy().tolist() == [
        ["u", "prior", 0, 1],
        ["u", "posterior", 1.5, 0.5],
    ]


def test_count_whole_numbers(call):
    best = read_table(call(G, "table", rows=G_ROWS, fit=f"{G_FIT}/fit.json")).iloc[0]
    assert (best.cranes, best.turtles) == (56, 40)


def test_estimate_effects(call):
    (effect,) = read_table(call(LINE, "table", **LINE_FIT)).itertuples()
    assert (effect.predictor, effect.median) == ("x", pytest.approx(1.9))


def test_predict_scenarios(call):
    predicted, checks = map(read_table, call(LINE, "table checks", **LINE_FIT))
    assert list(predicted["median"]) == pytest.approx([5.5 + 7 * 1.9] * 2)
    assert list(checks["status"]) == ["flagged"]


def test_weigh_hypotheses(call):
    found = read_table(call(A, "table", **ALL_FITS)).query("group == 'u'")
    assert list(found["probability"]) == pytest.approx([stats.norm.sf(1), 0.5])


def test_contrast_groups(call):
    assert list(read_table(call(A, "table", **ALL_FITS))["mean"]) == [-2.25, -3]


def test_collect_table(call):
    joined = call(A | {"table": "summary"}, "table", parts=[f"{fit}/summary.csv" for fit in A_FITS])
    assert list(read_table(joined)["prior"]) == ["p"] * 4 + ["flat"] * 2


def test_collect_diagnostics(call):
    assert list(read_table(call(A, "table", **ALL_FITS))["status"]) == ["ok"] * 4


def test_check_fit(call):
    checks = read_table(call(A, "table", **ONE_FIT)).query("check == 'prior_predictive'")
    assert list(checks["status"]) == ["ok", "flagged"]


def test_collect_checks(call):
    parts = [f"{fit}/checks.csv" for fit in A_FITS]
    checks = read_table(call(A, "table", parts=parts, hypotheses="a/hypotheses.csv"))
    assert list(checks.query("subject == 'mu > 2'")["status"]) == ["flagged", "ok"]


def test_compare_models(call):
    ranked = read_table(call({}, "table", **ALL_FITS)).query("group == 'v'")
    assert list(ranked["prior"]) == ["flat", "p"]


def test_forecast_width(call):
    assert set(read_table(call(A, "table", **ONE_FIT))["required_n"]) == {15}


def test_rank_replicates(call):
    whole = read_table(call(A | {"shard": "0"}, "table", **ONE_FIT))
    third = read_table(call(A | {"shard": "1"}, "table", {"shards": 3}, **ONE_FIT))
    assert list(third["rank"]) == list(whole["rank"][1::3])


def test_judge_calibration(call):
    verdicts = read_table(call(A, "table", parts=[f"{fit}/ranks/0.csv" for fit in A_FITS]))
    assert list(verdicts["status"]) == ["ok", "skipped"]


def test_draw_figure(call):
    path = call(
        A | {"figure": "contrasts", "format": "svg"},
        "figure",
        contrasts="a/contrasts.csv",
        **ALL_FITS,
    )
    assert ">u − v<" in path.read_text()


def test_record_provenance(call):
    record = json.loads(call({}, "provenance", programs=G_PROGRAM, **EVERYTHING).read_text())
    assert record["analyses"]["a"]["fits"][0]["prior"] == PRIORS["p"]
    assert record["analyses"]["garden"]["stan_program"]["files"] == ["student_t.stan"]


def test_write_report(call):
    names = ("summary", "hypotheses", "diagnostics", "checks")
    tables = [f"{analysis}/{name}.csv" for analysis in CONFIG["analyses"] for name in names]
    tables += ["line/effects.csv", "line/predictions.csv"]
    page, answers = call(
        {}, "report answers", provenance="provenance.json", tables=tables, **EVERYTHING
    )
    assert "about 1.50 (0.52 to 2.48) for g u" in page.read_text()
    assert json.loads(answers.read_text())["failures"] == []

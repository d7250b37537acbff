"""Exactly what an edit affects is recomputed, and no old number stays in view."""

import os
import shutil

import pytest
from support.study import PROJECT, Study, normal, table

PRIOR = {"mu0": 0, "kappa0": 2, "sigma0": 1, "nu0": 8}
ANALYSIS = normal(priors={"p": PRIOR}, engines=["exact", "stan"])
REPORT = {"write_report"}
CONFIG = REPORT | {"record_provenance"}
SUMMARIES = CONFIG | {"summarise_fit", "collect_table", "draw_figure"}
HYPOTHESES = CONFIG | {"weigh_hypotheses", "collect_checks"}
SAMPLING = (
    SUMMARIES | HYPOTHESES | {"sample_posterior", "fit_stan", "check_fit", "collect_diagnostics"}
)
FITTING = SAMPLING | {"sample_prior", "fit_exact", "draw_exact"}


def build(study):
    study.write("y.csv", table(y=[1, 2, 3, 4])).configure({"a": ANALYSIS}).run()


@pytest.fixture
def built(once, tmp_path):
    shutil.copytree(once("reruns", build).folder, tmp_path / "copy")
    return Study(tmp_path / "copy")


@pytest.mark.parametrize(
    ("edit", "top", "expected"),
    [
        ({"priors": {"p": dict(reversed(PRIOR.items()))}, "draws": 20000}, {}, set()),
        ({"title": "New"}, {}, CONFIG),
        ({"unit": "mm"}, {}, CONFIG | {"draw_figure"}),
        ({"hypotheses": ["mu > 1"]}, {}, HYPOTHESES),
        ({}, {"interval": 0.9}, SUMMARIES),
        ({"sampler": {"chains": 3}}, {}, SAMPLING),
        ({"priors": {"p": PRIOR | {"kappa0": 8, "nu0": 2}}}, {}, FITTING),
    ],
    ids=[
        "same values",
        "title",
        "unit",
        "hypothesis",
        "interval",
        "sampler",
        "swapped prior values",
    ],
)
def test_a_config_edit(built, edit, top, expected):
    assert built.configure({"a": ANALYSIS | edit}, **top).planned() == expected


def test_data_count_by_content_not_by_date(built):
    assert built.write("y.csv", table(y=[1, 2, 3, 4])).planned() == set()
    built.write("y.csv", table(y=[1, 2, 3, 8]))
    os.utime(built.folder / "y.csv", (1e9, 1e9))
    assert built.planned() == FITTING | {"fetch_data", "prepare_data"}


def test_forcerun(built):
    assert built.planned("--forcerun", "weigh_hypotheses") == HYPOTHESES - {"record_provenance"}


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("src/bayesmake/models/poisson.py", set()),
        ("src/bayesmake/report/page.css", REPORT),
        ("src/bayesmake/report/figures/style.py", REPORT | {"draw_figure"}),
        ("src/bayesmake/models/normal.py", FITTING | {"prepare_data"}),
        ("stan/normal.stan", SAMPLING | {"inspect_program", "compile_model"}),
    ],
)
def test_a_code_edit(built, tmp_path, file, expected):
    for folder in ("src", "stan", "workflow", "profiles"):
        shutil.copytree(PROJECT / folder, tmp_path / "code" / folder)
    with (tmp_path / "code" / file).open("a") as source:
        source.write("\n\n")
    assert built.planned(env=os.environ | {"PYTHONPATH": str(tmp_path / "code/src")}) == expected


def test_an_edit_is_noticed_without_snakemakes_records_and_reaches_extra_targets(built):
    extra = "results/a/fits/p/n-3/exact/summary.csv"
    built.run(extra)
    shutil.rmtree(built.folder / ".snakemake")
    assert built.planned() == set()
    built.configure({"a": ANALYSIS | {"priors": {"p": PRIOR | {"kappa0": 8}}}}).run()
    assert built.estimate("a", "mu", engine="exact") == pytest.approx(10 / 12)
    assert not (built.folder / extra).exists()


def test_a_failed_refit_leaves_no_old_numbers(built):
    built.write("y.csv", table(y=[1, "two", 3]))
    for _ in range(2):
        built.run(succeeds=False)
        assert "y.csv, line 3" in built.output.splitlines()[-1]
        assert [name for name in built.contents() if name.endswith((".csv", ".html", ".svg"))] == []


def test_a_removed_analysis_is_set_aside_and_the_users_files_stay(built):
    built.write("results/a/figures/mine.svg", "mine").write("results/notes.txt", "mine")
    built.write("other.yaml", "analyses: {b: {data: y.csv, model: poisson, column: y}}")
    built.run("--configfile", built.folder / "other.yaml")
    assert [name for name in built.contents() if name.startswith("a/")] == ["a/figures/mine.svg"]
    assert (built.results / "notes.txt").read_text() == "mine"
    assert (built.results / ".outdated/a/summary.csv").exists()
    assert "'a' is not in the config" in built.output


def test_a_run_that_cannot_start_prints_no_old_answer(built):
    built.write("y.csv", table(y=[5, 6, 7])).run("all", "results/a/nothing.txt", succeeds=False)
    assert "The mean of y" not in built.output


def test_a_run_elsewhere_leaves_the_study_it_starts_from_alone(built, study):
    before = built.contents()
    study.write("y.csv", table(y=[1, 2])).configure({"b": normal()}).run("data", cwd=built.folder)
    assert built.contents() == before


@pytest.mark.parametrize(
    ("edit", "target", "words"),
    [
        (
            {"colum": "y"},
            "all",
            "analyses.a.colum: there is no key 'colum'. Did you mean 'column'?",
        ),
        ({"data": "z.csv"}, "all", "there is no file z.csv. Did you mean 'y.csv'?"),
        ({"data": {"source": "y.csv", "sha256": "0" * 64}}, "all", "has the checksum"),
        ({}, "results/a/fits/q/n-3/exact/summary.csv", "there is no prior 'q'"),
    ],
)
def test_a_mistake_stops_the_run_before_any_job(built, edit, target, words):
    before = built.contents()
    assert words in built.configure({"a": ANALYSIS | edit}).run(target, succeeds=False).output
    assert built.contents() == before

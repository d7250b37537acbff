import re

import numpy as np
import pytest
from support.study import BIN, table

from bayesmake.config.parse import parse_study
from bayesmake.config.yaml_file import read_config

RNG = np.random.default_rng(1)
DAYS = np.tile(np.arange(6), 5)
SLEEP = {"reaction: ms": (250 + 10 * DAYS + RNG.normal(0, 20, 30)).round(1), "Days": DAYS}
SLEEP |= {"arm": ["Plot #1"] * 15 + ["b"] * 15, "state": RNG.choice(["awake", "asleep"], 30)}


def init(study, *arguments, **options):
    command = [BIN / "bayesmake", "init", "s", "--data", "sleep.csv", *arguments]
    return study.write("sleep.csv", table(**SLEEP)).call(command, cwd=study.folder, **options)


def test_the_config_runs_with_its_suggestions_taken_up(study):
    init(study, "--formula", "`reaction: ms` ~ arm + Days")
    path = study.folder / "s/config.yaml"
    path.write_text(re.sub(r"# (predict|  first|  last|hypoth|categ)", r"\1", path.read_text()))
    study.call([BIN / "bayesmake", "run", "summaries"], cwd=path.parent)
    study.results = path.parent / "results"
    matrix = np.column_stack([np.ones(30), np.arange(30) >= 15, DAYS])
    expected = np.linalg.lstsq(matrix, SLEEP["reaction: ms"], rcond=None)[0]
    assert study.estimate("reaction_ms", "b[Days]") == pytest.approx(expected[2])
    by_name, by_scenarios = (
        float(it["probability"]) for it in study.rows("reaction_ms/hypotheses")
    )
    assert by_name == pytest.approx(by_scenarios, abs=0.02)


def test_the_options_that_messages_recommend_become_keys(study):
    arguments = ["--formula", "state ~ Days + (1 | arm)"]
    init(study, *arguments, succeeds=False)
    assert "--family binomial" in study.output
    init(study, *arguments, "--family", "binomial", succeeds=False)
    assert "--success awake" in study.output
    assert not (study.folder / "s").exists()
    init(study, *arguments, "--family", "binomial", "--success", "awake")
    path = study.folder / "s/config.yaml"
    path.write_text(re.sub(r"# (priors|  default|  sceptical)", r"\1", path.read_text()))
    analysis = parse_study(read_config(path)).analyses["state"]
    assert (analysis.spec.family, analysis.spec.success) == ("binomial", "awake")
    assert list(analysis.priors) == ["default", "sceptical"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--formula", "Days ~ arms"], "Did you mean 'arm'"),
        (["--formula", "Days ~ arm^2"], "Error: formula: cannot read"),
        (["--formula", "Days ~ arm", "--family", "poison"], "Did you mean 'poisson'"),
        (["--column", "Days", "--family", "poisson"], "--family needs --data and --formula"),
    ],
)
def test_a_mistake_writes_nothing(study, arguments, words):
    init(study, *arguments, succeeds=False)
    assert words in study.output
    assert not (study.folder / "s").exists()


def test_the_report_counts_censored_rows(study):
    init(study, "--formula", "`reaction: ms` ~ Days", "--censored-above", "Days == 5")
    study.call([BIN / "bayesmake", "run"], cwd=study.folder / "s")
    page = (study.folder / "s/results/report.html").read_text()
    assert "5 of the 30 rows are censored: the true value lies above" in page

"""The two worked examples, end to end, with the real CmdStan."""

import json
import shutil

import pyarrow.parquet as pq
import pytest
from support.study import BIN, PROJECT, Study


def test_crabs_with_known_variance(shipped):
    for prior, mean, sd, low in (
        ("kappa10", 31.91, 0.491257, 30.947155),
        ("kappa100", 30.737, 0.411015, 29.931426),
    ):
        found = [
            shipped.estimate("crabs_known_variance", "mu", c, prior=prior)
            for c in ("mean", "sd", "eti_low")
        ]
        assert found == pytest.approx([mean, sd, low], abs=1e-6)


def test_crabs_with_unknown_variance(shipped):
    fit = {"prior": "informed", "engine": "exact"}
    assert shipped.estimate("crabs", "sigma2", **fit) == pytest.approx(82.901247, abs=1e-6)
    assert shipped.estimate("crabs", "mu", "sd", "prior", **fit) == pytest.approx(
        2.020726, abs=1e-6
    )
    for prior, expected in (("informed", 0.1066574), ("reference", 0.5828950)):
        exact, stan = shipped.rows("crabs/hypotheses", prior=prior)
        assert float(exact["probability"]) == pytest.approx(expected, abs=1e-6)
        assert float(stan["probability"]) == pytest.approx(expected, abs=4.5 * float(stan["mcse"]))
    assert {row["status"] for row in shipped.rows("crabs/checks", check="engine_agreement")} == {
        "ok"
    }


@pytest.mark.parametrize(("n", "cranes", "best"), [(20, 56.6354, 0.5669), (40, 55.0596, 0.6432)])
def test_garden(shipped, n, cranes, best):
    error = shipped.estimate("garden", "cranes", "mcse_mean", n=n)
    assert shipped.estimate("garden", "cranes", n=n) == pytest.approx(cranes, abs=4.5 * error)
    assert float(shipped.row("garden/diagnostics", n=n)["min_ess_bulk"]) >= 6800
    first = shipped.rows("garden/integer_posterior", n=n)[0]
    assert (first["cranes"], first["turtles"]) == ("56", "40")
    assert float(first["probability"]) == pytest.approx(best, abs=2e-4)


def test_the_terminal_ends_with_the_answers(shipped):
    for words in (
        "10.67%",
        "1.4853%",
        "mostly the prior's doing",
        "6e-12",
        "56 cranes and 40 turtles",
    ):
        assert words in shipped.output
    assert shipped.output.rstrip().endswith(f"Report: {shipped.results / 'report.html'}")


def test_draws_have_the_layout_that_r_reads(shipped):
    draws = pq.read_table(shipped.results / "crabs/fits/informed/n-all/stan/draws.parquet")
    assert draws.column_names == [".chain", ".iteration", ".draw", "mu", "sigma", "sigma2"]
    assert draws[".draw"].to_pylist() == list(range(1, len(draws) + 1))
    assert draws[".chain"][-1].as_py() * draws[".iteration"][-1].as_py() == len(draws)


def test_provenance_records_what_was_used(shipped):
    record = json.loads((shipped.results / "provenance.json").read_text())
    crabs = record["analyses"]["crabs"]
    assert (record["format_version"], record["seed"]) == (1, 20270102)
    assert crabs["data"]["sha256"].startswith("bbd2a2c3")
    assert crabs["fits"][1]["attempts"][0]["chains"] == 4
    assert record["versions"]["cmdstan"].startswith("2.")
    assert str(shipped.folder) not in json.dumps(record)


def test_plain_snakemake_on_one_core_gives_the_same_bytes_and_takes_any_target(shipped, study):
    def snakemake(*arguments):
        command = [BIN / "snakemake", *arguments, "--directory", study.folder, "--cores", "1"]
        study.call(command, cwd=PROJECT)

    study.as_shipped()
    snakemake()
    assert study.contents() == shipped.contents()
    fit = "results/garden/fits/default/n-30/stan"
    snakemake(f"{fit}/summary.csv", f"{fit}/posterior.nc", "results/crabs/figures/joint.pdf")
    assert study.rows("garden/fits/default/n-30/stan/summary")[0]["n"] == "30"
    snakemake("--report", study.folder / "snakemake.html")
    assert "posterior_predictive" in (study.folder / "snakemake.html").read_text()


def test_a_copied_study_is_up_to_date(shipped, tmp_path):
    shutil.copytree(shipped.folder, tmp_path / "copy")
    assert "Nothing to be done" in Study(tmp_path / "copy").run().output


def test_lint_finds_only_the_missing_environment_directive(study):
    study.as_shipped().call(
        [BIN / "snakemake", "--lint", "-d", study.folder], cwd=PROJECT, succeeds=False
    )
    findings = {line.strip() for line in study.output.splitlines() if line.strip().startswith("* ")}
    assert findings == {"* Specify a conda environment or container for each rule.:"}

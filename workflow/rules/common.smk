from bayesmake.fields import NAME_PATTERN
from bayesmake.runtime import plan
from bayesmake.runtime.rule_inputs import CASE, FIT, RuleInputs, if_stan, needs_prior_draws, paths
from bayesmake.runtime.session import Session

session = Session(workflow)
study, due, settings = session.study, session.due, session.param

inputs = RuleInputs(study)
each, when, everywhere = inputs.each, inputs.when, inputs.everywhere
shard_files, rank_files = inputs.shard_files, inputs.rank_files
own_tables = inputs.own_tables
stan_threads, prior_threads = inputs.stan_threads, inputs.prior_threads
table_parts, analysis_tables = inputs.table_parts, inputs.analysis_tables
figure_inputs, analysis_figures = inputs.figure_inputs, inputs.analysis_figures

FITTED = f"{FIT}/fit.json"
ROWS = "results/{analysis}/data/rows.arrow"
PROGRAM = "results/{analysis}/model/program.json"
COMPILED = "results/{analysis}/model/compiled.json"
CASE_LOG = "logs/{analysis}/{prior}/n-{n}"
FIT_LOG = f"{CASE_LOG}/{{engine}}"


wildcard_constraints:
    analysis=NAME_PATTERN,
    prior=NAME_PATTERN,
    n=r"all|[1-9]\d*",
    engine="exact|stan",
    shard=r"\d+",
    figure=r"\w+",
    format="svg|png|pdf",


def memory(base_mb, per_input_mb=4):
    def of(wildcards, input, attempt):
        # A group is sized before its steps make each other's inputs, and input.size_mb would
        # leave those steps out of its request.
        files = [Path(path) for path in input]
        # A fit's draws are in the store, and about as large as their export.
        files += [path.with_name("draws.parquet") for path in files if path.name == "fit.json"]
        size_mb = sum(path.stat().st_size for path in files if path.exists()) / 2**20
        return attempt * int(base_mb + per_input_mb * size_mb)

    return of


def minutes(first_attempt):
    return lambda wildcards, attempt: first_attempt * 3 ** (attempt - 1)


def compared_fits():
    return [fit for name in study.top.comparisons for fit in plan.compared_fits(study, name)]


def is_check(table):
    return Path(table).stem in ("checks", "forecast", "calibration")

from bayesmake.fields import NAME_PATTERN
from bayesmake.runtime import plan
from bayesmake.runtime.rule_inputs import CASE, FIT, RuleInputs, if_stan, needs_prior_draws, paths
from bayesmake.runtime.session import Session

session = Session(workflow)
study, due, settings = session.study, session.due, session.param

inputs = RuleInputs(study)
each, when, everywhere = inputs.each, inputs.when, inputs.everywhere
fit_files, chain_files, rank_files = inputs.fit_files, inputs.chain_files, inputs.rank_files
chains_of, all_chains, stan_threads = inputs.chains_of, inputs.all_chains, inputs.stan_threads
table_parts, analysis_tables = inputs.table_parts, inputs.analysis_tables
figure_inputs, analysis_figures = inputs.figure_inputs, inputs.analysis_figures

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
        size_mb = sum(path.stat().st_size for path in map(Path, input) if path.exists()) / 2**20
        return attempt * int(base_mb + per_input_mb * size_mb)

    return of


def minutes(first_attempt):
    return lambda wildcards, attempt: first_attempt * 3 ** (attempt - 1)


def is_own_program(analysis):
    return not analysis.family.simulates


def has_whole_numbers(analysis):
    return analysis.family.whole_parameters()


def compared_fits():
    return [fit for name in study.top.comparisons for fit in plan.compared_fits(study, name)]


def is_check(table):
    return Path(table).stem in ("checks", "forecast", "calibration")

from bayesmake.fields import NAME_PATTERN
from bayesmake.figures.catalogue import FIGURES, figure_names
from bayesmake.runtime import plan
from bayesmake.runtime.session import Session

session = Session(workflow)
study, due, settings = session.study, session.due, session.param

CASE = "results/{analysis}/fits/{prior}/n-{n}"
FIT = f"{CASE}/{{engine}}"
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


def analysis_of(w):
    return study.analyses[w["analysis"]]


def paths(pattern, names):
    return list(dict.fromkeys(pattern.format(**each) for each in names))


def each(pattern, kind=plan.fits):
    """The file of each fit of the analysis."""
    return lambda w: paths(pattern, kind(w["analysis"], analysis_of(w)))


def when(condition, files):
    """These files, for an analysis that meets the condition."""

    def select(w):
        if not condition(analysis_of(w)):
            return []
        return files(w) if callable(files) else files.format(**w)

    return select


def everywhere(files):
    """These files of every analysis."""
    return [path for name in study.analyses for path in flatten([files({"analysis": name})])]


def is_own_program(analysis):
    return not analysis.family.simulates


def needs_prior_draws(analysis):
    return not plan.has_closed_form(analysis)


def has_whole_numbers(analysis):
    return analysis.family.whole_parameters()


def if_stan(pattern):
    return lambda w: pattern.format(**w) if w["engine"] == "stan" else []


def chain_files(w):
    shards = range(plan.sampling_shards(analysis_of(w)))
    return [f"{CASE.format(**w)}/stan/chains/{shard}.h5" for shard in shards]


def fit_files(w):
    """fit.json, then the chains that it refers to."""
    return [f"{FIT.format(**w)}/fit.json", *(chain_files(w) if w["engine"] == "stan" else [])]


def chains_of(fits):
    return [path for fit in fits for path in fit_files(fit)[1:]]


def all_chains(w):
    return chains_of(plan.fits(w["analysis"], analysis_of(w)))


def stan_threads(w):
    """A built-in model's chains end sooner than processes for them would start."""
    analysis = analysis_of(w)
    if analysis.family.simulates or analysis.question.by:
        return 1
    return analysis.question.sampler.chains or 4


def rank_files(w):
    return [
        f"{FIT.format(**fit)}/ranks/{shard}.csv"
        for fit in plan.fits(w["analysis"], analysis_of(w))
        for shard in range(plan.calibration_shards(fit["engine"]))
    ]


def table_parts(w):
    kind = plan.leading_fits if w.table == "forecast" else plan.fits
    return each(f"{FIT}/{w.table}.csv", kind)(w)


def analysis_tables(w):
    tables = plan.tables(analysis_of(w))
    return [f"results/{w['analysis']}/{table}.csv" for table in tables]


def analysis_figures(w):
    names = figure_names(analysis_of(w))
    return [f"results/{w['analysis']}/figures/{name}.svg" for name in names]


def figure_inputs(w):
    available = {
        "fits": each(f"{FIT}/fit.json"),
        "priors": when(needs_prior_draws, each(f"{CASE}/prior.h5")),
        "summary": each(f"{FIT}/summary.csv"),
        "checks": each(f"{FIT}/checks.csv"),
        "whole": each(f"{FIT}/integer_posterior.csv"),
        "contrasts": each("results/{analysis}/contrasts.csv"),
        "forecast": when(lambda a: a.question.forecast, "results/{analysis}/forecast.csv"),
        "ranks": rank_files,
    }
    return {name: available[name](w) for name in FIGURES[w.figure].reads}


def compared_fits():
    return [fit for name in study.top.comparisons for fit in plan.compared_fits(study, name)]


def is_check(table):
    return Path(table).stem in ("checks", "forecast", "calibration")

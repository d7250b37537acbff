# Named targets: `snakemake --cores 2 summaries` stops after that stage.


rule data:
    input:
        everywhere(each(ROWS)),
    localrule: True


rule priors:
    input:
        everywhere(when(plan.keeps_independent_draws, each(f"{CASE}/prior_draws.parquet"))),
    localrule: True


rule fits:
    input:
        everywhere(each(FITTED)),
        everywhere(when(plan.keeps_independent_draws, each(f"{FIT}/draws.parquet"))),
    localrule: True


rule summaries:
    input:
        [path for path in everywhere(analysis_tables) if not is_check(path)],
    localrule: True


rule checks:
    input:
        [path for path in everywhere(analysis_tables) if is_check(path)],
        ["results/comparisons.csv"] if study.top.comparisons else [],
    localrule: True


rule figures:
    input:
        everywhere(analysis_figures),
    localrule: True


rule report:
    input:
        "results/report.html",
    localrule: True

rule check_fit:
    """Run the predictive, sensitivity and agreement checks."""
    input:
        due=due("check_fit"),
        rows=ROWS,
        fit=FITTED,
        priors=when(needs_prior_draws, f"{CASE}/prior.json"),
    output:
        table=f"{FIT}/checks.csv",
    log:
        f"{FIT_LOG}/check_fit.log",
    resources:
        mem_mb=memory(800),
        runtime=minutes(20),
    params:
        settings=settings("check_fit"),
    script:
        "../scripts/check_fit.py"


rule collect_checks:
    """Join the fits' checks, and set the hypotheses under each prior side by side."""
    input:
        due=due("collect_checks"),
        parts=each(f"{FIT}/checks.csv"),
        of_predictions=when(plan.is_regression, each(f"{FIT}/extrapolation.csv")),
        hypotheses="results/{analysis}/hypotheses.csv",
    output:
        table="results/{analysis}/checks.csv",
    log:
        "logs/{analysis}/collect_checks.log",
    localrule: True
    resources:
        mem_mb=memory(400, per_input_mb=10),
        runtime=minutes(5),
    params:
        settings=settings("collect_checks"),
    script:
        "../scripts/collect_checks.py"


rule compare_models:
    """Score models of the same rows by PSIS-LOO."""
    input:
        due=due("compare_models"),
        rows=paths(ROWS, compared_fits()),
        fits=paths(FITTED, compared_fits()),
    output:
        table="results/comparisons.csv",
    log:
        "logs/compare_models.log",
    resources:
        mem_mb=memory(800, per_input_mb=1),
        runtime=minutes(60),
    params:
        settings=settings("compare_models"),
    script:
        "../scripts/compare_models.py"


rule forecast_width:
    """Find how many rows would make an interval narrow enough."""
    input:
        due=due("forecast_width"),
        rows=ROWS,
        fit=FITTED,
    output:
        table=f"{FIT}/forecast.csv",
    log:
        f"{FIT_LOG}/forecast_width.log",
    resources:
        mem_mb=memory(1200),
        runtime=minutes(60),
    params:
        settings=settings("forecast_width"),
    script:
        "../scripts/forecast_width.py"


rule rank_replicates:
    """Fit a shard of the data sets simulated from the prior, and rank each truth."""
    input:
        due=due("rank_replicates"),
        rows=ROWS,
        fit=FITTED,
        program=if_stan(PROGRAM),
        compiled=if_stan(COMPILED),
    output:
        table=f"{FIT}/ranks/{{shard}}.csv",
    log:
        f"{FIT_LOG}/rank_replicates-{{shard}}.log",
    resources:
        mem_mb=memory(600),
        runtime=minutes(60),
    params:
        settings=settings("rank_replicates"),
    script:
        "../scripts/rank_replicates.py"


rule judge_calibration:
    """Test whether the ranks are uniform."""
    input:
        due=due("judge_calibration"),
        parts=rank_files,
    output:
        table="results/{analysis}/calibration.csv",
    log:
        "logs/{analysis}/judge_calibration.log",
    localrule: True
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    params:
        settings=settings("judge_calibration"),
    script:
        "../scripts/judge_calibration.py"

rule summarise_fit:
    """Summarise each parameter's prior and posterior."""
    input:
        due=due("summarise_fit"),
        rows=ROWS,
        fit=FITTED,
        priors=when(plan.keeps_independent_draws, f"{CASE}/prior.json"),
    output:
        table=f"{FIT}/summary.csv",
    log:
        f"{FIT_LOG}/summarise_fit.log",
    resources:
        mem_mb=memory(600),
        runtime=minutes(15),
    params:
        settings=settings("summarise_fit"),
    script:
        "../scripts/summarise_fit.py"


rule count_whole_numbers:
    """Compute the posterior over whole counts."""
    input:
        due=due("count_whole_numbers"),
        rows=ROWS,
        fit=FITTED,
    output:
        table=f"{FIT}/integer_posterior.csv",
    log:
        f"{FIT_LOG}/count_whole_numbers.log",
    resources:
        mem_mb=memory(1500, per_input_mb=1),
        runtime=minutes(15),
    params:
        settings=settings("count_whole_numbers"),
    script:
        "../scripts/count_whole_numbers.py"


rule estimate_effects:
    """Average each predictor's effect on a regression's mean over the rows."""
    input:
        due=due("estimate_effects"),
        rows=ROWS,
        fit=FITTED,
    output:
        table=f"{FIT}/effects.csv",
    log:
        f"{FIT_LOG}/estimate_effects.log",
    resources:
        mem_mb=memory(700),
        runtime=minutes(15),
    params:
        settings=settings("estimate_effects"),
    script:
        "../scripts/estimate_effects.py"


rule predict_scenarios:
    """Predict a regression's scenarios, and flag those that stray from the data."""
    input:
        due=due("predict_scenarios"),
        rows=ROWS,
        fit=FITTED,
    output:
        table=f"{FIT}/predictions.csv",
        checks=f"{FIT}/extrapolation.csv",
    log:
        f"{FIT_LOG}/predict_scenarios.log",
    resources:
        mem_mb=memory(700),
        runtime=minutes(15),
    params:
        settings=settings("predict_scenarios"),
    script:
        "../scripts/predict_scenarios.py"


rule weigh_hypotheses:
    """Compute each hypothesis's probability under every fit."""
    input:
        due=due("weigh_hypotheses"),
        rows=ROWS,
        fits=each(FITTED),
        priors=when(needs_prior_draws, each(f"{CASE}/prior.json")),
        own=own_tables,
    output:
        table="results/{analysis}/hypotheses.csv",
    log:
        "logs/{analysis}/weigh_hypotheses.log",
    resources:
        mem_mb=memory(600, per_input_mb=1),
        runtime=minutes(15),
    params:
        settings=settings("weigh_hypotheses"),
    script:
        "../scripts/weigh_hypotheses.py"


rule contrast_groups:
    """Subtract one group's parameters from another's."""
    input:
        due=due("contrast_groups"),
        rows=ROWS,
        fits=each(FITTED),
    output:
        table="results/{analysis}/contrasts.csv",
    log:
        "logs/{analysis}/contrast_groups.log",
    resources:
        mem_mb=memory(800, per_input_mb=1),
        runtime=minutes(15),
    params:
        settings=settings("contrast_groups"),
    script:
        "../scripts/contrast_groups.py"


rule collect_table:
    """Join one table of every fit."""
    input:
        due=due("collect_table"),
        parts=table_parts,
    output:
        table="results/{analysis}/{table,summary|effects|predictions|integer_posterior|forecast}.csv",
    log:
        "logs/{analysis}/collect_{table}.log",
    localrule: True
    resources:
        mem_mb=memory(400),
        runtime=minutes(5),
    params:
        settings=settings("collect_table"),
    script:
        "../scripts/collect_table.py"


rule collect_diagnostics:
    """Tabulate how each fit fared at the gate."""
    input:
        due=due("collect_diagnostics"),
        rows=ROWS,
        fits=each(FITTED),
    output:
        table="results/{analysis}/diagnostics.csv",
    log:
        "logs/{analysis}/collect_diagnostics.log",
    localrule: True
    resources:
        mem_mb=memory(400),
        runtime=minutes(5),
    params:
        settings=settings("collect_diagnostics"),
    script:
        "../scripts/collect_diagnostics.py"

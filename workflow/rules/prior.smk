rule sample_prior:
    """Draw from the prior, if it is proper."""
    input:
        due=due("sample_prior"),
        rows=ROWS,
        program=when(plan.is_own_program, PROGRAM),
        compiled=when(plan.is_own_program, COMPILED),
    output:
        draws=f"{CASE}/prior_draws.parquet",
        prior=f"{CASE}/prior.json",
    log:
        f"{CASE_LOG}/sample_prior.log",
    threads: prior_threads
    resources:
        mem_mb=memory(1000),
        runtime=minutes(60),
    params:
        settings=settings("sample_prior"),
    script:
        "../scripts/sample_prior.py"

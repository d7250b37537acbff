rule fit_exact:
    """Compute the closed-form posterior of every group."""
    input:
        due=due("fit_exact"),
        rows=ROWS,
    output:
        fit=f"{CASE}/exact/fit.json",
    log:
        f"{CASE_LOG}/exact/fit_exact.log",
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    params:
        settings=settings("fit_exact"),
    script:
        "../scripts/fit_exact.py"


rule draw_exact:
    """Draw independently from the closed form."""
    input:
        due=due("draw_exact"),
        rows=ROWS,
        fit=f"{CASE}/exact/fit.json",
    output:
        draws=f"{CASE}/exact/draws.parquet",
    log:
        f"{CASE_LOG}/exact/draw_exact.log",
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    params:
        settings=settings("draw_exact"),
    script:
        "../scripts/draw_exact.py"


rule inspect_program:
    """Install CmdStan if need be, and take a copy of the program with its declarations."""
    input:
        due=due("inspect_program"),
    output:
        program=PROGRAM,
    log:
        "logs/{analysis}/inspect_program.log",
    localrule: True
    resources:
        mem_mb=memory(1000),
        runtime=minutes(30),
    params:
        settings=settings("inspect_program"),
    script:
        "../scripts/inspect_program.py"


rule compile_model:
    """Compile, unless the cache has it; a user's program only once its data suit it."""
    input:
        due=due("compile_model"),
        program=PROGRAM,
        rows=when(plan.is_own_program, ROWS),
    output:
        compiled=COMPILED,
    log:
        "logs/{analysis}/compile_model.log",
    resources:
        mem_mb=memory(3000),
        runtime=minutes(15),
    params:
        settings=settings("compile_model"),
    script:
        "../scripts/compile_model.py"


rule sample_posterior:
    """Sample a shard of the groups with Stan, unless the store has them."""
    input:
        due=due("sample_posterior"),
        rows=ROWS,
        program=PROGRAM,
        compiled=COMPILED,
    output:
        shard=f"{CASE}/stan/shards/{{shard}}.json",
    log:
        f"{CASE_LOG}/stan/sample_posterior-{{shard}}.log",
    threads: stan_threads
    resources:
        mem_mb=memory(1000),
        runtime=minutes(60),
    params:
        settings=settings("sample_posterior"),
    script:
        "../scripts/sample_posterior.py"


rule fit_stan:
    """Gather the shards; draws that failed the gate go to rejected_draws.parquet."""
    input:
        due=due("fit_stan"),
        rows=ROWS,
        shards=shard_files,
    output:
        fit=f"{CASE}/stan/fit.json",
        draws=f"{CASE}/stan/draws.parquet",
    log:
        f"{CASE_LOG}/stan/fit_stan.log",
    resources:
        mem_mb=memory(600, per_input_mb=1),
        runtime=minutes(10),
    params:
        settings=settings("fit_stan"),
    script:
        "../scripts/fit_stan.py"


rule export_netcdf:
    """Write a fit for ArviZ; only on request."""
    input:
        due=due("export_netcdf"),
        rows=ROWS,
        fit=FITTED,
    output:
        netcdf=f"{FIT}/posterior.nc",
    log:
        f"{FIT_LOG}/export_netcdf.log",
    resources:
        mem_mb=memory(4000),
        runtime=minutes(20),
    params:
        settings=settings("export_netcdf"),
    script:
        "../scripts/export_netcdf.py"

rule fetch_data:
    """Copy or download the data, and verify its checksum."""
    input:
        due=due("fetch_data"),
    output:
        source="results/{analysis}/data/source",
        receipt="results/{analysis}/data/source.json",
    log:
        "logs/{analysis}/fetch_data.log",
    localrule: True
    resources:
        mem_mb=memory(300),
        runtime=minutes(30),
    params:
        settings=settings("fetch_data"),
    script:
        "../scripts/fetch_data.py"


rule prepare_data:
    """Read the columns that the model needs, and sort the rows by group."""
    input:
        due=due("prepare_data"),
        source="results/{analysis}/data/source",
        receipt="results/{analysis}/data/source.json",
        program=when(plan.is_own_program, PROGRAM),
    output:
        rows=ROWS,
    log:
        "logs/{analysis}/prepare_data.log",
    resources:
        mem_mb=memory(600, per_input_mb=20),
        runtime=minutes(10),
    params:
        settings=settings("prepare_data"),
    script:
        "../scripts/prepare_data.py"

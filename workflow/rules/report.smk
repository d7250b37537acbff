rule record_provenance:
    """Record the versions, seeds, settings and checksums that were really used."""
    input:
        due=due("record_provenance"),
        rows=everywhere(each(ROWS)),
        fits=everywhere(each(FITTED)),
        programs=everywhere(when(lambda a: "stan" in a.engines, PROGRAM)),
    output:
        provenance="results/provenance.json",
    log:
        "logs/record_provenance.log",
    localrule: True
    resources:
        mem_mb=memory(400, per_input_mb=1),
        runtime=minutes(5),
    params:
        settings=settings("record_provenance"),
    script:
        "../scripts/record_provenance.py"


rule write_report:
    """Write the page, and the answers for the terminal."""
    input:
        due=due("write_report"),
        provenance="results/provenance.json",
        rows=everywhere(each(ROWS)),
        fits=everywhere(each(FITTED)),
        tables=rules.summaries.input,
        checks=rules.checks.input,
        figures=rules.figures.input,
    output:
        report=report("results/report.html", category="Report"),
        answers="results/answers.json",
    log:
        "logs/write_report.log",
    localrule: True
    resources:
        mem_mb=memory(600, per_input_mb=2),
        runtime=minutes(10),
    params:
        settings=settings("write_report"),
    script:
        "../scripts/write_report.py"

rule draw_figure:
    """Draw one figure, as SVG, PNG or PDF."""
    input:
        unpack(figure_inputs),
        due=due("draw_figure"),
        rows=ROWS,
    output:
        figure=report(
            "results/{analysis}/figures/{figure}.{format}",
            category="{analysis}",
            labels={"figure": "{figure}"},
        ),
    log:
        "logs/{analysis}/figures/{figure}.{format}.log",
    resources:
        mem_mb=memory(700, per_input_mb=2),
        runtime=minutes(10),
    params:
        settings=settings("draw_figure"),
    script:
        "../scripts/draw_figure.py"

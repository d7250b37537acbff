"""Draws one figure of an analysis."""

from bayesmake.report.figures.drawing import draw
from bayesmake.report.figures.figure_data import FigureData
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    results = FigureData(job.named_inputs, job.settings["unit"], job.settings["truth"])
    draw(job.wildcards["figure"], results, job.output("figure"), job.wildcards["format"])


if __name__ == "__main__":
    run(main, globals()["snakemake"])

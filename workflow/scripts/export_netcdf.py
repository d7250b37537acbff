"""Writes one fit as netCDF."""

from bayesmake.posterior.inference_data import write_netcdf
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    write_netcdf(job.output("netcdf"), the_fit(job), job.settings.get("draws", 0))


if __name__ == "__main__":
    run(main, globals()["snakemake"])

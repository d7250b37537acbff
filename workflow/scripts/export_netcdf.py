"""Writes one fit as netCDF."""

from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    from bayesmake.posterior.inference_data import inference_data  # Only this rule needs xarray.

    tree = inference_data(the_fit(job), job.settings.get("draws", 0))
    tree.to_netcdf(job.output("netcdf"), engine="h5netcdf")


if __name__ == "__main__":
    run(main, globals()["snakemake"])

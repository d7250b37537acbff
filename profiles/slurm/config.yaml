# Runs the study on a Slurm cluster: `bayesmake run --profile profiles/slurm`.

default-resources:
  # Fill in these two, unless your cluster's defaults will do. Nothing else needs changing.
  # slurm_account: my-account
  # slurm_partition: my-partition
  turn: 1  # see the end of this file

executor: slurm
jobs: 50          # queued or running at once
cores: 4          # the most that one job asks for
retries: 2        # each asks for more memory and time than the last
latency-wait: 60  # seconds for a file written on one node to show on another

# Polling starts at every 30 s, and slows to every 180 s while no job ends.
slurm-init-seconds-before-status-checks: 30
max-status-checks-per-second: 1
slurm-status-command: squeue  # with sacct, a cluster without accounting would never answer

# Most steps take less time than queueing for them, so they share jobs. A group fails as a whole,
# so none spans two analyses. Shards, forecasts and comparisons are long, and stay on their own.
groups:
  prepare_data: prepare-{analysis}
  compile_model: prepare-{analysis}
  fit_exact: prepare-{analysis}
  draw_exact: prepare-{analysis}
  sample_prior: priors-{analysis}
  fit_stan: assess-{analysis}
  summarise_fit: assess-{analysis}
  check_fit: assess-{analysis}
  estimate_effects: assess-{analysis}
  predict_scenarios: assess-{analysis}
  count_whole_numbers: assess-{analysis}
  weigh_hypotheses: present-{analysis}
  contrast_groups: present-{analysis}
  draw_figure: present-{analysis}

# How many independent chains of steps share a job. More would mean longer time limits.
group-components:
  prepare-{analysis}: 4
  priors-{analysis}: 2
  assess-{analysis}: 4
  present-{analysis}: 12

# A job runs its steps one after another, but Snakemake sizes it as if they ran side by side.
# With one turn to share, it asks for the largest step's cores and memory and the sum of the
# times. Steps on the login node take turns too.
resources:
  turn: 1
set-resource-scopes:
  turn: local

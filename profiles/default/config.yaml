# Snakemake reads this profile by itself.
keep-going: true        # one analysis's mistake does not hold up the others
rerun-incomplete: true  # carry on after Ctrl-C; outputs are never half-written
nolock: true            # bayesmake locks the study itself, with a lock that a crash releases
scheduler: greedy       # the default solver takes longer than most jobs

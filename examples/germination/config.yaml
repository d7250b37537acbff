# Your own Stan program: seeds sprouting in trays at eight sites. The data are simulated.
title: Germination across sites
seed: 1

analyses:
  germination:
    title: Germination, with sites partly pooled
    data: trays.csv
    model: stan
    stan_file: sites.stan
    columns: {y: sprouted}      # `sown` and `site` are found by their own names
    levels: {S: site}           # S is the number of sites, and `site` arrives as 1 to S
    priors:
      weak: {spread_scale: 1.5}
      tight: {spread_scale: 0.1}
    hypotheses: ["rate[1] > rate[2]", "tau > 0.3"]

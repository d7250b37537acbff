"""A whole script with Bambi: it builds the model, samples it with nutpie and prints a summary."""

import arviz as az
from bambi_model import SETTINGS, sampler
from protocol import CHAINS, REQUEST

is_noncentred, is_low_rank = SETTINGS[REQUEST["setting"]]
draws = sampler(is_noncentred)(
    draws=REQUEST["draws"],
    tune=REQUEST["warmup"],
    chains=CHAINS,
    cores=REQUEST["cores"],
    seed=1,
    low_rank_modified_mass_matrix=is_low_rank,
)
summary = az.summary(draws, round_to="none")
print(summary)
summary.to_csv("theirs.csv")

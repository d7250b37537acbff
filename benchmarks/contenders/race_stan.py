"""The totals model in plain Stan."""

from plain_stan import model, sample_totals
from protocol import REQUEST, counts, race

heads, feet = counts()
model()
race({"Stan": lambda seed: sample_totals(heads, feet, seed=seed, iter_sampling=REQUEST["draws"])})

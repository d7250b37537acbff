"""A user's program through bare CmdStanPy, summarised with ArviZ."""

import arviz as az
import pandas as pd
from plain_stan import model
from protocol import CHAINS, REQUEST

rows = pd.read_csv("data.csv")
sites, labels = pd.factorize(rows["site"], sort=True)
data = {"N": len(rows), "J": len(labels), "site": sites + 1, "x": rows["x"], "y": rows["y"]}
fit = model().sample(
    data, chains=CHAINS, parallel_chains=REQUEST["cores"], seed=1, show_progress=False
)
draws = dict(zip(fit.column_names, fit.draws().T, strict=True))
parameters = {name: values for name, values in draws.items() if not name.endswith("__")}
az.summary(parameters, round_to="none").to_csv("theirs.csv", index_label="parameter")

"""Prints the seconds that pandas and NumPy take to read the table and regress y on the rest."""

import json
import time
from pathlib import Path

import numpy as np
import pandas as pd

start = time.perf_counter()
table = pd.read_csv("data.csv")
y = table.pop("y")
coefficients = np.linalg.lstsq(np.column_stack([np.ones(len(y)), table]), y)[0]
print(time.perf_counter() - start)
names = ["intercept", *(f"b[{name}]" for name in table)]
Path("theirs.json").write_text(json.dumps(dict(zip(names, coefficients, strict=True))))

"""Prints the seconds that pandas takes to read the table, and the mean of its column."""

import time

import pandas as pd

start = time.perf_counter()
table = pd.read_csv("data.csv")
print(time.perf_counter() - start, table["y"].mean())

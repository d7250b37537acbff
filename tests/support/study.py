"""A scratch study, driven through the commands that users type."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
GARDEN = {"cranes": {"heads": 1, "feet": 2}, "turtles": {"heads": 1, "feet": 4}}
MEANS = Path(__file__).with_name("means.stan")


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return "\n".join([",".join(columns), *(",".join(map(str, row)) for row in rows)]) + "\n"


def normal(data="y.csv", column="y", **more):
    return {"data": data, "model": "normal", "column": column, **more}


class Study:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.results = self.folder / "results"
        self.output = ""

    def as_shipped(self):
        shutil.copy(PROJECT / "config.yaml", self.folder)
        shutil.copytree(PROJECT / "data", self.folder / "data")
        return self

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def configure(self, analyses, **top):
        return self.write("config.yaml", json.dumps({"analyses": analyses, **top}, indent=1))

    def command(self, *arguments, cores=2):
        folder = ["-d", str(self.folder), "--cores", str(cores)]
        return [sys.executable, "-m", "bayesmake", "run", *arguments, *folder]

    def call(self, command, *, succeeds=True, **options):
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )
        self.output = done.stdout
        assert (done.returncode == 0) == succeeds, self.output[-4000:]
        assert "Traceback" not in self.output, self.output[-4000:]
        return self

    def run(self, *arguments, cores=2, **options):
        return self.call(self.command(*arguments, cores=cores), **options)

    def planned(self, *arguments, **options):
        """The rules that a run would execute."""
        self.run(*arguments, "--dry-run", **options)
        return set(re.findall(r"^(?:local)?rule (\w+):", self.output, re.MULTILINE)) - {"all"}

    def rows(self, path, **where):
        with (self.results / f"{path}.csv").open(newline="", encoding="utf-8-sig") as lines:
            rows = list(csv.DictReader(lines))
        return [row for row in rows if all(row[key] == str(value) for key, value in where.items())]

    def row(self, path, **where):
        (row,) = self.rows(path, **where)
        return row

    def estimate(self, analysis, parameter, column="mean", stage="posterior", **where):
        row = self.row(f"{analysis}/summary", stage=stage, parameter=parameter, **where)
        return float(row[column])

    def contents(self):
        """The bytes of every result that a user would open."""
        files = (path.relative_to(self.results) for path in self.results.rglob("*"))
        visible = (path for path in files if not path.parts[0].startswith("."))
        return {
            str(path): (self.results / path).read_bytes()
            for path in visible
            if (self.results / path).is_file()
        }

"""What users pass on names no folder of the machine that made it."""

import json
import os

from support.study import normal, table

PROGRAM = """
data { int N; vector[N] y; }
transformed data {
#include "{folder}/positive.stan"
}
parameters { real mu; }
model { y ~ normal(mu, 1); }
"""


def test_absolute_data_and_programs_and_stans_messages(study, tmp_path):
    private, scratch = tmp_path / "private", tmp_path / "scratch"
    for folder in (private, scratch):
        folder.mkdir()
    (private / "y.csv").write_text(table(g="uuuvvv", y=[1, 2, 4, 1, -2, 3]))
    (private / "positive.stan").write_text('if (min(y) < 0) reject("y is negative");')
    study.write("results/m.stan", PROGRAM.replace("{folder}", str(private)))
    data, program = str(private / "y.csv"), str(study.results / "m.stan")
    own = {"data": data, "model": "stan", "stan_file": program, "by": "g"}
    study.configure({"a": normal(data), "own": own})
    study.run(succeeds=False, env=os.environ | {"TMPDIR": str(scratch)})

    contents = study.contents()
    assert b"y is negative" in contents["report.html"]
    assert json.loads(contents["provenance.json"])["analyses"]["a"]["data"]["source"] == "y.csv"
    assert contents.pop("m.stan")
    assert [name for name, content in contents.items() if b"/tmp/" in content] == []
    assert [name for name, content in contents.items() if bytes(tmp_path) in content] == []

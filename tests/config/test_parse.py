import jsonschema
import pytest
from ruamel.yaml import YAML
from support.study import PROJECT

from bayesmake.config.parse import parse_study
from bayesmake.config.schema import json_schema
from bayesmake.config.yaml_file import read_config
from bayesmake.errors import UserError

NORMAL = "data: y.csv, model: normal, column: y"
TOTALS = "data: y.csv, model: student_t_totals"


@pytest.fixture
def parse(tmp_path):
    def parsed(text):
        (tmp_path / "config.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        return parse_study(read_config(tmp_path / "config.yaml"))

    return parsed


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("data: y.csv, model: nromal", ["analyses.a.model", "Did you mean 'normal'", "poisson"]),
        ("data: y.csv", ["analyses.a.model", "required"]),
        ("data: y.csv, model: normal", ["analyses.a.column: is required"]),
        (f"{NORMAL}, hypothesis: x", ["analyses.a.hypothesis", "Did you mean 'hypotheses'"]),
        (
            f"{NORMAL}, engines: [stna]",
            ["analyses.a.engines.0", "'exact' or 'stan'", "Did you mean 'stan'"],
        ),
        (f"{NORMAL}, sampler: {{chain: 2}}", ["analyses.a.sampler.chain", "Did you mean 'chains'"]),
        (f"{NORMAL}, sampler: {{chains: 1}}", ["greater than or equal to 2"]),
        (
            f"{NORMAL}, priors: {{p: {{mu0: 1, kapa0: 1}}}}",
            ["priors.p.kapa0", "Did you mean 'kappa0'"],
        ),
        (f"{NORMAL}, priors: {{mu0: 1, kappa0: 1}}", ["priors.mu0", "priors: {my_prior:"]),
        (f"{NORMAL}, priors: {{p: refrence}}", ["Did you mean 'reference'"]),
        (f"{NORMAL}, priors: {{a/b: reference}}", ["names a folder"]),
        (f"{NORMAL}, priors: {{p: reference, P: reference}}", ["share a folder"]),
        (f"{NORMAL}, hypotheses: [sigam > 1]", ["no parameter 'sigam'", "Did you mean 'sigma'"]),
        (f"{NORMAL}, hypotheses: [mu == 1]", ["never exactly equal"]),
        (f"{NORMAL}, sample_sizes: [0]", ["sample_sizes.0", "a number of rows or 'all'"]),
        (f"{NORMAL}, sample_sizes: [5, 5]", ["lists 5 twice"]),
        (f"{NORMAL}, sample_sizes: {list(range(1, 2002))}", ["2,001 fits", "limit"]),
        (f"{NORMAL}, contrasts: pairs", ["needs 'by'"]),
        (f"{NORMAL}, truth: {{mu: nan}}", ["finite"]),
        (f"{NORMAL}, published: [{{mean: 1}}]", ["published.0", "'parameter'"]),
        ("data: {source: y.csv, shet: 1}, model: normal, column: y", ["data.shet", "'sheet'"]),
        ("data: {source: y, lines: [9, 2]}, model: normal, column: y", ["data.lines", "after"]),
        ("data: {source: y, lines: 3-9}, model: normal, column: y", ["data.lines", "[3, 41]"]),
        ("data: {source: y, missing: [[1]]}, model: normal, column: y", ["data.missing", "[-999]"]),
        ("data: y.csv, model: poisson, column: y, engines: stan", ["no poisson engine 'stan'"]),
        ("data: y.csv, model: stan, stan_file: m.stan, calibration: {}", ["built-in model"]),
        (
            f"{TOTALS}, kinds: {{a: {{h: 1, f: 4}}, b: {{h: 2, f: 8}}, c: {{w: 1}}}}",
            ["apart: a, b."],
        ),
        (f"{TOTALS}, kinds: {{nu: {{h: 1}}}}", ["'nu' cannot name a kind"]),
    ],
)
def test_a_mistake_names_its_key_and_the_fix(parse, keys, words):
    with pytest.raises(UserError) as error:
        parse(f"analyses: {{a: {{{keys}}}}}")
    assert [word for word in words if word not in str(error.value)] == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "should hold keys"),
        ("analysis: {}", "Did you mean 'analyses'"),
        ("seed: 1\nseed: 2", 'line 2: found duplicate key "seed"'),
        ("analyses:\n\ta: 1", "line 2: YAML does not allow tabs"),
        ("title:\u00a0x\nseed: 1", "no-break"),
        ("a: [1,\nb: 2", "line 2"),
        ("title: µ".encode("cp1252"), "Save it as UTF-8"),
        ("a: " + "[" * 5000 + "]" * 5000, "more than 20 levels"),
        ("a: &a [*a]", "limit"),
        (
            "a0: &a0 [1]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12)),
            "limit",
        ),
        ("#" * 2_000_000, "larger than 1 MB"),
        (f"interval: 95\nanalyses: {{a: {{{NORMAL}}}}}", "interval: should be less than 1"),
        (f"comparisons: {{c: [a, b]}}\nanalyses: {{a: {{{NORMAL}}}}}", "no analysis 'b'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file(parse, text, words):
    with pytest.raises(UserError, match=words):
        parse(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_are_read_as_typed(parse, encoding):
    keys = "where: {g: [01, 1, no, 1.50, 2020-01-01]}, draws: 1e6, truth: {mu: -.5}, by: 2020"
    text = f"analyses:\r\n  a: &a {{{NORMAL}, {keys}}}\r\n  b: {{<<: *a, title: 蟹}}"
    question = parse(text.encode(encoding)).analyses["b"].options
    assert question.where == {"g": ["01", "1", "no", "1.50", "2020-01-01"]}
    assert (question.draws, question.truth, question.by) == (10**6, {"mu": -0.5}, ["2020"])


def test_the_shipped_schema_is_current():
    assert (PROJECT / "config.schema.json").read_text() == json_schema(), (
        "run: python -m bayesmake.config.schema > config.schema.json"
    )


@pytest.mark.parametrize(
    "path", [PROJECT / "config.yaml", *sorted(PROJECT.glob("examples/*/config.yaml"))]
)
def test_the_schema_accepts_real_configs_and_refuses_a_typo(path):
    yaml = YAML(typ="safe")
    schema, config = yaml.load(PROJECT / "config.schema.json"), yaml.load(path)
    jsonschema.validate(config, schema)
    next(iter(config["analyses"].values()))["colum"] = "y"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(config, schema)

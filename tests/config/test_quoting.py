import pytest

from bayesmake.config.yaml_file import read_config
from bayesmake.errors import UserError


@pytest.fixture
def read(tmp_path):
    def read(line):
        (tmp_path / "config.yaml").write_text(f"a:\n  b: 1\n  {line}\n  c: 2\n")
        return read_config(tmp_path / "config.yaml")

    return read


@pytest.mark.parametrize(
    ("typed", "mended"),
    [
        ("truth: {b[Days]: 1, sigma: 2}", 'truth: {"b[Days]": 1, sigma: 2}'),
        ("p: {mine: {sd[g,x]: {scale: 1}}}  # a, b", 'p: {mine: {"sd[g,x]": {scale: 1}}}  # a, b'),
        ("hypotheses: [b[x] > 5, 'mu > 0']", """hypotheses: ["b[x] > 5", 'mu > 0']"""),
        ("hypotheses: [b[x] > 5,\n    b[z] > 0]", 'hypotheses: ["b[x] > 5",'),
        ("hypotheses: [mu > 5,\n    b[z] > 0]", '"b[z] > 0"]'),
        ("formula: `body mass` ~ x", 'formula: "`body mass` ~ x"'),
        ("h:\n    - `a b` > 1", '- "`a b` > 1"'),
        ("formula: y ~ a : b", 'formula: "y ~ a : b"'),
        ("source: *.csv", 'source: "*.csv"'),
        ("where: {site: Plot #3}", 'where: {site: "Plot #3"}'),
        ('above: site == "Plot #3"', """above: 'site == "Plot #3"'"""),
        ("above: 'x' == site", '''above: "'x' == site"'''),
        ("formula: y ~ `Plot #` + x # note", 'formula: "y ~ `Plot #` + x" # note'),
        ("m: {formula: y ~ poly(x, 2), se: s}", 'm: {formula: "y ~ poly(x, 2)", se: s}'),
    ],
)
def test_the_line_is_shown_rightly_quoted(read, typed, mended):
    with pytest.raises(UserError, match=r"line [34]") as caught:
        read(typed)
    assert str(caught.value).endswith(f"\n  {mended}")


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ('k: 5" pipes #or 6"', '5" pipes'),
        ("k: mu > 0 #it's (likely)", "mu > 0"),
        ("k: [a (b, c)]", ["a (b", "c)"]),
        ("k: y ~ poly(x, 2) + (1 | g)", "y ~ poly(x, 2) + (1 | g)"),
    ],
)
def test_what_yaml_reads_well_is_left_alone(read, typed, value):
    assert read(typed)["a"]["k"] == value


def test_no_quotes_are_advised_where_they_would_not_help(read):
    with pytest.raises(UserError, match="Check the indentation"):
        read(" k: [b[x] > 1]")

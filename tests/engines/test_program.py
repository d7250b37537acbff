import pytest

from bayesmake.engines.stan import toolchain
from bayesmake.engines.stan.compiler import declarations
from bayesmake.engines.stan.program import Program
from bayesmake.errors import UserError


@pytest.fixture
def main(tmp_path):
    (tmp_path / "R&D (1)").mkdir()
    (tmp_path / "R&D (1)/my data.stan").write_text("int N;\n#include more.stan\n")
    (tmp_path / "R&D (1)/more.stan").write_text("vector[N] y;\n")
    text = (
        '// #include gone.stan\ndata {\n#include "R&D (1)/my data.stan"\n}\nparameters { real a; }'
    )
    (tmp_path / "2 my model.stan").write_text(text, "utf-8-sig")
    return tmp_path / "2 my model.stan"


def test_includes_are_followed_and_count_in_the_checksum(main):
    program = Program.read(main)
    assert list(declarations(program, toolchain.provide(print))["inputs"]) == ["N", "y"]
    (main.parent / "R&D (1)/more.stan").write_text("vector[N] x;\n")
    assert Program.read(main).checksum != program.checksum


def test_a_missing_include_is_named(main):
    (main.parent / "R&D (1)/more.stan").unlink()
    with pytest.raises(
        UserError, match=r"no Stan file .*more\.stan, which .*my data\.stan includes"
    ):
        Program.read(main)


def test_a_stated_cmdstan_is_used_or_refused(tmp_path, monkeypatch):
    installed = toolchain.provide(print)
    monkeypatch.setenv("CMDSTAN", str(installed.cmdstan))
    monkeypatch.setenv("BAYESMAKE_CACHE", str(tmp_path / "cache"))
    assert toolchain.provide(print).version == installed.version
    assert not (tmp_path / "cache").exists()
    monkeypatch.setenv("CMDSTAN", str(tmp_path))
    with pytest.raises(UserError, match="is not CmdStan"):
        toolchain.locate().version  # noqa: B018


def test_an_installation_that_was_cut_short_is_not_trusted(tmp_path, monkeypatch):
    if not toolchain.locate().is_managed:
        pytest.skip("CmdStan comes from the environment")
    monkeypatch.setenv("BAYESMAKE_CACHE", str(tmp_path))
    attempts = []

    def install(chosen):
        attempts.append(chosen.cmdstan.mkdir(parents=True, exist_ok=True))
        if len(attempts) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(toolchain, "_install", install)
    with pytest.raises(KeyboardInterrupt):
        toolchain.provide(print)
    toolchain.provide(print)
    toolchain.provide(print)
    assert len(attempts) == 2

"""How Stan samples, and what its draws must pass."""

from pydantic import Field

from bayesmake.fields import Settings, Whole


class Sampler(Settings):
    """CmdStanPy's settings for the first attempt; the model chooses any that are left out."""

    chains: Whole | None = Field(default=None, ge=2, le=64)
    """Number of chains; R-hat needs at least two."""
    iter_sampling: Whole | None = Field(default=None, ge=10, le=10**6)
    """Draws kept from each chain."""
    iter_warmup: Whole | None = Field(default=None, ge=20, le=10**6)
    """Adaptation steps in each chain."""
    adapt_delta: float | None = Field(default=None, ge=0.1, lt=1)
    """Target acceptance rate; higher takes smaller steps."""
    max_treedepth: Whole | None = Field(default=None, ge=1, le=20)
    """A draw takes at most 2 to this power steps."""


class Gate(Settings):
    """The limits that a Stan fit must meet before any estimate is shown."""

    max_rhat: float = Field(default=1.01, ge=1)
    """Largest R-hat of any quantity."""
    min_ess: float = Field(default=400, ge=0)
    """Least bulk and tail effective sample size of any quantity."""
    max_divergences: Whole = Field(default=0, ge=0)
    """Most divergent transitions, over all chains."""

    def loosened(self) -> list[str]:
        usual = Gate()
        looser = {
            "max_rhat": self.max_rhat > usual.max_rhat,
            "min_ess": self.min_ess < usual.min_ess,
            "max_divergences": self.max_divergences > usual.max_divergences,
        }
        return [
            f"{key} is {getattr(self, key):g} (usually {getattr(usual, key):g})"
            for key, is_looser in looser.items()
            if is_looser
        ]

"""Trace and rank plots: of the fits that failed their gate, if any did."""

import numpy as np
import scipy

from bayesmake.arrays import evenly_spaced
from bayesmake.posterior.distributions import Sampled
from bayesmake.report.figures import style
from bayesmake.report.figures.figure_data import FigureData
from bayesmake.report.figures.style import CHAINS, WARNING, Drawn, NothingToDraw
from bayesmake.report.naming import distinguish

MOST_FAILURES, PARAMETERS, BINS = 3, 3, 12


def chains(results: FigureData) -> Drawn:
    fits = [fit for fit in results.fits if fit.engine == "stan"]
    sampled = [
        (fit, label, outcome)
        for fit in fits
        for label, outcome in fit.outcomes.items()
        if outcome.attempts
    ]
    if not sampled:
        raise NothingToDraw("Stan did not start, so there are no chains.")
    failed = [each for each in sampled if each[2].status == "failed"][:MOST_FAILURES]
    worst = min(sampled, key=lambda each: each[2].attempts[-1]["min_ess_bulk"] or 0)
    rows = []
    for fit, label, _ in failed or [worst]:
        entry = Sampled(fit.outcomes).chains(label)
        assert entry
        title = ", ".join(filter(None, [distinguish(fit, fits), label]))
        slowest = np.argsort(entry.convergence["ess_bulk"])[:PARAMETERS]
        rows += [(entry, list(entry.draws.elements)[index], title) for index in sorted(slowest)]
    figure, axes = style.panels(2 * len(rows), across=2, height=0.8, left=0.9)
    for trace, spread, (entry, name, title) in zip(axes[::2], axes[1::2], rows, strict=True):
        draws = entry.draws.elements[name]
        steps = evenly_spaced(draws.shape[1], 250)
        ranks = scipy.stats.rankdata(draws).reshape(draws.shape) / draws.size
        for chain in range(min(len(draws), 8)):
            colour = CHAINS[chain % len(CHAINS)]
            trace.plot(steps, draws[chain, steps], color=colour, linewidth=0.5, alpha=0.8)
            spread.stairs(*np.histogram(ranks[chain], BINS, (0, 1)), color=colour, baseline=None)
        if (diverged := np.argwhere(entry.statistics["divergent__"])[:300]).size:
            at = diverged[:, 1], draws[tuple(diverged.T)]
            trace.plot(*at, "x", color=WARNING, markersize=3, label="divergence")
        spread.set_ylim(0, max(spread.get_ylim()[1], 1.6 * draws.shape[1] / BINS))
        style.without_heights(spread)
        style.label(trace, "iteration", title, style.shortened(results.axis_label(name), 18))
        style.label(spread, f"rank of {name}")
    which = "that failed the gate" if failed else "with the fewest effective draws"
    return Drawn(
        figure,
        f"The slowest parameters of the fit {which}, a colour for each chain. In a sound fit the "
        "traces overlap (left) and every chain covers all ranks evenly (right).",
    )

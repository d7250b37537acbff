"""What was done, in words: the model and priors, and a paragraph for a paper."""

from collections.abc import Iterator
from typing import Any

from bayesmake.models.own_stan import OwnStanSpec
from bayesmake.numerals import counted, listing, share
from bayesmake.posterior.fit import Fit
from bayesmake.report.naming import distinguish
from bayesmake.report.results import AnalysisResults

CHECK_NAMES = {
    "prior_predictive": "prior predictive checks",
    "posterior_predictive": "posterior predictive checks",
    "residuals": "tests of the residuals",
    "independence": "a test of autocorrelation in row order",
    "prior_sensitivity": "power-scaling of the prior",
    "engine_agreement": "comparison of Stan's draws with the closed form",
}


def models(analysis: AnalysisResults) -> Iterator[tuple[str, list[str]]]:
    """A heading and the equations for each prior; for each size too, if the prior follows it."""
    seen = set()
    for fit in analysis.leading:
        if not (case := fit.case).possible.rows.labels:
            continue
        first, last = (case.possible.group(i) for i in (0, len(case.possible.rows.labels) - 1))
        lines = first.equations()
        if lines and (case.prior_name, *lines) not in seen:
            seen.add((case.prior_name, *lines))
            size = distinguish(
                fit, [f for f in analysis.leading if f.case.prior_name == case.prior_name]
            )
            follows_data = last.label != first.label and last.equations() != lines
            group = f"; values taken from the data are those of {first.label}" * follows_data
            yield f"Prior '{case.prior_name}'{f', {size}' if size else ''}{group}", lines


def _sampling(analysis: AnalysisResults, fits: list[Fit], versions: dict[str, str]) -> str:
    last = [o.attempts[-1] for fit in fits for o in fit.outcomes.values() if o.attempts]

    def span(key: str) -> str:
        low, high = min(a[key] for a in last), max(a[key] for a in last)
        return f"{low:,}" if low == high else f"{low:,} to {high:,}"

    if not last:
        return "Stan did not start."
    gate = analysis.options.gate
    return (
        f"Posteriors were sampled with the No-U-Turn sampler of CmdStan {versions['cmdstan']}, in "
        f"{span('chains')} chains of {span('iter_sampling')} draws after {span('iter_warmup')} of "
        f"warm-up. A fit was accepted only with R-hat at most {gate.max_rhat:g}, bulk and tail "
        f"effective sample sizes of at least {gate.min_ess:g}, E-BFMI of at least 0.3 and "
        f"{f'at most {gate.max_divergences}' if gate.max_divergences else 'no'} divergent "
        f"transitions (arviz-stats {versions['arviz-stats']})."
    )


def _description(analysis: AnalysisResults) -> str:
    if isinstance(analysis.spec, OwnStanSpec):
        return f"the Stan program {analysis.spec.stan_program().name}"
    return analysis.supplement.description()


def paragraph(analysis: AnalysisResults, provenance: dict[str, Any]) -> str:
    config, versions = provenance["config"], provenance["versions"]
    case, options = analysis.leading[0].case, analysis.options
    apart = f", separately for each {listing(options.by)}" if options.by else ""
    model = _description(analysis)
    sentences = [f"We fitted {model} to {counted(case.sample.size, 'observation')}{apart}."]
    for heading, lines in models(analysis):
        sentences.append(f"{heading}: {'; '.join(lines)}.")
    if any(fit.engine == "exact" for fit in analysis.fits):
        sentences.append("Posteriors were computed in closed form.")
    if sampled := [fit for fit in analysis.fits if fit.engine == "stan"]:
        sentences.append(_sampling(analysis, sampled, versions))
    sentences += analysis.supplement.methods()
    sentences.append(f"We report medians and {share(config['interval'])} equal-tailed intervals.")
    checks = analysis.table("checks")
    done = set(checks.loc[checks["status"] != "skipped", "check"])
    if names := [text for check, text in CHECK_NAMES.items() if check in done]:
        sentences.append(f"Fits were examined by {listing(names)}.")
    sentences.append(
        f"The analysis used bayesmake {versions['bayesmake']} with Snakemake "
        f"{versions['snakemake']}, Python {versions['python']}, NumPy {versions['numpy']} and "
        f"SciPy {versions['scipy']}, and the seed {config['seed']}."
    )
    return " ".join(sentences)

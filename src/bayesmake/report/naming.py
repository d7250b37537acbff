"""Which of an analysis's fits lead, and what each is called."""

from bayesmake.posterior.fit import Fit


def leading(fits: list[Fit]) -> list[Fit]:
    """The fits of each prior's first engine, the one that answers first: first prior, most rows."""
    priors = list(dict.fromkeys(fit.case.prior_name for fit in fits))
    first = {fit.case.prior_name: fit.engine for fit in reversed(fits)}
    of_engine = [fit for fit in fits if fit.engine == first[fit.case.prior_name]]
    return sorted(of_engine, key=lambda f: (-f.case.sample.size, priors.index(f.case.prior_name)))


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def distinguish(fit: Fit, among: list[Fit]) -> str:
    """The fit's name, made of whatever tells it from the others."""

    def names(of: Fit) -> tuple[str, str, str]:
        size = of.case.sample_size
        return of.case.prior_name, "all rows" if size == "all" else f"n = {size}", of.engine

    everyone = zip(*map(names, among), strict=True)
    return ", ".join(n for n, all_ in zip(names(fit), everyone, strict=True) if len(set(all_)) > 1)

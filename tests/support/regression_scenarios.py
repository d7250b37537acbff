"""Simulated regressions, sound and faulty. Each takes a generator and a number of rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from bayesmake.models.regression.columns import RESPONSE
from support.fits import checks_of, stan_engine
from support.regression import regression_fit

PLAIN = "y ~ x + z + arm"


def predictors(rng, n):
    arm = rng.permutation(np.array(["a", "b", "c"])[np.arange(n) % 3])
    columns = {"x": rng.normal(size=n), "z": rng.uniform(-1, 1, n), "arm": arm}
    return columns, 0.5 * columns["x"] - 0.4 * columns["z"] + 0.4 * (arm == "b")


def plain(draw, formula=PLAIN, order=None, **keys):
    """`draw` takes the generator, the linear predictor and the columns, to which it may add."""

    def scenario(rng, n):
        columns, eta = predictors(rng, n)
        columns["y"] = draw(rng, eta, columns)
        table = pd.DataFrame(columns)
        table = table.sort_values(order, kind="stable") if order else table
        return table.to_dict("list"), formula, keys

    return scenario


def grouped(draw, formula, size=6, slopes=0.0, **keys):
    """Each subject is seen at visits 0, 1, ..., and has an age that does not change."""

    def with_subjects(rng, eta, columns):
        subject, visit = np.divmod(np.arange(len(eta)), size)
        age, level, slope = rng.normal(size=(3, subject[-1] + 1))[:, subject]
        columns |= {"subject": subject, "visit": visit, "age": age}
        return draw(rng, eta + 0.3 * age + level + (0.2 + slopes * slope) * visit, columns)

    return plain(with_subjects, formula, **keys)


def normal(rng, eta, _=None):
    return rng.normal(eta)


def binary(rng, eta, _=None):
    return rng.binomial(1, expit(eta))


def poisson(rng, eta, _=None):
    return rng.poisson(np.exp(eta + 0.5))


def clumped(rng, eta, _=None):
    return rng.poisson(np.exp(eta + 1.5) * rng.gamma(1.5, 1 / 1.5, len(eta)))


def ratings(rng, eta, _=None):
    return 1 + np.searchsorted([-2, -0.7, 0.7, 2], rng.logistic(eta))


def lognormal(rng, eta, _=None):
    return rng.lognormal(eta, 0.7)


def heavy(rng, eta, _=None):
    return eta + rng.standard_t(3, len(eta))


def successes(rng, eta, columns):
    columns["trials"] = rng.integers(5, 30, len(eta))
    return rng.binomial(columns["trials"], expit(eta))


def survival(rng, eta, columns):
    time, end = np.exp(eta) * rng.weibull(1.5, len(eta)), rng.uniform(0.5, 4, len(eta))
    columns["died"] = 1 * (time < end)
    return np.minimum(time, end)


def known_errors(rng, eta, columns):
    columns["error"] = rng.uniform(0.3, 2, len(eta))
    return rng.normal(eta, columns["error"])


def skewed_predictor(rng, eta, columns):
    columns["w"] = rng.lognormal(0, 0.7, len(eta))
    return rng.normal(eta + columns["w"])


def mistyped(rng, eta, _=None):
    return rng.normal(eta) + 10 * (np.arange(len(eta)) == 3)


def mistyped_predictor(rng, eta, columns):
    columns["x"][3] = 100
    return rng.normal(eta)


def bent(draw, column="x", by=0.4):
    return lambda rng, eta, columns: draw(rng, eta + by * (columns[column] ** 2 - 1), columns)


REPEATED = f"{PLAIN} + visit + age"
INTERCEPTS = f"{REPEATED} + (1 | subject)"
SOUND_AND_EXACT = {
    "one predictor": plain(lambda rng, eta, columns: rng.normal(columns["x"]), "y ~ x"),
    "three predictors": plain(normal),
    "a skewed predictor": plain(skewed_predictor, f"{PLAIN} + w"),
    "sorted by the response": plain(normal, order="y"),
    "sorted by a category, then the response": plain(normal, order=["arm", "y"]),
    "sorted by a predictor": plain(normal, order="x"),
}
SOUND_ON_STAN = {
    "student_t": plain(heavy, family="student_t"),
    "lognormal": plain(lognormal, family="lognormal"),
    "gamma": plain(lambda rng, eta, _: rng.gamma(2, np.exp(eta) / 2), family="gamma"),
    "weibull, censored": plain(survival, family="weibull", censored={"above": "died == 0"}),
    "known errors": plain(known_errors, se="error"),
    "0/1": plain(binary, family="binomial"),
    "0/1, sorted by the response": plain(binary, order="y", family="binomial"),
    "binomial": plain(successes, family="binomial", trials="trials"),
    "poisson": plain(poisson, family="poisson"),
    "negative_binomial": plain(clumped, family="negative_binomial"),
    "ordinal": plain(ratings, family="ordinal"),
    "varying slopes": grouped(normal, f"{REPEATED} + (visit | subject)", slopes=0.3),
    "varying intercepts, in pairs": grouped(normal, INTERCEPTS, size=2),
    "0/1, varying intercepts": grouped(binary, INTERCEPTS, family="binomial"),
    "poisson, varying intercepts": grouped(poisson, INTERCEPTS, family="poisson"),
}
# Each with the words that some flag's message must hold.
FAULTY_AND_EXACT = {
    "a bend of 0.4 x²": (plain(bent(normal)), "bend along x"),
    "a missing interaction": (
        plain(lambda rng, eta, c: rng.normal(c["x"] + 2 * c["z"] + 1.5 * c["x"] * c["z"])),
        "bend along the fitted",
    ),
    "sd from 0.5 to 2 along z": (plain(lambda rng, eta, c: rng.normal(eta, 2 ** c["z"])), "end of"),
    "sd doubled in one category": (
        plain(lambda rng, eta, c: rng.normal(eta, 1 + (c["arm"] == "c"))),
        "where arm is c",
    ),
    "one response 10 sd out": (plain(mistyped), "line 5 (y is"),
    "one predictor 100 sd out": (plain(mistyped_predictor), "line 5, x is 100"),
    "six visits, no group term": (grouped(normal, REPEATED), "(1 | subject)"),
    "the same, in order of visit": (grouped(normal, REPEATED, order="visit"), "(1 | subject)"),
    "0/1 as normal": (plain(binary), "family: binomial"),
    "counts as normal": (plain(poisson), "family: poisson"),
    "overdispersed counts as normal": (plain(clumped), "family: negative_binomial"),
    "ratings as normal": (plain(ratings), "family: ordinal"),
    "lognormal as normal": (plain(lognormal), "family: lognormal"),
    "Student-t (3) as normal": (plain(heavy), "family: student_t"),
}
FAULTY_ON_STAN = {
    "overdispersed poisson": (plain(clumped, family="poisson"), "family: negative_binomial"),
    "overdispersed binomial": (
        plain(
            lambda rng, eta, c: successes(rng, rng.normal(eta, 0.7), c),
            family="binomial",
            trials="trials",
        ),
        "(1 | id)",
    ),
    "0/1, a bend of 0.8 x²": (plain(bent(binary, by=0.8), family="binomial"), "bend along x"),
    "poisson, a bend of z²": (plain(bent(poisson, "z", 1), family="poisson"), "bend along z"),
    "a bend of age² between subjects": (
        grouped(bent(normal, "age", 1), INTERCEPTS),
        "bend along age",
    ),
    "slopes that vary, as intercepts": (grouped(normal, INTERCEPTS, slopes=0.7), "(x | subject)"),
    "weibull as lognormal": (
        plain(survival, family="lognormal", censored={"above": "died == 0"}),
        "family: weibull",
    ),
}


def checked(scenario, seed, n):
    columns, formula, keys = scenario(np.random.default_rng([seed, n]), n)
    return checks_of(regression_fit(columns, formula, **keys))


def flags(scenario, seed, n):
    return checked(scenario, seed, n).query("status == 'flagged'")


def futures_of(fit, new, count):
    """Cases of the present rows and further ones, each simulated from a posterior draw."""
    model, n = fit.model, fit.sample.size
    rows = model.rows.take(np.arange(n + new) % n)
    truths = fit.draws("").pooled(count)
    for y in model.simulate_rows(truths, rows, np.random.default_rng(2)):
        columns = rows.columns | {RESPONSE: np.append(model.rows[RESPONSE], y[n:])}
        yield replace(fit.case, all_rows=replace(rows, columns=columns))


def refitted_widths(fit, new, count):
    refits = (stan_engine(case).fit(case).draws("") for case in futures_of(fit, new, count))
    return pd.DataFrame(
        {name: np.ptp(np.quantile(it, [0.025, 0.975])) for name, it in draws.elements.items()}
        for draws in refits
    )

"""What to write in place of the spellings of R, brms and patsy that formulas here lack."""

_CURVE = "For a curve, write poly(x, 3)."
_GROUP = "Write a group term, such as (1 | group)."
FUNCTIONS = {
    "cbind": "For counts of successes, write successes ~ ..., with 'family: binomial' and the "
    "column of totals as 'trials'.",
    "offset": "For offset(log(t)) in a model of counts, give the column t as 'exposure'.",
    "Surv": "Write time ~ ..., with 'family: weibull' and 'censored: {above: status == 0}'.",
    "relevel": "The reference is the first label in 'categories'.",
    "ordered": "List the labels in order in 'categories'.",
    "interaction": "Write a:b.",
    "Q": "A name with spaces or signs goes in `backticks`.",
    "center": "Write scale(x), or I(x - 10) for an origin of your own.",
    "standardize": "Write scale(x).",
    "as.numeric": "A column of numbers needs nothing around it.",
    **dict.fromkeys(["as.factor", "C", "c", "as.character"], "Write factor(x)."),
    **dict.fromkeys(["s", "te", "ti", "t2", "bs", "ns", "cr", "rcs", "gp", "lo"], _CURVE),
    **dict.fromkeys(["Error", "frailty", "cluster", "gr"], _GROUP),
}
SIGNS = {
    **dict.fromkeys(
        ["^", "**"], "For a square, write I(x^2); for (a + b + c)^2, write a*b + a*c + b*c."
    ),
    "/": "For a ratio, write I(a / b); for b within a, write a + a:b.",
    "%in%": "For b within a, write a + a:b.",
    ".": "Name each column: a dot for all the others is not supported.",
    ",": "Join terms with +.",
    "~": "A formula has one ~.",
    **dict.fromkeys(["|", "||"], "A group term has brackets of its own, as in x + (1 | group)."),
    **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], "A condition goes in I(), as in I(x > 0)."),
}
LEFT_SIGNS = {
    "|": "Give trials, known errors and censoring by the keys 'trials', 'se' and 'censored'.",
    "=": "Write response ~ predictors.",
    "": "Write response ~ predictors.",
}
ARGUMENTS = {
    "factor": "factor() takes one column. To order its labels, list them in 'categories'.",
    "scale": "scale() takes one value. For an origin or unit of your own, write I((x - 10) / 2).",
    "poly": "Write poly(x, 2), or x + I(x^2) for plain powers.",
}

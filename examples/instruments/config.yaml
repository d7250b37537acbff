# Repeated weighings of a 100 g standard on three balances, one of them with a slip of the pen.
# The data are simulated. The workbook's first sheet holds notes, and its table has a title.
title: Three balances
seed: 1

analyses:
  robust:
    title: Mass by balance, allowing for outliers
    data: weighings.xlsx
    model: student_t
    column: mass
    unit: g
    by: balance
    contrasts: pairs
    hypotheses: ["abs(mu - 100) < 0.02"]

  plain:
    title: Mass by balance, assuming no outliers
    data: weighings.xlsx
    model: normal
    column: mass
    unit: g
    by: balance

comparisons:
  outliers: [robust, plain]

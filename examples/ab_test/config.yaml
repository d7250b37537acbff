# An A/B test: does the new checkout page sell more? The data are simulated.
title: Checkout page test
seed: 1

analyses:
  checkout:
    title: Orders per visitor
    data: visits.csv
    model: binomial
    successes: orders
    trials: visitors
    by: page
    contrasts: [[new, old]]     # new minus old
    hypotheses: ["p > 0.05"]
    forecast: {parameter: p, width: 0.005}   # how many days until p is known this closely?

# Does reading in pairs help? 24 pupils were each timed six times. The data are simulated, with
# the values under `truth`.
title: Reading speed over a term
seed: 1

analyses:
  reading:
    title: Words a minute
    data: pupils.csv
    # Each pupil has a starting speed and a rate of progress of their own.
    formula: speed ~ weeks * teaching + (1 + weeks | pupil)
    categories: {teaching: [usual, paired]}     # the first is the reference
    predict:
      usual: {teaching: usual, weeks: 10}
      paired: {teaching: paired, weeks: 10}
      newcomer: {teaching: paired, weeks: 10, pupil: new}
    hypotheses: ["paired - usual > 5", "b[weeks:teaching=paired] > 0"]
    truth: {"b[weeks]": 1.5, "b[weeks:teaching=paired]": 1, "sd[pupil,intercept]": 8, sigma: 3}

# yaml-language-server: $schema=config.schema.json
#
# The two worked examples. Each entry under `analyses` needs only `data`, `model` and the
# model's own keys; an editor that reads the schema above will offer the rest.

title: Crabs, cranes and turtles
seed: 20270102          # every random stream derives from this
interval: 0.95

analyses:
  crabs:
    title: Carapace length of rock crabs
    data:
      source: data/crabs.csv    # a path or an http(s) URL
      sha256: bbd2a2c36e5cfe41fdde3868d06ab184360548f545cd46d0070f32d1c614c1de
    model: normal
    column: CL
    unit: mm
    engines: [exact, stan]      # the two are compared automatically
    priors:
      # A mean of 28 mm and a standard deviation of 14 mm, each worth 50 crabs.
      informed: {mu0: 28, kappa0: 50, sigma0: 14, nu0: 50}
      reference: reference      # lets the data speak alone
    hypotheses: ["mu > 32"]
    published:
      - prior: informed
        hypothesis: "mu > 32"
        probability: 0.014853
        note: >-
          The published figure is wrong. Its code passes a variance where a standard deviation
          belongs, which makes the posterior too narrow, and has two smaller slips in the
          posterior variance.

  crabs_known_variance:
    title: Carapace length, taking the variance as known
    data: data/crabs.csv
    model: normal_known_variance
    column: CL
    unit: mm
    sigma: sample               # or a number
    priors:
      kappa10: {mu0: 28, kappa0: 10}
      kappa100: {mu0: 28, kappa0: 100}

  garden:
    title: Cranes and turtles, from miscounted heads and feet
    data: data/garden.csv
    model: student_t_totals
    kinds:                      # what one of each kind adds to each column
      cranes: {heads: 1, feet: 2}
      turtles: {heads: 1, feet: 4}
    priors:
      default:
        total: {mean: sample, sd: 10}
        sigma: {df: 3, scale: 10}
        nu: {shape: 2, rate: 0.1, min: 2}
    sample_sizes: [20, 40]      # the first 20 observers, then all 40
    sampler: {iter_sampling: 3000}
    truth: {cranes: 56, turtles: 40}
    published:
      - {n: 20, parameter: cranes, mean: 56.630, sd: 1.159, hdi_low: 54.294, hdi_high: 58.854}
      - {n: 20, parameter: turtles, mean: 39.659, sd: 0.704, hdi_low: 38.261, hdi_high: 41.033}
      - {n: 20, parameter: sigma_heads, mean: 2.221, sd: 0.446, hdi_low: 1.423, hdi_high: 3.145}
      - {n: 20, parameter: sigma_feet, mean: 3.836, sd: 0.756, hdi_low: 2.488, hdi_high: 5.357}
      - {n: 20, parameter: nu, mean: 20.302, sd: 13.800, hdi_low: 2.333, hdi_high: 47.689}
      - {n: 40, parameter: cranes, mean: 55.071, sd: 0.776, hdi_low: 53.526, hdi_high: 56.579}
      - {n: 40, parameter: turtles, mean: 40.513, sd: 0.474, hdi_low: 39.576, hdi_high: 41.430}
      - {n: 40, parameter: sigma_heads, mean: 2.097, sd: 0.299, hdi_low: 1.554, hdi_high: 2.723}
      - {n: 40, parameter: sigma_feet, mean: 3.699, sd: 0.481, hdi_low: 2.810, hdi_high: 4.664}
      - {n: 40, parameter: nu, mean: 20.076, sd: 13.147, hdi_low: 2.697, hdi_high: 45.919}

// A user's own program: a regression with an intercept for each site.
data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> site;
  vector[N] x;
  vector[N] y;
}
parameters {
  real mu;
  real slope;
  real<lower=0> tau;
  real<lower=0> sigma;
  vector[J] intercept;
}
model {
  [mu, slope, tau, sigma] ~ normal(0, 5);
  intercept ~ normal(mu, tau);
  y ~ normal(intercept[site] + slope * x, sigma);
}

// Normal measurements under a Normal-inverse-gamma prior, from sufficient statistics.
// The data arrive centred and scaled, so that mu is near 0 and sigma near 1.
// kappa0 = 0, nu0 = -1 and squares0 = 0 give the reference prior, 1 / sigma^2.
data {
  real<lower=1> n;
  real y_mean;
  real<lower=0> y_squares; // sum of squared deviations from y_mean
  real mu0;
  real<lower=0> kappa0;
  real<lower=-1> nu0;
  real<lower=0> squares0; // nu0 * sigma0^2
}
parameters {
  real mu_raw;
  real sigma_raw;
}
transformed parameters {
  real sigma = exp(sigma_raw / sqrt(2 * (nu0 + n)));
  // The spread of mu follows sigma; scaling by it removes the funnel of small samples.
  real mu = mu_raw * sigma / sqrt(kappa0 + n);
}
model {
  real log_sigma = log(sigma);
  real twice_variance = 2 * square(sigma);
  // prior, as a density of (mu, sigma^2)
  target += -(nu0 + 3) * log_sigma - (squares0 + kappa0 * square(mu - mu0)) / twice_variance;
  // likelihood
  target += -n * log_sigma - (y_squares + n * square(y_mean - mu)) / twice_variance;
  // Jacobian: sigma^2 from sigma_raw, and sigma from mu_raw
  target += 3 * log_sigma;
}

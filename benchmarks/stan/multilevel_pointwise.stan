#include multilevel.stan
generated quantities {
  array[N] real y_rep = normal_rng(intercept[site] + slope * x, sigma);
  vector[N] log_lik;
  for (i in 1 : N) {
    log_lik[i] = normal_lpdf(y[i] | intercept[site[i]] + slope * x[i], sigma);
  }
}

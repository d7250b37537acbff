// One column of values under a likelihood from likelihoods/, which includes this file.
// theta holds the centre on its link's scale, then the logs of the further parameters.
data {
  int<lower=1> R; // distinct values
  array[R] real y;
  array[R] real count;
  int<lower=1> K;
  array[K] real prior_mean;
  array[K] real prior_sd;
  // roughly the posterior's mean and sd, so that z is near a standard Normal
  array[K] real centre;
  array[K] real scale;
}
parameters {
  array[K] real z;
}
model {
  array[K] real theta;
  for (k in 1 : K) {
    theta[k] = centre[k] + scale[k] * z[k];
  }
  array[K - 1] real further = exp(theta[2 : K]);
  theta ~ normal(prior_mean, prior_sd);
  for (i in 1 : R) {
    target += count[i] * log_likelihood(y[i], theta[1], further);
  }
}

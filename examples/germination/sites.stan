// Each site has its own germination rate, and the rates come from one population.
// prior_only, lprior, y_rep and log_lik are optional; each switches a check on.
data {
  int<lower=1> N;
  int<lower=1> S;
  array[N] int<lower=1, upper=S> site;
  array[N] int<lower=0> sown;
  array[N] int<lower=0> y;
  real<lower=0> spread_scale;
  int<lower=0, upper=1> prior_only;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[S] z;
}
transformed parameters {
  real lprior = normal_lpdf(mu | 0, 2.5) + normal_lpdf(tau | 0, spread_scale);
}
model {
  target += lprior;
  z ~ std_normal();
  if (!prior_only) {
    y ~ binomial_logit(sown, mu + tau * z[site]);
  }
}
generated quantities {
  vector[S] rate = inv_logit(mu + tau * z);
  array[N] int y_rep = binomial_rng(sown, rate[site]);
  vector[N] log_lik;
  for (i in 1 : N) {
    log_lik[i] = binomial_logit_lpmf(y[i] | sown[i], mu + tau * z[site[i]]);
  }
}

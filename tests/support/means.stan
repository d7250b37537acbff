// A mean for each site, with every name that switches a check on.
data {
  int N;
  int S;
  array[N] int site;
  vector[N] y;
  real spread;
  int prior_only;
  int fault; // 1 or 2: ask for more memory than any machine has, at the start or later
}
transformed data {
  if (spread < 0) reject("the spread is negative: ", spread);
  int side = fault == 1 ? 1000000000 : 1;
  matrix[side, side] unused;
}
parameters {
  vector[S] level;
}
transformed parameters {
  real lprior = normal_lpdf(level | 0, spread);
}
model {
  target += lprior;
  if (!prior_only) y ~ normal(level[site], 1);
}
generated quantities {
  real gap = level[1] - level[S];
  int ahead = gap > 0;
  real either = normal_rng(bernoulli_rng(0.5) * 10, 1);
  array[N] real y_rep;
  for (i in 1 : N) y_rep[i] = normal_rng(level[site[i]], 1);
  vector[N] log_lik;
  for (i in 1 : N) log_lik[i] = normal_lpdf(y[i] | level[site[i]], 1);
  if (fault == 2) {
    matrix[1000000000, 1000000000] huge;
    print(huge);
  }
}

// The totals model, typed straight from its equations.
data {
  int<lower=1> N;
  vector[N] heads;
  vector[N] feet;
  real total_mean;
}
parameters {
  real<lower=0> cranes;
  real<lower=0> turtles;
  real<lower=0> sigma_heads;
  real<lower=0> sigma_feet;
  real<lower=2> nu;
}
model {
  cranes + turtles ~ normal(total_mean, 10);
  sigma_heads ~ student_t(3, 0, 10);
  sigma_feet ~ student_t(3, 0, 10);
  nu ~ gamma(2, 0.1);
  heads ~ student_t(nu, cranes + turtles, sigma_heads);
  feet ~ student_t(nu, 2 * cranes + 4 * turtles, sigma_feet);
}

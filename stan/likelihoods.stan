// The families of regression.stan. Each one's number is the `code` of its Python module.

// Of rows whose linear predictor is eta = X * b + shift. `size` holds trials, or known errors.
real log_likelihood(int family, data vector y, array[] int count, data vector size,
                    array[] int trials, data matrix X, vector b, vector shift, vector further) {
  // Stan's fastest forms take eta in parts.
  if (family == 5 && max(trials) == 1) {
    return bernoulli_logit_glm_lpmf(count | X, shift, b);
  }
  if (family == 5) {
    return binomial_logit_glm_lpmf(count | trials, X, shift, b);
  }
  vector[rows(y)] eta = X * b + shift;
  if (family == 1 && rows(further) == 0) {
    return normal_lpdf(y | eta, size);
  }
  if (family == 1) {
    return normal_lpdf(y | eta, further[1]);
  }
  if (family == 2) {
    return student_t_lpdf(y | further[2], eta, further[1]);
  }
  if (family == 3) {
    real shape = further[1];
    vector[rows(y)] excess = log(y) - eta;
    return shape * (sum(excess) - sum(expm1(excess)))
           + rows(y) * (shape * (log(shape) - 1) - lgamma(shape));
  }
  if (family == 4) {
    vector[rows(y)] log_hazard = further[1] * (log(y) - eta);
    return sum(log_hazard) - sum(exp(log_hazard)) + rows(y) * log(further[1]);
  }
  // Counts are real here, since an int ends at 2^31.
  if (family == 6) {
    return dot_product(y, eta) - sum(exp(eta));
  }
  if (family == 7) {
    // Far beyond this bound the counts are Poisson anyway, and lbeta's gradient is only noise.
    real shape = inv(inv(further[1]) + 1e-12);
    vector[rows(y)] excess = eta - log(shape);
    return dot_product(y, excess) - dot_product(y + shape, log1p_exp(excess))
           - sum(lbeta(shape, y + 1)) - sum(log(shape + y));
  }
  if (family == 8) {
    return ordered_logistic_lpmf(count | eta, further);
  }
  fatal_error("There is no family ", family, ".");
}

// Of censored rows: `side` is 1 where the true value lies above y, and -1 where below.
real log_tails(int family, data vector y, data vector side, data vector size, vector eta,
               vector further) {
  if (family == 4) {
    vector[rows(y)] hazard = exp(further[1] * (log(y) - eta));
    real total = 0;
    for (i in 1 : rows(y)) {
      total += side[i] > 0 ? -hazard[i] : log1m_exp(-hazard[i]);
    }
    return total;
  }
  // Both laws are symmetric, and Stan's lower tails reach further than its upper ones.
  vector[rows(y)] inside = side .* (eta - y);
  if (family == 2) {
    return student_t_lcdf(inside | further[2], 0, further[1]);
  }
  if (rows(further) == 0) {
    return std_normal_lcdf(inside ./ size);
  }
  return std_normal_lcdf(inside / further[1]);
}

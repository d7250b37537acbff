functions {
  real log_likelihood(data real y, real eta, array[] real further) {
    return neg_binomial_2_log_lpmf(to_int(y) | eta, further[1]);
  }
}
#include ../one_sample.stan

functions {
  real log_likelihood(data real y, real eta, array[] real further) {
    // Written out, since neg_binomial_2_log_lpmf takes no count above 2^31.
    real shape = further[1];
    real excess = eta - log(shape);
    return -lbeta(shape, y + 1) - log(shape + y) - y * log1p_exp(-excess)
           - shape * log1p_exp(excess);
  }
}
#include ../one_sample.stan

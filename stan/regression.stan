// Every regression, with its design as data:
//
//   y ~ family(eta, further parameters),  eta = X b + Z r,  r[group] ~ Normal(0, L L')
//
// theta holds the logs of the further parameters and of the groups' spreads, then the inverse
// tanh of their partial correlations. `step` is (b, r) less its value at the mode.
//
// The sampler moves in z, which a Laplace approximation makes nearly standard Normal: theta
// first, then b given theta, then each group term given all that came before. So neither few nor
// many rows in a group make a funnel. A poor approximation costs time, and never changes the
// posterior. Sparse matrices are in compressed rows: _w, _v and _u.
functions {
#include likelihoods.stan

  // The Cholesky factor of a covariance, from spreads and canonical partial correlations.
  matrix covariance_root(vector spreads, vector partials, array[,] int pairs) {
    int Q = rows(spreads);
    matrix[Q, Q] L = rep_matrix(0, Q, Q);
    vector[Q] left = spreads;
    for (p in 1 : size(pairs)) {
      int second = pairs[p, 2];
      L[second, pairs[p, 1]] = partials[p] * left[second];
      left[second] *= sqrt(1 - square(partials[p]));
    }
    return add_diag(L, left);
  }

  // For all groups at once, a column each: maps z to v = L^-1 r, by the Normal law of v given a
  // log-likelihood of slope' r - r' information r / 2. Gives v, and its log density in z.
  // Given no z, it integrates v out.
  tuple(matrix, real) conditional(matrix z, matrix L, matrix slope, data matrix information,
                                  real precision) {
    int Q = rows(slope);
    int J = cols(slope);
    array[Q, Q] row_vector[J] root; // below its diagonal; on it, the inverse
    matrix[Q, J] v = (precision * L') * slope;
    real log_jacobian = 0;
    for (a in 1 : Q) {
      for (b in 1 : a) {
        row_vector[J] entry = to_row_vector(precision * L[ : , a] * L[ : , b]') * information;
        for (c in 1 : (b - 1)) {
          entry -= root[a, c] .* root[b, c];
        }
        if (b < a) {
          root[a, b] = entry .* root[b, b];
          v[a] -= root[a, b] .* v[b];
        } else {
          root[a, a] = inv_sqrt(1 + entry);
          v[a] .*= root[a, a];
          log_jacobian += sum(log(root[a, a]));
        }
      }
    }
    if (cols(z) == 0) {
      return (z, log_jacobian + 0.5 * dot_self(to_vector(v)));
    }
    v += z;
    for (a in reverse(linspaced_int_array(Q, 1, Q))) {
      for (c in (a + 1) : Q) {
        v[a] -= root[c, a] .* v[c];
      }
      v[a] .*= root[a, a];
    }
    return (v, log_jacobian - 0.5 * dot_self(to_vector(v)));
  }
}
data {
  int family;
  int K; // coefficients
  int F; // further parameters
  int T; // group terms
  array[T] int J; // their groups
  array[T] int Q; // their effects
  int M; // the groups' effects that are sampled: with Normal rows, not those of the last term
  int M_all;
  array[T] int P; // their correlated pairs
  array[sum(P), 2] int pairs;

  // Rows, the censored ones last. X ends in a column with the coefficient 1: eta at the mode.
  int N;
  int N_censored;
  vector[N] y;
  vector[N] size;
  vector[N_censored] side;
  matrix[N, K + 1] X;
  int Z_entries;
  vector[Z_entries] Z_w;
  array[Z_entries] int Z_v;
  array[N + 1] int Z_u;

  // In place of Normal rows: without the last term, the sum of squares is
  // squares - 2 score' step + step' H step.
  int N_summed;
  real squares;
  vector[K + M] score;
  int H_entries;
  vector[H_entries] H_w;
  array[H_entries] int H_v;
  array[K + M + 1] int H_u;

  // Priors. Each of prior_at_mode + prior_rows * step is standard Normal, or Student-t.
  int K_normal;
  int K_student;
  matrix[K_normal + K_student, K] prior_rows;
  vector[K_normal + K_student] prior_at_mode;
  vector[K_student] prior_df;
  // 1: half-t (df, scale) of a power; 2: gamma (shape, rate) above a bound
  array[F + sum(Q), 4] real positive_priors;
  vector[sum(P)] partial_shapes;
  // An ordinal model's further parameters are the gaps between its cuts.
  int C;
  matrix[C, F] cuts_of_gaps;
  row_vector[K] cut_row;
  array[3] real cut_prior; // df, centre, scale

  // The approximation.
  int D;
  vector[D] theta_mode;
  matrix[D, D] theta_root; // of its correlations
  array[3] vector[D] theta_bends; // a slope, and the weights of an upper and a lower tail
  row_vector[F] precision_powers; // of the further parameters, in a row's information
  matrix[K, K + D] b_root;
  vector[K] b_prior_share;
  matrix[K, 1 + sum(Q) + sum(P)] b_variance_shares;
  vector[M] r_mode;
  vector[M_all] r_slope;
  int information_entries;
  vector[information_entries] information;
  array[T + 1] int cross_starts;
  vector[cross_starts[T + 1] - 1] cross_w;
  array[cross_starts[T + 1] - 1] int cross_v;
  array[M_all + T] int cross_u;
  array[T] int rotated; // J where a term's groups are rotated to be independent, and otherwise 0
  int rotation_size;
  array[T] matrix[rotation_size, rotation_size] rotation;
  // In place of the above, for a small model with very few groups: (b, r) at once, given theta.
  int joint; // K + M, or 0
  matrix[joint, joint] joint_root; // of the information
  row_vector[joint] joint_slope;
  matrix[joint, joint] joint_prior;
  vector[joint] joint_prior_slope;
}
transformed data {
  int N_exact = N - N_censored;
  int S = F + sum(Q);
  vector[N_exact] y_exact = head(y, N_exact);
  vector[N_exact] size_exact = head(size, N_exact);
  matrix[N_exact, K + 1] X_exact = X[1 : N_exact];
  matrix[N_censored, K + 1] X_censored = X[N_exact + 1 : N];
  vector[N_exact] no_shift = zeros_vector(N_exact);
  int N_whole = family == 5 || family == 8 ? N : 0;
  array[N_whole] int count = to_int(to_array_1d(head(y, N_whole)));
  array[N_whole] int trials = to_int(to_array_1d(head(size, N_whole)));
}
parameters {
  vector[D] z_theta;
  vector[K] z_b;
  vector[M] z_r;
}
transformed parameters {
  vector[D] theta = theta_mode;
  vector[K + M] step;
  real log_weight = 0; // the prior of r, and the Jacobian of z
  {
    if (D > 0) {
      vector[D] w = theta_root * z_theta;
      for (d in 1 : D) {
        real upper_part = log1p_exp(w[d]);
        real lower_part = upper_part - w[d];
        real share = inv_logit(w[d]);
        real up = theta_bends[2, d] * upper_part;
        real down = theta_bends[3, d] * lower_part;
        theta[d] += theta_bends[1, d] * w[d] + up * upper_part - down * lower_part
                    - (theta_bends[2, d] - theta_bends[3, d]) * square(log(2));
        log_weight += log(theta_bends[1, d] + 2 * (up * share + down * (1 - share)));
      }
    }
    real precision = exp(dot_product(precision_powers, head(theta, F) - head(theta_mode, F)));
    int widest = max(append_array(Q, {0}));
    array[T] matrix[widest, widest] L;
    vector[1 + sum(Q) + sum(P)] variances;
    variances[1] = inv(precision);
    int spreads = F + 1;
    int pair = 1;
    int entry = 2;
    for (t in 1 : T) {
      array[P[t], 2] int own = pairs[pair : pair + P[t] - 1];
      matrix[Q[t], Q[t]] root = covariance_root(exp(theta[spreads : spreads + Q[t] - 1]),
                                                tanh(theta[S + pair : S + pair + P[t] - 1]), own);
      L[t, 1 : Q[t], 1 : Q[t]] = root;
      variances[entry : entry + Q[t] - 1] = rows_dot_self(root);
      for (p in 1 : P[t]) {
        variances[entry + Q[t] + p - 1] = dot_product(root[own[p, 1]], root[own[p, 2]]);
      }
      spreads += Q[t];
      pair += P[t];
      entry += Q[t] + P[t];
    }

    if (joint) {
      matrix[joint, joint] B = identity_matrix(joint); // from (b, L^-1 r) to (b, r)
      int done = K;
      for (t in 1 : T) {
        for (j in 1 : J[t]) {
          B[done + 1 : done + Q[t], done + 1 : done + Q[t]] = L[t, 1 : Q[t], 1 : Q[t]];
          done += Q[t];
        }
      }
      matrix[joint, joint] root = cholesky_decompose(precision * crossprod(joint_root * B)
                                                     + joint_prior);
      vector[joint] centre = mdivide_left_tri_low(root, precision * (joint_slope * B)'
                                                        + joint_prior_slope);
      vector[joint] v = mdivide_right_tri_low((centre + append_row(z_b, z_r))', root)';
      step = B * v - append_row(zeros_vector(K), r_mode);
      log_weight -= sum(log(diagonal(root))) + 0.5 * dot_self(tail(v, M));
    } else {
      vector[K] b_scale = inv_sqrt(b_prior_share + inv(b_variance_shares * variances));
      step[1 : K] = b_root * append_row(b_scale .* z_b, z_theta);
      log_weight += sum(log(b_scale));

      int done = 0;
      entry = 1;
      for (t in 1 : T) {
        int q = Q[t];
        int m = q * J[t];
        int first = cross_starts[t];
        int last = cross_starts[t + 1] - 1;
        vector[m] slope = segment(r_slope, done + 1, m);
        if (last >= first) {
          slope -= csr_matrix_times_vector(m, K + done, cross_w[first : last], cross_v[first : last],
                                           segment(cross_u, done + t, m + 1), head(step, K + done));
        }
        int sampled = done < M ? J[t] : 0;
        tuple(matrix[q, sampled], real) found = conditional(
            to_matrix(z_r[done + 1 : done + q * sampled], q, sampled), L[t, 1 : q, 1 : q],
            to_matrix(slope, q, J[t]), to_matrix(segment(information, entry, q * m), q * q, J[t]),
            precision);
        if (sampled) {
          matrix[q, J[t]] r = L[t, 1 : q, 1 : q] * found.1;
          if (rotated[t]) {
            r *= rotation[t, 1 : J[t], 1 : J[t]];
          }
          step[K + done + 1 : K + done + m] = to_vector(r) - segment(r_mode, done + 1, m);
        }
        log_weight += found.2;
        done += m;
        entry += q * m;
      }
    }
  }
}
model {
  vector[S] positive = exp(head(theta, S));
  for (s in 1 : S) {
    array[4] real given = positive_priors[s];
    if (given[1] == 1) {
      target += student_t_lupdf(exp(given[4] * theta[s]) | given[2], 0, given[3])
                + given[4] * theta[s];
    } else {
      positive[s] += given[4];
      target += (given[2] - 1) * log(positive[s]) - given[3] * positive[s] + theta[s];
    }
  }
  if (D > S) {
    target += dot_product(partial_shapes, log1m(square(tanh(theta[S + 1 : D]))));
  }
  vector[K] b = head(step, K);
  if (K_normal + K_student > 0) {
    vector[K_normal + K_student] standard = prior_at_mode + prior_rows * b;
    target += std_normal_lupdf(standard[1 : K_normal]);
    target += student_t_lupdf(standard[K_normal + 1 : K_normal + K_student] | prior_df, 0, 1);
  }
  target += log_weight;

  vector[C > 0 ? C : F] further;
  if (C > 0) {
    further = cuts_of_gaps * head(positive, F);
    target += student_t_lupdf(further - cut_row * b | cut_prior[1], cut_prior[2], cut_prior[3]);
  } else {
    further = head(positive, F);
  }

  if (N_summed > 0) {
    real total = squares;
    if (K + M > 0) {
      vector[K + M] product = csr_matrix_times_vector(K + M, K + M, H_w, H_v, H_u, step);
      total += dot_product(step, product) - 2 * dot_product(score, step);
    }
    // That is in units of sigma at the mode, or of the known errors.
    real log_ratio = F > 0 ? theta[1] - theta_mode[1] : 0;
    target += -N_summed * log_ratio - 0.5 * total * exp(-2 * log_ratio);
  } else {
    vector[K + 1] b_and_mode = append_row(b, 1);
    if (T == 0) {
      target += log_likelihood(family, y_exact, count, size_exact, trials, X_exact, b_and_mode,
                               no_shift, further);
    }
    vector[T > 0 ? N : N_censored] shift;
    if (T > 0) {
      shift = csr_matrix_times_vector(N, M, Z_w, Z_v, Z_u, tail(step, M));
      target += log_likelihood(family, y_exact, count, size_exact, trials, X_exact, b_and_mode,
                               head(shift, N_exact), further);
    } else {
      shift = zeros_vector(N_censored);
    }
    if (N_censored > 0) {
      target += log_tails(family, tail(y, N_censored), side, tail(size, N_censored),
                          X_censored * b_and_mode + tail(shift, N_censored), further);
    }
  }
}

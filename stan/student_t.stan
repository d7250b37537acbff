// C columns of readings, each Student-t around a known combination of K unknowns.
// One column and one unknown give a robust mean.
//
// Everything arrives centred and scaled by bayesmake.models.robust.coordinates: the unknowns z
// are roughly standard Normal, and each sigma is near 1. Equal readings share one weighted term.
// K and C are small, so loops over them compile and run faster than matrix algebra.
functions {
  real dot(data array[] real a, array[] real x) {
    real total = a[1] * x[1];
    for (k in 2 : size(a)) {
      total = fma(a[k], x[k], total);
    }
    return total;
  }

  // With t = sqrt(nu) * sinh(w), the t density is proportional to cosh(w)^-nu. This is the log
  // of its integral from low >= 0 to high, by Gauss-Legendre on [0, 1]. Stan's student_t_cdf
  // underflows in the tails, and its gradient in nu is ten times slower.
  real log_area(real low, real high, real nu, data array[] real node, data array[] real share) {
    real peak = cosh(low);
    real width = fmin(high, acosh(peak * exp(18 / nu))) - low;
    real total = 0;
    for (i in 1 : size(node)) {
      total = fma(share[i], exp(nu * log(peak / cosh(fma(node[i], width, low)))), total);
    }
    return log(total * width) - nu * log(peak);
  }

  // Returns z, followed by the log Jacobian of the map from z_raw.
  array[] real place(array[] real z_raw, array[] real sigma, data array[,] real loading,
                     data array[,] real boundary, array[] int boundary_column,
                     data array[] real softness) {
    int K = size(z_raw);
    array[K + 1] real z;
    real volume = 1;
    for (k in 1 : K) {
      z[k] = z_raw[k];
    }
    // With few rows the unknowns' spread follows sigma; stretching by it removes the funnel.
    for (c in 1 : size(loading)) {
      real shift = (sigma[c] - 1) * dot(loading[c], z);
      for (k in 1 : K) {
        z[k] += shift * loading[c, k];
      }
      volume *= 1 + (sigma[c] - 1) * dot(loading[c], loading[c]);
    }
    // Shrink z along its ray, so that the boundary dot(boundary[w], z) = 1 is neared, not hit.
    // A hard boundary is never crossed; a soft one is as soft as its column's sigma.
    real factor = 1;
    real slope = 1;
    for (w in 1 : size(boundary)) {
      real reach = dot(boundary[w], z);
      if (reach > 1e-8) {
        real shrunk = tanh(reach) / reach;
        real leak = 0;
        if (softness[w] > 0) {
          leak = 1 - inv(1 + softness[w] * sigma[boundary_column[w]]);
          shrunk += leak * (1 - shrunk);
        }
        if (shrunk < factor) {
          factor = shrunk;
          slope = leak + (1 - leak) / square(cosh(reach));
        }
      }
    }
    for (k in 1 : K) {
      z[k] *= factor;
      volume *= k == 1 ? slope : factor;
    }
    z[K + 1] = log(volume);
    return z;
  }
}
data {
  int<lower=1> K;
  int<lower=1> C;
  int<lower=1> n; // rows
  int<lower=1> R; // distinct readings in a column, padded with weights of 0
  array[C] vector[R] reading;
  array[C] vector[R] weight;
  array[C] real half_step; // 0 unless the column counts as rounded
  array[C, K] real effect;

  // priors
  real total_offset;
  array[K] real total_effect;
  real sigma_df;
  array[C] real sigma_scale;
  real nu_shape;
  real nu_rate;
  real nu_min;

  // coordinates and quadrature
  array[C] real sigma_step;
  int P; // C if the unknowns follow sigma, else 0
  array[P, K] real loading;
  int W;
  array[W, K] real boundary;
  array[W] int boundary_column;
  array[W] real boundary_softness;
  int Q;
  array[Q] real node;
  array[Q] real share;
}
transformed data {
  real nu_unit = nu_shape / nu_rate / 4;
  array[C] matrix[R, 3] powers;
  for (c in 1 : C) {
    for (i in 1 : R) {
      for (j in 1 : 3) {
        powers[c, i, j] = reading[c, i] ^ (j - 1);
      }
    }
  }
}
parameters {
  array[K] real z_raw;
  array[C] real sigma_raw;
  real nu_raw;
}
model {
  array[C] real sigma;
  for (c in 1 : C) {
    sigma[c] = exp(sigma_step[c] * sigma_raw[c]);
  }
  // Squaring a softplus gives both tails of a gamma a shape that the sampler likes.
  real root = log1p_exp(nu_raw + 1.5);
  real nu = fma(nu_unit, square(root), nu_min);
  array[K + 1] real z = place(z_raw, sigma, loading, boundary, boundary_column, boundary_softness);
  real total = z[K + 1] + log(root) + nu_raw - root; // Jacobians

  total -= 0.5 * square(total_offset + dot(total_effect, z));
  total += (nu_shape - 1) * log(nu) - nu_rate * nu;
  real power = 0.5 * (nu + 1);
  real log_norm = lgamma(power) - lgamma(0.5 * nu) - 0.5 * log(pi());
  for (c in 1 : C) {
    total += sigma_step[c] * sigma_raw[c]
             - 0.5 * (sigma_df + 1) * log1p(square(sigma[c] / sigma_scale[c]) / sigma_df);
    real expected = dot(effect[c], z);
    real per_unit = inv(sigma[c] * sqrt(nu));
    if (half_step[c] == 0) {
      // 1 + (residual * per_unit)^2 is a quadratic in the reading: one product does them all.
      real curvature = square(per_unit);
      real slope = curvature * expected;
      vector[3] terms;
      terms[1] = fma(slope, expected, 1);
      terms[2] = -2 * slope;
      terms[3] = curvature;
      real misfit = dot_product(weight[c], log(powers[c] * terms));
      total += n * (log_norm + log(per_unit)) - power * misfit;
    } else {
      for (i in 1 : R) {
        if (weight[c, i] == 0) {
          break;
        }
        real distance = abs(reading[c, i] - expected);
        real near = asinh((distance - half_step[c]) * per_unit);
        real far = asinh((distance + half_step[c]) * per_unit);
        if (near >= 0) {
          total += weight[c, i] * (log_norm + log_area(near, far, nu, node, share));
        } else {
          // The step holds the peak: take the two tails from 1, so errors do not add up over n.
          real outside = exp(log_norm + log_area(-near, 700, nu, node, share))
                         + exp(log_norm + log_area(far, 700, nu, node, share));
          total += weight[c, i] * log1m(outside);
        }
      }
    }
  }
  target += total;
}
generated quantities {
  array[C] real sigma;
  for (c in 1 : C) {
    sigma[c] = exp(sigma_step[c] * sigma_raw[c]);
  }
  real nu = fma(nu_unit, square(log1p_exp(nu_raw + 1.5)), nu_min);
  array[K] real z
    = place(z_raw, sigma, loading, boundary, boundary_column, boundary_softness)[1 : K];
}

# The differences in links that follow from measurement alone. Noise in a marker weakens its links,
# and variation in cell size or depth adds a factor to all markers. Both change every partial
# correlation in a pattern that the correlation matrix determines to first order.

nuisance_options <- list(
  # The standard deviation of one marker's change in noise or loading, relative to the expected one.
  marker_relative_sd = 0.5,
  # The same for noise, if one group is brighter throughout: its dim markers then gain the most.
  brightness_relative_sd = 1,
  # The prior standard deviation of a change that all markers share, as a fraction of variance.
  prior_sd = 0.5,
  # Of the t distribution under which the links that really differ are outliers.
  robust_degrees = 3,
  iteration_count = 20,
  min_reliability = 0.1
)

# The fraction of a marker's variance in one sample that is lost neither to Poisson noise nor to
# ties, as at a detection limit. A value's count is its dense rank, whatever the transform.
estimate_reliability <- function(values) {
  counts <- match(values, sort(unique(values))) - 1
  poisson <- 1 - mean(counts) / stats::var(counts)
  ties <- mean(normal_scores(values)^2)
  max(min(poisson, ties), nuisance_options$min_reliability, na.rm = TRUE)
}

add_transpose <- function(x) (x + t(x))[upper.tri(x)]

# For each pair of markers, the `change` in Fisher's z when each marker gains independent noise of
# variance `noise`, and the sum of `squares` of the markers' contributions to it.
differentiate_noise <- function(precision, noise) {
  partial <- -stats::cov2cor(precision)
  scaled <- precision / sqrt(diag(precision))
  multiply <- function(a, b, weights) a %*% (weights * t(b))
  linear <- multiply(scaled, scaled, noise)
  quartic <- multiply(scaled^2, scaled^2, noise^2)
  cubic <- multiply(scaled^3, scaled, noise^2)
  squares <- (1 + partial^2 / 2) * quartic / 2 + partial^2 * diag(quartic) / 4 + partial * cubic
  slope <- 1 / (1 - partial[upper.tri(partial)]^2)
  list(
    change = slope * add_transpose(linear + partial * diag(linear)) / 2,
    squares = slope^2 * add_transpose(squares)
  )
}

# The same when the markers gain a factor of variance 1 with these `loadings`.
differentiate_factor <- function(precision, loadings) {
  partial <- -stats::cov2cor(precision)
  scaled <- t(t(precision / sqrt(diag(precision))) * loadings)
  totals <- rowSums(scaled)
  weights <- (partial * totals + rep(totals, each = length(totals))) / 2
  products <- tcrossprod(scaled)
  slope <- 1 / (1 - partial[upper.tri(partial)]^2)
  list(
    change = slope * add_transpose(weights * totals),
    squares = slope^2 * add_transpose(weights^2 * diag(products) + weights * t(weights) * products)
  )
}

# For each pair of markers, the part of its `difference` in z that measurement explains (`change`),
# and the `variance` of that part. The argument `variance` is that of each difference. `moments` is
# the result of compare_marker_moments().
estimate_nuisance <- function(difference, variance, correlations, moments) {
  precision <- solve(correlations)
  shared <- fit_shared_nuisance(difference, variance, precision, stats::median(moments$shift))
  # The markers' change in variance could be all noise, all factor, or all their own activity, and
  # their change in reliability is noise. The explanation that goes furthest in the direction of
  # `difference` counts. A real change of slope moves the variances too, but the other way.
  spread <- moments$spread
  side <- sign(sum(spread))
  partial <- -stats::cov2cor(precision)
  direction <- sign(difference)
  own <- pmax(
    0, direction * differentiate_noise(precision, spread)$change,
    direction * differentiate_noise(precision, -moments$reliability)$change,
    direction * side * differentiate_factor(precision, sqrt(pmax(side * spread, 0)))$change,
    direction * add_transpose(partial / (1 - partial^2) * moments$residual_spread) / 2
  )
  list(
    change = ifelse(own > pmax(direction * shared$change, 0), direction * own, shared$change),
    variance = shared$variance + (nuisance_options$marker_relative_sd * own)^2
  )
}

# The same for noise and a factor that all markers share. Their two amounts are estimated for each
# pair from all other pairs, by robust regression. `shift` is the median marker's change in mean.
fit_shared_nuisance <- function(difference, variance, precision, shift) {
  options <- nuisance_options
  noise <- differentiate_noise(precision, 1 / diag(precision))
  size <- differentiate_factor(precision, rep(1, ncol(precision)))
  x <- cbind(noise$change, size$change)
  brightness <- min(abs(shift), 1)
  noise_sd <- max(options$marker_relative_sd, options$brightness_relative_sd * brightness)
  squares <- cbind(noise_sd^2 * noise$squares, options$marker_relative_sd^2 * size$squares)
  prior_mean <- c(-sign(shift) * brightness * options$prior_sd, 0)
  amounts <- c(0, 0)
  residuals <- difference
  for (iteration in seq_len(options$iteration_count)) {
    total <- c(variance + squares %*% amounts^2)
    weights <- (options$robust_degrees + 1) / (options$robust_degrees * total + residuals^2)
    covariance <- solve(crossprod(x, weights * x) + diag(2) / options$prior_sd^2)
    scores <- crossprod(x, weights * difference) + prior_mean / options$prior_sd^2
    amounts <- c(covariance %*% scores)
    residuals <- c(difference - x %*% amounts)
  }
  # Leave-one-out estimates and their variances, by the Sherman-Morrison formula.
  influence <- x %*% covariance
  inflation <- weights / (1 - weights * rowSums(influence * x))
  amounts <- rep(amounts, each = nrow(x)) - influence * inflation * residuals
  variances <- rep(diag(covariance), each = nrow(x)) + influence^2 * inflation
  # Empirical Bayes: an amount within one standard error of 0 is 0, unless brightness differs.
  shrinkage <- pmax(1 - variances / amounts^2, rep(c(brightness, 0), each = nrow(x)))
  amounts <- shrinkage * amounts
  list(
    change = rowSums(x * amounts),
    variance = rowSums(x^2 * shrinkage * variances + squares * amounts^2)
  )
}

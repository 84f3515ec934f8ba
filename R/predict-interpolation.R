# Gaussian process regression of one series of measurements over doses and settings. A marker's
# response has the covariance
#   amplitude^2 * dose_kernel(d, d') * (1 if the setting is the same, else setting_correlation),
# and the squared amplitude has a discrete prior that is estimated from the whole study.

setting_correlation <- 0.75
# The fraction of a response's variance that no Hill curve explains.
dose_nugget <- 0.005
max_prior_series <- 100

# The second moments of Hill curves whose EC50s cover the `measured` doses and tenfold beyond them.
# They are scaled to 1 at the highest of those.
compute_dose_kernel <- function(doses, measured) {
  if (anyNA(doses)) {
    return(matrix(1, length(doses), length(doses)))
  }
  bounds <- log(range(measured)) + c(-1, 1) * log(10)
  curves <- expand.grid(log_ec50 = seq(bounds[1], bounds[2], length.out = 25), hill = c(0.7, 1, 2))
  log_ratios <- outer(-curves$log_ec50, log(c(max(measured), doses)), `+`)
  occupancy <- stats::plogis(curves$hill * log_ratios)
  kernel <- crossprod(occupancy[, -1, drop = FALSE]) / sum(occupancy[, 1]^2)
  kernel * (1 + dose_nugget * outer(doses, doses, `==`))
}

# Diagonalises the model of the rows `indices` on `markers`, which have no missing value there. The
# noise variance is approximated by a product of a factor for the row and one for the marker.
decompose_series <- function(measurements, indices, markers) {
  rows <- table_rows(measurements$rows, indices)
  variance <- measurements$variance[indices, markers, drop = FALSE]
  noise <- colMeans(variance)
  row_sd <- sqrt(colMeans(t(variance) / noise))
  kernel <- compute_dose_kernel(rows$dose, rows$dose) *
    ifelse(outer(rows$setting, rows$setting, `==`), 1, setting_correlation)
  spectrum <- eigen(kernel / outer(row_sd, row_sd), symmetric = TRUE)
  rotation <- spectrum$vectors / row_sd
  list(
    rows = rows, noise = noise, eigenvalues = pmax(spectrum$values, 0), rotation = rotation,
    rotated = crossprod(rotation, measurements$shift[indices, markers, drop = FALSE])
  )
}

# The variance of each rotated value, as components by markers.
compute_component_variances <- function(model, amplitude) {
  outer(amplitude * model$eigenvalues, model$noise, `+`)
}

# Markers by `amplitudes`, scaled to a maximum of 1 for each marker.
compute_amplitude_likelihoods <- function(model, amplitudes) {
  log_likelihoods <- matrix(vapply(amplitudes, function(amplitude) {
    variances <- compute_component_variances(model, amplitude)
    -0.5 * colSums(log(variances) + model$rotated^2 / variances)
  }, model$noise), ncol = length(amplitudes))
  exp(log_likelihoods - apply(log_likelihoods, 1, max))
}

# A grid of squared `amplitudes` with their `weights`, by expectation maximisation with one
# pseudo-count spread over the grid.
estimate_amplitude_prior <- function(measurements) {
  smallest <- stats::median(measurements$variance, na.rm = TRUE) / 16
  largest <- max(4 * measurements$shift^2, 64 * smallest, na.rm = TRUE)
  amplitudes <- exp(seq(log(smallest), log(largest), length.out = 12))
  keys <- measurements$rows$series
  series <- select_evenly(split(seq_along(keys), match(keys, keys)), max_prior_series)
  likelihoods <- do.call(rbind, c(list(amplitudes * 0 + 1), lapply(series, function(indices) {
    markers <- which(!is.na(colSums(measurements$shift[indices, , drop = FALSE])))
    if (length(markers) > 0) {
      compute_amplitude_likelihoods(decompose_series(measurements, indices, markers), amplitudes)
    }
  })))
  weights <- rep(1 / length(amplitudes), length(amplitudes))
  for (iteration in 1:50) {
    counts <- weights * drop(crossprod(likelihoods, 1 / (likelihoods %*% weights)))
    weights <- prop.table(counts + 1 / length(amplitudes))
  }
  list(amplitudes = amplitudes, weights = weights)
}

# At most `count` of the `items`, evenly spaced.
select_evenly <- function(items, count) {
  items[round(seq(1, length(items), length.out = min(count, length(items))))]
}

# The `shift` and `variance` at `dose` in `setting`, from the rows `indices` of one series. The
# variance includes the noise of a new measurement. NA for a marker that no row has.
interpolate_series <- function(measurements, indices, dose, setting, prior) {
  is_known <- !is.na(measurements$shift[indices, , drop = FALSE])
  shift <- rep(NA_real_, ncol(is_known))
  variance <- shift
  patterns <- if (all(is_known)) 1 else apply(is_known, 2, paste, collapse = "")
  for (markers in split(seq_along(shift), patterns)) {
    known <- indices[is_known[, markers[1]]]
    if (length(known) == 0) next
    posterior <- compute_series_posterior(
      decompose_series(measurements, known, markers), dose, setting, prior
    )
    shift[markers] <- posterior$shift
    variance[markers] <- posterior$variance
  }
  list(shift = shift, variance = variance)
}

# A setting without measurements gets the mean response of the measured ones, preferably of those
# with its reference, and the variance between settings.
compute_series_posterior <- function(model, dose, setting, prior) {
  rows <- model$rows
  is_new <- !setting$key %in% rows$setting
  is_source <- if (is_new) rows$reference == setting$reference else rows$setting == setting$key
  sources <- unique(rows$setting[is_source | !any(is_source)])
  unshared <- (1 - setting_correlation) / length(sources)
  kernel <- compute_dose_kernel(c(dose, rows$dose), rows$dose)[, 1]
  covariance <- kernel[-1] * (setting_correlation + unshared * rows$setting %in% sources)
  prior_variance <- kernel[1] *
    (setting_correlation + unshared + is_new * (1 - setting_correlation + unshared))
  loadings <- drop(crossprod(model$rotation, covariance))
  weights <- t(t(compute_amplitude_likelihoods(model, prior$amplitudes)) * prior$weights)
  weights <- weights / rowSums(weights)
  first_moment <- 0
  second_moment <- 0
  for (index in seq_along(prior$amplitudes)) {
    amplitude <- prior$amplitudes[index]
    gains <- amplitude * loadings / compute_component_variances(model, amplitude)
    mean <- colSums(gains * model$rotated)
    variance <- amplitude * (prior_variance - colSums(gains * loadings))
    first_moment <- first_moment + weights[, index] * mean
    second_moment <- second_moment + weights[, index] * (variance + mean^2)
  }
  list(shift = first_moment, variance = pmax(second_moment - first_moment^2, 0) + model$noise)
}

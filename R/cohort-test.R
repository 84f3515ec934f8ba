# The estimates and tests of differential_network(), for one design.

# The `table` of the tested `links`, its `notes`, and the `limit` of what it can show, if any.
compare_links <- function(design, samples, links) {
  sizes <- samples$sizes[design$rows, , drop = FALSE]
  changes <- reduce_to_donors(sizes, design)
  difference <- c(design$contrast %*% changes)
  first <- colMeans(sizes) - mean(design$position) * difference
  table <- data.frame(
    from = links$from, to = links$to, first_group = design$groups[1],
    second_group = design$groups[2], first = tanh(first[links$index]),
    second = tanh((first + difference)[links$index])
  )
  table$difference <- table$second - table$first
  table[c("lower", "upper", "nuisance", "statistic", "p_value", "p_adjusted")] <- NA_real_
  if (any(diag(design$residual_projection) < 1e-8 & abs(design$contrast) > 1e-8)) {
    return(list(table = table, notes = design$notes, limit = paste(
      "Too few donors: with one in a group, or no more than the model has terms, there is no test",
      "and no interval. The sizes describe these samples. They cannot show that the groups differ,",
      "or that another donor would agree."
    )))
  }

  sampling_variance <- samples$sampling_variance[design$rows]
  is_present <- find_present_links(sizes, sampling_variance)
  if (design$is_paired) {
    sampling_variance <- rowSums(matrix(sampling_variance, ncol = 2))
  }
  errors <- estimate_contrast_variance(changes, sampling_variance, design, is_present)
  nuisance <- estimate_nuisance(
    difference, errors$variance, Reduce(`+`, samples$correlations[design$rows]) / nrow(sizes),
    compare_marker_moments(samples, sampling_variance, design)
  )
  # A link must differ both as measured and net of the nuisance, and in the same direction.
  measured <- difference / sqrt(errors$variance)
  net <- (difference - nuisance$change) / sqrt(errors$variance + nuisance$variance)
  statistic <- sign(measured) * pmax(pmin(abs(measured), sign(measured) * net), 0)
  # A link that differs often varies more than the others, so its own variance is a lower bound.
  half_width <- stats::qt(0.975, errors$degrees_of_freedom) *
    sqrt(pmax(errors$variance, errors$unmoderated))
  midpoint <- first + difference / 2
  convert_difference <- function(z) (tanh(midpoint + z / 2) - tanh(midpoint - z / 2))[links$index]
  table$lower <- convert_difference(difference - half_width)
  table$upper <- convert_difference(difference + half_width)
  table$nuisance <- convert_difference(nuisance$change)
  table$statistic <- statistic[links$index]
  table$p_value <- 2 * stats::pt(-abs(table$statistic), errors$degrees_of_freedom[links$index])
  # Half of the level is spread over all links, and half over those that are present.
  is_present <- is_present[links$index]
  weights <- 1 + is_present * length(is_present) / max(sum(is_present), 1)
  table$p_adjusted <- adjust_holm(table$p_value, weights)
  list(table = table, notes = design$notes)
}

# The design's contrast in each marker's mean (`shift`), log variance (`spread`), log variance
# given the other markers (`residual_spread`) and log `reliability`. The last three are shrunk, to 0
# within one standard error.
compare_marker_moments <- function(samples, sampling_variance, design) {
  select_donors <- function(values) reduce_to_donors(values[design$rows, , drop = FALSE], design)
  shrink_contrast <- function(values, sampling_variance) {
    values <- select_donors(values)
    contrast <- c(design$contrast %*% values)
    errors <- estimate_contrast_variance(values, sampling_variance, design)
    contrast * pmax(1 - errors$variance / contrast^2, 0)
  }
  residual_variances <- samples$log_variances - samples$log_precisions
  list(
    shift = c(design$contrast %*% select_donors(samples$means)),
    spread = shrink_contrast(samples$log_variances, 2 * sampling_variance),
    residual_spread = shrink_contrast(residual_variances, 2 * sampling_variance),
    reliability = shrink_contrast(samples$log_reliabilities, sampling_variance)
  )
}

# The columns of `sizes` whose root mean square exceeds `least_effect`, beyond sampling error.
find_present_links <- function(sizes, sampling_variance) {
  critical <- stats::qchisq(0.02 / ncol(sizes), nrow(sizes), lower.tail = FALSE)
  colSums(sizes^2 / sampling_variance) > critical &
    colMeans(sizes^2 - sampling_variance) > least_effect^2
}

# The `variance` of the design's contrast in each column of `changes`, and its `degrees_of_freedom`.
# Each variance set contributes an HC2 estimate with Bell and McCaffrey's degrees of freedom, which
# is moderated across links. The sets are combined as in Welch's test.
estimate_contrast_variance <- function(changes, sampling_variance, design,
                                       is_present = logical(ncol(changes))) {
  projection <- design$residual_projection
  squares <- (projection %*% changes)^2
  weights <- design$contrast^2 / pmax(diag(projection), 1e-8)
  variance <- unmoderated <- uncertainty <- numeric(ncol(changes))
  for (donors in split(seq_along(weights), design$variance_set)) {
    own <- c(weights[donors] %*% squares[donors, , drop = FALSE])
    unmoderated <- unmoderated + own
    products <- weights[donors] * projection[donors, donors]
    degrees <- rep(sum(diag(products))^2 / sum(products * t(products)), length(own))
    min_variance <- sum((design$contrast^2 * sampling_variance)[donors])
    # Links that are present vary between donors, and the others mostly by the sampling of cells.
    is_varying <- own > 1e-12 * min_variance
    for (links in split(which(is_varying), is_present[is_varying])) {
      moderated <- cpp_moderate_variances(own[links], degrees[links[1]], new_job("Testing", 1))
      own[links] <- moderated$variance
      degrees[links] <- moderated$degrees_of_freedom
    }
    own <- pmax(own, min_variance)
    variance <- variance + own
    uncertainty <- uncertainty + own^2 / degrees
  }
  degrees <- variance^2 / uncertainty
  list(variance = variance, unmoderated = unmoderated, degrees_of_freedom = degrees)
}

# Holm's step-down adjustment, in which each test's share of the level follows its weight.
adjust_holm <- function(p_values, weights) {
  sorted <- order(p_values / weights)
  remaining <- rev(cumsum(rev(weights[sorted])))
  pmin(cummax((p_values / weights)[sorted] * remaining), 1)[order(sorted)]
}

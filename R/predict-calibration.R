# Predictions for a target that no agent of the fit has. They are a weighted sum of the network's
# prediction and the mean response to other agents. The weights and the intervals come from leaving
# out the fit's own targets.

max_calibration_targets <- 50
# The prior of a weight: zero with this probability, and otherwise a truncated normal around 1.
zero_weight_probability <- 0.7
weight_prior_sd <- 0.5
# The standard deviation of unexplained shifts, in a fit without a target to leave out.
default_residual_sd <- 0.2
# The support for an arc's orientation without its agent: that of a typical unresolved link.
unresolved_direction <- 0.7
# The relative standard deviation of a new agent's magnitude.
magnitude_relative_sd <- 0.3
# Even a network without weight widens the intervals by this fraction of its own uncertainty.
min_structural_scale <- 0.25

# `edges` without what the agents on `markers` contributed: their arcs that show only between
# conditions, and orientations that no other of the `targeted` markers supports.
remove_target_evidence <- function(edges, markers, targeted) {
  touches <- function(nodes) edges$from %in% nodes | edges$to %in% nodes
  is_unoriented <- edges$is_oriented_by_agent & touches(markers) &
    !touches(setdiff(targeted, markers))
  edges$direction[is_unoriented] <- unresolved_direction
  table_rows(edges, which(!(edges$is_shift_only & edges$from %in% markers)))
}

# For each marker: the mean of the `network`'s prediction, its `variance` over graphs, slopes and
# magnitudes, and the further shift that `unexplained` covariance with the target would imply. Also
# the `hidden` effect.
summarize_target_response <- function(predictor, network, marker, sign, magnitude = NA) {
  sampled <- sample_target_responses(network, marker, sign, magnitude, predictor$job)
  mean <- rowMeans(sampled$draws)
  variance <- rowMeans((sampled$draws - mean)^2) +
    is.na(magnitude) * (magnitude_relative_sd * mean)^2
  correlations <- predictor$correlations
  covariance <- if (is.null(correlations)) 0 * mean else correlations[, marker] * sampled$change
  unexplained <- pmax(abs(unname(covariance)) - abs(mean), 0, na.rm = TRUE)
  edges <- network$edges
  unexplained[edges$from[edges$to == marker & edges$direction == 1]] <- 0
  list(network = mean, variance = variance, hidden = sampled$hidden, unexplained = unexplained)
}

# The mean response in `setting` to the single agents with a known target, each at its highest dose.
# An agent's own target is not counted.
compute_mean_response <- function(measurements, setting_key) {
  rows <- measurements$rows
  targeted <- measurements$agents$agent[!is.na(measurements$agents$effect)]
  is_counted <- is_top_dose(rows) & rows$agent_count == 1 & rows$agent %in% targeted
  own <- subset_measurements(measurements, which(is_counted & rows$setting == setting_key))
  declared <- list_agent_targets(own, own$rows$agent)
  own$shift[cbind(declared$index, declared$marker)] <- NA
  unname(average_shifts(own, seq_len(nrow(own$rows))))
}

get_mean_response <- function(predictor, setting) {
  memoize(predictor, c("mean", setting$key), {
    compute_mean_response(predictor$measurements, setting$key)
  })
}

# One row for each left-out measurement and marker: the `target`, `marker`, `measured` shift, the
# `mean` response and the columns of summarize_target_response(). NULL without a target to test.
predict_left_out_targets <- function(predictor) {
  measurements <- predictor$measurements
  rows <- measurements$rows
  is_specific <- rows$agent %in% list_specific_agents(measurements$agents)$agent
  declared <- list_agent_targets(measurements, replace(rows$agent, rows$agent_count > 1, NA))
  tested <- declared[(is_top_dose(rows) & is_specific)[declared$index] & !is.na(declared$sign), ]
  markers <- select_evenly(sort(unique(tested$marker)), max_calibration_targets)
  stack_panels(unname(unlist(lapply(split(markers, assign_folds(length(markers))), function(fold) {
    left_out <- declared$index[declared$marker %in% fold]
    rest <- subset_measurements(measurements, setdiff(which(rows$agent_count == 1), left_out))
    edges <- remove_target_evidence(predictor$edges, fold, declared$marker)
    network <- build_network_model(edges, rest, predictor$job)
    means <- lapply(stats::setNames(nm = unique(rows$setting[left_out])), function(key) {
      compute_mean_response(rest, key)
    })
    own <- tested[tested$marker %in% fold, ]
    unlist(lapply(split(own, own[c("marker", "sign")], drop = TRUE), function(group) {
      target <- group$marker[1]
      response <- summarize_target_response(predictor, network, target, group$sign[1])
      lapply(group$index, function(index) {
        measured <- unname(replace(measurements$shift[index, ], target, NA))
        table_rows(c(response, list(
          target = rep(target, length(measured)), marker = seq_along(measured),
          measured = measured, mean = means[[rows$setting[index]]]
        )), which(!is.na(measured)))
      })
    }), recursive = FALSE)
  }), recursive = FALSE)))
}

# The posterior mean of the slope of `measured` on `predicted`. Its standard error is the larger of
# that for independent values and the jackknife's over the `targets`.
estimate_weight <- function(predicted, measured, targets) {
  grid <- seq(0, 2.5, by = 0.05)
  slab <- stats::dnorm(grid[-1], 1, weight_prior_sd)
  prior <- c(zero_weight_probability, (1 - zero_weight_probability) * prop.table(slab))
  sums <- rowsum(cbind(predicted * measured, predicted^2), targets)
  totals <- colSums(sums)
  if (totals[2] < min_variance) {
    return(sum(grid * prior))
  }
  slope <- totals[1] / totals[2]
  variance <- sum((measured - slope * predicted)^2) / max(length(measured) - 1, 1) / totals[2]
  count <- nrow(sums)
  jackknife <- (totals[1] - sums[, 1]) / (totals[2] - sums[, 2])
  jackknife <- jackknife[totals[2] - sums[, 2] > 0.01 * totals[2]]
  variance <- max(variance, sum((jackknife - slope)^2) * (count - 1) / count, 0.05^2)
  posterior <- prior * stats::dt((slope - grid) / sqrt(variance), count + 1)
  sum(grid * prop.table(posterior))
}

# The part of the predictive variance that depends on the target: the network's variance, the part
# of its prediction that is withheld, and dependence that it may lack.
compute_structural_variance <- function(response, weight) {
  scale <- min(max(weight, min_structural_scale), 1)
  withheld <- (1 - scale) * response$network
  scale^2 * (response$variance + response$unexplained^2 + withheld^2)
}

# The `network_weight` and `mean_weight`, each marker's `residual_variance`, the `variance_scale`
# at which 95% of the left-out shifts are covered, and the `target_count` behind them.
calibrate_predictor <- function(predictor) {
  marker_count <- length(predictor$markers)
  tested <- predict_left_out_targets(predictor)
  if (NROW(tested) == 0) {
    mean_square <- mean(predictor$measurements$shift^2, na.rm = TRUE)
    return(list(
      network_weight = 1, mean_weight = 0, variance_scale = 1, target_count = 0L,
      residual_variance = rep(max(default_residual_sd^2, mean_square, na.rm = TRUE), marker_count)
    ))
  }
  network_weight <- estimate_weight(tested$network, tested$measured, tested$target)
  residuals <- tested$measured - network_weight * tested$network
  mean_weight <- min(estimate_weight(tested$mean, residuals, tested$target), 1)
  if (all(tested$mean == 0)) mean_weight <- 0
  squares <- (residuals - mean_weight * tested$mean)^2
  # Each marker's mean square is moderated toward the pooled one, without the tested value itself.
  prior_count <- 4
  pooled <- max(mean(squares), stats::median(predictor$measurements$variance, na.rm = TRUE))
  markers <- factor(tested$marker, seq_len(marker_count))
  sums <- as.vector(tapply(squares, markers, sum, default = 0)) + prior_count * pooled
  counts <- tabulate(tested$marker, marker_count) + prior_count
  variance <- (sums[tested$marker] - squares) / (counts[tested$marker] - 1) +
    compute_structural_variance(tested, network_weight)
  ratio <- stats::quantile(squares / variance, 0.95, names = FALSE) / interval_quantile^2
  list(
    network_weight = network_weight, mean_weight = mean_weight, residual_variance = sums / counts,
    variance_scale = max(ratio, 1), target_count = length(unique(tested$target))
  )
}

# The `shift`, `variance` and `hidden` effect for a new agent on `marker` (an index).
predict_unseen_target <- function(predictor, marker, sign, magnitude, setting) {
  calibration <- predictor$calibration
  response <- memoize(predictor, c("target", marker, sign, magnitude), {
    summarize_target_response(predictor, predictor$network, marker, sign, magnitude)
  })
  mean <- get_mean_response(predictor, setting)
  shift <- calibration$network_weight * response$network + calibration$mean_weight * mean
  variance <- calibration$variance_scale * (calibration$residual_variance +
    compute_structural_variance(response, calibration$network_weight))
  # The target's own level is not inferred from the network, so no weight applies to it.
  shift[marker] <- response$network[marker]
  own_shifts <- predictor$network$targets$shift
  variance[marker] <- calibration$residual_variance[marker] + response$variance[marker] +
    if (length(own_shifts) > 1) stats::var(own_shifts) else 0
  list(shift = shift, variance = variance, hidden = response$hidden)
}

# Time courses as steps: one row for each time that has `lags` earlier ones in its series.
#   causes    the nodes at those earlier times, one block of columns per lag
#   ends      the nodes at the end of the step, read as causes
#   observed  the nodes at the end of the step; NA where a node's own equation cannot be used
#   targeted  1 where an agent acts on the node, else 0; no columns without `acting`
#   gain      how far a node moves in this step, relative to a typical one
#   response  where the nodes would have ended after a typical step
# `frame` says how to read them, and comes from course_frame().
course_steps <- function(courses, frame, acting = NULL) {
  values <- courses$values
  position <- sequence(rle(courses$series)$lengths)
  rows <- which(position > frame$lags)
  causes <- carry_forward(values, position, frame$levels$mean)
  observed <- values[rows, , drop = FALSE]
  observed[is.na(values[rows - 1, , drop = FALSE])] <- NA
  targeted <- matrix(0, length(rows), 0)
  if (!is.null(acting)) {
    targeted <- 1 * !is.na(acting[courses$series[rows], , drop = FALSE])
    causes <- silence_inhibited(causes, courses$series, acting, frame$levels)
    observed[targeted > 0] <- NA
  }
  steps <- list(
    causes = do.call(cbind, lapply(seq_len(frame$lags), function(lag) {
      causes[rows - lag, , drop = FALSE]
    })),
    ends = causes[rows, , drop = FALSE], observed = observed, targeted = targeted,
    series = as.integer(courses$series[rows]), time = courses$time[rows],
    elapsed = elapsed_times(courses)[rows],
    duration = courses$time[rows] - courses$time[rows - 1]
  )
  pace_steps(steps, frame$pace)
}

# Series that overlap in time share a clock. Others, as of different dates, each start at 0.
elapsed_times <- function(courses) {
  counts <- rle(courses$series)$lengths
  starts <- courses$time[cumsum(counts) - counts + 1]
  overlap <- max(starts) < stats::median(courses$time[cumsum(counts)])
  courses$time - if (overlap) min(starts) else rep(starts, counts)
}

step_starts <- function(steps) steps$causes[, seq_len(ncol(steps$observed)), drop = FALSE]

subset_steps <- function(steps, rows) {
  lapply(steps, function(part) if (is.matrix(part)) part[rows, , drop = FALSE] else part[rows])
}

# What a fit needs to read new courses as it read its own: the `lags`, each node's `levels` where it
# was left alone, and the `pace` that relates steps of different lengths.
course_frame <- function(courses, lags, acting, model_pace) {
  free <- courses$values
  if (!is.null(acting)) {
    targeted <- !is.na(acting[courses$series, , drop = FALSE])
    targeted[, colSums(!targeted & !is.na(free)) < 2] <- FALSE
    free[targeted] <- NA
  }
  levels <- column_moments(free)
  levels$least <- vapply(seq_len(ncol(free)), function(node) min(free[, node], na.rm = TRUE), 0)
  frame <- list(lags = lags, levels = levels, unit = courses$unit)
  if (model_pace) frame$pace <- choose_pace(course_steps(courses, frame, acting))
  frame
}

column_moments <- function(values) {
  mean <- colMeans(values, na.rm = TRUE)
  list(mean = mean, sd = sqrt(colMeans((values - down_rows(mean, values))^2, na.rm = TRUE)))
}

# One value per column, laid out to combine with the matrix `like`.
down_rows <- function(values, like) rep.int(values, rep.int(nrow(like), length(values)))

# Interpolation would let the future into the causes.
carry_forward <- function(values, position, means) {
  gaps <- which(is.na(values))
  leading <- gaps[position[(gaps - 1) %% nrow(values) + 1] == 1]
  values[leading] <- means[(leading - 1) %/% nrow(values) + 1]
  if (length(gaps) > 0) values[] <- values[cummax(seq_along(values) * !is.na(values))]
  values
}

# `targets` as from check_targets(), with a row for each node of a targeted protein.
check_series_targets <- function(courses, targets) {
  nodes <- colnames(courses$values)
  conditions <- unique(c(courses$names, unlist(courses$labels)))
  targets <- check_targets(targets, conditions, union(nodes, courses$protein))
  if (length(targets$condition) == 0) {
    return(NULL)
  }
  members <- lapply(targets$target, function(target) {
    if (is.na(target)) target else nodes[nodes == target | courses$protein == target]
  })
  expanded <- table_rows(targets, rep(seq_along(members), lengths(members)))
  expanded$target <- as.character(unlist(members))
  structure(expanded, controls = attr(targets, "controls"))
}

# Series by node: what acts on the node in that series, or NA. NULL without targets.
acting_on <- function(courses, targets) {
  if (is.null(targets)) {
    return(NULL)
  }
  nodes <- colnames(courses$values)
  labels <- c(list(courses$names), courses$labels)
  targets <- check_series_targets(courses, targets)
  acting <- matrix(NA_character_, length(courses$names), length(nodes))
  for (row in which(!is.na(targets$target))) {
    condition <- as.character(targets$condition[row])
    meanings <- unique(Filter(any, lapply(labels, `==`, condition)))
    if (length(meanings) > 1) {
      abort(
        "The condition {.val {condition}} in {.arg targets} is in several {.arg series} columns.",
        "Name whole series instead, such as {.val {courses$names[meanings[[1]]][1]}}."
      )
    }
    acting[meanings[[1]], nodes == targets$target[row]] <- as.character(targets$effect[row])
  }
  acting
}

# A kinase inhibitor often leaves the measured site as high as ever while it blocks the activity. If
# the reading does not show the inhibition, the node acts on others as it would at its lowest.
silence_inhibited <- function(causes, series, acting, levels) {
  for (node in which(colSums(acting == "inhibit", na.rm = TRUE) > 0)) {
    rows <- which(acting[series, node] == "inhibit")
    reading <- stats::ave(causes[rows, node], series[rows])
    causes[rows[reading > levels$mean[node] - levels$sd[node] / 2], node] <- levels$least[node]
  }
  causes
}

# A node that relaxes with time constant tau covers 1 - exp(-duration / tau) of the way in a step.
pace_steps <- function(steps, pace) {
  steps$gain <- rep(1, length(steps$duration))
  steps$response <- steps$observed
  if (!is.null(pace) && any(steps$duration != pace$typical)) {
    steps$gain <- expm1(-steps$duration / pace$relaxation) / expm1(-pace$typical / pace$relaxation)
    starts <- step_starts(steps)
    steps$response <- starts + (steps$observed - starts) / steps$gain
  }
  steps
}

has_uneven_steps <- function(steps) diff(range(steps$duration)) > 1e-6 * max(steps$duration)

# The time constant under which each node's own past predicts it best. Measurement noise looks like
# instant relaxation, so the candidates start at two typical steps. Even steps say nothing about the
# constant, and need it only to predict steps of another length.
choose_pace <- function(steps) {
  typical <- stats::median(steps$duration)
  paces <- lapply(typical * 2^(1:5), function(tau) list(typical = typical, relaxation = tau))
  if (!has_uneven_steps(steps)) {
    return(paces[[1]])
  }
  used <- !is.na(steps$observed)
  deviance <- vapply(paces, function(pace) {
    paced <- pace_steps(steps, pace)
    weights <- paced$gain * used
    squares <- own_lag_squares(
      weighted_residuals(step_starts(paced), weights), weighted_residuals(paced$response, weights)
    )
    terms <- colSums(used) * log(squares) + colSums(used * log(paced$gain))
    sum(terms[is.finite(terms)])
  }, 0)
  paces[[which.min(deviance)]]
}

weighted_residuals <- function(values, weights) {
  values[weights == 0] <- 0
  sqrt(weights) * (values - down_rows(colSums(weights * values) / colSums(weights), values))
}

# What is left of each column of `y` after regression on the same column of `x`.
own_lag_squares <- function(x, y) pmax(0, colSums(y^2) - colSums(x * y)^2 / colSums(x^2))

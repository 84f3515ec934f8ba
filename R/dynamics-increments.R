# A learner is a list of
#   grid      data frame of candidate penalties; `fallback` is the row to use without validation
#   models    function(steps, grid, job): for each row, a list of `coefficients` (lagged causes by
#             effects), `intercept` and `converged`
#   evidence  function(steps, choice, job): matrices `score`, `sign` and `lag` (causes by effects),
#             `converged`, and perhaps the `model`, the arcs it has `selected` and their `strength`
#   tested    optional function(steps, job): a list of score matrices that shuffles are to judge, in
#             place of `score`. `evidence` then gives the observed ones as `tested`
# `factors` weighs each arc's penalty: 0 if it is required, and Inf if it is forbidden.
increment_learner <- function(factors, penalties, nodes, uniform) {
  path <- 0.03^(0:19 / 19)
  grid <- penalty_grid(penalties, data.frame(lambda = c(path, 0.01, 0.003)))
  net <- function(steps, job) fit_increments(steps, factors, path, series_offsets(steps), job)
  forests <- forest_grower(factors, nodes, uniform)
  rows <- seq_along(nodes)
  list(
    grid = grid, fallback = ceiling(nrow(grid) / 2),
    models = function(steps, grid, job) increment_models(steps, factors, grid$lambda, job),
    evidence = function(steps, choice, job) {
      fit <- net(steps, job)
      rivalled <- cpp_weigh_rivals(steps, factors, integer(), integer(), integer(), job)$evidence
      tested <- c(list(fit$mean_size[rows, ]), forests(steps, trees = 250, job))
      slope <- fit$mean_value[rows, ]
      list(
        score = joint_score(c(tested, list(abs(rivalled))), c(3, 2, 2, 3), is.finite(factors)),
        sign = sign(ifelse(slope == 0, rivalled, slope)), lag = array(1L, dim(factors)),
        converged = fit$converged, tested = tested
      )
    },
    # Fewer trees only widen the null.
    tested = function(steps, job) {
      c(list(net(steps, job)$mean_size[rows, ]), forests(steps, trees = 16, job))
    }
  )
}

# The trees see nodes and steps in an order of their own, so that the table's changes nothing.
forest_grower <- function(factors, nodes, uniform) {
  sorted <- label_order(nodes)
  function(steps, trees, job) {
    rows <- order(signif(steps$causes[, sorted[1]], 10), signif(steps$ends[, sorted[2]], 10))
    parts <- c("causes", "ends", "response")
    steps[parts] <- lapply(steps[parts], function(values) values[rows, sorted, drop = FALSE])
    steps$gain <- steps$gain[rows]
    lapply(c(change = FALSE, level = TRUE), function(level) {
      seed <- uniform(1) * .Machine$integer.max
      shares <- cpp_forest_importances(steps, level, factors[sorted, sorted], trees, seed, job)
      shares[order(sorted), order(sorted)]
    })
  }
}

# A weighted mean of scores, each brought to the spread that the first has over the `candidates`.
joint_score <- function(scores, weights, candidates) {
  spreads <- vapply(scores, function(score) stats::sd(c(0, 0, score[candidates])), 0)
  scales <- ifelse(spreads > 0, c(spreads[spreads > 0], 0)[1] / spreads, 0)
  Reduce(`+`, Map(`*`, scores, scales * weights / sum(weights)))
}

# Weighted least squares, because the variance of a step grows with its gain. A fit with `offsets`
# serves to rank arcs; one without keeps its coefficients.
fit_increments <- function(steps, factors, lambdas, offsets, job, ridge = 0.01) {
  offset_penalty <- 1.4
  weights <- steps$gain / mean(steps$gain)
  causes <- cbind(steps$causes, offsets)
  centre <- colMeans(weights * causes)
  causes <- sqrt(weights) * (causes - down_rows(centre, causes))
  spread <- usable_spread(sqrt(colMeans(causes^2)), centre)
  nodes <- seq_len(ncol(factors))
  fit <- cpp_fit_increments(
    cbind(causes / down_rows(spread, causes), sqrt(weights)),
    sqrt(weights) * (steps$response - down_rows(centre[nodes], steps$response)),
    rbind(factors, matrix(offset_penalty, ncol(causes) - ncol(factors) + 1, ncol(factors))),
    lambdas, ridge, is.null(offsets), job
  )
  c(fit, list(centre = centre, spread = spread))
}

# A node can be constant within a fold. An infinite spread takes it out of the causes.
usable_spread <- function(spread, centre) ifelse(spread > 1e-12 * abs(centre), spread, Inf)

# A column for each series lets a node sit higher or lower throughout it, as under an unmeasured
# treatment, without an arc having to explain that. Among very many series, no single one matters.
series_offsets <- function(steps) {
  series <- unique(steps$series)
  if (length(series) < 3 || length(series) > 200) series <- integer()
  1 * outer(steps$series, series, `==`)
}

increment_models <- function(steps, factors, lambdas, job, ...) {
  fit <- fit_increments(steps, factors, lambdas, NULL, job, ...)
  nodes <- seq_len(ncol(factors))
  lapply(column_blocks(fit$coefficients, length(nodes)), function(block) {
    coefficients <- block[nodes, , drop = FALSE] / fit$spread
    list(
      coefficients = coefficients, converged = fit$converged,
      intercept = block[nrow(block), ] + fit$centre - drop(fit$centre %*% coefficients)
    )
  })
}

column_blocks <- function(values, width) {
  lapply(seq(0, ncol(values) - 1, width), function(at) values[, at + seq_len(width), drop = FALSE])
}

# Many networks have a few causes with many effects. If the causes differ in their typical score by
# well over what chance gives (a one-way F ratio), an arc is credited with part of its cause's.
credit_hubs <- function(score, candidates) {
  squares <- score^2 * candidates
  counts <- rowSums(candidates)
  typical <- rowSums(squares) / pmax(counts, 1)
  causes <- counts > 0
  between <- sum(counts * (typical - mean(squares[candidates]))^2) / (sum(causes) - 1)
  within <- sum((squares - typical)[candidates]^2) / sum(counts[causes] - 1)
  share <- 1 - 2 * within / between
  if (isTRUE(share > 0)) score + 2 * share * sqrt(typical) * candidates else score
}

# The user's candidate penalties, checked against the method's own. Columns that they leave out keep
# their usual values. Rows come in the order that is cheapest to solve: the first penalty falls.
penalty_grid <- function(penalties, usual) {
  if (is.null(penalties)) {
    return(usual)
  }
  valid <- function(x) is.numeric(x) && length(x) %in% 1:100 && all(is.finite(x) & x >= 0)
  if (!is.list(penalties) || is.null(names(penalties)) || !all(vapply(penalties, valid, NA))) {
    abort("{.arg penalties} must be a named list, with 1 to 100 non-negative numbers in each.")
  }
  check_known(names(penalties), names(usual), "penalties", "penalty for this method")
  values <- utils::modifyList(as.list(usual), as.list(penalties))
  values <- lapply(values, function(x) sort(unique(as.numeric(x)), decreasing = TRUE))
  if (prod(lengths(values)) > 1000) {
    abort("{.arg penalties} makes {prod(lengths(values))} combinations. The limit is 1000.")
  }
  expand.grid(values, KEEP.OUT.ATTRS = FALSE)
}

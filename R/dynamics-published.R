# The learners of Ruan, Wuelfing and Murphy; increment_learner() describes their parts.

cgp_learner <- function(factors, penalties, raw, lags) {
  usual <- expand.grid(lambda1 = 10^(-1:-4), lambda2 = 0, lambda3 = c(1, 0.01))
  grid <- penalty_grid(penalties, usual)
  published_learner(grid, nrow(grid), raw, scored_lags = 1, function(data, grid, job) {
    fit <- cpp_fit_cgp(data$causes, data$response, factors, as.matrix(grid), job)
    terms <- data.frame(lag = rep(1:lags, 1:lags + 1), power = sequence(1:lags + 1) - 1L)
    fit$polynomials <- lapply(seq_len(nrow(grid)), function(row) {
      cbind(terms, coefficient = c(0, 1, fit$polynomials[, row]))
    })
    fit
  })
}

cenr_learner <- function(factors, penalties, raw, granger, lags) {
  usual <- expand.grid(lambda1 = 10^(-1:-5), lambda2 = c(1e-2, 1e-4))
  lag_factors <- factors[rep(seq_len(nrow(factors)), lags), , drop = FALSE]
  grid <- penalty_grid(penalties, usual)
  whole_grid <- merge(grid, expand.grid(granger))
  published_learner(whole_grid, nrow(grid), raw, lags, function(data, grid, job) {
    tests <- granger_tests(data, factors, job)
    # The grid holds the penalties once for each level and bound.
    fits <- lapply(split(grid, group_codes(grid[names(granger)])), function(part) {
      kept <- tests[tests$p_adjusted < part$granger_alpha[1], , drop = FALSE]
      bounds <- array(0, dim(lag_factors))
      bounds[cbind(kept$from + (kept$lag - 1) * nrow(factors), kept$to)] <-
        part$granger_bound[1] * kept$sign
      cpp_fit_cenr(data$causes, data$response, lag_factors, bounds, as.matrix(part), job)
    })
    list(
      coefficients = do.call(cbind, lapply(fits, `[[`, "coefficients")),
      converged = unlist(lapply(fits, `[[`, "converged"), use.names = FALSE), granger = tests
    )
  })
}

published_learner <- function(grid, n_penalties, raw, scored_lags, solve) {
  models <- function(steps, grid, job) {
    data <- published_data(steps, raw)
    fit <- solve(data, grid, job)
    Map(function(block, row) {
      coefficients <- block / data$spread * down_rows(data$unit, block)
      list(
        coefficients = coefficients, converged = fit$converged[row], fitted = block,
        granger = fit$granger, polynomial = fit$polynomials[[row]],
        intercept = data$response_centre - drop(data$centre %*% coefficients)
      )
    }, column_blocks(fit$coefficients, ncol(data$response)), seq_len(nrow(grid)))
  }
  evidence <- function(steps, choice, job) {
    model <- models(steps, choice, job)[[1]]
    nodes <- ncol(model$fitted)
    by_lag <- lapply(column_blocks(t(model$fitted), nodes)[seq_len(scored_lags)], t)
    by_lag <- vapply(by_lag, as.vector, numeric(nodes^2))
    lag <- max.col(abs(by_lag), "first")
    largest <- matrix(by_lag[cbind(seq_along(lag), lag)], nodes)
    list(
      score = abs(largest), sign = sign(largest), lag = matrix(lag, nodes),
      converged = model$converged, model = model, selected = largest != 0
    )
  }
  list(grid = grid, fallback = ceiling(n_penalties * 0.7), models = models, evidence = evidence)
}

# A node has one scale at every lag, so that CGP's polynomials survive the scaling.
published_data <- function(steps, raw) {
  causes <- steps$causes
  response <- steps$response
  if (raw) {
    return(list(
      causes = causes, response = response, centre = numeric(ncol(causes)), response_centre = 0,
      spread = 1, unit = rep(1, ncol(response))
    ))
  }
  centre <- colMeans(causes)
  response_centre <- colMeans(response, na.rm = TRUE)
  nodes <- seq_along(response_centre)
  response_centre[is.na(response_centre)] <- centre[nodes][is.na(response_centre)]
  causes <- causes - down_rows(centre, causes)
  spread <- usable_spread(sqrt(colMeans(causes[, nodes, drop = FALSE]^2)), centre[nodes])
  list(
    causes = causes / down_rows(spread, causes), centre = centre, spread = spread,
    response = (response - down_rows(response_centre, response)) / down_rows(spread, response),
    response_centre = response_centre, unit = ifelse(is.finite(spread), spread, 0)
  )
}

# One row for each allowed pair that has the degrees of freedom for a test. Nodes are positions.
granger_tests <- function(data, factors, job) {
  centred <- function(x) x - down_rows(colMeans(x, na.rm = TRUE), x)
  tests <- cpp_test_granger(cbind(centred(data$causes), 1), centred(data$response), job)
  tested <- which(!is.na(tests$statistic) & is.finite(factors))
  tests <- lapply(tests, `[`, tested)
  p <- stats::pf(tests$statistic, tests$df1, tests$df2, lower.tail = FALSE)
  new_table(list(
    from = row(factors)[tested], to = col(factors)[tested], statistic = tests$statistic,
    df1 = tests$df1, df2 = tests$df2, p = p, p_adjusted = stats::p.adjust(p, "holm"),
    lag = pmax(1, abs(tests$lag)), sign = sign(tests$lag)
  ))
}

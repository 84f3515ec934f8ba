# Subsets of the markers are numbered by their bits, from 0, and stand in that order.
has_marker <- function(subsets, marker) bitwAnd(subsets, 2^(marker - 1)) > 0

# Every table term is a difference of sums over the joint states of two subsets. Returns a function
# of a marker and parent subsets. All markers have the same number of levels.
subset_table_terms <- function(cells, iss) {
  r <- nlevels(cells[[1]])
  states <- matrix(1L, nrow(cells), 1)
  sizes <- 0
  for (x in cells) {
    keys <- (states - 1L) * r + as.integer(x) + (col(states) - 1L) * r * nrow(cells)
    first <- integer(max(keys))
    first[keys] <- row(states)
    states <- cbind(states, matrix(first[keys], nrow(cells)))
    sizes <- c(sizes, sizes + 1)
  }
  counts <- tabulate(states + (col(states) - 1L) * nrow(cells), length(states))
  seen <- which(counts > 0)
  subset <- (seen - 1L) %/% nrow(cells) + 1L
  # `a` has an element for each size of subset.
  sums <- function(a) {
    rising <- outer(seq_len(nrow(cells)), a, function(n, a) lgamma(n + a) - lgamma(a))
    totals <- cumsum(rising[counts[seen] + nrow(cells) * sizes[subset]])
    diff(c(0, totals[cumsum(tabulate(subset))]))
  }
  n_states <- r^(0:ncol(cells))
  joint <- sums(if (is.null(iss)) n_states^0 else iss / n_states)
  given <- if (is.null(iss)) sums(r * n_states^0) else joint
  function(marker, parents) joint[parents + 2^(marker - 1) + 1] - given[parents + 1]
}

# A residual variance is the ratio of two subsets' determinants.
subset_gaussian_terms <- function(cells) {
  n <- nrow(cells)
  left <- matrix(cov(cells) * (n - 1) / n, 1)
  log_det <- sizes <- 0
  for (width in rev(seq_along(cells))) {
    rest <- seq_len(width)[-1]
    i <- rep(rest, width - 1)
    j <- rep(rest, each = width - 1)
    log_det <- c(log_det, log_det + log(left[, 1]))
    sizes <- c(sizes, sizes + 1)
    kept <- left[, i + (j - 1) * width, drop = FALSE]
    left <- rbind(kept, kept - left[, i, drop = FALSE] * left[, j, drop = FALSE] / left[, 1])
  }
  function(marker, parents) {
    log_variance <- log_det[parents + 2^(marker - 1) + 1] - log_det[parents + 1]
    -n / 2 * (log(2 * pi) + 1 + log_variance) - sizes[parents + 1] * log(n)
  }
}

# The best score of any DAG, by Silander and Myllymaki's dynamic programme.
exact_optimum <- function(terms, n_markers) {
  subsets <- seq_len(2^n_markers) - 1
  holds <- vapply(seq_len(n_markers), has_marker, logical(length(subsets)), subsets = subsets)
  within <- matrix(-Inf, length(subsets), n_markers)
  for (marker in seq_len(n_markers)) {
    within[!holds[, marker], marker] <- terms(marker, subsets[!holds[, marker]])
  }
  for (marker in seq_len(n_markers)) {
    rows <- which(holds[, marker])
    within[rows, ] <- pmax(within[rows, ], within[rows - 2^(marker - 1), ])
  }
  best <- c(0, rep(-Inf, length(subsets) - 1))
  for (layer in split(seq_along(subsets), rowSums(holds))[-1]) {
    for (sink in seq_len(n_markers)) {
      rows <- layer[holds[layer, sink]]
      rest <- rows - 2^(sink - 1)
      best[rows] <- pmax(best[rows], best[rest] + within[rest, sink])
    }
  }
  best[length(best)]
}

shortfall <- function(markers, score, parents, seed) {
  set.seed(seed)
  dag <- random_dag(markers, parents)
  cells <- if (score == "gaussian") {
    linear_cells(dag, 200)
  } else {
    level_cells(dag, 200, levels = 2 + seed %% 2)
  }
  terms <- switch(score,
    gaussian = subset_gaussian_terms(cells),
    subset_table_terms(cells, iss = if (score == "bdeu") 1)
  )
  fit <- pdabc(cells, method = "pooled", score = score, seed = seed)
  parents <- colSums(as.matrix(fit) * 2^(seq_len(markers) - 1))
  c(exact_optimum(terms, markers), sum(mapply(terms, seq_len(markers), parents))) - fit$score
}

test_that("\"pooled\" reaches the exact optimum on 99% of problems of up to 12 markers", {
  problems <- expand.grid(
    markers = 4:12, score = c("k2", "bdeu", "gaussian"), parents = c(1, 1.5, 2, 3),
    stringsAsFactors = FALSE
  )
  gaps <- do.call(mapply, c(shortfall, problems, list(seed = seq_len(nrow(problems)))))
  expect_lt(max(abs(gaps[2, ])), 1e-5)
  expect_gt(min(gaps[1, ]), -1e-5)
  expect_gte(mean(gaps[1, ] < 1e-5), 0.99)
})

test_that("past the size that is searched in full, the swarm alone mostly finds the optimum", {
  gaps <- mapply(shortfall, 13, "gaussian", rep(c(1, 2), 10), 1:20)
  expect_gt(min(gaps[1, ]), -1e-5)
  expect_gte(mean(gaps[1, ] < 1e-5), 0.9)
})

# Each donor has slopes of their own along a chain of markers. The last group's samples have three
# times the cells, and `effect` is added to their first slope.
chain_cohort <- function(sizes, paired, effect, markers = 10, cells = 100) {
  group <- rep(seq_along(sizes), sizes)
  is_last <- group == length(sizes)
  donors <- if (paired) sequence(sizes) else seq_along(group)
  sample <- rep(seq_along(donors), cells * (1 + 2 * is_last))
  values <- matrix(stats::rnorm(length(sample) * markers), ncol = markers)
  for (j in 2:markers) {
    slope <- stats::rnorm(max(donors), 0.6, 0.15)[donors] + (j == 2) * effect * is_last
    values[, j] <- values[, j] + slope[sample] * values[, j - 1]
  }
  data.frame(donor = donors[sample], group = letters[group[sample]], exp(values))
}

# The first link's partial correlation in the population of donors, from the chain's precision
# matrix. It is 0 in a group that has lost the link.
chain_correlation <- local({
  slopes <- stats::qnorm(stats::ppoints(500), 0.6, 0.15)
  tanh(mean(atanh(outer(slopes, slopes, function(a, b) a / sqrt((1 + a^2) * (1 + b^2))))))
})

# Two chains and a lone marker in both groups, which differ in the one respect named by `nuisance`.
simulate_null_cohort <- function(sizes, nuisance) {
  donor <- rep(seq_len(sum(sizes)), each = 300)
  is_second <- donor > sizes[1]
  select_value <- function(name, usual, other) ifelse(is_second & nuisance == name, other, usual)
  x <- matrix(stats::rnorm(8 * length(donor), sd = 0.4), ncol = 8)
  for (marker in c(2:4, 6:7)) {
    slope <- 0.7 + stats::rnorm(sum(sizes))[donor] * select_value("Spread", 0.05, 0.2)
    x[, marker] <- x[, marker] + slope * x[, marker - 1]
  }
  x <- exp(x + stats::rnorm(donor, sd = select_value("Cell size", 0.2, 0.4)))
  x[] <- switch(nuisance,
    Depth = stats::rpois(length(x), x * select_value("Depth", 15, 5)),
    Brightness = x * select_value("Brightness", 3, 1) + stats::rnorm(x, sd = 0.5),
    x
  )
  data.frame(donor, group = is_second, x)
}

# The peer: Welch's or paired t tests of the donors' partial correlations in Fisher's z, on arcsinh
# values. Returns the adjusted p-value of each pair of markers, the first two coming first.
test_partial_correlations <- function(cells, paired) {
  scores <- lapply(split(cells, cells$group), function(group) {
    vapply(split(group[-(1:2)], group$donor), function(values) {
      correlations <- -stats::cov2cor(solve(stats::cov(asinh(as.matrix(values)))))
      atanh(correlations[lower.tri(correlations)])
    }, numeric(choose(ncol(cells) - 2, 2)))
  })
  stats::p.adjust(method = "BH", vapply(seq_len(nrow(scores[[1]])), function(pair) {
    stats::t.test(scores[[1]][pair, ], scores[[2]][pair, ], paired = paired)$p.value
  }, 0))
}

describe_cohorts <- function(difference, sizes, paired, simulate, has_lost_link = FALSE) {
  means <- rowMeans(in_parallel(1:50, function(seed) {
    cells <- withr::with_seed(seed, simulate())
    links <- differential_network(cells, "group", "donor")
    peer <- test_partial_correlations(cells, paired) <= 0.05
    if (!has_lost_link) {
      return(c(any(links$differs), any(peer), NA))
    }
    link <- links[links$from == "X1" & links$to == "X2", ]
    is_covered <- link$lower <= -chain_correlation & link$upper >= -chain_correlation
    c(any(link$differs), peer[1], any(is_covered))
  }, numeric(3)))
  data.frame(
    Difference = difference, Donors = paste0(toString(sizes), if (paired) ", paired"),
    Ideal = if (has_lost_link) "1" else "at most 0.05", pdabc = means[1], `t tests` = means[2],
    Coverage = means[3], check.names = FALSE
  )
}

describe_chains <- function(sizes, paired, effect) {
  describe_cohorts(
    if (effect == 0) "None" else "One link is lost", sizes, paired,
    function() chain_cohort(sizes, paired, effect), effect != 0
  )
}

record_table(
  "Differences between groups of donors",
  "The fraction of 50 simulated cohorts in which `differential_network()` calls the lost link, or
  else any link, at the level 0.05; and the coverage of the lost link's 95% interval. Slopes vary by
  donor. In the last four rows the second group has twice the SD of log cell size, a third of the
  depth, a third of the brightness, or four times the SD of slopes. The peer tests the donors'
  partial correlations, with Benjamini and Hochberg's adjustment.",
  do.call(rbind, c(
    Map(
      describe_chains, list(c(3, 3), c(5, 5), c(4, 12)), c(TRUE, FALSE, FALSE),
      rep(c(-0.6, 0), each = 3)
    ),
    lapply(c("Cell size", "Depth", "Brightness", "Spread"), function(nuisance) {
      describe_cohorts(nuisance, c(8, 8), FALSE, function() simulate_null_cohort(c(8, 8), nuisance))
    })
  ))
)

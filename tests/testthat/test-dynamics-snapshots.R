# A stimulus lifts d, which drives b, which inhibits a. c and e stand apart.
snapshot_cells <- function(cells = 300, times = c(0, 0.5, 1, 2, 3, 5), effect = 1, seed = 1) {
  withr::local_seed(seed)
  arcs <- 0 * feedback_arcs()
  arcs[cbind(c("d", "b"), c("b", "a"))] <- c(effect, -effect)
  time <- rep(times, each = cells)
  x <- matrix(0, length(time), 5, dimnames = dimnames(arcs)[c(NA, 2)])
  for (now in seq(-3, max(times), 0.1)) {
    drift <- x %*% arcs - x + outer(rep(now >= 0, nrow(x)), c(0, 0, 0, 3, 0))
    x <- x + (now < time) * (0.1 * drift + 0.3 * rnorm(length(x)))
  }
  data.frame(time, x)
}
cells <- snapshot_cells()
from_cells <- function(x, ...) learn_dynamics(x, ..., snapshots = TRUE, seed = 1)
fit <- from_cells(cells)

test_that("links, directions and signs come back from snapshots, under any transform", {
  arcs <- as.data.frame(fit)
  expect_identical(sort(paste(arcs$from, arcs$to, arcs$sign)), c("b a -1", "d b 1"))
  expect_true(all(arcs$resolved))
  raw <- from_cells(cbind(cells[1], exp(cells[-1]))[rev(seq_len(nrow(cells))), ])
  expect_equal(score_matrix(raw), score_matrix(fit))
  expect_equal(predict(fit, cells), predict(fit))
  expect_lt(object.size(fit), object.size(cells))
})

test_that("partial correlations and leads equal their definitions", {
  frame <- match(cells$time, unique(cells$time))
  job <- new_job("", 2)
  found <- cpp_link_snapshots(as.matrix(cells[-1]), frame - 1L, frame - 1L, rep(1L, 6), job)
  scores <- apply(cells[-1], 2, function(x) qnorm((rank(x) - 0.5) / length(x)))
  means <- rowsum(scores, frame) / 300
  partial <- -cov2cor(solve(cor(scores - means[frame, ])))
  expect_equal(found$partial, unname(partial + diag(5)), tolerance = 0.01)
  units <- scale(means) * sqrt(6 / 5)
  area <- sum(units[, "d"] * units[c(2:6, 1), "b"] - units[, "b"] * units[c(2:6, 1), "d"])
  expect_equal(found$lead[4, 2], area, tolerance = 0.01)
})

test_that("shared trends, cell size and shifts between samples make no links", {
  calls <- vapply(1:20, function(seed) {
    x <- snapshot_cells(100, effect = 0, seed = seed)
    withr::local_seed(seed)
    x[c("f", "g", "h")] <- rnorm(3 * nrow(x))
    x[-1] <- x[-1] + x$time + rnorm(nrow(x), sd = 0.5) + 3 * rep(rnorm(12), each = 50)
    sum(from_cells(cbind(x, file = paste0("tube", rep(1:12, each = 50))))$pairs$selected)
  }, 0L)
  expect_lte(sum(calls > 0), 2)
})

test_that("without a change in the means, links stay undirected", {
  still <- as.data.frame(from_cells(snapshot_cells(times = c(0, 1, 2) / 100 - 0.5)))
  expect_identical(nrow(still), 2L)
  expect_false(any(still$resolved))
})

test_that("series, a shared baseline, gaps and a prior are respected", {
  two <- cbind(cells, stimulus = ifelse(cells$time == 0, NA, c("EGF", "IGF")))
  two$c[1:400] <- NA
  found <- from_cells(two)
  expect_identical(found$courses$names, c("EGF", "IGF"))
  expect_identical(arc_names(found), c("ba", "db"))
  barred <- network_prior(forbidden = data.frame(from = "d", to = "b"))
  expect_identical(arc_names(from_cells(cells, prior = barred)), c("ba", "bd"))
})

test_that("the result of read_cells() works as it is", {
  folder <- withr::local_tempdir()
  sheet <- data.frame(file = paste0("tube", 1:6, ".csv"), time = paste(unique(cells$time), "h"))
  tubes <- split(cbind(cells[-1], Time = 1:300), cells$time)
  Map(write.csv, tubes, file.path(folder, sheet$file), row.names = FALSE)
  found <- from_cells(suppressMessages(read_cells(folder, samples = sheet)))
  expect_equal(score_matrix(found), score_matrix(fit))
})

test_that("what is no course of snapshots is refused with its cause", {
  expect_error(from_cells(transform(cells, time = seq_along(time))), "cytometer's clock")
  expect_error(from_cells(cells[cells$time < 1, ]), "Too few times")
  expect_error(from_cells(cells, method = "cgp"), "Leave out `method`")
  expect_error(from_cells(cells, time = "hour"), "`time` names \"hour\"")
  expect_error(from_cells(transform(cells, e = 1)), "\"e\" is constant")
})

test_that("a repressor that rises before its rising target is the cause", {
  for (seed in 1:5) {
    x <- snapshot_cells(effect = 0, seed = seed)
    x$a <- x$a - 0.6 * (x$d - ave(x$d, x$time)) + 3 * plogis(2 * (x$time - 3))
    arcs <- as.data.frame(from_cells(x))
    expect_identical(with(arcs, paste(from, to, sign, resolved)), "d a -1 TRUE")
  }
})

test_that("an inhibitor that rises after its target is the cause if the target then falls", {
  for (seed in 1:5) {
    x <- snapshot_cells(times = 0:9 / 2, effect = 0, seed = seed)
    means <- matrix(0, 10, 2)
    for (step in 2:10) {
      last <- means[step - 1, ]
      means[step, ] <- last + c(0.6, 0.15) * (c(3 - 1.5 * last[2], last[1]) - last)
    }
    x[c("a", "b")] <- cbind(x$a - 0.6 * x$b, x$b) + means[2 * x$time + 1, ]
    expect_identical(arc_names(from_cells(x)), "ba")
  }
})

test_that("the lagged regression of the means equals weighted least squares", {
  withr::local_seed(1)
  means <- matrix(rnorm(36), 12)
  gain <- runif(10, 0.5, 2)
  links <- list(means = means, variances = 0 * means)
  found <- regress_lagged_means(links, rep(1:2, each = 6), gain)
  rows <- c(1:5, 7:11)
  rates <- (means[rows + 1, 2] - means[rows, 2]) / gain
  expect_equal(found$t[1, 2], coef(summary(lm(rates ~ means[rows, 1:2], weights = gain)))[2, 3])
})

test_that("each cell's dose is adjusted for, and is never an effect", {
  withr::local_seed(1)
  level <- rnorm(nrow(cells))
  x <- transform(cells, c = c + level + time, e = e + level, GFP = exp(level + time / 20))
  expected <- c("ba", "db")
  expect_identical(arc_names(from_cells(x, dose = "GFP")), expected)
  expect_identical(arc_names(from_cells(cbind(x, construct = "MEK1"))), expected)
  expect_identical(arc_names(from_cells(setNames(x, sub("GFP", "dose", names(x))))), expected)
  expect_true("GFP" %in% from_cells(cbind(x, construct = "MEK1"), dose = character())$nodes)
  as_node <- from_cells(x, dose = "GFP", nodes = names(x)[-1])
  expect_setequal(arc_names(as_node), c(expected, "GFPc", "GFPe"))
  expect_error(from_cells(x, dose = "RFP"), "`dose` names \"RFP\"")
})

test_that("a number that is set for each sample is a label, or at most a cause", {
  x <- rbind(cbind(cells, EGF = 1), cbind(snapshot_cells(200, seed = 2), EGF = 10))
  found <- from_cells(x)
  expect_identical(found$courses$names, c("1", "10"))
  expect_identical(found$nodes, letters[1:5])
  as_node <- from_cells(cbind(cells, level = pmax(cells$time - 1, 0)), nodes = c("a", "d", "level"))
  expect_true(all(score_matrix(as_node)[, "level"] == 0))
})

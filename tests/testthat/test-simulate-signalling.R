test_that("the simulated study has the conditions, labels and zeros that were asked for", {
  sim <- simulate_signalling(
    markers = 30, cells = 100, inhibitors = 3, activators = 2, stimuli = 1, zeros = 0.2,
    size = 0.3, donors = 3, cell_types = 2, seed = 1
  )
  markers <- paste0("M", 1:30)
  expect_named(sim$data, c("condition", "donor", "cell_type", "size", markers))
  expect_identical(as.vector(table(sim$data$condition)), rep(100L, 7))
  expect_identical(sim$targets$effect, rep(c("inhibit", "activate"), 3:2))
  expect_equal(mean(sim$data[markers] == 0), 0.2, tolerance = 0.3)
  expect_true(is_dag(as_adjacency(sim$network, markers)))
})

test_that("an arc has its stated sign, and an inhibitor lowers activity but not the level", {
  for (seed in 1:6) {
    sim <- simulate_signalling(2, parents = 2, inhibitors = 2, activators = 0, seed = seed)
    arc <- sim$network
    cells <- split(log(sim$data[c(arc$from, arc$to)]), sim$data$condition)
    shift <- function(target) {
      colMeans(cells[[paste0("inhibit_", target)]]) - colMeans(cells$control)
    }
    expect_identical(sign(cor(cells$control)[1, 2]), arc$sign)
    expect_gt(shift(arc$from)[[1]], -0.1)
    expect_identical(sign(shift(arc$from)[[2]]), -arc$sign)
    expect_lt(abs(shift(arc$to)[[1]]), 0.1)
  }
})

test_that("impossible studies are refused by name", {
  expect_error(simulate_signalling(markers = 1), "`markers` must")
  expect_error(simulate_signalling(4, inhibitors = 3, activators = 2), "`activators` must")
  expect_error(simulate_signalling(cells = 1e9), "billion values")
})

test_that("feedback closes damping loops, and carries a drug's effect upstream", {
  plain <- simulate_signalling(8, inhibitors = 8, activators = 0, seed = 1)
  looped <- simulate_signalling(8, inhibitors = 8, activators = 0, seed = 1, feedback = 1)
  back <- looped$network[looped$network$feedback, ]
  expect_equal(looped$network[!looped$network$feedback, 1:3], plain$network, ignore_attr = TRUE)
  expect_false(igraph::is_dag(igraph::graph_from_data_frame(looped$network)))
  shift <- function(sim) {
    levels <- tapply(log(sim$data[[back$to]]), sim$data$condition, mean)
    levels[[paste0("inhibit_", back$from)]] - levels[["control"]]
  }
  expect_lt(abs(shift(plain)), 0.1)
  expect_gt(-back$sign * shift(looped), 0.15)
})

test_that("hidden kinases, counting noise and bad events leave their marks", {
  cells <- function(...) as.matrix(simulate_signalling(6, 4000, 0, 0, 0, ..., seed = 1)$data[-1])
  expect_identical(sum(abs(cor(log(cells(hidden = 1)))[upper.tri(diag(6))]) > 0.08), 3L)
  counted <- cells(counts = 5, noise = 0, measurement_noise = 0)
  expect_equal(apply(counted, 2, var), colMeans(counted), tolerance = 0.1)
  expect_equal(mean(rowSums(cells(bad_events = 0.2)) == 0), 0.05, tolerance = 0.2)
})

test_that("doses, stimuli, combinations and wells are crossed", {
  sim <- simulate_signalling(6, 5,
    inhibitors = 3, activators = 0, stimuli = 2, crossed = TRUE, doses = c(1, 10),
    combinations = 3, wells = 2, seed = 1
  )
  samples <- unique(sim$data[c("condition", "stimulus", "dose", "well")])
  expect_identical(nrow(samples), (1L + 6L * 2L) * 3L * 2L)
  expect_identical(anyDuplicated(samples$well), 0L)
  expect_identical(samples$dose == 0, samples$condition == "control")
  pairs <- utils::combn(sim$targets$condition, 2, paste, collapse = "+")
  expect_setequal(levels(samples$condition), c("control", sim$targets$condition, pairs))
  expect_error(simulate_signalling(doses = c(0, 1)), "distinct positive numbers")
  expect_error(simulate_signalling(crossed = TRUE), "`stimuli`")
  expect_error(simulate_signalling(3, combinations = 1), "`combinations`")
})

test_that("an activator's target follows the true EC50", {
  sim <- simulate_signalling(4, 2000, inhibitors = 0, activators = 1, doses = 10^(-2:3), seed = 1)
  means <- tapply(log(sim$data[[sim$ec50$target]]), sim$data$dose, mean)
  doses <- 10^(-2:3)
  fractions <- unname(c(means[-1] - means[1]) / (means[7] - means[1]))
  expect_equal(fractions, doses / (doses + sim$ec50$ec50), tolerance = 0.1)
})

test_that("an unmeasured target has arcs but no column, and its inhibitor moves its substrates", {
  sim <- simulate_signalling(6, 2000, 0, inhibitors = 0, activators = 0, unmeasured = 1, seed = 1)
  expect_identical(sim$targets$measured, FALSE)
  expect_identical(sim$network$from, rep("K1", 3))
  shifts <- vapply(sim$data[-1], function(x) diff(tapply(log(x), sim$data$condition, mean)), 0)
  expect_setequal(names(which(abs(shifts) > 0.1)), sim$network$to)
  expect_equal(unname(sign(shifts[sim$network$to])), -sim$network$sign)
})

# What is left of each node once its parents' share is taken out.
sem_residuals <- function(sim) {
  residuals <- sim$data[-1]
  for (arc in split(sim$network, seq_len(nrow(sim$network)))) {
    residuals[[arc$to]] <- residuals[[arc$to]] - arc$weight * sim$data[[arc$from]]
  }
  residuals
}

test_that("the presets have the paper's sizes", {
  sizes <- vapply(paste0("Sim", 1:10), function(name) dim(simulate_sem(name)$data), integer(2))
  expect_equal(unname(sizes[1, ]), rep(c(2000, 10000), 5))
  expect_equal(unname(sizes[2, ]) - 1, rep(c(5, 10, 20, 30, 50), each = 2))
  expect_identical(dim(simulate_sem("Sim9", conditions = 2, cells = 3)$data), c(6L, 51L))
})

test_that("the network is acyclic, as dense as asked, and not in the order of the columns", {
  sim <- simulate_sem("Sim9", seed = 1)
  expect_true(igraph::is_dag(igraph::graph_from_data_frame(sim$network)))
  expect_lt(abs(nrow(sim$network) / choose(50, 2) - 0.5), 0.05)
  expect_equal(range(abs(sim$network$weight)), c(0.5, 1.5), tolerance = 0.02)
  expect_lt(abs(mean(sign(sim$network$weight))), 0.15)
  forward <- match(sim$network$from, names(sim$data)) < match(sim$network$to, names(sim$data))
  expect_lt(abs(mean(forward) - 0.5), 0.2)
  expect_null(sim$targets)
  expect_identical(dim(simulate_sem(density = 0)$network), c(0L, 3L))
})

test_that("the cells follow the network, with independent noise of the chosen family", {
  shapes <- list(
    gaussian = pnorm,
    uniform = function(x) punif(x, -sqrt(3), sqrt(3)),
    exponential = function(x) pexp(x + 1),
    laplace = function(x) 0.5 + sign(x) * pexp(abs(x), sqrt(2)) / 2,
    gumbel = function(x) exp(-exp(-x * pi / sqrt(6) - 0.5772157))
  )
  grid <- seq(-3, 3, by = 0.1)
  for (noise in names(shapes)) {
    residuals <- sem_residuals(simulate_sem(nodes = 6, cells = 1000, noise = noise, seed = 2))
    expect_lt(max(abs(cov(residuals) - diag(6))), 0.1)
    expect_lt(max(abs(ecdf(unlist(residuals))(grid) - shapes[[noise]](grid))), 0.01)
  }
})

test_that("noise can differ by node, and columns can be standardised", {
  plain <- simulate_sem(nodes = 30, density = 0.1, seed = 3)
  unequal <- simulate_sem(nodes = 30, density = 0.1, noise_sd = c(0.5, 2), seed = 3)
  expect_identical(unequal$network, plain$network)
  expect_equal(range(vapply(sem_residuals(unequal), sd, 0)), c(0.5, 2), tolerance = 0.15)
  scaled <- simulate_sem(nodes = 30, density = 0.1, standardize = TRUE, seed = 3)
  expect_equal(as.matrix(scaled$data[-1]), scale(plain$data[-1]), ignore_attr = TRUE)
})

test_that("a target is shifted and cut from its parents, and other nodes follow theirs", {
  sim <- simulate_sem(nodes = 4, density = 1, conditions = 5, cells = 5000, targets = 4, seed = 4)
  expect_identical(sim$targets$condition, paste0("C", 2:5))
  cells <- split(sim$data[-1], sim$data$condition)
  residuals <- split(sem_residuals(sim), sim$data$condition)
  for (row in split(sim$targets, 1:4)) {
    treated <- cells[[row$condition]]
    scaled <- treated[[row$target]] / sd(cells$C1[[row$target]])
    expected <- c(if (row$effect == "inhibit") -2 else 2, 1)
    expect_equal(c(mean(scaled), sd(scaled)), expected, tolerance = 0.05)
    for (parent in sim$network$from[sim$network$to == row$target]) {
      expect_lt(abs(cor(scaled, treated[[parent]])), 0.05)
    }
    others <- residuals[[row$condition]][names(treated) != row$target]
    expect_lt(max(abs(cov(others) - diag(3))), 0.1)
  }
})

test_that("a table of targets may name several in one condition", {
  targets <- data.frame(condition = "C2", target = c("X1", "X2"), effect = c("activate", "perturb"))
  sim <- simulate_sem(nodes = 2, density = 0, conditions = 2, targets = targets, seed = 5)
  expect_identical(sim$targets, targets)
  expect_equal(round(colMeans(sim$data[201:400, -1])), c(X1 = 2, X2 = 0))
})

test_that("a seed fixes the result and leaves R's generator alone", {
  set.seed(6)
  before <- .Random.seed
  expect_identical(simulate_sem(seed = 1), simulate_sem(seed = 1))
  expect_identical(.Random.seed, before)
  first <- simulate_sem()
  expect_false(identical(simulate_sem(), first))
  set.seed(6)
  expect_identical(simulate_sem(), first)
})

test_that("bad arguments are refused by name", {
  expect_error(simulate_sem("Sim11"), "preset")
  expect_error(simulate_sem(density = 2), "density")
  expect_error(simulate_sem(noise_sd = c(0, 1)), "noise_sd")
  expect_error(simulate_sem(cells = 1e8), "billion")
  expect_error(simulate_sem(noise_sd = 1e200), "overflow")
  expect_error(simulate_sem(targets = 11), "targets")
  expect_error(simulate_sem(conditions = 1, cells = 1, standardize = TRUE), "two cells")
  targets <- data.frame(condition = "C1", target = "X1", effect = "inhibit")
  expect_error(simulate_sem(targets = targets[-3]), "needs an effect")
  expect_error(simulate_sem(targets = transform(targets, target = "x1")), "Did you mean.*X1")
  clashing <- rbind(targets, transform(targets, effect = "activate"))
  expect_error(simulate_sem(targets = clashing), "twice")
})

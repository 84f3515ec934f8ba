test_that("a search that roams a sample reports its score on all the cells", {
  cells <- chain_cells(80001)
  fit <- pdabc(cells, method = "pooled", score = "k2", seed = 1, keep_cells = TRUE)
  expect_equal(fit$score, score_network(as.matrix(fit), cells))
  expect_gte(fit$score, score_network(arc_frame("a>b", "b>c"), cells) - 1e-6)
  expect_identical(nrow(fit$cells$values), 20000L)
})

test_that("no colony's best score ever falls", {
  set.seed(1)
  cells <- linear_cells(random_dag(12, parents = 2), 300)
  for_each_learner(function(method, score) {
    control <- colony_control(iterations = 4, colonies = if (method != "published") 3)
    trace <- pdabc(cells, method = method, score = score, control = control, seed = 1)$trace
    expect_identical(unique(trace$iteration), 0:4)
    expect_true(all(unlist(tapply(trace$score, trace$colony, diff)) >= 0))
  })
})

test_that("no marker gets more than max_parents", {
  set.seed(1)
  cells <- linear_cells(random_dag(8, parents = 3), 600)
  for_each_learner(function(method, score) {
    for (limit in 1:2) {
      control <- colony_control(max_parents = limit)
      fit <- pdabc(cells, method = method, score = score, control = control, seed = 1)
      expect_true(max(colSums(as.matrix(fit))) %in% seq_len(limit))
    }
  })
})

test_that("on few cells, \"pooled\" gives a marker no more parents than its table can bear", {
  study <- simulate_signalling(10, cells = 200, inhibitors = 0, activators = 0, seed = 1)
  learn <- function(cells = study$data[-1], ...) pdabc(cells, method = "pooled", ..., seed = 1)
  most_parents <- function(fit) max(colSums(as.matrix(fit)))
  links_right <- function(fit) compare_networks(fit, study$network)$skeleton_f1
  fit <- learn()
  unlimited <- learn(score = "k2")
  expect_equal(most_parents(fit), 2)
  expect_match(fit$notes, "at most 2 parents", all = FALSE)
  expect_gt(most_parents(unlimited), 3)
  expect_gt(links_right(fit), links_right(unlimited) + 0.1)
  expect_gt(most_parents(learn(control = colony_control(max_parents = 9))), 3)
  required <- arc_frame("M1>M4", "M2>M4", "M3>M4")
  raised <- learn(prior = network_prior(required))
  expect_equal(most_parents(raised), 3)
  expect_match(raised$notes, "at most 3 parents", all = FALSE)

  withr::local_seed(1)
  linear <- as.data.frame(matrix(rnorm(800), 200))
  linear$total <- rowSums(linear) + rnorm(200)
  expect_equal(most_parents(learn(linear)), 4)
})

test_that("a time limit returns the best graph so far, and says so", {
  cells <- chain_cells(300)
  prior <- network_prior(required = arc_frame("d>a"))
  for (method in learning_methods) {
    for (score in c("k2", "gaussian")) {
      for (seconds in c(0, 0.05)) {
        control <- colony_control(iterations = 1e9, time_limit = seconds)
        expect_warning(
          fit <- pdabc(cells, method = method, score = score, prior = prior, control = control),
          "time limit"
        )
        if (method == "consensus") expect_identical(sum(as.data.frame(fit)$strength == 1), 1L)
        expect_match(notes_of(fit), "time limit cut the search short")
        expect_true("d>a" %in% arcs_in(fit) && is_dag(as.matrix(fit)))
      }
    }
  }
  fit <- pdabc(cells, control = colony_control(time_limit = 1e4))
  expect_false(grepl("time limit", notes_of(fit)))
})

test_that("the input is checked in full under any time limit", {
  cells <- chain_cells(300)
  cells$d[300] <- Inf
  expect_error(pdabc(cells, control = colony_control(time_limit = 0)), "Inf in row 300")
})

test_that("\"published\" drops outliers, and keeps arcs that over 40% of conditions hold", {
  set.seed(1)
  condition <- rep(1:5, each = 300)
  cells <- as.data.frame(replicate(4, runif(1500)))
  cells$V2 <- cells$V2 + 2 * cells$V1 * (condition <= 3)
  cells$V4 <- cells$V4 + 2 * cells$V3 * (condition <= 2)
  cells$V1[1] <- 1000
  prior <- network_prior(tiers = as.list(names(cells)))
  fit <- pdabc(cells, condition, method = "published", prior = prior, seed = 1)
  expect_identical(arcs_in(fit), "V1>V2")
  expect_equal(subset(fit$pairs, direction == 1 & strength > 0.3)$strength, c(0.6, 0.4))
  expect_match(notes_of(fit), "1,499 cells of 1,500 in 5 conditions")
})

test_that("a setting that cannot act is refused by name", {
  learn <- function(..., method = "consensus", score = "auto") {
    pdabc(chain_cells(60), method = method, score = score, control = colony_control(...), seed = 1)
  }
  expect_error(learn(limit = 5), "`limit` has no effect.*iterations = 2")
  expect_error(learn(rho = 0.5, iterations = 2), "`rho` has no effect.*pheromone")
  expect_error(learn(alpha = 0, method = "pooled"), "`alpha` has no effect.*pheromone")
  expect_error(learn(discretization = "kmeans"), "`discretization` has no effect")
  expect_error(learn(levels = 4, score = "gaussian"), "`levels` has no effect")
  expect_error(learn(iss = 5, method = "published"), "`iss` has no effect")
  expect_error(learn(penalty = 1, method = "pooled", score = "k2"), "`penalty` has no effect")
  expect_identical(learn(rho = 0.5, method = "published")$settings$rho, 0.5)
})

test_that("a panel too wide for tables over all pairs is refused", {
  cells <- as.data.frame(matrix(sin(seq_len(100 * 720)), 100))
  expect_error(pdabc(cells, 1:100, method = "published"), "at most 707 markers. `x` has 720")
  cells <- as.data.frame(matrix(sin(seq_len(10 * 5600)), 10))
  expect_error(pdabc(cells, method = "pooled"), "at most 5590 markers")
})

test_that("a search among screened candidates scores its graph as a full one does, within rules", {
  set.seed(1)
  dag <- random_dag(140)
  cells <- linear_cells(dag, 600)
  condition <- rep(c("none", "one", "two"), 200)
  targets <- data.frame(condition = c("one", "two"), target = c("m01", "m02"), effect = "perturb")
  prior <- network_prior(required = arc_frame("m03>m04", "m04>m05"))
  for (score in c("bdeu", "gaussian")) {
    control <- colony_control(colonies = 2, iterations = 4, max_parents = 5)
    fit <- pdabc(
      cells, condition, targets, "pooled", score,
      prior = prior, control = control, seed = 1
    )
    expect_equal(fit$score, score_network(fit, cells, score, condition, targets))
    expect_true(all(c("m03>m04", "m04>m05") %in% arcs_in(fit)))
    expect_lte(max(colSums(as.matrix(fit))), 5)
    expect_identical(unique(fit$trace$iteration), 0:4)
    expect_true(all(unlist(tapply(fit$trace$score, fit$trace$colony, diff)) > -1e-6))
  }
})

test_that("a parent that shows only beside many others enters a screened search", {
  set.seed(1)
  cells <- as.data.frame(matrix(rnorm(1000 * 140), 1000))
  # The first screen stops after four parents, and each further one hides behind those before it.
  slopes <- 2^(14:1)
  cells$y <- drop(as.matrix(cells[1:14]) %*% slopes) + rnorm(1000)
  fit <- pdabc(cells, method = "pooled", score = "gaussian", seed = 1)
  expect_true(all(paste0("V", 1:14, ">y") %in% arcs_in(fit)))
})

test_that("a dense linear network is found without the help of its units", {
  for (seed in 1:2) {
    study <- simulate_sem(nodes = 30, standardize = TRUE, seed = seed)
    fit <- pdabc(study$data, "condition", seed = 1)
    expect_gt(compare_networks(fit, study$network)$f1, 0.9)
  }
})

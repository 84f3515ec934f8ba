test_that("K2 and BDeu equal bnlearn's, also with targets", {
  cases <- read.csv(test_path("fixtures", "scores-bnlearn.csv"))
  for (case in split(cases, seq_len(nrow(cases)))) {
    problem <- scoring_problem(case$cells, case$markers, case$levels)
    terms <- score_network(
      problem$dag, problem$cells, case$score, problem$condition, if (case$targeted) problem$targets,
      iss = case$iss, by_node = TRUE
    )
    expect_lt(max(abs(terms / scan(text = case$terms, quiet = TRUE) - 1)), 1e-9)
  }
})

test_that("table scores equal plain R with missing values, strata and unseen levels", {
  for (seed in 1:8) {
    set.seed(seed)
    dag <- random_dag(6, parents = 2)
    cells <- level_cells(dag, sample(30:400, 1), levels = 2:5)
    levels(cells$m02) <- 1:6
    for (marker in sample(6, 3)) cells[sample(nrow(cells), 9), marker] <- NA
    donor <- factor(sample(3, nrow(cells), replace = TRUE))
    for (iss in list(NULL, 0.3, 20)) {
      terms <- function(x, ...) {
        score <- if (is.null(iss)) "k2" else "bdeu"
        score_network(dag, x, score, iss = c(iss, 1)[1], by_node = TRUE, ...)
      }
      expect_equal(terms(cells), slow_table_terms(dag, cells, iss), tolerance = 1e-10)
      expect_equal(
        terms(cbind(cells, donor), strata = "donor"),
        slow_table_terms(dag, cells, iss, list(donor)),
        tolerance = 1e-10
      )
    }
  }
})

test_that("a declared level counts although no cell has it", {
  cells <- data.frame(a = factor(rep(1:2, c(3, 2)), 1:3), b = factor(c(1, 1, 2, 2, 2)))
  terms <- score_network(arc_frame("a>b"), cells, by_node = TRUE)
  expect_equal(exp(terms), c(a = 2 * 6 * 2 / factorial(7), b = 2 / 24 * 2 / 6))
})

test_that("45 parents are scored, although their states overflow 64 bits", {
  set.seed(1)
  dag <- random_dag(46, parents = 0)
  cells <- level_cells(dag, 250)[rep(1:250, 2), ]
  cells$m46 <- sample(cells$m46)
  dag[1:45, 46] <- 1
  expect_equal(score_network(dag, cells, by_node = TRUE), slow_table_terms(dag, cells))
  expect_equal(score_network(dag, cells, "bdeu", by_node = TRUE), slow_table_terms(dag, cells, 1))
})

test_that("measurements are cut at quantiles, and a covariate is a parent in four bins", {
  cells <- chain_cells(600)
  bins <- function(x, k) factor(ceiling(rank(x) * k / length(x)))
  expect_equal(
    score_network(arc_frame("a>b"), cells, covariates = "c", levels = 5, by_node = TRUE)[["b"]],
    slow_table_term(bins(cells$b, 5), list(bins(cells$a, 5), bins(cells$c, 4)))
  )
})

test_that("as a parent, a target is lowest if inhibited and highest if activated", {
  cells <- discretize_cells(chain_cells(300))
  condition <- rep(c("rest", "down", "up"), 100)
  targets <- data.frame(
    condition = c("down", "up"), target = "b", effect = c("inhibit", "activate")
  )
  terms <- score_network(arc_frame("a>b", "b>c"), cells, "k2", condition, targets, by_node = TRUE)
  activity <- ifelse(condition == "rest", as.integer(cells$b), ifelse(condition == "up", 3, 1))
  expect_equal(terms[["c"]], slow_table_term(cells$c, list(factor(activity))))
  rest <- cells[condition == "rest", ]
  expect_equal(terms[["b"]], slow_table_term(rest$b, rest["a"]))
})

test_that("the Gaussian score is lm()'s likelihood less the penalty", {
  for (seed in 1:5) {
    set.seed(seed)
    dag <- random_dag(7, parents = 2)
    cells <- linear_cells(dag, c(30, 255, 257, 1000, 17000)[seed])
    terms <- score_network(dag, cells, "gaussian", penalty = seed - 1, by_node = TRUE)
    expect_equal(terms, lm_terms(dag, cells, penalty = seed - 1), tolerance = 1e-9)
  }
})

test_that("the Gaussian score leaves out targeted cells, and adjusts as lm() does", {
  cells <- chain_cells(300)
  cells$donor <- gl(3, 100)
  cells$b <- cells$b + cells$d + as.integer(cells$donor)
  term <- function(x, ...) {
    score_network(arc_frame("a>b"), x, "gaussian", ..., penalty = 0, by_node = TRUE)[["b"]]
  }
  condition <- rep(c("rest", "drug"), 150)
  targets <- data.frame(condition = "drug", target = "b", effect = "perturb")
  expect_equal(
    term(cells[1:4], condition, targets), lm_term(cells[condition == "rest", ], "b", "a", 0)
  )
  # Two further means and a slope each use up a cell.
  squares <- deviance(lm(b ~ a + d + donor, cells))
  expect_equal(
    term(cells, strata = "donor", covariates = "d"), -297 / 2 * (log(2 * pi * squares / 297) + 1)
  )
})

test_that("the Gaussian score holds on offsets, unlike units and nearly equal parents", {
  cells <- chain_cells(500)
  cells$d <- cells$a + 1e-3 * cells$d
  dag <- as_adjacency(arc_frame("a>b", "d>b", "a>c", "b>c", "d>c"), names(cells))
  expected <- lm_terms(dag, cells)
  expect_equal(score_network(dag, cells + 1e8, "gaussian", by_node = TRUE), expected,
    tolerance = 1e-6
  )
  for (units in list(c(1e-9, 1e12, 1, 1e5), c(1e99, 1e-99, 1e-99, 1e99))) {
    terms <- score_network(dag, list2DF(Map(`*`, cells, units)), "gaussian", by_node = TRUE)
    expect_equal(terms + 500 * log(units), expected, tolerance = 1e-7)
  }
})

test_that("a collinear parent adds nothing but its price, and the search ends", {
  cells <- transform(chain_cells(400), copy = a, sum = a + d)
  term <- function(...) score_network(arc_frame(...), cells, "gaussian", by_node = TRUE)
  terms <- term("a>b", "copy>b", "a>copy", "a>sum", "d>sum")
  expect_true(all(is.finite(terms)))
  expect_equal(terms[["b"]], term("a>b")[["b"]] - log(400), tolerance = 1e-7)
  for (method in learning_methods) {
    fit <- pdabc(cells, method = method, score = "gaussian", seed = 1)
    expect_true(all(is.finite(fit$trace$score)))
    expect_true("a-copy" %in% links_in(fit))
  }
})

test_that("score = \"auto\" is Gaussian only for the pooled method on linear cells", {
  cells <- chain_cells(3000)
  score_of <- function(x, ...) pdabc(x, ..., seed = 1)$settings$score
  expect_identical(score_of(cells), "k2")
  expect_identical(score_of(transform(cells, d = d + a^2)), "k2")
  expect_identical(score_of(discretize_cells(cells)), "k2")
  expect_identical(score_of(cells, method = "pooled"), "gaussian")
  expect_identical(score_of(exp(2 * cells), method = "pooled"), "k2")
  expect_identical(pdabc(cells, method = "published", seed = 1)$settings$score, "k2")
})

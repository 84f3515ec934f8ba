test_that("constant, empty and nearly constant markers do no harm", {
  condition <- gl(2, 300)
  cells <- transform(chain_cells(600),
    flat = 7, empty = NA_real_, rare = c(1, numeric(599)), d = ifelse(condition == 1, 0, d)
  )
  for_each_learner(function(method, score) {
    fit <- pdabc(cells, condition, method = method, score = score, seed = 1)
    expect_true(all(c("a-b", "b-c") %in% links_in(fit)))
    expect_false(any(grepl("flat|empty", links_in(fit))))
    expect_true(all(is.finite(fit$trace$score)))
    expect_match(notes_of(fit), "never vary: flat, empty.", fixed = TRUE)
  })
})

test_that("ten cells, a condition of one cell and extreme settings give a valid fit", {
  cells <- chain_cells(10)
  targets <- data.frame(condition = 1, target = names(cells), effect = "inhibit")
  extremes <- list(
    list(alpha = 10, beta = 10, rho = 1, q0 = 0, limit = 1, penalty = 0, iss = 1e-6),
    list(alpha = 0, beta = 0, rho = 0, q0 = 1, levels = 64, penalty = 1e6, iss = 1e6)
  )
  idle <- list(k2 = c("iss", "penalty"), bdeu = "penalty", gaussian = c("iss", "levels"))
  for_each_learner(function(method, score) {
    for (settings in extremes) {
      settings[c(idle[[score]], if (method != "published") c("alpha", "rho"))] <- NULL
      control <- do.call(colony_control, c(settings, iterations = 2))
      fit <- pdabc(cells, c(1, rep(2, 9)), targets, method, score, control = control, seed = 1)
      expect_true(all(is.finite(c(fit$trace$score, fit$pairs$strength, fit$pairs$direction))))
    }
  })
})

test_that("huge and tiny units change no network", {
  cells <- chain_cells(400)
  cells$a[1] <- 6
  for (method in learning_methods) {
    for (score in c("auto", "gaussian")) {
      learn <- function(x) pdabc(x, method = method, score = score, seed = 1)
      expected <- learn(cells)
      for (unit in c(1e-99, 1e99)) {
        fit <- learn(cells * unit)
        expect_identical(links_in(fit), links_in(expected))
        expect_identical(fit$notes, expected$notes)
      }
    }
  }
})

test_that("numbers are measurements and text or factors are levels, and the fit says which", {
  codes <- lapply(chain_cells(600), function(x) as.integer(ceiling(rank(x) / 120)) - 2L)
  learn <- function(store) pdabc(list2DF(lapply(codes, store)), score = "k2", seed = 1)
  expect_identical(learn(as.integer), learn(as.double))
  expect_identical(learn(as.character), learn(factor))
  expect_match(notes_of(learn(as.integer)), "structural equation model")
  expect_match(notes_of(learn(factor)), "the columns' own levels")
  counts <- list2DF(lapply(chain_cells(600), function(x) rpois(600, exp(2 + x / 2))))
  expect_identical(links_in(pdabc(counts, seed = 1)), c("a-b", "b-c"))
})

test_that("discrete and measured markers mix, and unordered levels give no sign", {
  cells <- transform(chain_cells(600), a = c("x", "y")[1 + (a > 0)])
  fit <- pdabc(cells, markers = names(cells), seed = 1)
  arcs <- as.data.frame(fit)
  expect_identical(links_in(fit), c("a-b", "b-c"))
  expect_identical(arcs$sign, ifelse(arcs$from == "a" | arcs$to == "a", NA, 1))
  expect_error(pdabc(cells, markers = names(cells), score = "gaussian"), "\"a\" is discrete")
})

test_that("odd names survive learning and checking", {
  odd <- c("p44/42", "HLA-DR", "141Pr_pPLCg2", "A & B", "NF\u03baB", "a\"b", "[|:]", "{x}")
  set.seed(1)
  cells <- stats::setNames(as.data.frame(t(apply(matrix(rnorm(4000), 500), 1, cumsum))), odd)
  targets <- data.frame(condition = "{2}", target = odd[5], effect = "perturb")
  prior <- network_prior(tiers = as.list(odd))
  fit <- pdabc(cells, rep(c("{1}", "{2}"), 250), targets, prior = prior, seed = 1)
  expect_identical(fit$nodes, odd)
  expect_setequal(arcs_in(fit), paste0(odd[-8], ">", odd[-1]))
  expect_identical(condition_effects(fit)$marker, odd)
  expect_gt(min(check_network(fit)$within), 0.5)
  expect_error(pdabc(cells, markers = c("{y}", odd)), "Did you mean \"{x}\"", fixed = TRUE)
})

test_that("bad cells are refused, with the culprit's name", {
  cells <- chain_cells(100)
  refused <- function(x, message, ...) expect_error(pdabc(x, ...), message, class = "pdabc_error")
  refused(cells[0, ], "no rows")
  refused(cells[1:9, ], "9 cells.*at least 10")
  refused(cells["a"], "at least two markers.*\"a\"")
  refused(as.data.frame(matrix(0.5, 2, 10001)), "10001 markers.*Cells go in rows")
  refused(stats::setNames(cells, c("a", "b", "a", "d")), "\"a\"")
  refused(cbind(cells, cell = paste0("c", 1:100)), "\"cell\".*like an ID")
  refused(cbind(cells, cell = 1:100), "\"cell\".*like an ID")
  refused(data.frame(a = gl(2, 50), cell = gl(100, 1)), "\"cell\".*like an ID")
  refused(cbind(cells, type = c("B", "T")), "\"type\" holds labels.*strata = \"type\"")
  refused(transform(cells, b = as.character(round(b, 1))), "\"b\" holds numbers stored as text")
  refused(transform(cells, b = replace(b, 7, -Inf)), "\"b\" holds -Inf in row 7")
  refused(transform(cells, b = replace(b, 7, 1e300)), "\"b\" holds 1e\\+300 in row 7")
  refused(transform(cells, b = b * 1e-200), "\"b\" is within 1e-100 of zero")
  refused(cells, "\"a \".*Did you mean \"a\"", markers = c("a ", "b"))
  refused(cbind(cells, drug = 1:2), "Did you mean \"drug\"", condition = "Drug")
  refused(cells, "one label for each of the 100 cells", condition = 1:2)
  refused(cells, "`condition` has 100 different labels", condition = "a")
  refused(cells, "Every cell lacks", condition = rep(NA, 100))
  refused(cells, "\"a\" is named twice", markers = c("a", "b"), covariates = "a")
  refused(cbind(cells, type = c("B", "T")), "must be numeric.*\"type\"", covariates = "type")
})

test_that("bad settings are refused, with the argument's name", {
  cells <- chain_cells(20)
  bad <- list(
    method = "tabu", score = "bic", threads = 0, seed = 1.5, control = list(), markers = 1:2,
    strata = NA
  )
  for (name in names(bad)) {
    expect_error(do.call(pdabc, c(list(cells), bad[name])), paste0("`", name, "` must"))
  }
  bad <- list(
    colonies = 0, bees = 1.5, iterations = -1, limit = 0, alpha = 11, beta = NA, rho = 2, q0 = 1.5,
    max_parents = -1, time_limit = "1", discretization = "tertile", levels = 1, iss = 0,
    penalty = -1
  )
  for (name in names(bad)) {
    expect_error(do.call(colony_control, bad[name]), paste0("`", name, "` must"))
  }
  expect_error(pdabc(cells, method = "published", control = colony_control(3)), "one colony for")
  expect_error(score_network(arc_frame("a>b", "b>a"), cells), "has a cycle")
  expect_error(score_network(arc_frame("a>B"), cells), "Did you mean \"b\"")
  expect_error(score_network(arc_frame("a>b"), cells, is = 2), "Did you mean \"iss\"")
})

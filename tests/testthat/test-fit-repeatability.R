# Everything that threads share out: subsamples, colonies, caches, sums and drawn values.
fits_of_one_seed <- function(threads) {
  sim <- pdabc::simulate_signalling(markers = 7, cells = 150, donors = 2, seed = 1)
  sim$data$M1[seq(1, 600, 2)] <- NA
  cases <- expand.grid(
    method = c("consensus", "published", "pooled"), score = c("k2", "gaussian"),
    stringsAsFactors = FALSE
  )
  Map(function(method, score) {
    pdabc::pdabc(sim$data, "condition", sim$targets, method, score,
      strata = "donor", threads = threads, seed = 5
    )
  }, cases$method, cases$score)
}
environment(fits_of_one_seed) <- globalenv()
serial_fits <- fits_of_one_seed(1)

test_that("one seed gives one fit on 1, 2 and 7 threads, with either back end", {
  withr::local_envvar(RCPP_PARALLEL_NUM_THREADS = many_threads(7))
  for (backend in c("tbb", "tinythread")) {
    withr::local_envvar(RCPP_PARALLEL_BACKEND = backend)
    for (threads in c(2, many_threads(7))) expect_identical(fits_of_one_seed(threads), serial_fits)
  }
})

test_that("forked children give the serial fit, whether or not the parent has run one", {
  skip_on_os("windows")
  skip_if_not_installed("callr")
  in_forks <- function(fit) {
    forked <- function() parallel::mclapply(c(2, 2), fit, mc.cores = 2)
    stopifnot(!isNamespaceLoaded("pdabc"))
    c(forked(), list(fit(2)), forked())
  }
  expect_identical(
    callr::r(in_forks, list(fits_of_one_seed), timeout = 300), rep(list(serial_fits), 5)
  )
})

test_that("a seed gives the stored result", {
  published <- pdabc(sachs, "condition", method = "published", seed = 1)
  expect_identical(arcs_in(published), c(
    "akt>erk", "akt>pka", "erk>akt", "erk>pka", "p38>jnk", "p38>pkc", "pip2>plcg", "pip3>pip2",
    "pip3>plcg", "pkc>jnk", "pkc>p38", "raf>mek"
  ))
  expect_equal(sum(published$trace$score), -760412.7214)
  pooled <- pdabc(sachs, "condition", sachs_targets, "pooled", "k2", seed = 1)
  expect_identical(arcs_in(pooled), c(
    "akt>jnk", "akt>pip2", "erk>akt", "jnk>p38", "jnk>pip3", "jnk>plcg", "mek>akt", "mek>erk",
    "mek>jnk", "mek>p38", "mek>pip2", "p38>plcg", "pip2>pip3", "pip2>plcg", "pka>akt",
    "pka>erk", "pka>jnk", "pka>mek", "pka>pip2", "pka>raf", "pkc>erk", "pkc>jnk", "pkc>mek",
    "pkc>p38", "pkc>pip3", "pkc>pka", "pkc>plcg", "pkc>raf", "plcg>pip3", "raf>akt", "raf>erk",
    "raf>mek", "raf>p38"
  ))
  expect_equal(pooled$score, -70559.57815)
})

test_that("set.seed() suffices, and the fit records a seed that repeats it", {
  cells <- chain_cells(60)
  set.seed(3)
  first <- pdabc(cells, score = "k2")
  second <- pdabc(cells, score = "k2")
  expect_false(identical(first$trace, second$trace))
  set.seed(3)
  expect_identical(pdabc(cells, score = "k2"), first)
  expect_identical(pdabc(cells, score = "k2", seed = second$seed), second)
})

test_that("a given seed leaves R's generator alone, and does not depend on its kind", {
  run <- function() {
    sim <- simulate_signalling(markers = 4, cells = 100, seed = 1)
    fit <- pdabc(sim$data, "condition", seed = 1)
    list(fit, check_network(fit), condition_effects(fit))
  }
  set.seed(1)
  before <- .Random.seed
  expected <- run()
  expect_identical(.Random.seed, before)
  expect_identical(withr::with_seed(2, run(), .rng_kind = "L'Ecuyer-CMRG"), expected)
})

test_that("the order of the columns changes nothing", {
  set.seed(1)
  cells <- linear_cells(random_dag(6), 200)
  for_each_learner(function(method, score) {
    pairs <- function(x) pdabc(x, method = method, score = score, seed = 1)$pairs
    expect_identical(pairs(cells[c(4, 2, 6, 1, 5, 3)]), pairs(cells))
  })
})

test_that("the order of the rows changes no score, and no clear link", {
  cells <- cbind(chain_cells(600), condition = gl(2, 300))
  shuffled <- cells[sample(600), ]
  for_each_learner(function(method, score) {
    fits <- lapply(list(cells, shuffled), pdabc, "condition", NULL, method, score, seed = 1)
    expect_identical(links_in(fits[[2]]), links_in(fits[[1]]))
    expect_equal(fits[[2]]$score, fits[[1]]$score)
  })
})

test_that("raw, log and arcsinh values give the same table-score network", {
  sim <- simulate_signalling(6, cells = 200, donors = 2, size = 0.3, zeros = 0.1, seed = 1)
  pairs <- function(transform, method) {
    sim$data[] <- lapply(sim$data, function(x) if (is.numeric(x)) transform(x) else x)
    pdabc(sim$data, "condition", sim$targets, method, "k2",
      strata = "donor", covariates = "size", seed = 1
    )$pairs
  }
  for (method in c("consensus", "pooled")) {
    raw <- pairs(identity, method)
    expect_true(any(raw$selected))
    expect_identical(pairs(log1p, method), raw)
    expect_identical(pairs(function(x) asinh(x / 5), method), raw)
  }
})

# Each node drives the next, by `effect` of its last level.
chain_courses <- function(series, times, nodes = 6, effect = function(x) 0.8 * x, seed = 1) {
  withr::local_seed(seed)
  do.call(rbind, lapply(seq_len(series), function(name) {
    x <- matrix(rnorm(times * nodes), times, dimnames = list(NULL, letters[seq_len(nodes)]))
    for (t in 2:times) x[t, -1] <- x[t, -1] + effect(x[t - 1, -nodes])
    data.frame(series = name, time = seq_len(times), x)
  }))
}
chain <- paste0(letters[1:5], letters[2:6])
called <- function(x, seed = 1, ...) learn_dynamics(x, validation = "none", seed = seed, ...)

test_that("strong arcs are called with any number of series, and with any seed", {
  for (series in c(1:4, 6)) {
    expect_identical(arc_names(called(chain_courses(series, 150))), chain)
  }
  three <- chain_courses(3, 100)
  for (seed in 2:4) expect_identical(arc_names(called(three, seed)), chain)
  expect_identical(arc_names(called(chain_courses(3, 100, nodes = 2))), "ab")
  expect_identical(arc_names(called(three, method = "cenr")), chain)
})

test_that("an effect without any linear part is ranked first and called", {
  fit <- called(chain_courses(8, 30, effect = function(x) 2.5 * exp(-x^2) - 1.25))
  expect_identical(sort(with(fit$pairs[1:5, ], paste0(from, to))), chain)
  expect_identical(arc_names(fit), chain)
})

test_that("noisy readings of a middle node seldom link its neighbours, even in many series", {
  arcs <- 0 * feedback_arcs()
  arcs[cbind(c("a", "b", "b"), c("b", "c", "d"))] <- 1
  calls <- unlist(lapply(1:6, function(seed) {
    x <- linear_courses(arcs, series = 40, times = 0:39 / 2, noise = 0.12, seed = seed)
    arc_names(called(x, permutations = 20))
  }))
  true <- calls %in% c("ab", "bc", "bd")
  expect_identical(sum(true), 18L)
  expect_lte(sum(!true), 3)
})

test_that("the test against rivals equals a regression with a jackknife over series", {
  x <- chain_courses(12, 12, nodes = 2)
  courses <- as_courses(x)
  steps <- course_steps(courses, course_frame(courses, 1, NULL, TRUE))
  found <- cpp_weigh_rivals(steps, 1 / (1 - diag(2)), 0, 1, 1:2, new_job("", 1))$tests
  y <- steps$response[, 2]
  own <- steps$causes[, 2]
  earlier <- ave(own, steps$series, FUN = function(x) c(x[1], x[-length(x)]))
  past <- cbind(own, own^2, if (coef(lm(y ~ own + earlier))[3] > 0) earlier)
  cause <- resid(lm(steps$causes[, 1] ~ past))
  full <- lm(y ~ past + cause)
  pulls <- cause * resid(full) / sum(cause^2)
  jackknife <- rowsum(pulls, steps$series) / (1 - rowsum(cause^2, steps$series) / sum(cause^2))
  squares <- max(sum(resid(full)^2) / sum(cause^2), 132 * sum(pulls^2), 132 * sum(jackknife^2))
  expect_equal(found[3], full$df.residual - 1)
  expect_equal(found[1], coef(full)[["cause"]] / sqrt(squares / found[3]))
})

test_that("a seed gives one fit with any threads, kernel and order of columns", {
  x <- chain_courses(6, 12, nodes = 20)
  fit <- called(x, threads = 1)
  expect_identical(called(x, threads = many_threads(3)), fit)
  expect_equal(score_matrix(called(rev(x)))[fit$nodes, fit$nodes], score_matrix(fit))
  withr::local_envvar(PDABC_KERNEL = "portable")
  expect_identical(called(x), fit)
})

test_that("a prior that forbids every arc leaves scores of zero", {
  none <- network_prior(forbidden = data.frame(from = c("a", "b"), to = c("b", "a")))
  expect_identical(called(chain_courses(6, 10, nodes = 2), prior = none)$pairs$score, c(0, 0))
})

test_that("q is printed, and an empty result says why", {
  expect_output(print(called(chain_courses(6, 30))), "direction +q +effect")
  empty <- called(chain_courses(6, 10, effect = function(x) 0))
  nearest <- empty$pairs[order(empty$pairs$q)[1], ]
  expect_match(empty$notes, paste("nearest is", nearest$from, "to", nearest$to), all = FALSE)
  expect_match(empty$notes, "paired at random", all = FALSE)
})

test_that("the interval of a critical time closes in on a planted moment", {
  interval <- function(series) {
    withr::local_seed(1)
    x <- data.frame(series = rep(seq_len(series), each = 15), time = 1:15)
    x[c("a", "b")] <- rnorm(2 * nrow(x))
    x$b[x$time %in% 8:10] <- x$a[x$time %in% 6:8]
    unlist(critical_times(as_courses(x), 1L, 2L, 1, 2L, new_job("", 1))[1:3], use.names = FALSE)
  }
  expect_equal(interval(60), c(8, 8, 8))
  expect_gt(diff(interval(1)[2:3]), 5)
})

test_that("CENR's level and bound are chosen by validation", {
  x <- linear_courses(feedback_arcs())
  cenr <- function(...) learn_dynamics(x, method = "cenr", permutations = 0, seed = 1, ...)
  tuned <- cenr(granger_alpha = c(0.05, 0.5), granger_bound = c(5, 0.1))
  expect_identical(nrow(tuned$validation), 40L)
  alone <- cenr(granger_alpha = 0.5, granger_bound = 5)$validation
  among <- subset(tuned$validation, granger_alpha == 0.5 & granger_bound == 5)
  expect_equal(among$nrmse, alone$nrmse)
  expect_identical(tuned$settings$granger_bound, 0.1)
  expect_error(cenr(granger_alpha = c(0.1, 2)), "granger_alpha")
})

test_that("CGP's coefficients rebuild the matrix of each lag", {
  fit <- quick_dynamics(linear_courses(feedback_arcs()), method = "cgp", lags = 3)
  powers <- Reduce(`%*%`, rep(list(fit$coefficients[, , 1]), 3), diag(5), accumulate = TRUE)
  for (terms in split(fit$polynomial, fit$polynomial$lag)) {
    rebuilt <- Reduce(`+`, Map(`*`, terms$coefficient, powers[terms$power + 1]))
    expect_equal(rebuilt, fit$coefficients[, , terms$lag[1]], ignore_attr = TRUE)
  }
})

test_that("public time courses are ranked above chance, and their calls are mostly true", {
  fit <- function(name) {
    found <- called(read.csv(public_data("courses", paste0(name, ".csv.gz"))))
    truth <- read.csv(public_data("courses", paste0(name, "_truth.csv")))
    cbind(evaluate_ranking(found, truth), compare_networks(found, truth))
  }
  real <- do.call(rbind, lapply(c("sos", "irma", "lorenz2", "dream3_50_Ecoli1"), fit))
  expect_true(all(real$average_precision > real$prevalence & real$auroc > 0.5))
  expect_gt(sum(real$tp), 10)
  expect_lte(sum(real$fp), 0.1 * sum(real$tp))
})

test_that("two targets of an unmeasured protein are seldom called as cause and effect", {
  # Gene a makes the protein, which drives b, c and d.
  calls <- unlist(lapply(1:6, function(seed) {
    withr::local_seed(seed)
    state <- matrix(rnorm(20 * 13), 20, dimnames = list(NULL, c(letters[1:12], "protein")))
    state[, "protein"] <- state[, "a"]
    frames <- list()
    for (time in 1:16) {
      goal <- cbind(0, state[, rep("protein", 3)], matrix(0, 20, 8), state[, "a"])
      state <- state + 0.25 * (goal - state)
      state[, "a"] <- state[, "a"] + rnorm(20, sd = 0.5)
      frames[[time]] <- data.frame(series = 1:20, time, state[, 1:12] + rnorm(240, sd = 0.1))
    }
    arc_names(called(do.call(rbind, frames), permutations = 20))
  }))
  is_true <- calls %in% c("ab", "ac", "ad")
  expect_gte(sum(is_true), 5)
  expect_lte(sum(!is_true), 2)
})

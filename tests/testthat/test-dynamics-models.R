courses <- linear_courses(feedback_arcs())

test_that("the default and the DBN find a feedback loop with its signs", {
  for (method in c("increment", "dbn")) {
    fit <- learn_dynamics(courses, method = method, seed = 1)
    arcs <- utils::head(as.data.frame(fit), 3)
    expect_setequal(paste(arcs$from, arcs$to, arcs$sign), c("a b 1", "b a -1", "b c 1"))
    expect_lte(nrow(as.data.frame(fit)), 5)
    expect_lt(min(fit$validation$nrmse), fit$validation$persistence[1])
    expect_identical(compare_networks(fit, feedback_arcs())$recall, 1)
  }
})

test_that("the increment net's forecasting model is glmnet's", {
  skip_if_not_installed("glmnet")
  fit <- quick_dynamics(courses, penalties = list(lambda = 0.2))
  steps <- lagged_by_hand(courses, 1)
  before <- steps$before[[1]]
  spread <- sqrt(colMeans(scale(before, scale = FALSE)^2))
  for (target in 1:5) {
    unexplained <- sqrt(mean(resid(lm(steps$now[, target] ~ before[, target]))^2))
    # glmnet scales the penalty factors to a mean of 1.
    peer <- glmnet::glmnet(
      scale(before, scale = spread), steps$now[, target] / sd(steps$now[, target]),
      lambda = 0.8 * (0.2 * unexplained / sd(steps$now[, target]) + 0.01),
      alpha = 1 - 0.01 / (0.2 * unexplained / sd(steps$now[, target]) + 0.01),
      penalty.factor = 1:5 != target, standardize = FALSE, thresh = 1e-14
    )
    expected <- as.vector(peer$beta) * sd(steps$now[, target]) / spread
    expect_equal(unname(fit$coefficients[, target, 1]), unname(expected), tolerance = 1e-3)
  }
})

test_that("CENR equals glmnet, with and without bounds", {
  skip_if_not_installed("glmnet")
  steps <- lagged_by_hand(courses, 2)
  before <- do.call(cbind, steps$before)
  for (alpha in c(0, 0.05)) {
    fit <- quick_dynamics(courses,
      method = "cenr", preset = "paper", granger_alpha = alpha, granger_bound = 0.6,
      penalties = list(lambda1 = 0.003, lambda2 = 0.01)
    )
    bounded <- fit$granger[fit$granger$p_adjusted < alpha, ]
    expect_identical(nrow(bounded) > 0, alpha > 0)
    for (target in 1:5) {
      # glmnet's limits must include zero, so it solves for the excess over the bounds. Its ridge
      # term is written as extra rows.
      own <- bounded[bounded$to == letters[target], ]
      bounds <- replace(numeric(10), match(own$from, letters) + 5 * (own$lag - 1), 0.6 * own$sign)
      x <- rbind(before, diag(sqrt(2 * 0.01 * nrow(before)), 10))
      peer <- glmnet::glmnet(
        x, c(steps$now[, target], numeric(10)) - x %*% bounds,
        lambda = 0.003 * nrow(before) / nrow(x), exclude = target + c(0, 5), intercept = FALSE,
        lower.limits = ifelse(bounds > 0, 0, -Inf), upper.limits = ifelse(bounds < 0, 0, Inf),
        standardize = FALSE, thresh = 1e-18
      )
      expect_equal(c(fit$coefficients[, target, ]), as.vector(peer$beta) + bounds, tolerance = 1e-6)
    }
  }
})

test_that("the elastic net meets its optimality conditions on collinear, wide problems", {
  withr::local_seed(1)
  for (round in 1:40) {
    rows <- sample(4:30, 1)
    x <- matrix(rnorm(rows * 20), rows) * 10^sample(-2:0, 1) + rnorm(rows)
    x[, 2] <- x[, 1]
    x[, 3] <- x[, 4] - x[, 5]
    y <- replace(rnorm(rows), 1, NA)
    penalties <- cbind(10^(-1:-4), sample(c(0, 1e-4, 0.1), 1))
    fit <- cpp_fit_cenr(x, cbind(y), matrix(1, 20), matrix(0, 20), penalties, new_job("", 1))
    b <- fit$coefficients
    slack <- crossprod(x[-1, ], y[-1] - x[-1, ] %*% b) / (rows - 1) - 2 * penalties[1, 2] * b
    slack <- slack / rep(penalties[, 1], each = 20)
    expect_true(all(fit$converged))
    expect_lt(max(abs(slack) - 1, abs(slack - sign(b))[b != 0]), 1e-4)
  }
})

test_that("the Granger test equals anova() on two lm() fits, and is skipped without freedom", {
  tests <- quick_dynamics(courses, method = "cenr")$granger
  steps <- lagged_by_hand(courses, 2)
  past <- function(node) sapply(steps$before, function(values) values[, node])
  expect_identical(nrow(tests), 20L)
  for (i in seq_len(nrow(tests))) {
    effect <- steps$now[, tests$to[i]]
    own <- past(tests$to[i])
    peer <- anova(lm(effect ~ own), lm(effect ~ own + past(tests$from[i])))
    expect_equal(c(tests$statistic[i], tests$df2[i]), c(peer$F[2], peer$Res.Df[2]))
    expect_equal(log(tests$p[i]), log(peer$`Pr(>F)`[2]))
    correlations <- cor(effect, past(tests$from[i]))
    lag <- which.max(abs(correlations))
    expect_equal(c(tests$lag[i], tests$sign[i]), c(lag, sign(correlations[lag])))
  }
  expect_equal(tests$p_adjusted, p.adjust(tests$p, "holm"))
  short <- quick_dynamics(courses[1:7, ], method = "cenr", preset = "paper")
  expect_match(short$notes, "Granger tests were skipped", all = FALSE)
})

test_that("CGP recovers its own model, also with missing readings", {
  withr::local_seed(1)
  nodes <- letters[1:8]
  a <- matrix(0, 8, 8, dimnames = list(nodes, nodes))
  a[cbind(c(1:8, 1, 3), c(2:8, 1, 5, 7))] <- 0.4 * c(1, -1)
  second <- 0.3 * a - 0.3 * a %*% a - 0.2 * diag(8)
  values <- matrix(rnorm(8 * 1500), ncol = 8, dimnames = list(NULL, nodes))
  for (t in 3:1500) values[t, ] <- values[t, ] + values[t - 1, ] %*% a + values[t - 2, ] %*% second
  penalties <- list(lambda1 = 0.02, lambda3 = 0.01)
  for (missing in c(0, 200)) {
    values[sample(length(values), missing)] <- NA
    fit <- quick_dynamics(cbind(time = 1:1500, values), method = "cgp", penalties = penalties)
    expect_true(fit$converged)
    expect_identical(evaluate_ranking(fit, a)$auroc, 1)
    expect_lt(max(abs(fit$coefficients - c(a, second))), 0.12)
    first <- fit$coefficients[, , 1]
    powers <- cbind(c(diag(8)), c(first), c(first %*% first))
    expect_lt(max(abs(lm.fit(powers, c(fit$coefficients[, , 2]))$residuals)), 1e-10)
  }
})

test_that("modelling uneven steps beats treating them as equal", {
  uneven <- linear_courses(feedback_arcs(), 10, times = c(0, 0.1, 0.25, 0.5, 1, 2, 4, 8))
  as_even <- transform(uneven, time = match(time, unique(time)))
  error <- function(x) min(learn_dynamics(x, permutations = 0, seed = 1)$validation$nrmse)
  expect_lt(error(uneven), 0.85 * error(as_even))
  expect_identical(evaluate_ranking(quick_dynamics(uneven), feedback_arcs())$auroc, 1)
})

test_that("units, row order and threads do not change the answer", {
  fit <- learn_dynamics(courses, threads = 1, seed = 3)
  expect_identical(learn_dynamics(courses, threads = 3, seed = 3), fit)
  other <- transform(courses, a = 1e6 * a + 1e9, b = b / 1e6, time = 60 * time)
  other <- learn_dynamics(other[order(-other$time), ], seed = 3)
  expect_equal(score_matrix(other), score_matrix(fit), tolerance = 1e-6)
  for (method in c("cgp", "cenr", "dbn")) {
    expect_identical(
      quick_dynamics(courses, method = method, threads = 1),
      quick_dynamics(courses, method = method, threads = many_threads(3))
    )
  }
})

test_that("every method honours a prior", {
  prior <- network_prior(data.frame(from = "d", to = "e"), data.frame(from = "b", to = "c"))
  for (method in c("increment", "dbn", "cgp", "cenr")) {
    fit <- quick_dynamics(courses, method = method, prior = prior)
    expect_true("de" %in% arc_names(fit))
    expect_false("bc" %in% arc_names(fit))
    expect_identical(fit$coefficients["b", "c", 1], 0)
    expect_identical(score_matrix(fit)["b", "c"], 0)
  }
  weighted <- function(weight) {
    prior <- network_prior(weights = data.frame(from = "a", to = "b", weight = weight))
    score_matrix(quick_dynamics(courses, prior = prior))["a", "b"]
  }
  expect_gt(weighted(0.9), weighted(0.1))
  expect_gt(weighted(0.1), weighted(0.001))
})

test_that("an inhibited node leaves its own equation, and a hidden inhibition silences it", {
  targets <- data.frame(condition = 1:3, target = "c", effect = "inhibit")
  clamped <- transform(courses, c = ifelse(series <= 3, -3, c))
  scrambled <- transform(courses, c = ifelse(series <= 3, -3 - a, c))
  into_c <- function(x) quick_dynamics(x, targets = targets)$coefficients[, "c", 1]
  expect_equal(into_c(clamped), into_c(scrambled), tolerance = 0.01)
  expect_gt(into_c(clamped)[["b"]], 0.2)

  targets$target <- "b"
  high <- transform(courses, b = ifelse(series <= 3, 1, b))
  low <- transform(courses, b = ifelse(series <= 3, min(b[series > 3]), b))
  expect_equal(into_c(high), into_c(low))
  expect_error(into_c(transform(courses, series = series + 10)), "no such condition")
})

test_that("only a network with hubs gets credit for them", {
  withr::local_seed(1)
  candidates <- diag(30) == 0
  flat <- matrix(runif(900), 30) * candidates
  expect_identical(credit_hubs(flat, candidates), flat)
  flat[1, 2:15] <- 5
  credit <- credit_hubs(flat, candidates) - flat
  expect_gt(credit[1, 30], 3 * credit[2, 30])
})

test_that("critical times and trends match a direct calculation", {
  fit <- quick_dynamics(courses)
  by_series <- split(courses, courses$series)
  for (i in 1:4) {
    arc <- fit$pairs[i, ]
    windows <- sapply(3:10, function(t) {
      rowMeans(sapply(by_series, function(x) {
        cause <- x[t - 2:0, arc$from]
        effect <- x[t + 0:2, arc$to]
        c(cor(cause, effect), cause[3] - cause[1], effect[3] - effect[1])
      }))
    })
    best <- which.max(arc$sign * windows[1, ])
    expect_equal(
      c(arc$critical_time, arc$cause_trend, arc$effect_trend), c((best + 1) / 2, windows[2:3, best])
    )
  }
})

test_that("the DBN states an error rate, and its table scores see past a node's own level", {
  courses <- linear_courses(feedback_arcs(), series = 60)
  for (score in c("gaussian", "k2")) {
    fit <- learn_dynamics(courses, method = "dbn", score = score, validation = "none", seed = 1)
    # Within one step, a reaches c through b.
    expect_identical(setdiff(arc_names(fit), "ac"), c("ab", "ba", "bc"))
    expect_true(all(as.data.frame(fit)$q <= 0.1))
  }
})

test_that("CGP converges where the lags stand in for each other", {
  courses <- simulate_maps(proteins = 8, cells = 1, seed = 1)$courses
  expect_true(quick_dynamics(courses, method = "cgp")$converged)
})

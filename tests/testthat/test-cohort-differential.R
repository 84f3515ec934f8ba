differences <- function(cells, ...) differential_network(cells, "arm", "donor", ...)

# Two cascades and a lone marker, on the log scale. Each argument has one value for each group.
simulate_measured_cohort <- function(sizes, size_sd = c(0.2, 0.2), measure = function(x, arm) x) {
  arm <- rep(rep(1:2, sizes), each = 300)
  x <- matrix(rnorm(6 * length(arm), 0, 0.35), ncol = 6)
  for (marker in c(2, 3, 5)) x[, marker] <- x[, marker] + 0.8 * x[, marker - 1]
  x[] <- measure(exp(x + rnorm(arm, 0, size_sd[arm])), arm)
  data.frame(donor = rep(seq_len(sum(sizes)), each = 300), arm, x)
}

# One link, whose Fisher's z is given for each donor.
simulate_link_cohort <- function(z, ...) {
  donor <- rep(seq_along(z), each = 200)
  a <- rnorm(donor)
  b <- sinh(z)[donor] * a + rnorm(donor)
  labels <- data.frame(...)[donor, , drop = FALSE]
  data.frame(donor, labels, a, b, c = rnorm(donor), row.names = NULL)
}

test_that("sizes equal partial correlations of normal scores", {
  withr::local_seed(1)
  cells <- simulate_cohort(c(3, 5), effect = 0.5)
  z <- sapply(split(cells[letters[1:4]], cells$donor), function(sample) {
    scores <- sapply(sample, function(x) qnorm((rank(x) - 0.5) / length(x)))
    atanh(cor(lm.fit(cbind(1, scores[, 3:4]), scores[, 1:2])$residuals)[1, 2])
  })
  found <- subset(differences(cells), from == "a" & to == "b")
  expect_equal(c(found$first, found$second), tanh(c(mean(z[1:3]), mean(z[4:8]))), tolerance = 2e-3)
})

test_that("one link's variance is Welch's, or the paired t test's", {
  withr::local_seed(1)
  z <- rnorm(20, 0, rep(c(1, 3), each = 10))
  group <- rep(c("a", "b"), each = 10)
  for (is_paired in c(FALSE, TRUE)) {
    samples <- list(group = group, donor = if (is_paired) rep(1:10, 2) else 1:20)
    design <- build_group_design(c("a", "b"), samples)
    changes <- reduce_to_donors(cbind(z), design)
    found <- estimate_contrast_variance(changes, numeric(nrow(changes)), design)
    expected <- t.test(z[11:20], z[1:10], paired = is_paired)
    expect_equal(sqrt(found$variance), expected$stderr, tolerance = 1e-6, ignore_attr = TRUE)
    expect_equal(found$degrees_of_freedom, expected$parameter, tolerance = 1e-6, ignore_attr = TRUE)
  }
})

test_that("Holm's adjustment equals R's for equal weights, and favours a heavier test", {
  p_values <- withr::with_seed(1, runif(20)^4)
  expect_equal(adjust_holm(p_values, rep(2, 20)), p.adjust(p_values, "holm"))
  expect_equal(adjust_holm(c(0.03, 0.02), c(3, 1)), c(0.04, 0.04))
})

test_that("the patterns of noise and of a factor equal numerical derivatives", {
  withr::local_seed(1)
  correlations <- cor(matrix(rnorm(60), ncol = 5))
  amounts <- runif(5)
  differentiate <- function(change) {
    z <- sapply(c(-1e-6, 1e-6), function(step) {
      atanh(-cov2cor(solve(correlations + step * change))[upper.tri(change)])
    })
    (z[, 2] - z[, 1]) / 2e-6
  }
  parts <- asplit(diag(amounts), 2)
  noise <- sapply(parts, function(part) differentiate(diag(c(part))))
  size <- sapply(parts, function(part) differentiate(part %o% amounts + amounts %o% part) / 2)
  precision <- solve(correlations)
  sum_parts <- function(parts) list(change = rowSums(parts), squares = rowSums(parts^2))
  expect_equal(differentiate_noise(precision, amounts), sum_parts(noise), tolerance = 1e-5)
  expect_equal(differentiate_factor(precision, amounts), sum_parts(size), tolerance = 1e-5)
})

test_that("unequal cell size, depth or brightness changes the sizes and makes no call", {
  withr::local_seed(14)
  settings <- list(
    list(size_sd = c(0.1, 0.5)),
    list(measure = function(x, arm) rpois(length(x), x * c(3, 15)[arm])),
    list(measure = function(x, arm) x * c(1, 3)[arm] + rnorm(length(x), 0, 0.6))
  )
  for (setting in settings) {
    found <- replicate(12, {
      links <- differences(do.call(simulate_measured_cohort, c(list(c(5, 5)), setting)))
      c(any(links$differs), any(links$lower > 0.03), cor(links$difference, links$nuisance))
    })
    expect_lte(sum(found[1, ]), 2)
    expect_gte(sum(found[2, ]), 10)
    expect_gt(mean(found[3, ]), 0.1)
  }
})

test_that("four paired donors show a lost link", {
  withr::local_seed(15)
  found <- replicate(30, {
    cells <- simulate_cohort(c(4, 4), TRUE, effect = -0.6, cells = function(treated) 200)
    with(differences(cells), differs[from == "a" & to == "b"])
  })
  expect_gte(mean(found), 0.7)
})

test_that("a donor's covariate, numeric or not, is adjusted for as by lm()", {
  withr::local_seed(16)
  arm <- rep(1:2, each = 15)
  age <- runif(30, 20, 60) + 25 * (arm == 2)
  sex <- sample(c("f", "m"), 30, TRUE)
  z <- age / 100 + 0.1 * (sex == "f")
  cells <- simulate_link_cohort(z, arm, age, sex)
  expect_true(any(differences(cells, markers = letters[1:3])$differs))
  adjusted <- differences(cells, covariates = c("age", "sex"))
  expect_false(any(adjusted$differs))
  expect_output(print(adjusted), "over donors for: age, sex")
  measured <- sapply(split(cells, cells$donor), function(x) atanh(cor(x$a, x$b)))
  link <- subset(adjusted, from == "a" & to == "b")
  expected <- coef(lm(measured ~ arm + age + sex))[["arm"]]
  expect_lt(abs(atanh(link$second) - atanh(link$first) - expected), 0.015)
  mistyped <- transform(cells, age = replace(age, 1, 999))
  expect_equal(
    differences(mistyped, covariates = c("age", "sex"))$difference[1], adjusted$difference[1],
    tolerance = 0.05
  )
  cells$batch <- letters[cells$arm]
  expect_error(differences(cells, covariates = c("age", "sex", "batch")), "batch.* determines")
})

test_that("a continuous outcome is tested for a trend", {
  withr::local_seed(17)
  score <- runif(14, 0, 10)
  cells <- simulate_link_cohort(score / 12, arm = score)
  found <- differences(cells)
  expect_identical(paste(found$from, found$to)[found$differs], "a b")
  expected <- tanh((mean(score) + c(-1, 1) * sd(score)) / 12)
  expect_equal(c(found$first[1], found$second[1]), expected, tolerance = 0.15)
  expect_output(print(found), "Linear trend over 14 donors")
  grades <- transform(cells, arm = findInterval(arm, quantile(score, 1:2 / 3)))
  expect_identical(nrow(differences(grades)), 9L)
  expect_identical(nrow(differences(grades, continuous = TRUE)), 3L)
  expect_error(differences(transform(cells, donor = donor %% 3), continuous = TRUE), "one value")
  expect_error(differences(transform(cells, arm = "a"), continuous = TRUE), "must be numeric")
})

test_that("a lost link is found, with its sign", {
  withr::local_seed(2)
  for (paired in c(FALSE, TRUE)) {
    sizes <- if (paired) c(15, 15) else c(10, 20)
    cells <- simulate_cohort(sizes, paired, effect = -0.6, cells = function(treated) 200)
    found <- differences(cells)
    expect_identical(paste(found$from, found$to)[found$differs], "a b")
    expect_lt(found$difference[1], -0.3)
    expect_lt(abs(found$second[1]), 0.1)
    expect_output(print(found), if (paired) "donors, paired" else "donors, unpaired")
  }
})

test_that("the error rate holds when donors differ and the groups do not", {
  withr::local_seed(3)
  for (paired in c(FALSE, TRUE)) {
    least <- replicate(80, {
      # A small group with few cells is the hard case.
      sizes <- if (paired) c(6, 6) else c(3, 8)
      cells <- simulate_cohort(sizes, paired, cells = function(treated) if (treated) 300 else 20)
      min(differences(cells)$p_adjusted)
    })
    expect_lte(sum(least <= 0.05), qbinom(0.995, 80, 0.05))
  }
})

test_that("the error rate holds when the smaller group is the more varied", {
  withr::local_seed(12)
  donor <- rep(1:11, each = 100)
  least <- replicate(80, {
    slope <- function() rnorm(11, 0, rep(c(0.4, 0.1), c(3, 8)))[donor]
    a <- rnorm(donor)
    b <- slope() * a + rnorm(donor)
    cells <- data.frame(donor, arm = donor > 3, a, b, c = slope() * b + rnorm(donor))
    min(differences(cells)$p_adjusted)
  })
  expect_lte(sum(least <= 0.05), qbinom(0.995, 80, 0.05))
})

test_that("four donors against twelve show a lost link among many", {
  withr::local_seed(13)
  donor <- rep(1:16, each = 100)
  found <- replicate(30, {
    cells <- data.frame(donor, arm = donor > 4, matrix(rnorm(16000), ncol = 10))
    cells$X2 <- cells$X2 + rnorm(16, 0.55 * (1:16 <= 4), 0.1)[donor] * cells$X1
    with(differences(cells), differs[from == "X1" & to == "X2"])
  })
  expect_gt(mean(found), 0.6)
})

test_that("shifts, gains, cell types and cell size make no difference once named", {
  withr::local_seed(4)
  cells <- simulate_cohort(c(6, 6), cells = function(treated) 200)
  treated <- cells$arm == "treated"
  get_sizes <- function(found) found[order(found$from, found$to), c("first", "second", "lower")]
  expect_equal(differences(transform(cells, a = exp(a))), differences(cells))
  rescaled <- differences(transform(cells, a = exp(a) * (1 + treated)))
  expect_equal(get_sizes(rescaled), get_sizes(differences(cells)), ignore_attr = TRUE)

  cells$type <- ifelse(treated & runif(nrow(cells)) < 0.5, "B", "T")
  mixed <- transform(cells, a = a + 3 * (type == "B"), d = d + 3 * (type == "B"))
  expect_error(differences(mixed), "\"type\".*needs a role")
  expect_gt(max(differences(mixed[names(mixed) != "type"])$lower), 0.2)
  expect_false(any(differences(mixed, markers = letters[1:4])$differs))
  expect_equal(
    get_sizes(differences(mixed, strata = "type")), get_sizes(differences(cells, strata = "type")),
    tolerance = 0.05, ignore_attr = TRUE
  )

  cells$type <- NULL
  cells$size <- rnorm(nrow(cells))
  sized <- transform(cells, a = a + 2 * size * treated, d = d + 2 * size * treated)
  expect_gt(max(differences(sized, markers = letters[1:4])$lower), 0.3)
  expect_false(any(differences(sized, covariates = "size")$differs))
})

test_that("a network limits the links that are tested", {
  cells <- withr::with_seed(5, simulate_cohort(c(4, 4)))
  found <- differences(cells, network = data.frame(from = c("b", "c"), to = c("a", "d")))
  expect_setequal(paste(found$from, found$to), c("a b", "c d"))
  expect_error(differences(cells, network = data.frame(from = "A", to = "b")), "mean \"a\"")
})

test_that("too few donors, cells or groups are named", {
  withr::local_seed(6)
  expect_warning(differences(simulate_cohort(c(2, 2))), NA)
  cells <- simulate_cohort(c(7, 7), TRUE)
  cells$a[1:55] <- NA
  found <- differences(cells)
  expect_output(print(found), "pair: 1.*missing value: 55.*few cells: 1")
  expect_false(grepl("D1", rawToChar(serialize(found, NULL, ascii = TRUE))))
  expect_error(differences(transform(cells, e = exp(b))), "repeats others")
  expect_error(differences(transform(cells, arm = "all")), "two labels or more")
  expect_error(differences(cells[c(1:120, 421:425), ]), "has no donor with enough cells")
  expect_error(differential_network(cells, "Arm", "donor"), "mean \"arm\"")
})

test_that("one donor gives sizes, and says what they cannot show", {
  withr::local_seed(7)
  cells <- simulate_cohort(c(1, 1), TRUE, effect = -0.6, cells = function(treated) 2000)
  expect_warning(found <- differences(cells), "cannot show that the groups differ")
  expect_identical(c(found$from[1], found$to[1]), c("a", "b"))
  expect_lt(found$difference[1], -0.3)
  expect_true(all(is.na(found[c("lower", "upper", "p_value", "p_adjusted")])))
  expect_false(any(found$differs))
  expect_output(print(found), "1 donor, paired.*cannot show")
  expect_warning(expect_identical(differential_network(cells[-1], "arm"), found), "Too few")
  expect_warning(differences(simulate_cohort(c(1, 5))), "no test and no interval")
})

test_that("intervals cover the true difference, and narrow with more donors", {
  withr::local_seed(8)
  # Fisher's z varies normally between donors, so the true difference is known.
  cohort <- function(sizes, paired) {
    arm <- rep(1:2, sizes)
    donor <- if (paired) sequence(sizes) else seq_along(arm)
    z <- c(0.2, 0.8)[arm] + rnorm(sum(sizes), 0, 0.1)[donor] + rnorm(arm, 0, c(0.2, 0.05)[arm])
    r <- rep(tanh(z), each = 100)
    a <- rnorm(r)
    data.frame(
      donor = rep(donor, each = 100), arm = rep(arm, each = 100), a,
      b = r * a + sqrt(1 - r^2) * rnorm(r)
    )
  }
  truth <- tanh(0.8) - tanh(0.2)
  widths <- vapply(list(c(3, 3), c(3, 8), c(12, 12)), function(sizes) {
    found <- do.call(rbind, replicate(50, simplify = FALSE, suppressWarnings(
      differences(cohort(sizes, paired = sizes[1] == sizes[2]))
    )))
    expect_gte(sum(found$lower < truth & truth < found$upper), qbinom(0.005, 50, 0.95))
    mean(found$upper - found$lower)
  }, 0)
  expect_lt(widths[3], 0.35)
  expect_gt(widths[1], 2 * widths[3])
})

test_that("three groups are compared in pairs, at one level for all", {
  withr::local_seed(9)
  cells <- simulate_cohort(c(12, 6), effect = -0.8, cells = function(treated) 200)
  cells$arm[cells$donor %in% paste0("D", 1:6)] <- "placebo"
  found <- differences(cells)
  expect_identical(nrow(found), 18L)
  expect_setequal(
    do.call(paste, found[found$differs, 1:4]), c("a b control treated", "a b placebo treated")
  )
  alone <- differences(cells[cells$arm != "placebo", ])
  own <- found[found$first_group == "control" & found$second_group == "treated", ]
  expect_equal(own$difference, alone$difference)
  expect_equal(own$p_adjusted, pmin(1, 3 * alone$p_adjusted), tolerance = 1e-3)

  against <- differences(cells, reference = "treated")
  expect_identical(unique(against$first_group), "treated")
  expect_equal(against$difference[against$second_group == "control"], -alone$difference)
  expect_error(differences(cells, reference = "Treated"), "mean \"treated\"")
  expect_error(differences(transform(cells, arm = (seq_along(a) %/% 100) %% 21)), "200 comparisons")
})

test_that("a fit brings its own markers, covariates and strata", {
  cells <- withr::with_seed(10, transform(
    simulate_cohort(c(4, 4)),
    size = a + rnorm(a), embedding = a - b + rnorm(a, 0, 0.1)
  ))
  fit <- chain_network(letters[1:4])
  arcs <- as.data.frame(fit)
  expect_equal(differences(cells, network = fit), differences(cells[1:6], network = arcs))
  fit$settings$covariates <- c("size", "overall")
  expect_equal(
    differences(cells, network = fit), differences(cells[1:7], network = arcs, covariates = "size")
  )
  cells$gate <- as.numeric(cells$c > 0)
  fit$settings <- list(strata = c("gate", "donor"))
  expect_equal(
    differences(cells, network = fit), differences(cells[-(7:8)], network = arcs, strata = "gate")
  )
})

test_that("groups with accents are ordered in the C locale", {
  cells <- withr::with_seed(11, simulate_cohort(c(4, 4)))
  expected <- differences(cells)$difference
  cells$arm[cells$arm == "treated"] <- "trait\xc3\xa9"
  withr::local_locale(c(LC_CTYPE = "C", LC_COLLATE = "C"))
  expect_equal(differences(cells)$difference, expected)
})

test_that("groups that are a fit's conditions are compared with its control", {
  cells <- cbind(chain_cells(900), arm = c("drug", "placebo", "other"), donor = gl(6, 150))
  fit <- pdabc(cells, "arm", reference = "placebo", donor = "donor", seed = 1)
  differences <- suppressWarnings(
    differential_network(cells, "arm", "donor", network = fit)
  )
  expect_identical(unique(differences$first_group), "placebo")
})

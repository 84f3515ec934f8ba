methods <- c("quantile", "hartemink", "kmeans", "interval")
level_sizes <- function(levelled) unname(unlist(lapply(levelled, table)))

# The least total cost of any split of x into levels that keeps equal values together.
least_cost <- function(x, levels, cost) {
  distinct <- sort(unique(x))
  min(combn(length(distinct) - 1, levels - 1, function(at) {
    sum(tapply(x, findInterval(x, distinct[at], left.open = TRUE), cost))
  }))
}

# Hartemink's merging, recounting every table for every candidate.
slow_hartemink <- function(codes, levels) {
  information <- function(a, b) {
    counts <- table(a, b)
    expected <- outer(rowSums(counts), colSums(counts)) / sum(counts)
    sum((counts * log(counts / expected))[counts > 0])
  }
  n_levels <- function(code) max(code, na.rm = TRUE)
  while (any(vapply(codes, n_levels, 0) > levels)) {
    for (i in which(vapply(codes, n_levels, 0) > levels)) {
      merged <- lapply(seq_len(n_levels(codes[[i]]) - 1), function(k) codes[[i]] - (codes[[i]] > k))
      kept <- vapply(merged, function(code) sum(vapply(codes[-i], information, 0, code)), 0)
      codes[[i]] <- merged[[which.max(kept)]]
    }
  }
  codes
}

test_that("levels equal bnlearn's where there are no ties", {
  cases <- read.csv(test_path("fixtures", "discretize-bnlearn.csv"))
  for (case in split(cases, seq_len(nrow(cases)))) {
    levelled <- discretize_cells(
      hartemink_cells(case$cells, case$markers), case$method, case$levels,
      initial_bins = if (!is.na(case$initial_bins)) case$initial_bins
    )
    expect_identical(paste(level_sizes(levelled), collapse = " "), case$sizes)
  }
})

test_that("Hartemink's method equals a plain version, with ties and missing values", {
  cells <- hartemink_cells(400, 4)
  cells$V2 <- pmax(cells$V2, median(cells$V2))
  cells$V3 <- pmin(round(cells$V3), 4)
  cells[] <- lapply(cells, function(x) replace(x, sample(400, 40), NA))
  start <- suppressMessages(discretize_cells(cells, levels = 9))
  expect_identical(
    lapply(discretize_cells(cells, "hartemink", initial_bins = 9), as.integer),
    slow_hartemink(lapply(start, as.integer), 3)
  )
})

test_that("Hartemink's method cuts a lone marker at its quantiles", {
  expect_equal(level_sizes(discretize_cells(data.frame(a = 1:900), "hartemink")), rep(300, 3))
})

test_that("quantile cuts are R's quantiles, in any order of the cells", {
  set.seed(1)
  for (n in c(7, 13, 100, 801, 5000)) {
    for (levels in c(2, 3, 7)) {
      x <- rnorm(n)
      cuts <- attr(discretize_cells(cbind(x, sort(x), -sort(-x)), levels = levels), "cuts")
      expected <- unname(quantile(x, seq_len(levels - 1) / levels))
      expect_equal(unname(cuts), rep(list(expected), 3))
    }
  }
})

test_that("zeros and a detector ceiling keep a level each, and the rest is shared evenly", {
  set.seed(2)
  cells <- data.frame(zeros = c(rep(0, 240), runif(60)), ceiling = c(runif(180), rep(1, 120)))
  expect_equal(level_sizes(discretize_cells(cells)), c(240, 30, 30, 90, 90, 120))
  for (method in methods) {
    expect_silent(sizes <- level_sizes(discretize_cells(cells, method)))
    expect_equal(sum(sizes > 0), 6)
  }
  many <- data.frame(zeros = c(rep(0, 80000), runif(20000)))
  expect_lt(max(abs(level_sizes(discretize_cells(many)) - c(80000, 10000, 10000))), 20)
})

test_that("k-means finds the optimum, at any offset and scale", {
  set.seed(3)
  scatter <- function(x) sum((x - mean(x))^2)
  for (levels in rep(2:4, 3)) {
    x <- sample(rlnorm(12), 40, replace = TRUE)
    levelled <- discretize_cells(data.frame(x, x + 1e9, x * 1e300), "kmeans", levels)
    found <- vapply(levelled, function(level) sum(tapply(x, level, scatter)), 0)
    expect_equal(unname(found), rep(least_cost(x, levels, scatter), 3))
  }
})

test_that("levels follow the cuts and are never empty, whatever the ties", {
  set.seed(4)
  for (trial in 1:40) {
    n <- sample(c(1:6, 30, 600), 1)
    levels <- sample(2:6, 1)
    cells <- as.data.frame(replicate(3, simplify = FALSE, {
      pool <- c(NA, rnorm(sample(c(1:8, 200), 1)))
      c(pool[2], sample(pool, n - 1, replace = TRUE, prob = rexp(length(pool))^3))
    }), col.names = c("a", "b", "c"))
    for (method in methods) {
      levelled <- suppressMessages(discretize_cells(cells, method, levels))
      expected <- Map(findInterval, cells, attr(levelled, "cuts"), left.open = TRUE)
      expect_identical(lapply(levelled, as.integer), lapply(expected, `+`, 1L))
      expect_gt(min(level_sizes(levelled)), 0)
      if (method != "interval") {
        distinct <- vapply(cells, function(x) length(unique(na.omit(x))), 0)
        expect_equal(vapply(levelled, nlevels, 0), pmin(distinct, levels))
      }
    }
  }
})

test_that("rank methods ignore the scale, and no method depends on threads", {
  cells <- round(hartemink_cells(601, 5), 1) + 1
  codes <- function(...) lapply(suppressMessages(discretize_cells(...)), as.integer)
  for (method in methods[1:2]) expect_identical(codes(log(cells), method), codes(cells, method))
  for (method in methods) {
    serial <- codes(cells, method, threads = 1)
    expect_identical(codes(cells, method, threads = many_threads(7)), serial)
  }
})

test_that("neighbouring doubles get levels and labels of their own", {
  cells <- data.frame(a = 1 + 0:2 * .Machine$double.eps)
  for (method in methods[1:3]) {
    level <- discretize_cells(cells, method)$a
    expect_identical(as.integer(level), 1:3)
    expect_length(unique(levels(level)), 3)
  }
})

test_that("lost levels are reported by column", {
  cells <- data.frame(fine = 1:6, `{two}` = c(0, 1), flat = 5, none = NA_real_, check.names = FALSE)
  for (method in methods) {
    expect_message(discretize_cells(cells, method), "\\{two\\} \\(2\\), flat \\(1\\).*none \\(1\\)")
  }
  expect_message(discretize_cells(data.frame(gap = c(1:5, 100)), "interval"), "gap \\(2\\)")
})

test_that("other columns, names and row names pass through", {
  cells <- data.frame(
    donor = letters[1:6], `p44/42` = 6:1, day = as.Date("2020-01-01") + 0:5,
    row.names = LETTERS[1:6], check.names = FALSE
  )
  levelled <- discretize_cells(cells)
  expect_identical(levelled[c("donor", "day")], cells[c("donor", "day")])
  expect_s3_class(levelled$`p44/42`, "ordered")
  expect_identical(as.integer(levelled$`p44/42`), rep(3:1, each = 2))
})

test_that("given cut points are used as they are", {
  cells <- data.frame(a = c(1, 2, 3, NA), b = c(0, 0, 9, 9))
  expect_identical(
    discretize_cells(cells, c(2, 5))$a,
    cut(cells$a, c(-Inf, 2, 5, Inf), c("(-Inf,2]", "(2,5]", "(5,Inf]"), ordered_result = TRUE)
  )
  levelled <- discretize_cells(cells, levels = 2)
  expect_identical(discretize_cells(cells, rev(attr(levelled, "cuts"))), levelled)
  expect_identical(discretize_cells(cells["b"], attr(levelled, "cuts"))$b, levelled$b)
})

test_that("bad input is refused by name", {
  cells <- data.frame(erk = 1:9, akt = 9:1)
  expect_error(discretize_cells(1:9), "data frame or a matrix")
  expect_error(discretize_cells(cells[0, ]), "no rows")
  expect_error(discretize_cells(data.frame(a = "1")), "no numeric column")
  expect_error(discretize_cells(cbind(cells, erk = 1)), "two columns named.*erk")
  expect_error(discretize_cells(log(cells - 1)), "erk.*infinite")
  expect_error(discretize_cells(data.frame(both = I(as.matrix(cells)))), "both.*matrix")
  expect_error(discretize_cells(cells, "median"), "method.*quantile")
  expect_error(discretize_cells(cells, levels = 65), "levels")
  expect_error(discretize_cells(cells, "hartemink", initial_bins = 2), "initial_bins")
  expect_error(discretize_cells(cells, initial_bins = 20), "only to")
  expect_error(discretize_cells(cells, c(2, 1)), "erk.*increasing")
  expect_error(discretize_cells(cells, list(1, 2)), "must name")
  expect_error(discretize_cells(cells, list(erk = 1)), "no cut points for.*akt")
  expect_error(discretize_cells(cells, list(erk = 1, Akt = 2)), "Did you mean.*akt")
  wide <- matrix(as.double(1:255), 255, 130)
  expect_error(discretize_cells(wide, "hartemink", initial_bins = 255), "2 GB")
})

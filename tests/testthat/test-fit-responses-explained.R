# Markers that are independent from cell to cell. Each agent shifts the markers that `shifts` names.
simulate_shifts <- function(shifts, seed, markers = letters[1:8], cell_count = 400) {
  set.seed(seed)
  shifts <- c(list(control = numeric()), shifts)
  do.call(rbind, lapply(names(shifts), function(condition) {
    means <- replace(setNames(numeric(length(markers)), markers), names(shifts[[condition]]),
      values = shifts[[condition]]
    )
    data.frame(condition, lapply(means, rnorm, n = cell_count))
  }))
}

fit_shifts <- function(cells, targets) {
  pdabc(cells, "condition", targets, reference = "control", seed = 1)
}

test_that("a response without any correlation gets a resolved arc that names its agent", {
  for (seed in 1:3) {
    cells <- simulate_shifts(list(ia = c(a = -2, c = -2), ib = c(b = -2, c = 2)), seed)
    arcs <- as.data.frame(fit_shifts(cells, inhibitors(c(ia = "a", ib = "b"))))
    arcs <- arcs[order(arcs$from), ]
    expect_identical(arc_labels(arcs), c("a -> c", "b -> c"))
    expect_identical(arcs$resolved, c(TRUE, TRUE))
    expect_equal(arcs$sign, c(1, -1))
    expect_identical(arcs$agent, c("ia", "ib"))
  }
})

test_that("an unmeasured target is the source of the responses to its agent", {
  for (seed in 1:3) {
    cells <- simulate_shifts(list(ia = c(a = -2), ix = c(b = -2, c = -2)), seed)
    targets <- cbind(inhibitors(c(ia = "a", ix = "x")), measured = c(TRUE, FALSE))
    expect_identical(arcs_in(fit_shifts(cells, targets)), c("x>b", "x>c"))
  }
})

test_that("markers whose agents move each other get an arc each way", {
  withr::local_pdf(NULL)
  for (seed in 1:3) {
    cells <- simulate_shifts(list(ia = c(a = -2, b = -2), ib = c(b = -2, a = 2)), seed)
    fit <- fit_shifts(cells, inhibitors(c(ia = "a", ib = "b")))
    expect_identical(arcs_in(fit), c("a>b", "b>a"))
    expect_true(is_dag(as.matrix(fit)))
    expect_silent(print(plot(fit)))
  }
})

test_that("a correlation that agents on both ends refute is no link, and is counted", {
  for (seed in 1:3) {
    cells <- simulate_shifts(list(ia = c(a = -2), ib = c(b = -2)), seed)
    cells[c("a", "b")] <- cells[c("a", "b")] + rnorm(nrow(cells))
    fit <- fit_shifts(cells, inhibitors(c(ia = "a", ib = "b")))
    expect_identical(links_in(fit), character())
    expect_match(notes_of(fit), "tested 1 link .*0 held up")
  }
})

test_that("the order of rows and of factor levels does not change the network", {
  for (seed in 1:3) {
    study <- simulate_signalling(8, cells = 300, seed = seed)
    fit_arcs <- function(cells) arcs_in(pdabc(cells, "condition", study$targets, seed = 1))
    expected <- fit_arcs(study$data)
    expect_gt(length(expected), 3)
    reversed <- study$data[rev(seq_len(nrow(study$data))), ]
    reversed$condition <- factor(reversed$condition, rev(unique(study$data$condition)))
    expect_identical(fit_arcs(reversed), expected)
  }
})

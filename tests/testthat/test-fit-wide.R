# Linear cells of `count` markers, in chains of four, as a matrix.
chained_cells <- function(n, count) {
  cells <- matrix(rnorm(n * count), n, dimnames = list(NULL, sprintf("m%03d", seq_len(count))))
  for (marker in which(seq_len(count) %% 4 != 1)) {
    cells[, marker] <- 0.6 * cells[, marker - 1] + 0.8 * cells[, marker]
  }
  cells
}
chained_links <- function(count) {
  ends <- which(seq_len(count) %% 4 != 1)
  sprintf("m%03d-m%03d", ends - 1, ends)
}

test_that("a wide pathway is found, whatever the threads and the CPU", {
  study <- simulate_signalling(120, cells = 300, inhibitors = 8, activators = 2, seed = 1)
  learn <- function(threads) {
    pdabc(study$data, "condition", study$targets, threads = threads, seed = 1)
  }
  fit <- learn(2)
  expect_gt(compare_networks(fit, study$network)$skeleton_f1, 0.9)
  arcs <- as.data.frame(fit)
  expect_gt(mean(arc_labels(arcs[arcs$resolved, ]) %in% arc_labels(study$network)), 0.9)
  withr::local_envvar(PDABC_KERNEL = "portable")
  expect_identical(learn(1)$pairs, fit$pairs)
})

test_that("size and state link nothing in a wide panel", {
  set.seed(1)
  nuisance <- cbind(rnorm(1500), rbinom(1500, 1, 0.4)) %*% rbind(0.6, rnorm(120))
  fit <- pdabc(exp(chained_cells(1500, 120) + nuisance), seed = 1)
  expect_lte(length(setdiff(links_in(fit), chained_links(120))), 3)
  expect_lte(length(setdiff(chained_links(120), links_in(fit))), 3)
})

test_that("a hub is not taken for a state", {
  set.seed(1)
  cells <- chained_cells(1500, 120)
  hub <- rnorm(1500)
  targets <- seq(4, 72, by = 4)
  cells[, targets] <- cells[, targets] + hub
  fit <- pdabc(cbind(cells, hub = hub + rnorm(1500, sd = 0.3)), seed = 1)
  expect_setequal(grep("hub", links_in(fit), value = TRUE), sprintf("hub-m%03d", targets))
})

test_that("a wide panel without links gives none", {
  for (seed in 1:3) {
    set.seed(seed)
    counts <- matrix(rpois(600 * 150, rexp(600) %o% rexp(150)), 600)
    expect_length(links_in(pdabc(counts, seed = seed)), 0)
  }
})

test_that("a parent that the screen misses still enters", {
  # Its close copies say all there is to say of each end, so the screen looks no further.
  set.seed(1)
  cells <- chained_cells(2000, 120)
  with_copies <- function(x, name) {
    copies <- x + matrix(rnorm(length(x) * 8, sd = 0.02), ncol = 8)
    `colnames<-`(cbind(x, copies), paste0(name, 0:8))
  }
  cause <- rnorm(2000)
  cells <- cbind(cells, with_copies(cause, "a"), with_copies(0.5 * cause + rnorm(2000), "b"))
  expect_length(grep("^a.-b.$", links_in(pdabc(cells, seed = 1))), 1)
})

test_that("a link that is all curve is found in a wide panel", {
  set.seed(1)
  cells <- chained_cells(1500, 120)
  fit <- pdabc(cbind(cells, bent = cells[, "m004"]^2 + rnorm(1500, sd = 0.5)), seed = 1)
  expect_true("bent-m004" %in% links_in(fit))
})

test_that("a screen's knock-outs resolve true arcs", {
  skip_if_not_installed("Matrix")
  is_true <- unlist(lapply(1:3, function(seed) {
    screen <- simulate_screen(200, 5000, knockouts = 15, seed = seed)
    fit <- pdabc(screen$data, screen$condition, screen$targets, seed = 1)
    expect_gt(compare_networks(fit, screen$network)$skeleton_f1, 0.6)
    arc_labels(subset(as.data.frame(fit), resolved)) %in% arc_labels(screen$network)
  }))
  expect_gt(length(is_true), 100)
  expect_gt(mean(is_true), 0.85)
})

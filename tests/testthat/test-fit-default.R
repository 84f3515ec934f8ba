# The snapshots pin the default. A change that moves them must keep the accuracy tests below.
pinned <- function(fit) {
  arcs <- as.data.frame(fit)
  arrow <- ifelse(arcs$resolved, "->", "--")
  lines <- sprintf("%s %s %s %.2f", arcs$from, arrow, arcs$to, arcs$strength)
  writeLines(sort(lines, method = "radix"))
}

default_fit <- function(study, seed = 1, ...) {
  pdabc(study$data, "condition", study$targets, ..., seed = seed)
}

mean_metric <- function(metric, simulate, seeds = 1:4) {
  mean(vapply(seeds, function(seed) {
    study <- simulate(seed)
    compare_networks(default_fit(study), study$network)[[metric]]
  }, 0))
}

test_that("the default gives the pinned networks", {
  expect_snapshot(pinned(default_fit(list(data = sachs, targets = sachs_targets))))
  expect_snapshot(pinned(default_fit(simulate_signalling(10, stimuli = 1, seed = 1))))
  expect_snapshot(pinned(default_fit(simulate_sem("Sim3", seed = 1))))
})

test_that("the default finds most links of the Sachs network, whatever the seed", {
  for (seed in 1:3) {
    fit <- pdabc(sachs, "condition", sachs_targets, seed = seed)
    metrics <- compare_networks(fit, sachs_network)
    expect_gte(metrics$skeleton_f1, 0.7)
    expect_gte(metrics$f1, 0.5)
  }
})

test_that("the default recovers simulated pathways and dense linear networks", {
  expect_gt(mean_metric("f1", function(seed) simulate_signalling(seed = seed), 1:8), 0.88)
  expect_gt(mean_metric("f1", function(seed) simulate_sem("Sim5", seed = seed)), 0.93)
})

test_that("levels blur a strong chain, yet its ends are not linked", {
  set.seed(1)
  cells <- as.data.frame(t(apply(matrix(rnorm(48000, sd = c(1, rep(0.4, 5))), 6), 2, cumsum)))
  fit <- pdabc(discretize_cells(cells), score = "k2", seed = 1)
  expect_identical(links_in(fit), paste0("V", 1:5, "-V", 2:6))
})

# Simulates and fits four pathways, and pools their arcs with the truth about each.
judged_arcs <- function(...) {
  do.call(rbind, lapply(1:4, function(seed) {
    study <- simulate_signalling(10, cells = 600, inhibitors = 5, ..., seed = seed)
    study$data$size <- NULL
    arcs <- as.data.frame(default_fit(study))
    truth <- study$network
    arcs$is_true <- arc_labels(arcs) %in% arc_labels(truth)
    arcs$is_link <- arcs$is_true | paste(arcs$to, "->", arcs$from) %in% arc_labels(truth)
    cbind(arcs, share = 1 / (4 * nrow(truth)))
  }))
}

test_that("with feedback, hidden kinases, counting noise or size, what is resolved is right", {
  settings <- list(list(feedback = 2), list(hidden = 2), list(counts = 10), list(size = 0.3))
  arcs <- do.call(rbind, lapply(settings, function(setting) do.call(judged_arcs, setting)))
  expect_gt(mean(arcs$is_true[arcs$resolved]), 0.9)
  expect_gt(sum(arcs$share[arcs$resolved & arcs$is_true]) / length(settings), 1 / 3)
  expect_gt(mean(arcs$is_link[arcs$strength >= 0.9]), 0.9)
  expect_identical(arcs$resolved, arcs$direction >= 0.85)
  expect_identical(arcs$resolved, arcs$evidence != "none")
})

test_that("the default keeps its accuracy on Orton's pathway, feedback included", {
  cells <- read.csv(public_data("orton", "orton.csv.gz"))
  cells <- cells[c("condition", grep("Active$", names(cells), value = TRUE))]
  fit <- pdabc(cells, "condition", public_data("orton", "targets.csv"), seed = 1)
  truth <- read.csv(public_data("orton", "truth.csv"))[c("from", "to")]
  expect_gte(compare_networks(fit, truth)$f1, 0.85)
  expect_true(any(as.data.frame(fit)$feedback))
})

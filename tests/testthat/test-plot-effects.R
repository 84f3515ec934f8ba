as_result <- function(class, ...) structure(data.frame(...), class = c(class, "data.frame"))

drawn_points <- function(figure) {
  withr::local_pdf(NULL)
  expect_silent(print(figure))
  is_points <- vapply(figure$layers, function(layer) inherits(layer$geom, "GeomPoint"), NA)
  ggplot2::layer_data(figure, which(is_points))
}

test_that("link effects are a forest over donors, or networks over conditions", {
  effect <- c(0.5, 0.6, NA, 0, -0.4, 0.05)
  effects <- as_result(
    "pdabc_link_effects",
    from = rep(c("raf", "mek"), each = 3), to = rep(c("mek", "erk"), each = 3), donor = c(2, 10, 1),
    effect, lower = effect - 0.1, upper = effect + 0.1, active = abs(effect) > 0.1, differs = FALSE
  )
  points <- drawn_points(plot(effects))
  expect_equal(points$x, effect[-3])
  expect_identical(points$fill == "white", abs(effect[-3]) < 0.1)
  expect_equal(drawn_points(plot(effects, from = "erk", to = "mek"))$x, effect[4:6])
  expect_error(plot(effects, from = "raf", to = "erk"), "no link between")
  expect_error(plot(effects, from = "Raf"), "Did you mean \"raf\"")
  expect_error(plot(effects[0, ]), "with rows")

  names(effects)[3] <- "condition"
  arcs <- plot(effects)$layers[[1]]$data
  expect_identical(
    paste(arcs$panel, arcs$from, arcs$kind),
    c("2 raf positive", "10 raf positive", "10 mek negative")
  )
  effects$active <- FALSE
  withr::local_pdf(NULL)
  expect_silent(print(plot(effects)))
})

test_that("a prediction is solid where its interval leaves out zero", {
  prediction <- as_result(
    "pdabc_prediction",
    group = c("B", "T"), condition = "u", marker = "erk", shift = -1, lower = -2, upper = c(-0.5, 0)
  )
  points <- drawn_points(plot(prediction))
  expect_identical(points$fill == "white", c(FALSE, TRUE))
  expect_equal(as.integer(points$PANEL), 1:2)
})

test_that("a validation shows the network beside its baselines", {
  validation <- as_result(
    "pdabc_validation",
    condition = c("u", "u", "v", "v"), marker = c("a", "b"), measured = c(-1, 1, -1, 1),
    predicted = c(-0.5, 0.5, -0.5, 0.5), lower = -2, upper = 2, covariance = c(1, -1, 1, -1)
  )
  figure <- plot(validation)
  expect_equal(drawn_points(figure)$y, c(validation$predicted, validation$covariance))
  expect_identical(
    levels(figure$data$title),
    c("Network: r = 1.00, error 0.50", "Plain covariance: r = -1.00, error 2.00")
  )
  expect_match(figure$labels$caption, "no change has an error of 1.00")
  validation$covariance <- NA_real_
  expect_identical(nrow(drawn_points(plot(validation))), 4L)
})

test_that("a difference network colours only what was shown to differ", {
  withr::local_seed(2)
  cells <- simulate_cohort(c(10, 10), effect = -0.6, cells = function(treated) 200)
  found <- differential_network(cells, "arm", "donor", permutations = 999)
  arcs <- plot(found)$layers[[1]]$data
  expect_identical(paste(arcs$from, arcs$to)[arcs$kind == "weaker"], "a b")
  expect_identical(sum(arcs$kind != "no difference shown"), 1L)
  expect_identical(levels(arcs$panel), "treated against control")
  expect_equal(drawn_points(plot(found, "intervals", top = 4))$x, found$difference[1:4])

  one <- suppressWarnings(differential_network(cells[cells$donor %in% c("D1", "D20"), -1], "arm"))
  expect_match(as.character(plot(one)$layers[[1]]$data$kind), "not shown to differ|no difference")
  expect_match(plot(one)$labels$caption, "No link was shown to differ")
  expect_identical(nrow(drawn_points(plot(one, "intervals"))), 6L)

  cells$arm[cells$donor %in% paste0("D", 1:5)] <- "placebo"
  three <- differential_network(cells, "arm", "donor", permutations = 999)
  expect_identical(nlevels(drawn_points(plot(three, "intervals"))$PANEL), 3L)
})

test_that("the differences that an earlier release stored are drawn", {
  stored <- readRDS(test_path("fixtures", "results-0.1.0.rds"))$results$differences
  expect_equal(drawn_points(plot(stored, "intervals"))$x, stored$difference)
  withr::local_pdf(NULL)
  expect_silent(print(plot(stored)))
})

test_that("what a fit answers is drawn as it comes", {
  sim <- simulate_signalling(markers = 6, inhibitors = 2, activators = 0, seed = 1)
  learn <- function(how) how(sim$data, "condition", sim$targets, seed = 1, threads = 1)
  fit <- learn(pdabc)
  effects <- link_effects(fit)
  expect_identical(nrow(plot(effects)$layers[[1]]$data), sum(effects$active))
  prediction <- predict(fit, fit$nodes[1:2])
  expect_equal(drawn_points(plot(prediction))$x, prediction$shift)
  for (response in list(prediction, condition_effects(fit))) {
    expect_equal(plot(fit, response = response)$layers[[2]]$data$fill, response$shift)
  }
  validation <- learn(validate_network)
  expect_equal(drawn_points(plot(validation))$x, rep(validation$measured, 3))
})

test_that("link effects in many conditions are a heat map of those that differ", {
  effect <- c(rep(0.5, 6), 0.4, 0.4, 0.4, 0.4, 0.4, -0.2)
  effects <- as_result(
    "pdabc_link_effects",
    from = rep(c("raf", "mek"), each = 6), to = rep(c("mek", "erk"), each = 6),
    condition = letters[1:6], effect, lower = effect - 0.1, upper = effect + 0.1, active = TRUE,
    differs = effect < 0
  )
  figure <- plot(effects)
  expect_identical(unique(figure$data$row), "mek - erk (0.40)")
  expect_equal(figure$data$deviation, c(0, 0, 0, 0, 0, -0.6))
  expect_identical(figure$data$label, c(rep("", 5), "-0.20"))
  expect_match(figure$labels$caption, "1 of 2")
  effects$differs <- NA
  expect_match(plot(effects)$labels$caption, "0 of 2")
  withr::local_pdf(NULL)
  expect_silent(print(plot(effects)))
})

test_that("wrapping keeps a label's characters, in lines of the given width", {
  withr::local_seed(1)
  alphabet <- c(letters, " ", "_", "+", "\u03ba")
  labels <- replicate(200, paste(sample(alphabet, sample(90, 1), TRUE), collapse = ""))
  wrapped <- wrap_labels(labels, 20)
  expect_lte(max(nchar(unlist(strsplit(wrapped, "\n")))), 20)
  expect_identical(gsub("\\s", "", wrapped), gsub("\\s", "", labels))
})

test_that("a legend of long labels fits a figure of 7 inches", {
  withr::local_pdf(NULL)
  for (repeats in c(1, 2, 8)) {
    validation <- as_result(
      "pdabc_validation",
      condition = paste0(strrep("trametinib ", repeats), 1:8), marker = "a", measured = 1:8,
      predicted = 8:1, lower = 0, upper = 9, covariance = 1:8
    )
    table <- ggplot2::ggplotGrob(plot(validation))
    legends <- Filter(
      function(grob) inherits(grob, "gtable"), table$grobs[grep("guide-box", table$layout$name)]
    )
    expect_lt(grid::convertWidth(sum(legends[[1]]$widths), "in", TRUE), 6.5)
  }
})

test_that("shortened labels keep their ends, and stay distinct", {
  name <- strrep("trametinib", 5)
  labels <- c("DMSO", paste(name, "at", c(1, 10, 1)), paste0(name, c("A", "B"), name))
  shortened <- shorten_labels(labels, 20)
  expect_identical(shortened[2:4], paste0("trametini...", c("nib at 1", "ib at 10", "nib at 1")))
  expect_identical(shortened[c(1, 5, 6)], labels[c(1, 5, 6)])
})

sim <- simulate_signalling(4, 60,
  inhibitors = 1, activators = 1, stimuli = 1, crossed = TRUE, doses = c(1, 10, 100),
  cell_types = 2, seed = 1
)
columns <- c("stimulus", "condition")
fit <- pdabc(sim$data, columns, sim$targets, "pooled", context = "cell_type", seed = 1)
fits <- pdabc(sim$data, columns, sim$targets, "pooled", by = "cell_type", seed = 1)

count_panels <- function(figure) {
  withr::local_pdf(NULL)
  expect_silent(print(figure))
  nrow(ggplot2::ggplot_build(figure)$layout$layout)
}

test_that("the heat map has a tile for each response and a panel for each context or group", {
  for (effects in list(condition_effects(fit), condition_effects(fits))) {
    figure <- plot(effects)
    expect_identical(count_panels(figure), 2L)
    expect_identical(figure$data$shift, effects$shift)
    expect_identical(nrow(figure$layers[[2]]$data), sum(effects$kind != "none"))
  }
})

test_that("curves pass near the shifts that they were fitted to", {
  activator <- sim$targets[2, ]
  for (x in list(fit, fits)) {
    curves <- fit_dose_response(x)
    figure <- plot(subset(curves, agent == activator$condition & marker == activator$target))
    expect_identical(count_panels(figure), 1L)
    expect_identical(nrow(figure$data), 12L)
    fitted <- figure$layers[[4]]$data
    measured <- figure$data$shift[figure$data$dose == 100]
    expect_equal(fitted$shift[fitted$dose > 99.9], measured, tolerance = 0.2)
    expect_identical(count_panels(plot(condition_effects(x), "curves")), 8L)
  }
})

test_that("subsets are drawn, or refused with the reason", {
  effects <- condition_effects(fit)
  curves <- fit_dose_response(fit)
  figures <- list(
    plot(effects[1, ]), plot(subset(effects, kind == "none")),
    plot(effects[nrow(effects), ], "curves"), plot(subset(curves, !is_responsive)),
    plot(fit, response = subset(effects, dose == 100))
  )
  for (figure in figures) expect_gt(count_panels(figure), 0)
  expect_output(print(curves[1:2, c("agent", "ec50")]), "ec50")
  expect_error(plot(effects[0, ]), "with rows")
  expect_error(plot(effects[c("condition", "marker", "shift", "kind")]), "several shifts")
  expect_error(plot(curves[c("agent", "ec50")]), "the columns")
  expect_error(plot(subset(effects, dose == 0), "curves"), "no shift at a positive dose")
})

test_that("a large table is cut to its strongest responses", {
  effects <- expand.grid(marker = paste0("m", 1:70), condition = paste0("c", 1:90), shift = 0)
  effects$kind <- "none"
  effects[nrow(effects), c("shift", "kind")] <- list(2, "direct")
  tiles <- draw_response_heatmap(effects)$data
  expect_identical(c(nrow(tiles), max(tiles$shift)), c(80 * 60, 2))
})

test_that("plot_arc() has a panel and a trend for each treatment and group", {
  figure <- plot_arc(fit, "M1", "M2", cells = sim$data)
  expect_identical(count_panels(figure), 14L)
  expect_setequal(figure$data$condition, unique(plot_arc(fit, "M1", "M2")$data$condition))
  expect_identical(count_panels(plot_arc(fits)), 28L)
  expect_identical(count_panels(plot_arc(fits, cells = split(sim$data, sim$data$cell_type))), 28L)
  expect_error(plot_arc(fits, cells = sim$data), "list with the names")

  cells <- chain_cells()
  trend <- plot_arc(pdabc(cells, method = "pooled", seed = 1), "a", "b", cells = cells)$layers[[3]]
  expect_equal(trend$data$y, trend$data$x, tolerance = 0.15)
})

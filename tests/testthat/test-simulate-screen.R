skip_if_not_installed("Matrix")

test_that("a screen's knock-outs lower their genes, and move their targets as the arcs say", {
  screen <- simulate_screen(60, 4000, 6, c(150, 200), counts = 5, seed = 1)
  expect_identical(screen, simulate_screen(60, 4000, 6, c(150, 200), counts = 5, seed = 1))
  expect_true(igraph::is_dag(igraph::graph_from_data_frame(screen$network)))
  expect_true(all(table(screen$condition)[-1] %in% 150:200))
  means <- rowsum(as.matrix(screen$data), screen$condition) / tabulate(screen$condition)
  change <- log(sweep(means, 2, means["non-targeting", ], "/"))
  expect_true(all(change[as.matrix(screen$targets[1:2])] < log(0.6)))
  arcs <- screen$network[screen$network$from %in% screen$targets$target, ]
  expect_gt(mean(sign(change[cbind(arcs$from, arcs$to)]) == -arcs$sign), 0.9)
})

test_that("a screen is sparse, and its sizes are checked", {
  expect_lt(mean(as.matrix(simulate_screen(cells = 500, knockouts = 0, seed = 1)$data) > 0), 0.35)
  expect_error(simulate_screen(cells = 500), "leave no controls")
  expect_error(simulate_screen(cells_per_knockout = 100), "two whole numbers")
  expect_error(simulate_screen(genes = 10000, cells = 1e6), "billion")
})

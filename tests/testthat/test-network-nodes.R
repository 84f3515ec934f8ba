sim <- simulate_signalling(4, 200, inhibitors = 1, unmeasured = 2, seed = 1)
learned <- pdabc(sim$data, "condition", sim$targets, seed = 1)
learned$pairs <- learned$pairs[learned$pairs$from %in% learned$nodes, ]
looped <- add_resolved_arcs(learned, c("M1>M2", "M2>M1"), feedback = c(FALSE, TRUE))
fit <- add_resolved_arcs(looped, c("K1>M1", "K1>M3"), agent = "=1+<b>")
graph_nodes <- c(fit$nodes, "K1")

test_that("tables list an unmeasured target's outgoing arcs, and matrices leave it out", {
  expect_true(all(c("K1>M1", "M1>M2", "M2>M1") %in% arcs_in(fit)))
  pairs <- as.data.frame(fit, all = TRUE)
  expect_identical(nrow(pairs), 4L * 3L + 4L)
  expect_setequal(pairs$to, fit$nodes)
  expect_identical(as.matrix(fit), as.matrix(looped))
  expect_identical(as_bn_strength(fit), as_bn_strength(looped))
  expect_identical(subset(summary(fit)$nodes, node == "K1")$outgoing, 2L)
  expect_output(print(fit), "5 nodes.*K1 --> M1.*intervention: =1.*Not measured: K1")
  expect_output(print(summary(fit)), "Not measured: K1")
})

test_that("checks, effects and scores hold with unmeasured targets and two-way arcs", {
  checks <- check_network(fit)
  expect_identical(checks$verdict[checks$from == "K1"], rep("shifts only", 2))
  expect_false("K1" %in% link_effects(fit)$from)
  effects <- subset(condition_effects(fit), condition == "inhibit_K1" & marker %in% c("M1", "M3"))
  expect_true(all(effects$kind %in% c("passed on", "none")))
  fit$pairs <- fit$pairs[fit$pairs$from == "K1" | fit$pairs$to == "M2" & fit$pairs$from == "M1", ]
  score <- function(network) score_network(network, sim$data, "gaussian", "condition", sim$targets)
  expect_identical(score(fit), score(arc_frame("M1>M2")))
})

test_that("an unmeasured target is compared only if the other network names it", {
  markers_only <- arc_frame("M1>M2")
  expect_identical(compare_networks(fit, markers_only), compare_networks(looped, markers_only))
  expect_identical(evaluate_ranking(fit, markers_only), evaluate_ranking(looped, markers_only))
  truth <- arc_frame("K1>M1", "K2>M1", "M1>M2")
  expect_identical(unlist(compare_networks(fit, truth)[c("tp", "fn")]), c(tp = 2L, fn = 1L))
  expect_identical(unlist(compare_networks(truth, fit)[c("tp", "fp")]), c(tp = 2L, fp = 1L))
  expect_identical(compare_networks(fit, fit)$tp, nrow(as.data.frame(fit)))
  expect_equal(unlist(evaluate_ranking(fit, truth)[4:5]), c(known = 3, pairs = 20))
})

test_that("exports hold the unmeasured target, marked as such", {
  graph <- igraph::as.igraph(fit)
  expect_identical(igraph::V(graph)$measured, graph_nodes != "K1")
  expect_identical(igraph::V(graph)["K1"]$perturbation, "inhibited")
  write_lines <- function(x, extension) {
    readLines(write_network(x, withr::local_tempfile(fileext = extension)))
  }
  for (x in list(fit, new_network_list(list(a = fit, b = looped)))) {
    expect_match(write_lines(x, ".sif"), "^K1\t.*activates\tM1$", all = FALSE)
    expect_match(write_lines(x, ".dot"), "label=\"K1\", fillcolor=\"#CCCCCC\"", all = FALSE)
    expect_match(write_lines(x, ".graphml"), "=1+&lt;b&gt;", fixed = TRUE, all = FALSE)
    expect_no_match(write_lines(x, ".csv"), "\"=1", fixed = TRUE)
  }
  path <- write_network(fit, withr::local_tempfile(fileext = ".csv"))
  expect_identical(compare_networks(fit, path)$fn, 0L)
})

test_that("figures and the report draw the unmeasured target", {
  withr::local_pdf(NULL)
  figures <- list(
    plot(fit), plot(looped, layout = fit), plot(fit, response = condition_effects(fit)),
    plot_strength(fit), plot_arc(fit), plot_comparison(fit, sim$network)
  )
  for (figure in figures) expect_silent(print(figure))
  nodes <- figures[[1]]$layers[[2]]$data
  expect_identical(nodes$name[nodes$fill == "unmeasured"], "K1")
  expect_error(plot_arc(fit, "K1", "M1"), "\"K1\" was not measured")

  view <- build_report(list(fit), list(NULL))$views[[1]]
  expect_identical(view$nodes$name, graph_nodes)
  expect_identical(view$nodes$name[!view$nodes$isMeasured], "K1")
  expect_false(anyNA(view$nodes$x))
  expect_match(unlist(view$links$facts), "K1 is not in the panel", all = FALSE)
})

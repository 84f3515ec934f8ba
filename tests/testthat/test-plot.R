local_page <- function(frame = parent.frame()) withr::local_pdf(NULL, .local_envir = frame)

# The boxes and routes of a network plot on a page of 450 points square.
placed <- function(plot) {
  local_page()
  scene <- fit_scene(plot$layers[[1]]$geom_params$scene, c(450, 450))
  c(scene, list(routes = arc_routes(scene, seq_along(scene$from))))
}

# For each point, the box that holds it once boxes have grown by `margin`, or 0.
box_at <- function(scene, points, margin) {
  inside <- abs(outer(scene$nodes$x, points[, 1], "-")) < scene$nodes$half_width + margin &
    abs(outer(scene$nodes$y, points[, 2], "-")) < scene$half_height + margin
  colSums(inside * seq_len(nrow(inside)))
}

test_that("causes lie above their effects", {
  withr::local_seed(1)
  fit <- random_network(15, 50)
  fit$pairs$selected <- fit$pairs$from < fit$pairs$to
  scene <- placed(plot(fit))
  expect_true(all(scene$nodes$y[scene$from] > scene$nodes$y[scene$to]))
})

test_that("only resolved arcs set the layers", {
  withr::local_seed(4)
  fit <- random_network(15, 22, resolved = FALSE)
  expect_identical(placed(plot(fit))$nodes, placed(plot(fit, layout = "force"))$nodes)
  expect_match(plot(fit)$labels$caption, "No direction is resolved")
  expect_identical(unique(as.character(plot(fit)$layers[[1]]$data$kind)), arc_styles$kind[7])

  # The listed order of an unresolved link is arbitrary, so it must not show.
  fit$pairs$resolved[1:4] <- TRUE
  turned <- fit
  turned$pairs[-(1:4), c("from", "to")] <- fit$pairs[-(1:4), c("to", "from")]
  expect_equal(placed(plot(turned))$nodes, placed(plot(fit))$nodes)
})

test_that("feedback is dashed and curved, and leaves the cascade as it is", {
  loop <- network_from_arcs(c("a", "b", "c"), c("b", "c", "a"), strength = c(0.9, 0.8, 0.7))
  marked <- loop
  marked$pairs$feedback <- c(TRUE, FALSE, FALSE)
  for (case in list(list(loop, 3, 1:3), list(marked, 1, c(2, 3, 1)))) {
    figure <- plot(case[[1]])
    expect_equal(order(-placed(figure)$nodes$y), case[[3]])
    expect_equal(which(ggplot2::layer_data(figure, 1)$linetype != "solid"), case[[2]])
    expect_gt(abs(placed(figure)$bend[case[[2]]]), 0.15)
  }
})

test_that("an inhibition closes a loop, however strong it is", {
  for (inhibiting in 1:3) {
    loop <- network_from_arcs(c("a", "b", "c"), c("b", "c", "a"), strength = c(1, 0.6, 0.2))
    loop$pairs$sign <- replace(c(1, 1, 1), inhibiting, -1)
    expect_identical(which(figure_arcs(loop)$feedback), inhibiting)
  }
})

test_that("only arcs on a loop are called feedback, and the rest have none", {
  withr::local_seed(5)
  for (run in 1:30) {
    arcs <- figure_arcs(random_network(12, 22))
    graph <- igraph::graph_from_data_frame(arcs)
    back <- igraph::distances(graph, mode = "out", weights = NA)[cbind(arcs$to, arcs$from)]
    expect_true(all(is.finite(back[arcs$feedback])))
    expect_true(igraph::is_dag(igraph::delete_edges(graph, which(arcs$feedback))))
  }
})

test_that("width is the effect where there is one", {
  fit <- small_network()
  fit$pairs$effect <- c(0.2, -0.7, NA, 0, 0)
  expect_identical(order(-ggplot2::layer_data(plot(fit), 1)$linewidth), c(2L, 1L, 3L))
})

test_that("a list of networks is drawn side by side on one layout", {
  local_page()
  fits <- new_network_list(list(
    T = small_network(), B = chain_network(c("mek", "raf", "new")), none = arcless_network()
  ))
  figure <- plot(fits)
  nodes <- ggplot2::layer_data(figure, 2)
  expect_equal(as.vector(table(nodes$PANEL)), c(5, 3, 3))
  expect_identical(nrow(unique(nodes[c("node", "x", "y")])), 9L)
  expect_equal(as.vector(table(ggplot2::layer_data(figure, 1)$PANEL)), c(3, 2, 0))
  expect_silent(print(figure))
  expect_silent(print(plot(fits, nodes = c("raf", "mek"))))
  expect_error(plot(fits[0]), "empty list")
})

test_that("a response colours the nodes, in a panel for each condition", {
  local_page()
  response <- data.frame(
    condition = c("u", "u", "u", "v"), marker = c("erk", "mek", "raf", "raf"),
    shift = c(-2, 0, 2, 0), kind = c("passed on", "target", "upstream", "none"),
    lower = c(-5, -1, 1, 0), upper = c(1, 1, 3, 0)
  )
  figure <- plot(small_network(), response = response)
  nodes <- ggplot2::layer_data(figure, 2)
  expect_identical(nodes$fill[c(3:1, 6:7)], c(shift_fills, "#FFFFFF", "grey80"))
  expect_identical(nodes$border[1:3], c("plain", "heavy", "dashed"))
  expect_silent(print(figure))
  fits <- new_network_list(list(B = small_network(), T = chain_network(c("raf", "erk"))))
  both <- plot(fits, response = cbind(response, group = c("B", "B", "B", "T")))
  expect_identical(as.character(both$layers[[2]]$data$panel), rep(c("B: u", "T: v"), c(5, 2)))
  expect_error(plot(fits, response = response), "columns group")
  expect_error(plot(fits[[1]], response = response[c(1, 1), ]), "one numeric")
  expect_error(plot(fits[[2]], response = response), "no such marker")
})

test_that("boxes are legible and apart, and each arc joins its own two, cycles or not", {
  withr::local_seed(2)
  for (size in list(c(2, 2), c(11, 20), c(40, 55))) {
    fit <- random_network(size[1], size[2])
    for (layout in c("force", "layered")) {
      scene <- placed(plot(fit, layout = layout, nodes = fit$nodes))
      expect_gt(scene$font_size, 4.5)
      corners <- cbind(scene$nodes$x + scene$nodes$half_width, scene$nodes$y + scene$half_height)
      expect_equal(box_at(scene, corners, 0.1), seq_len(size[1]))
      ends <- function(pick) t(vapply(scene$routes, function(route) pick(route, 1), numeric(2)))
      expect_equal(box_at(scene, ends(head), 0.1), scene$from)
      expect_equal(box_at(scene, ends(tail), 0.1), scene$to)
    }
    behind <- vapply(scene$routes, function(route) any(box_at(scene, route, -0.1) > 0), NA)
    expect_lt(mean(behind), 0.1)
  }
})

test_that("width, colour, head and fill show strength, sign, resolution and targets", {
  fit <- small_network(targets = data.frame(condition = "u", target = "mek", effect = "inhibit"))
  arcs <- ggplot2::layer_data(plot(fit), 1)
  expect_identical(order(-arcs$linewidth), 1:3)
  expect_identical(arcs$colour, arc_styles$colour[c(1, 2, 7)])
  expect_identical(ggplot2::layer_data(plot(fit), 2)$fill != "#FFFFFF", fit$nodes == "mek")

  local_page()
  panel <- ggplot2::layer_grob(plot(fit), 1)[[1]]
  corners <- panel$draw(c(400, 400))[[2]]$id.lengths
  expect_identical(unname(corners), c(3L, 4L, 1L))
})

test_that("unusual networks draw without complaint", {
  local_page()
  networks <- list(
    arcless_network(), chain_network(odd_node_names[-5]), chain_network(c("a", "a", "b")),
    network_from_arcs(c("a", "b", "c"), c("b", "a", "d"), resolved = FALSE, sign = NA)
  )
  for (fit in networks) {
    expect_silent(print(plot(fit)))
    expect_silent(print(plot_strength(fit)))
  }
  expect_silent(print(plot(arcless_network(), layout = "force", nodes = "a")))
  expect_silent(print(plot_comparison(arcless_network(), arcless_network())))
})

test_that("a layout is repeatable, leaves the random numbers alone, and can be given", {
  fit <- small_network()
  withr::local_seed(3)
  before <- .Random.seed
  expect_identical(placed(plot(fit))$nodes, placed(plot(fit))$nodes)
  expect_identical(.Random.seed, before)
  places <- matrix(c(1:5, 5:1), 5, dimnames = list(rev(fit$nodes), NULL))
  expect_identical(order(placed(plot(fit, layout = places))$nodes$x), 5:1)
  other <- chain_network(rev(fit$nodes))
  expect_equal(cor(placed(plot(other, layout = fit))$nodes$y, rev(placed(plot(fit))$nodes$y)), 1)
  expect_error(plot(fit, layout = places[-1, ]), "no row named \"jnk\"")
  expect_error(plot(fit, layout = "round"), "`layout` must be")
  expect_error(plot(chain_network(paste(1:2001)), nodes = paste(1:2001)), "up to 2000 nodes")
  expect_error(plot(fit, nodes = "Raf"), "Did you mean \"raf\"")
})

test_that("the comparison sorts arcs as the metrics do", {
  truth <- data.frame(from = c("raf", "erk", "jnk"), to = c("mek", "mek", "akt"))
  arcs <- plot_comparison(small_network(), truth)$layers[[1]]$data
  expect_identical(
    paste(arcs$from, arcs$to, arcs$kind),
    c("raf mek correct (1)", "mek erk reversed (1)", "erk akt extra (1)", "jnk akt missing (1)")
  )
})

test_that("the heat map has every pair, with dots on the arcs", {
  plot <- plot_strength(small_network())
  expect_identical(nrow(ggplot2::layer_data(plot, 1)), 20L)
  dots <- ggplot2::layer_data(plot, 2)
  expect_equal(as.numeric(c(dots$x, dots$y, dots$shape)), c(2, 3, 4, 5, 4, 3, 19, 19, 1))
})

test_that("colonies' scores are drawn on one level only if they are comparable", {
  trace <- data.frame(colony = c(1, 1, 2, 2), iteration = 1:2, score = c(-9, -7, -105, -100))
  fit <- small_network(trace = trace)
  expect_equal(ggplot2::layer_data(plot_convergence(fit))$y, c(-2, 0, -5, 0))
  fit$method <- "pooled"
  expect_equal(ggplot2::layer_data(plot_convergence(fit))$y, trace$score)
  expect_error(plot_convergence(small_network()), "holds no record of a search")
})

test_that("an arc's cells are drawn by condition, on a scale that suits each marker", {
  local_page()
  values <- data.frame(raf = c(NA, 2:100), mek = c(-3, 0, 1.1^(1:98)), erk = gl(2, 50))
  fit <- small_network(
    cells = list(values = values, condition = gl(2, 50, labels = c("none", "u")), stratum = NULL),
    targets = data.frame(condition = "u", target = "mek", effect = "inhibit")
  )
  cells <- plot_arc(fit)$data
  expect_equal(cells$x, 2:100)
  expect_lt(max(cells$y), 12)
  expect_false(is.unsorted(cells$y))
  expect_identical(levels(cells$condition), c("none", "u\n(mek inhibited)"))
  expect_equal(plot_arc(fit, scale = "linear")$data$y, values$mek[-1])
  expect_equal(round(plot_arc(fit, "mek", "erk")$data$y), rep(1:2, each = 50))
  fit$cells$stratum <- gl(4, 1, 100)
  expect_length(unique(ggplot2::layer_data(plot_arc(fit), 2)$colour), 4)
  expect_silent(print(plot_arc(fit, "erk", "mek")))
  expect_error(plot_arc(fit, "raf", "Mek"), "Did you mean \"mek\"")
  expect_error(plot_arc(fit, "raf"), "`to` must be")
  expect_error(plot_arc(small_network()), "holds no cells")
})

test_that("a wide network is drawn by its strongest links, and is too wide for a report", {
  nodes <- paste0("g", 1:3000)
  pairs <- data.frame(
    from = nodes[-3000], to = nodes[-1], strength = seq(0.5, 1, length.out = 2999), direction = 1,
    resolved = TRUE, sign = 1, selected = TRUE
  )
  wide <- new_network(nodes, pairs, "consensus", list(), 1)
  expect_setequal(part_of_figure(network_figure(list(wide)), NULL)$nodes$name, tail(nodes, 60))
  expect_match(plot(wide)$labels$caption, "60 of 3,000 nodes")
  expect_error(plot(wide, nodes = nodes), "up to 2000 nodes")
  expect_error(plot_strength(wide), "up to 1000 nodes")
  expect_identical(nrow(plot_strength(wide, nodes[1:3])$data), 6L)
  expect_error(write_network(wide, tempfile(fileext = ".html")), "GraphML or CSV")
})

test_that("only a wide network loses its isolated nodes, and the caption counts them", {
  make_network <- function(count) network_from_arcs("g1", "g2", nodes = paste0("g", seq_len(count)))
  list_drawn_nodes <- function(figure) figure$layers[[2]]$data$name
  expect_length(list_drawn_nodes(plot(make_network(30))), 30)
  wide <- make_network(200)
  expect_identical(list_drawn_nodes(plot(wide)), c("g1", "g2"))
  expect_match(plot(wide)$labels$caption, "198 nodes without a link")
  expect_length(list_drawn_nodes(plot(wide, nodes = wide$nodes[1:40])), 40)
  wide$pairs$selected <- FALSE
  expect_length(list_drawn_nodes(plot(wide)), 200)
})

test_that("two opposite arcs both avoid a row of boxes on one side, and stay apart", {
  positions <- cbind(c(0, 0, -3, -6), c(0, 12, 6, 6))
  widths <- rep(1.5, 4)
  bends <- arc_bends(positions, widths, 1:2, 2:1, c(TRUE, FALSE), 2:1)
  expect_identical(boxes_passed(positions, widths, 1:2, 2:1, bends), c(0, 0))
  expect_gt(abs(sum(bends)), 0.2)
})

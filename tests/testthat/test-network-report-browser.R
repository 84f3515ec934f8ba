chromium <- local_browser(testthat::teardown_env())

# The links in the figure, the table and the panel.
list_links <- function(page, container) {
  as.integer(page$map_elements(paste(container, "[data-link]"), "element.dataset.link")) + 1L
}

list_markers <- function(page, filter = "") {
  page$map_elements(paste0("#figure [data-marker]", filter), "element.dataset.marker")
}

get_focus <- function(page) page$evaluate("document.activeElement.id")

# Whether all elements that match `inner` lie inside the one that matches `outer`.
is_contained <- function(page, inner, outer) {
  offsets <- sweep(page$get_bounds(inner), 2, page$get_bounds(outer)[1, ])
  all(offsets[, 1:2] > -1, offsets[, 3:4] < 1)
}

has_page_overflow <- function(page) {
  page$evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
}

test_that("a reader can select, pan, zoom and drag, offline", {
  page <- open_report(chromium, small_network())
  page$click_link(2)
  expect_match(page$get_text("#detail"), "^mek inhibits erk.*0.80.*Resolved")
  page$click_link(3)
  expect_match(page$get_text("#detail"), "^erk and akt rise together.*Unknown")
  page$click_element("[data-marker=raf]")
  expect_match(page$get_text("#detail"), "If raf is inhibited.*not predict.*to mek, erk\\.")
  expect_identical(page$get_text("#figure [data-link]:not(.dimmed)"), "raf activates mek")
  page$click_element("#detail button")
  expect_match(page$get_text("#detail"), "^raf activates mek")

  locate_nodes <- function() {
    c(page$locate_element("#figure"), page$get_bounds("#figure [data-marker]")[1:2, 1])[3:4]
  }
  before <- locate_nodes()
  corner <- page$get_bounds("#figure")[1, 1:2] + 10
  page$drag_mouse(corner, corner + c(40, 0))
  expect_equal(locate_nodes(), before + 40, tolerance = 0.01)
  node <- page$locate_element("[data-marker=raf]")
  page$drag_mouse(node, node + c(50, 0))
  expect_equal(locate_nodes(), before + c(90, 40), tolerance = 0.01)
  width <- page$evaluate("figure.viewBox.baseVal.width")
  point <- page$locate_element("#figure")
  page$dispatch_mouse("mouseWheel", point, deltaX = 0, deltaY = -100, modifiers = 2)
  page$wait_until(paste("figure.viewBox.baseVal.width <", 0.9 * width))
  expect_null(page$list_problems())
})

test_that("the figure, the panel and the table follow the same filters", {
  withr::local_seed(1)
  fit <- random_network(12, 22)
  arcs <- as.data.frame(fit)
  page <- open_report(chromium, fit)
  page$select_option("#marker", 2)
  # "marker1" is an exact match, although "marker10" contains it.
  searches <- list(` ` = 1:12, MARKER1 = 1, er1 = c(1, 10:12), marker7 = 7)
  for (index in seq_along(searches)) {
    page$enter_search(names(searches)[index])
    page$click_element("#threshold", runif(1, 0.1, 0.6))
    markers <- paste0("marker", searches[[index]])
    is_strong <- round(arcs$strength, 2) >= as.numeric(page$get_text("#threshold-value"))
    expected <- which(is_strong & (arcs$from %in% markers | arcs$to %in% markers))
    expect_identical(list_links(page, "#figure"), expected)
    expect_identical(list_links(page, "#links"), expected)
    is_selected <- arcs$from == "marker1" | arcs$to == "marker1"
    expect_identical(list_links(page, "#detail"), expected[is_selected[expected]])
    expect_match(page$get_text("#caption"), paste0("^", length(expected), " of 22 links"))
  }
  page$enter_search("p53")
  expect_match(page$get_text("#caption"), "No marker matches .p53")
  page$click_element("#reset")
  expect_identical(list_links(page, "#links"), 1:22)
  page$click_element("#links-sort-1")
  expect_false(is.unsorted(as.numeric(page$get_text("#links td:nth-child(2)"))))
  expect_null(page$list_problems())
})

test_that("pairs that were left out show on request, and a hidden link is not selected", {
  page <- open_report(chromium, small_network())
  page$click_element("#candidates")
  expect_identical(c(list_links(page, "#figure"), list_links(page, "#links")), c(1:4, 1:4))
  page$click_element("#links [data-link='3']")
  expect_match(page$get_text("#detail"), "^raf and akt are not linked")
  page$click_element("#candidates")
  expect_match(page$get_text("#detail"), "^Choose a link")
})

test_that("the Back button restores the menu, the heading and the figure together", {
  fits <- new_network_list(list(B = small_network(), T = chain_network(c("raf", "mek"))))
  page <- open_report(chromium, fits)
  expect_group <- function(name, link_count) {
    page$wait_until(sprintf("document.title === 'Network report: %s'", name))
    expect_identical(page$map_elements("#group", "element.value"), name)
    expect_identical(page$get_text("h1"), paste("Network report:", name))
    expect_length(list_links(page, "#figure"), link_count)
  }
  page$select_option("#group", 2)
  page$click_element("#threshold", 0.5)
  threshold <- page$get_text("#threshold-value")
  other <- withr::local_tempfile(fileext = ".html")
  writeLines("<!DOCTYPE html><title>Another page</title>", other)
  page$open_file(other)
  page$evaluate("void setTimeout(() => history.back())")
  expect_group("T", 1)
  expect_identical(page$map_elements("#threshold", "element.valueAsNumber"), as.numeric(threshold))
  page$evaluate("history.back()")
  expect_group("B", 3)
  page$evaluate("location.hash = 'group=9&link=99&threshold=x&marker=none'")
  page$wait_until("location.hash.includes('99')")
  expect_group("B", 3)
  expect_null(page$list_problems())
})

test_that("the keyboard reaches a link's evidence and never loses the focus", {
  page <- open_report(chromium, small_network())
  page$press_key("Tab")
  page$press_key("Enter")
  page$press_key("Tab")
  expect_identical(get_focus(page), "search")
  page$session$Input$insertText("mek")
  page$press_key("Enter")
  expect_match(page$get_text("#detail"), "^mek")
  page$press_key("Tab")
  page$press_key("ArrowDown")
  expect_match(page$get_text("#detail"), "^erk")
  expect_identical(get_focus(page), "marker")
  for (step in 1:15) if (get_focus(page) != "") page$press_key("Tab")
  page$press_key("Enter")
  expect_match(page$get_text("#detail"), "^mek inhibits erk")
  expect_identical(get_focus(page), "panel")
  page$press_key("Escape")
  expect_identical(get_focus(page), "figure")
  before <- page$evaluate("figure.viewBox.baseVal.x")
  page$press_key("ArrowRight")
  expect_gt(page$evaluate("figure.viewBox.baseVal.x"), before)
  page$evaluate("document.getElementById('links-sort-0').focus()")
  page$press_key("Enter")
  expect_identical(get_focus(page), "links-sort-0")
  expect_null(page$list_problems())
})

test_that("a loop bends in the report as it does in the plot", {
  loop <- network_from_arcs(c("a", "b", "c"), c("b", "c", "a"), strength = c(0.9, 0.8, 0.7))
  page <- open_report(chromium, loop)
  middle <- page$locate_link(3)
  bounds <- page$get_bounds("#figure rect")
  centres <- (bounds[, 1:2] + bounds[, 3:4]) / 2
  along <- centres[1, ] - centres[3, ]
  aside <- middle - colMeans(centres[c(1, 3), ])
  # The screen's y points down, and a curve's middle lies half way to its control point.
  bend <- 2 * (along[[2]] * aside[[1]] - along[[1]] * aside[[2]]) / sum(along^2)
  expect_equal(bend, network_scene(loop$nodes, figure_arcs(loop))$bend[3], tolerance = 0.05)
  page$click_link(3)
  expect_match(page$get_text("#detail"), "closes a loop")
})

test_that("a study with donors and doses leads with the experiment, and shows its evidence", {
  fit <- fit_donor_study()
  page <- open_report(chromium, fit)
  expect_identical(
    page$get_text("h2")[1:4],
    c("The experiment", "What each agent did", "Did each agent work?", "The network")
  )
  expect_identical(
    page$count_elements("#heatmap :is(.called, .target)"),
    sum(condition_effects(fit)$kind != "none")
  )
  arcs <- as.data.frame(fit)
  arc <- which(arcs$from == "mek" & arcs$to == "erk")
  page$click_link(arc)
  expect_match(page$get_text("#detail"), "^mek activates erk.*With MEKi at.*erk fell.*4 of 4")
  slope <- sprintf("%.2f (%.2f to %.2f)", arcs$effect[arc], arcs$lower[arc], arcs$upper[arc])
  expect_match(page$get_text("#detail"), slope, fixed = TRUE)
  # The fitted curve passes within a few pixels of each of the five doses' points.
  distances <- page$map_elements(".chart circle", paste(
    "Math.min(...Array.from({ length: 400 }, (_, length) =>",
    "document.querySelector('.chart .fitted').getPointAtLength(length)).map(({ x, y }) =>",
    "Math.hypot(x - element.cx.baseVal.value, y - element.cy.baseVal.value)))"
  ))
  expect_length(distances, 5)
  expect_lt(max(distances), 12)

  page$click_element("[data-marker=mek]")
  expect_match(page$get_text("#detail"), "Measured in MEKi.*have not been.*Measured\tPredicted")
  expect_match(page$get_text("#detail tbody tr")[1], "^erk(\t-[0-9.]+ \\(.*\\)){2}$")
  page$click_element("[data-marker=akt]")
  expect_match(page$get_text("#detail"), "only a prediction.*not been validated.*Marker\tPredicted")
  expect_no_match(page$get_text("main"), "`|\\w\\(\\)|[a-z]_[a-z]")
  expect_null(page$list_problems())
})

test_that("users' text stays text, in each group of a list", {
  markup <- c("<img src=x onerror='window.ran=1'>", "</script><b>", "<!--<script>", "\\u0041")
  nodes <- c(markup, odd_node_names)
  fit <- chain_network(nodes, notes = markup)
  fit$settings$reference <- markup[1]
  fits <- new_network_list(stats::setNames(list(arcless_network(), fit), markup[2:1]))
  page <- open_report(chromium, fits)
  expect_length(list_links(page, "#figure"), 0)
  expect_identical(page$get_text("#group option"), markup[2:1])
  page$select_option("#group", 2)
  expect_identical(list_markers(page), nodes)
  page$select_option("#marker", 2)
  expect_match(page$get_text("#detail"), paste("If", markup[1], "is inhibited"), fixed = TRUE)
  titles <- paste(markup[-4], "activates", markup[-1])
  expect_identical(page$get_text("#links td button")[1:3], titles)
  expect_identical(tail(page$get_text("#remarks li"), 4), markup)
  expect_identical(page$count_elements("img, b"), 0L)
  expect_false(page$evaluate("'ran' in window"))
  expect_null(page$list_problems())
})

test_that("long and non-Latin names fit any window and the printed page", {
  sim <- simulate_signalling(markers = 4, cells = 200, inhibitors = 2, activators = 0, seed = 1)
  markers <- c(
    M1 = strrep("phospho_ERK_", 5), M2 = "\u30ea\u30f3\u9178\u5316\u9175\u7d20",
    M3 = "\u0411\u0435\u043b\u043e\u043a", M4 = "NF-\u03baB"
  )
  names(sim$data)[match(names(markers), names(sim$data))] <- markers
  sim$targets$target <- unname(markers[sim$targets$target])
  sim$targets$agent <- paste0(strrep("\u0438\u043d\u0433\u0438\u0431", 12), 1:2)
  page <- open_report(chromium, pdabc(sim$data, "condition", sim$targets, seed = 1, threads = 1))
  expect_identical(list_markers(page), unname(markers))
  for (size in list(c(380, 700), c(1600, 1000), c(700, 500), c(1250, 900))) {
    page$resize_window(size[1], size[2])
    page$select_option("#marker", 1)
    page$select_option("#marker", 3)
    expect_false(has_page_overflow(page))
    expect_true(is_contained(page, "#figure rect", "#figure"))
    offsets <- page$get_bounds("#figure text") - page$get_bounds("#figure rect")
    expect_true(all(offsets[, "left"] > 0, offsets[, "right"] < 0))
    expect_gt(diff(page$get_bounds("#figure")[1, c(1, 3)]), min(0.55 * size[1], 700))
    # Both the figure and the answer are in the window.
    visible <- page$get_bounds("#figure, #detail h3")
    expect_true(all(visible[, "top"] >= 0, visible[, "bottom"] <= size[2]))
  }
  page$resize_window(700, 1000)
  page$session$Emulation$setEmulatedMedia("print")
  expect_true(is_contained(page, "table", "body"))
  expect_null(page$list_problems())
})

test_that("200 markers can be searched, and print with every row", {
  withr::local_seed(1)
  fit <- random_network(200, 120)
  arcs <- as.data.frame(fit)
  isolated <- setdiff(fit$nodes, c(arcs$from, arcs$to))
  page <- open_report(chromium, fit)
  expect_setequal(list_markers(page), setdiff(fit$nodes, isolated))
  expect_match(page$get_text("#caption"), paste(length(isolated), "markers without a link"))
  for (name in c(isolated[1], arcs$from[1])) {
    page$enter_search(name)
    expect_identical(list_markers(page, ".selected"), name)
    expect_true(is_contained(page, "#figure .selected", "#figure"))
    expect_gt(diff(page$get_bounds("#figure .selected")[1, c(2, 4)]), 15)
  }
  page$click_element("#reset")
  expect_length(list_links(page, "#links"), 25)
  page$evaluate(
    "addEventListener('beforeprint', () => {
       window.printedRowCount = document.querySelectorAll('#links tbody tr').length;
     })"
  )
  page$session$Page$printToPDF()
  expect_identical(page$evaluate("printedRowCount"), 120L)
  page$click_element("#links-expand")
  expect_length(list_links(page, "#links"), 120)
  expect_null(page$list_problems())
})

test_that("each network that a release stored has a working report", {
  check_report <- function(x) {
    page <- open_report(chromium, x)
    page$select_option("#marker", 2)
    expect_match(page$get_text("#detail"), "is inhibited")
    if (igraph::ecount(igraph::as.igraph(if (is_network_list(x)) x[[1]] else x)) > 0) {
      page$click_element("#links td button")
      is_course <- inherits(x, "pdabc_dynamics")
      expect_match(page$get_text("#detail"), if (is_course) "Delay, in time" else "Strength")
    }
    expect_no_match(page$get_text("main"), "`|\\w\\(\\)|\\bNA\\b|undefined|NaN")
    expect_null(page$list_problems())
  }
  classes <- c("pdabc_network", "pdabc_network_list", "pdabc_subnetworks")
  for (path in Sys.glob(test_path("fixtures", "results-*.rds"))) {
    stored <- Filter(function(x) inherits(x, classes), readRDS(path)$results)
    lapply(stored[!duplicated(lapply(stored, class))], check_report)
  }
})

written <- function(fit, extension, frame = parent.frame()) {
  write_network(fit, withr::local_tempfile(fileext = extension, .local_envir = frame))
}

written_lines <- function(fit, extension) readLines(written(fit, extension), encoding = "UTF-8")

drawn_labels <- function(source) {
  skip_if_not_installed("xml2")
  picture <- withr::local_tempfile()
  system2("dot", c("-Tsvg", shQuote(source)), stdout = picture)
  xml2::xml_text(xml2::xml_find_all(xml2::xml_ns_strip(xml2::read_xml(picture)), "//text"))
}

test_that("GraphML holds the nodes and every column", {
  fit <- small_network()
  graph <- igraph::read_graph(written(fit, ".GraphML"), "graphml")
  expect_identical(igraph::V(graph)$name, fit$nodes)
  expect_equal(
    igraph::as_data_frame(graph)[1:7],
    cbind(as.data.frame(fit), interaction = c("activates", "inhibits", "interacts"))
  )
})

test_that("GraphML holds the figure, in the columns that the Cytoscape style reads", {
  fit <- small_network(targets = data.frame(condition = "u", target = "mek", effect = "inhibit"))
  tables <- igraph::as_data_frame(igraph::read_graph(written(fit, ".graphml"), "graphml"), "both")
  nodes <- ggplot2::layer_data(plot(fit), 2)
  arcs <- ggplot2::layer_data(plot(fit), 1)
  expect_equal(cor(tables$vertices$x, nodes$x), 1, tolerance = 1e-4)
  expect_equal(cor(tables$vertices$y, nodes$y), -1, tolerance = 1e-4)
  expect_identical(tables$vertices$fill, nodes$fill)
  expect_identical(tables$edges$colour, arcs$colour)
  expect_identical(tables$edges$head, c("arrow", "bar", "none"))
  expect_identical(order(tables$edges$width), order(arcs$linewidth))

  large <- igraph::read_graph(written(chain_network(as.character(1:2001)), ".graphml"), "graphml")
  expect_equal(igraph::ecount(large), 2000)

  skip_if_not_installed("xml2")
  style <- xml2::read_xml(system.file("cytoscape-style.xml", package = "pdabc"))
  mapped <- function(path) xml2::xml_text(xml2::xml_find_all(style, path))
  expect_identical(setdiff(mapped("//node//@attributeName"), names(tables$vertices)), character())
  expect_identical(setdiff(mapped("//edge//@attributeName"), names(tables$edges)), character())
  expect_setequal(mapped("//*[@attributeName='head']//@attributeValue"), arc_styles$head)
})

test_that("a list of networks goes into one file, with each arc's group", {
  fits <- new_network_list(list(
    `=B` = small_network(), none = arcless_network(), T = chain_network(c("mek", "raf"))
  ))
  groups <- c("=B", "=B", "=B", "T")
  table <- read.csv(written(fits, ".csv"))
  expect_identical(table[1:2], data.frame(
    group = sub("=", "'=", groups), from = c("raf", "mek", "erk", "mek")
  ))
  graph <- igraph::read_graph(written(fits, ".graphml"), "graphml")
  expect_identical(igraph::E(graph)$group, groups)
  expect_setequal(igraph::V(graph)$name, c(fits[[1]]$nodes, "a", "b", "c"))
  expect_identical(
    written_lines(fits, ".sif")[3:4], c("erk\t=B: interacts with\takt", "mek\tT: activates\traf")
  )
  expect_error(written(fits[0], ".csv"), "empty list")

  skip_if(Sys.which("dot") == "", "Graphviz is not installed")
  expect_identical(
    sort(drawn_labels(written(fits, ".dot"))),
    sort(c(names(fits), unlist(lapply(fits, `[[`, "nodes"), use.names = FALSE)))
  )
})

test_that("odd names survive in GraphML, as an XML parser reads it", {
  skip_if_not_installed("xml2")
  document <- xml2::xml_ns_strip(xml2::read_xml(written(chain_network(odd_node_names), ".graphml")))
  expect_identical(xml2::xml_text(xml2::xml_find_all(document, "//node/data[1]")), odd_node_names)
  expect_error(written(chain_network(c("a", "b\001")), ".graphml"), "control character")
})

test_that("SIF has a line for each arc and each isolated node", {
  expect_identical(
    written_lines(small_network(), ".sif"),
    c("raf\tactivates\tmek", "mek\tinhibits\terk", "erk\tinteracts\takt", "jnk")
  )
  fields <- strsplit(written_lines(chain_network(odd_node_names), ".sif"), "\t")
  expect_identical(vapply(fields, `[`, "", 3), odd_node_names[-1])
  lonely <- network_from_arcs(character(), character(), nodes = c("a b", "c"))
  expect_identical(written_lines(lonely, ".sif"), c("a b\t", "c"))
  expect_error(written(chain_network(c("a", "b\tc")), ".sif"), "control character")
})

test_that("DOT draws each kind of arc with its own head", {
  arcs <- grep("->", written_lines(small_network(), ".dot"), value = TRUE)
  expect_identical(sub(".*arrowhead=(\\w+).*", "\\1", arcs), c("normal", "tee", "none"))
  expect_length(grep("->", written_lines(arcless_network(), ".gv")), 0)
})

test_that("Graphviz shows odd names as they are", {
  skip_if(Sys.which("dot") == "", "Graphviz is not installed")
  expect_setequal(drawn_labels(written(chain_network(odd_node_names), ".dot")), odd_node_names)
})

test_that("CSV reads back as the table, and no name becomes a formula", {
  fit <- small_network()
  expect_equal(read.csv(written(fit, ".csv")), as.data.frame(fit))
  expect_identical(dim(read.csv(written(arcless_network(), ".csv"))), c(0L, 6L))
  skip_if_not(l10n_info()[["UTF-8"]])
  nodes <- c("first", odd_node_names, "+1", "-1", "@a", "two\nlines")
  table <- read.csv(written(chain_network(nodes, sign = -1), ".csv"), fileEncoding = "UTF-8-BOM")
  formula <- nodes[-1] %in% c("=x", "+1", "-1", "@a")
  expect_identical(table$to, paste0(ifelse(formula, "'", ""), nodes[-1]))
  expect_identical(unique(table$sign), -1L)
})

test_that("a network without nodes, as a search that found nothing gives, is written", {
  nothing <- network_from_arcs(character(), character())
  expect_equal(igraph::vcount(igraph::read_graph(written(nothing, ".graphml"), "graphml")), 0)
  expect_length(grep("label=", written_lines(nothing, ".dot")), 0)
})

test_that("an undirected link is written once, and feedback twice", {
  pair <- function(...) network_from_arcs(c("a", "b"), c("b", "a"), sign = NA, ...)
  expect_identical(written_lines(pair(resolved = FALSE), ".sif"), "a\tinteracts\tb")
  expect_identical(written_lines(pair(), ".sif"), c("a\tregulates\tb", "b\tregulates\ta"))
})

test_that("a failed write leaves the old file, and no other", {
  folder <- withr::local_tempdir()
  path <- file.path(folder, "network.sif")
  writeLines("old", path)
  expect_error(write_network(chain_network(c("a", "b\n")), path), class = "pdabc_error")
  full_disk <- replace_file
  environment(full_disk) <- list2env(parent = environment(replace_file), list(
    writeBin = function(bytes, draft) {
      writeBin(bytes[1], draft)
      warning("problem writing to connection")
    }
  ))
  expect_error(full_disk("new", path), "Cannot write.*network.sif")
  expect_identical(readLines(path), "old")
  expect_identical(list.files(folder, all.files = TRUE, no.. = TRUE), "network.sif")
})

test_that("replacing a file keeps its permissions and links to it", {
  skip_on_os("windows")
  paths <- file.path(withr::local_tempdir(), c("real.sif", "link.sif"))
  writeLines("old", paths[1])
  Sys.chmod(paths[1], "600")
  file.symlink(paths[1], paths[2])
  write_network(arcless_network(), paths[2])
  expect_identical(readLines(paths[1]), c("a", "b", "c"))
  expect_identical(format(file.mode(paths[1])), "600")
})

test_that("bad arguments are named", {
  fit <- small_network()
  expect_error(write_network(fit, tempfile(fileext = ".png")), "must end in.*graphml")
  expect_error(write_network(fit, file.path(tempfile(), "a.csv")), "folder does not exist")
  expect_error(write_network(fit, NA), "`path` must be one file name")
  expect_error(write_network(list(a = fit), tempfile(fileext = ".csv")), "list of networks")
})

test_that("the package reads its own CSV back, with every name as it was", {
  nodes <- c("=x", "-1", "'=y", "'plain", "@a", setdiff(odd_node_names, "=x"))
  fit <- chain_network(nodes)
  path <- written(fit, ".csv")
  expect_identical(as_adjacency(path, nodes), as.matrix(fit))
  expect_identical(compare_networks(fit, path)$f1, 1)
  expected <- as.data.frame(fit)[c("from", "to", "sign")]
  expect_identical(network_prior(required = path)$required, expected)
  expect_error(compare_networks(fit, text_file(c("raf,mek", "mek,erk"))), "needs the columns")
})

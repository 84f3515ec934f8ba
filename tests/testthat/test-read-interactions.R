edges <- data.frame(from = c("IRF9", "JAK1", "JAK1"), to = c("STAT1", "STAT1", "TYK2"))

network_file <- function(lines, frame = parent.frame()) {
  path <- withr::local_tempfile(fileext = ".txt", .local_envir = frame)
  writeLines(lines, path)
  path
}

test_that("loops and repeats go, whatever the form of the network", {
  messy <- data.frame(a = c(edges$to, "JAK1", "IRF9"), b = c(edges$from, "JAK1", "STAT1"), w = 1)
  expect_equal(read_interactions(messy), edges)
  expect_equal(read_interactions(igraph::graph_from_data_frame(messy)), edges)
  expect_equal(read_interactions(network_file(paste(edges$from, edges$to))), edges)
})

test_that("STRING's downloads are read, filtered and renamed", {
  web <- network_file(c(
    "#node1\tnode2\tnode1_string_id\tcombined_score",
    paste(edges$from, edges$to, "9606.P", c(0.7, 0.9, 0.4), sep = "\t")
  ))
  expect_equal(read_interactions(web), edges)
  expect_equal(read_interactions(web, min_score = 0.7), edges[1:2, ])
  bulk <- network_file(c(
    "protein1 protein2 combined_score", "9606.P1 9606.P3 700",
    "9606.P2 9606.P3 900", "9606.P2 9606.P4 400"
  ))
  info <- network_file(c(
    "#string_protein_id\tpreferred_name\tprotein_size\tannotation",
    paste0("9606.P", 1:4, "\t", c("IRF9", "JAK1", "STAT1", "TYK2"), "\t400\tA kinase; or not, here")
  ))
  expect_equal(read_interactions(bulk, 0.7, info), edges[1:2, ])
})

test_that("an unclear network is refused", {
  expect_error(read_interactions(data.frame(a = "A", type = "pp", b = "B")), "which columns")
  expect_error(read_interactions(data.frame(a = c("A", "B"), b = c("C", NA))), "Row 2")
  expect_error(read_interactions(data.frame(gene = "A", score = 0.5)), "which columns")
  expect_error(read_interactions(cbind(edges, score = c(1, NA, 1)), 0.5), "Row 2")
  expect_error(read_interactions(diag(3)), "adjacency matrix")
  expect_error(read_interactions(igraph::make_ring(3)), "names")
  expect_error(read_interactions(edges, min_score = 0.5), "combined_score")
})

test_that("matched genes are counted, and a poor match gets its likely cause", {
  genes <- c("IRF9", "JAK1", "STAT1", "TYK2")
  expect_message(match_network(edges, c(genes, "CD4"), 3), "4 of 5 measured genes match")
  expect_error(match_network(edges, tolower(genes), 3), "letter case")
  expect_error(match_network(edges, paste0(genes, ".2"), 3), "version number")
  expect_error(match_network(edges, sprintf("ENSG%011d", 1:4), 3), "Ensembl gene identifiers")
  expect_error(
    match_network(data.frame(from = "9606.P1", to = "9606.P2"), genes, 3), "protein.info"
  )
})

# RAF1 acts on MAP2K1, and that on MAPK1 and MAPK3. TP53 and MDM2 are not measured.
from <- c("RAF1", "MAP2K1", "MAP2K1", "TP53")
to <- c("MAP2K1", "MAPK1", "MAPK3", "MDM2")
genes <- list(raf = "RAF1", mek = c("MAP2K1", "MAP2K2"), erk = c("Mapk1", "MAPK3"))
pathway <- data.frame(from = c("raf", "mek"), to = c("mek", "erk"))

tabbed <- function(header, ..., extension = ".tsv") {
  text_file(c(gsub(",", "\t", header), paste(..., sep = "\t")), extension)
}

downloads <- function() {
  list(
    omnipath = tabbed(
      "source,target,source_genesymbol,target_genesymbol,is_directed,is_stimulation,sources",
      paste0("P0000", 1:4), paste0("Q0000", 1:4), from, to, "True", "True", "SIGNOR;KEGG"
    ),
    signor = tabbed(
      "ENTITYA,TYPEA,IDA,ENTITYB,TYPEB,IDB,EFFECT,SENTENCE,SIGNOR_ID,SCORE",
      from, "protein", "P1", to, "protein", "P2", "up-regulates",
      c("\"It binds", "the 5\" end, too", "\"A\" and \"B\" act", ""), "S-1", c(0.9, 0.4, 0.8, 0.7)
    ),
    sif = text_file(c("RAF1 drives MAP2K1", "MAP2K1 1  MAPK1 MAPK3", "", "TP53 -1 MDM2"), ".sif"),
    biogrid = tabbed(
      paste0(
        "#BioGRID Interaction ID,Entrez Gene Interactor A,Official Symbol Interactor A,",
        "Official Symbol Interactor B,Experimental System Type,Author,Score"
      ),
      1:5, 11:15, c(from, "RAF1"), c(to, "MAPK1"), rep(c("physical", "genetic"), c(4, 1)),
      "O'Neil A (2001)", c("-", "-7.5", "2000", "-", "-"),
      extension = ".tab3.txt"
    ),
    string = tabbed("#node1,node2,combined_score", to, from, c(0.9, 0.4, 0.8, 0.7))
  )
}

test_that("every download gives the same interactions, from its file or as a data frame", {
  expected <- read_interactions(data.frame(from, to))
  for (path in downloads()) {
    expect_identical(read_interactions(path), expected, info = path)
    if (!endsWith(path, ".sif")) {
      table <- read.delim(path, quote = "", check.names = FALSE)
      expect_identical(read_interactions(table), expected)
    }
  }
  expect_identical(nrow(read_interactions(downloads()$signor, min_score = 0.5)), 3L)
  expect_error(read_interactions(downloads()$biogrid, min_score = 0.5), "needs a numeric column")
  renamed <- read_interactions(downloads()$string, genes = genes)
  expect_identical(paste(renamed$from, renamed$to), c("MDM2 TP53", "erk mek", "mek raf"))
})

test_that("a download may be gzipped or zipped", {
  path <- downloads()$biogrid
  zipped <- paste0(path, c(".gz", ".zip"))
  withr::with_connection(list(out = gzfile(zipped[1])), writeLines(readLines(path), out))
  expect_identical(read_interactions(zipped[1]), read_interactions(path))
  skip_if_not_installed("readxl")
  file.copy(readxl::readxl_example("datasets.xlsx"), zipped[2])
  expect_error(read_interactions(zipped[2]), "holds [0-9]+ files")
  skip_if(!nzchar(Sys.which("zip")))
  unlink(zipped[2])
  utils::zip(zipped[2], path, "-jq", zip = "zip")
  expect_identical(read_interactions(zipped[2]), read_interactions(path))
})

test_that("a download is a truth among the measured markers", {
  scores <- sapply(downloads(), function(path) {
    unlist(compare_networks(pathway, path, genes = genes)[c("tp", "fp", "fn")])
  })
  expect_equal(unname(scores), rbind(2, 0, c(0, 0, 0, 2, 2)))
  expect_error(compare_networks(pathway, downloads()$signor), "\"RAF1\".*`genes`")
  expect_identical(compare_networks(data.frame(from, to)[1:2, ], downloads()$signor)$f1, 1)
})

test_that("a download is a prior, with its scores and directions", {
  weights <- function(path, ...) {
    odds <- prior_matrices(network_prior(weights = path, ...), names(genes))$log_odds
    plogis(odds[cbind(c("raf", "mek", "erk", "raf"), c("mek", "erk", "mek", "erk"))] + qlogis(0.1))
  }
  expected <- list(
    omnipath = c(0.5, 0.5, 0.1, 0.1), signor = c(0.9, 0.8, 0.1, 0.1), sif = c(0.5, 0.5, 0.1, 0.1),
    biogrid = c(0.5, 0.5, 0.5, 0.1), string = c(0.9, 0.8, 0.8, 0.1)
  )
  expect_equal(lapply(downloads(), weights, genes = genes), expected)
  sheet <- text_file(c("Marker;Gene", "raf;RAF1", "mek;MAP2K1", "erk;MAPK1, MAPK3", "CD3;-"))
  expect_equal(weights(downloads()$signor, genes = sheet), expected$signor)
  expect_error(weights(downloads()$signor), "joins two markers.*`genes`")
  expect_error(weights(downloads()$signor, genes = c(raf = "BRAF")), "`genes` has no name")

  undirected <- data.frame(source = "erk", target = "mek", is_directed = 0)
  expect_equal(weights(undirected), c(0.1, 0.5, 0.5, 0.1))
  expect_error(network_prior(undirected), "no known direction")
  required <- prior_matrices(network_prior(downloads()$sif, genes = genes), names(genes))$required
  expect_identical(required + 0L, as_adjacency(pathway, names(genes)))
})

test_that("a gene of two markers gives its edges to both, and none between them", {
  sites <- list(mek = "MAP2K1", erk_t202 = c("MAPK1", "MAPK3"), erk_total = "MAPK1")
  arcs <- network_prior(forbidden = data.frame(from, to)[2:3, ], genes = sites)$forbidden
  expect_setequal(arc_labels(arcs), c("mek -> erk_t202", "mek -> erk_total"))
  expect_identical(nrow(network_prior(cbind("MAPK1", "MAPK3"), genes = genes)$required), 0L)
})

test_that("STRING's aliases give a gene its symbol, not its first alias", {
  links <- text_file(c("protein1 protein2 combined_score", "9606.P1 9606.P2 900"), ".txt")
  aliases <- tabbed(
    "#string_protein_id,alias,source", paste0("9606.P", c(1, 1, 1, 2, 2)),
    c("1C1Y", "CRAF", "RAF1", "\"5' kinase", "MAP2K1"),
    c("Ensembl_PDB", "UniProt_GN_Name", "Ensembl_HGNC_symbol", "KEGG", "BioMart_HUGO KEGG_NAME")
  )
  expect_identical(read_interactions(links, 0, aliases), data.frame(from = "MAP2K1", to = "RAF1"))
  prior <- network_prior(weights = links, genes = genes, proteins = aliases)
  expect_identical(arc_labels(prior$weights), c("raf -> mek", "mek -> raf"))
  unnamed <- data.frame(id = "9606.P1", alias = "1C1Y", source = "Ensembl_PDB")
  expect_error(read_interactions(links, 0, unnamed), "protein.info")
})

test_that("a list without a header keeps its first edge, and a header is no edge", {
  rows <- c("TP53\tMDM2", "STAT1\tJAK1", "JAK1\tIRF9")
  count <- function(lines) nrow(read_interactions(text_file(lines, ".tsv")))
  expect_identical(count(rows), 3L)
  expect_identical(count(rows[1]), 1L)
  expect_identical(count(paste(rows, c(0.5, 1, 0.25), sep = "\t")), 3L)
  for (header in c("Gene A\tGene B", "V1\tV2", "bait\tprey", "protein_a\tprotein_b")) {
    expect_identical(count(c(header, rows)), 3L, info = header)
  }
  expect_identical(count(c("this\tthat\tw", paste0(rows, "\t1"))), 3L)
})

test_that("a network that was written as SIF is read back, as a truth and as a prior", {
  cells <- cbind(chain_cells(400), e = withr::with_seed(5, rnorm(400)))
  names(cells)[1] <- "p ERK"
  fit <- pdabc(cells, seed = 1)
  path <- write_network(fit, withr::local_tempfile(fileext = ".sif"))
  expect_identical(compare_networks(fit, path), compare_networks(fit, fit))
  expect_setequal(as_arc_list(path, "x")$nodes, fit$nodes)
  known <- prior_matrices(network_prior(required = path, weights = path), fit$nodes)
  expect_identical(known$required + 0L, as.matrix(fit))
  expect_identical(known$log_odds > 0, as.matrix(fit) + t(as.matrix(fit)) > 0)
  expect_identical(compare_networks(cbind("a", "b"), text_file("a pp b", ".sif"))$fn, 1L)
  expect_error(compare_networks(fit, text_file(c("a pp b", "a b"), ".sif")), "Line 2")
})

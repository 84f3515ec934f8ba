get_arcs <- function(arcs, nodes = c(arcs$from, arcs$to)) {
  arcs <- arcs[arcs$from %in% nodes & arcs$to %in% nodes, ]
  sort(unique(paste0(arcs$from, ">", arcs$to)), method = "radix")
}

read_weights <- function(x, ...) network_prior(weights = x, ...)$weights

write_tsv <- function(...) text_file(gsub(",", "\t", c(...)), ".tsv")

test_that("a row of SIGNOR with an unnamed entity is skipped, but a user's is an error", {
  path <- write_tsv(
    "ENTITYA,IDA,ENTITYB,IDB,DIRECT,SCORE",
    "KIN1,P1,KIN2,P2,YES,0.8", "KIN1,P1,,P9,YES,0.2", "KIN2,P2,TF1,P3,YES,0.7"
  )
  expect_identical(get_arcs(read_weights(path)), c("KIN1>KIN2", "KIN2>TF1"))
  expect_identical(read_weights(path)$weight, c(0.8, 0.7))
  expect_identical(get_arcs(read_interactions(path)), c("KIN1>KIN2", "KIN2>TF1"))
  expect_error(network_prior(data.frame(from = "a", to = NA)), "only one end")
})

test_that("a download's scores survive a spreadsheet, and a word among them is an error", {
  read_scores <- function(...) {
    lines <- c("ENTITYA\tENTITYB\tSCORE", paste0("A\t", c("B", "C"), "\t", c(...)))
    read_weights(text_file(lines, ".tsv"))$weight
  }
  expect_identical(read_scores("0,8", "0,25"), c(0.8, 0.25))
  expect_identical(read_scores("0.8", "N/A"), c(0.8, 0.5))
  expect_error(read_scores("0.8", "high"), "score \"high\"")
})

test_that("SIGNOR's indirect effects are no arcs, in each of its spellings", {
  chain <- data.frame(from = c("KIN1", "KIN2"), to = c("KIN2", "TF1"))
  for (words in list(c("YES", "NO"), c("t", "f"), c(TRUE, FALSE))) {
    signor <- data.frame(
      ENTITYA = c(chain$from, "KIN1"), ENTITYB = c(chain$to, "TF1"), DIRECT = words[c(1, 1, 2)]
    )
    expect_identical(get_arcs(read_weights(signor)), get_arcs(chain))
    expect_identical(compare_networks(chain, signor)$recall, 1)
  }
})

test_that("OmniPath's consensus direction outweighs the other, and a tie counts both ways", {
  omnipath <- data.frame(
    source_genesymbol = c("A", "B", "C", "D"), target_genesymbol = c("B", "A", "D", "C"),
    is_directed = 1, consensus_direction = c(1, 0, 0, 0)
  )
  expect_identical(read_weights(omnipath)$weight, c(0.5, 0.25, 0.5, 0.5))
  expect_identical(get_arcs(network_prior(omnipath[1:2, ])$required), "A>B")
  expect_identical(compare_networks(cbind("B", "A"), omnipath)$reversed, 1L)
})

test_that("a complex's edges hold for its members", {
  omnipath <- data.frame(
    source_genesymbol = c("KIN1", "KIN2", "TF1"), is_directed = 1,
    target_genesymbol = c("KIN2", "TF1_TF2", "TF1_TF3")
  )
  genes <- list(a = "KIN1", b = "KIN2", c = "TF2")
  weights <- read_weights(omnipath, genes = genes)
  expect_identical(get_arcs(weights, names(genes)), c("a>b", "b>c"))
  expect_false(any(weights$from == weights$to))
  expect_identical(compare_networks(cbind("b", "c"), omnipath, genes = genes)$tp, 1L)
})

test_that("SIGNOR's families and complexes map to their genes", {
  path <- write_tsv(
    "ENTITYA,TYPEA,ENTITYB,TYPEB,EFFECT",
    "MEK1/2,proteinfamily,ERK1/2,proteinfamily,up-regulates activity",
    "ERK1/2,proteinfamily,SMAD2/3,proteinfamily,down-regulates",
    "MTOR,protein,mTORC1,complex,form complex", "RPTOR,protein,mTORC1,complex,form complex",
    "mTORC1,complex,FOXO,proteinfamily,unknown", "FOXO3,protein,BIM,protein,up-regulates"
  )
  genes <- list(
    mek = "MAP2K1", erk = "MAPK3", smad = "SMAD3", mtor = "MTOR", raptor = "RPTOR", foxo = "FOXO3"
  )
  expect_identical(
    get_arcs(read_weights(path, genes = genes), names(genes)),
    c("erk>smad", "mek>erk", "mtor>foxo", "raptor>foxo")
  )
  by_group <- read_weights(path, genes = c(erk = "ERK1/2", mek = "MEK1/2"))
  expect_identical(get_arcs(by_group, c("erk", "mek")), "mek>erk")
})

test_that("the inputs of a logic gate act on its output, with their signs", {
  path <- text_file(c("a\t1\tb", "a\t1\tand1", "b\t-1\tand1", "and1\t1\tc"), ".sif")
  weights <- read_weights(path)
  expect_setequal(paste(weights$from, weights$sign, weights$to), c("a 1 b", "a 1 c", "b -1 c"))
})

test_that("kinase-substrate tables are read", {
  lines <- c(
    "010126", "Terms of use, in one long line.", "",
    gsub(",", "\t", c(
      "GENE,KINASE,KIN_ORGANISM,SUBSTRATE,SUB_GENE_ID,SUB_GENE,SUB_MOD_RSD",
      "KIN1,Kinase1,human,Kinase2,12,KIN2,S20", "KIN2,Kinase2,human,\"Factor1,13,TF1,T31",
      "KIN2,Kinase2,human,Factor2,14,,Y7"
    ))
  )
  for (eol in c("\n", "\r\n")) {
    path <- text_file(lines, "", eol)
    expect_identical(get_arcs(read_weights(path)), c("KIN1>KIN2", "KIN2>TF1"))
  }
  # The licence has a registered-trademark sign in Latin-1.
  writeBin(append(readBin(path, "raw", 1000), as.raw(0xae), 12), path)
  expect_identical(get_arcs(read_weights(path)), c("KIN1>KIN2", "KIN2>TF1"))
  enzymes <- data.frame(
    enzyme = "P1", substrate = "P2", enzyme_genesymbol = "KIN1", substrate_genesymbol = "KIN2"
  )
  expect_identical(get_arcs(read_weights(enzymes)), "KIN1>KIN2")
})

test_that("STRING's files of version 11.0 are read", {
  ids <- sprintf("9606.ENSP%011d", 1:3)
  links <- data.frame(protein1 = ids[1:2], protein2 = ids[2:3], combined_score = 900)
  aliases <- text_file(c(
    "## string_protein_id ## alias ## source ##",
    sprintf("%s\t%dXYZ\tEnsembl_PDB", ids, 1:3), sprintf("%s\tKIN%d\tBioMart_HUGO KEGG", ids, 1:3)
  ), ".txt")
  info <- write_tsv(
    "protein_external_id,preferred_name,annotation", sprintf("%s,KIN%d,\"5' kinase", ids, 1:3)
  )
  for (path in c(aliases, info)) {
    expect_identical(get_arcs(read_interactions(links, 0, path)), c("KIN1>KIN2", "KIN2>KIN3"))
  }
})

test_that("STRINGdb's table has no direction, and its scores are weights", {
  links <- data.frame(from = "KIN1", to = c("KIN2", "KIN3"), combined_score = c(950, 800))
  expect_identical(compare_networks(cbind(c("KIN2", "KIN3"), "KIN1"), links)$precision, 1)
  expect_length(get_arcs(network_prior(forbidden = links)$forbidden), 4)
  expect_identical(read_weights(links)$weight, c(0.95, 0.8, 0.95, 0.8))
})

test_that("a fit counts the prior's matched arcs, and lists those of the opposite sign", {
  withr::local_seed(1)
  cells <- data.frame(a = rnorm(300))
  cells$b <- cells$a + rnorm(300)
  cells$c <- cells$b + rnorm(300)
  omnipath <- data.frame(
    source_genesymbol = c("a", "b", "x"), target_genesymbol = c("b", "c", "a"), is_directed = 1,
    is_stimulation = c(1, 0, 1), is_inhibition = c(0, 1, 1)
  )
  prior <- network_prior(required = omnipath)
  expect_identical(prior$required$sign, c(1, -1, NA))
  notes <- pdabc(cells, prior = prior, seed = 1)$notes
  expect_match(notes, "2 of the prior's 3 arcs matched", all = FALSE)
  expect_match(notes, "opposite sign in the prior: b -> c[.]", all = FALSE)
})

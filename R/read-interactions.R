most_interactions <- 3e6
most_network_genes <- 60000L

#' Read a protein interaction network
#'
#' Reads the undirected network that [shisma()] searches. Loops and repeated edges are dropped.
#' `shisma()` does this itself; call `read_interactions()` first to keep only confident edges, or to
#' turn STRING's protein identifiers into gene names.
#'
#' [network_files] lists the databases' tables that are read. In any other table the ends of an edge
#' are the first two columns, provided that any others hold numbers, and a file needs no header.
#'
#' @param network An igraph with vertex names, a table of edges, or the path of one, such as a
#'   download from STRING, BioGRID, OmniPath or SIGNOR, or a SIF file.
#' @param min_score Keep the edges whose `combined_score` or `score` reaches this number from 0 to
#'   1. STRING calls 0.7 high confidence. Scores that run to 1,000 are divided by 1,000.
#' @param proteins Optional: STRING's `protein.info` or `protein.aliases` file, or any table with
#'   identifiers in its first column and gene names in its second.
#' @param genes Optional: the genes that each marker stands for, as in [network_files].
#' @return A data frame with the text columns `from` and `to`, one row per edge.
#' @examples
#' links <- data.frame(
#'   protein1 = c("9606.P1", "9606.P2", "9606.P2"), protein2 = c("9606.P2", "9606.P1", "9606.P3"),
#'   combined_score = c(900, 900, 400)
#' )
#' proteins <- data.frame(id = paste0("9606.P", 1:3), name = c("STAT1", "JAK1", "IRF9"))
#' read_interactions(links, min_score = 0.7, proteins = proteins)
#' @export
read_interactions <- function(network, min_score = 0, proteins = NULL, genes = NULL) {
  min_score <- check_number(min_score, "min_score", 0, 1)
  untitled <- function(table) untitled_interactions(table, is_path(network))
  edges <- read_edges(interaction_table(network), "network", untitled)$edges
  if (min_score > 0) {
    score <- edge_scores(edges, "network")
    if (is.null(score)) {
      abort("{.arg min_score} needs a numeric column {.val combined_score} or {.val score}.")
    }
    if (anyNA(score)) {
      abort("Row {which(is.na(score))[1]} of {.arg network} needs a score from 0 to 1, or to 1000.")
    }
    edges <- table_rows(edges[c("from", "to")], which(score >= min_score))
  }
  maps <- read_name_maps(genes, proteins)
  edges <- distinct_edges(edges, maps$proteins)
  if (is.null(genes)) edges else distinct_edges(rename_edges(edges, maps["genes"], "network"))
}

# Each edge once and no loop, in order. `proteins` are renamed while they are codes, which is fast.
distinct_edges <- function(edges, proteins = NULL) {
  genes <- label_codes(c(edges$from, edges$to), "gene")
  if (!is.null(proteins)) {
    names <- as.character(new_names(genes$levels, proteins, "proteins", "network"))
    renamed <- label_codes(names, "gene")
    genes <- list(levels = renamed$levels, codes = renamed$codes[genes$codes])
  }
  codes <- matrix(genes$codes, ncol = 2)
  from <- pmin(codes[, 1], codes[, 2])
  to <- pmax(codes[, 1], codes[, 2])
  kept <- which(from != to & !duplicated(arc_keys(from, to, length(genes$levels))))
  kept <- kept[order(from[kept], to[kept])]
  new_table(list(from = genes$levels[from[kept]], to = genes$levels[to[kept]]))
}

interaction_table <- function(network) {
  if (isTRUE(ncol(network) > 2 && nrow(network) == ncol(network)) && is_adjacency_shaped(network)) {
    abort("Turn an adjacency matrix into a network with {.fn igraph::graph_from_adjacency_matrix}.")
  }
  if (!inherits(network, "igraph")) {
    return(network)
  }
  if (!igraph::is_named(network)) {
    abort("The vertices of {.arg network} need the genes' names, in their attribute {.val name}.")
  }
  igraph::as_data_frame(network, "edges")
}

# A table whose first two columns are the ends, under any names or none.
untitled_interactions <- function(table, from_file) {
  numeric <- vapply(table, is.numeric, NA)
  if (!isTRUE(numeric[1] == numeric[2] && all(numeric[-(1:2)]))) {
    abort(
      "Cannot tell which columns of {.arg network} name the ends of an edge.",
      "Call them {.val gene1} and {.val gene2}. It has {.val {names(table)}}."
    )
  }
  titles <- names(table)
  if (from_file && is_first_edge(titles, c(table[[1]], table[[2]]))) {
    return(new_table(list(gene1 = c(titles[1], table[[1]]), gene2 = c(titles[2], table[[2]]))))
  }
  stats::setNames(table, c("gene1", "gene2", titles[-(1:2)]))
}

# Whether the row that was taken for a file's header is an edge.
is_first_edge <- function(titles, ends) {
  if (length(titles) > 2) {
    return(all(looks_numeric(titles[-(1:2)])))
  }
  words <- paste0(
    "gene|prot(ein)?|node|interactor|partner|symbol|name|id|col(umn)?|source|target|tf|regulator|",
    "ligand|receptor|bait|prey|kinase|substrate|parent|child|cause|effect|[abvxy]"
  )
  are_words <- matches_name(plain_form(titles), "^((", words, ") ?)+[0-9]?$")
  any(titles %in% ends) || !all(are_words)
}

# The network among the measured genes: their names, and its edges as positions among them from 0.
match_network <- function(edges, measured, min_size) {
  listed <- unique(c(edges$from, edges$to))
  if (length(listed) == 0) {
    abort("{.arg network} has no edges.")
  }
  genes <- measured[measured %in% listed]
  few <- length(genes) < min(length(measured), length(listed)) / 2
  report <- c(
    "{length(genes)} of {length(measured)} measured genes match the network's {length(listed)}.",
    if (few) mismatch_cause(setdiff(measured, genes), setdiff(listed, genes)),
    if (few) "Compare {.val {setdiff(measured, genes)[1]}} with {.val {setdiff(listed, genes)[1]}}."
  )
  from <- match(edges$from, genes)
  to <- match(edges$to, genes)
  kept <- !is.na(from) & !is.na(to)
  if (length(genes) < min_size || !any(kept)) {
    abort("The data and the network overlap too little to hold a subnetwork.", report)
  }
  if (length(genes) > most_network_genes || sum(kept) > most_interactions) {
    abort(
      "There are {length(genes)} genes and {sum(kept)} edges. The limits are 60,000 and 3 million.",
      "Keep the confident edges with {.code read_interactions(network, min_score = 0.7)}."
    )
  }
  inform(report)
  list(genes = genes, n_genes = length(genes), from = from[kept] - 1L, to = to[kept] - 1L)
}

mismatch_cause <- function(measured, listed) {
  gains <- function(tidy) mean(tidy(measured) %in% tidy(listed)) * length(measured)
  enough <- min(length(measured), length(listed)) / 4
  kinds <- c(identifier_kind(measured), identifier_kind(listed))
  cause <- if (gains(toupper) > enough) {
    "The names differ in letter case, as those of mouse and human genes do"
  } else if (gains(function(names) sub("[.][0-9]+$", "", names)) > enough) {
    "The names differ by a version number after a dot"
  } else if (kinds[1] != kinds[2]) {
    paste("The data use", kinds[1], "and the network uses", kinds[2])
  } else {
    "The network may cover other genes, or come from another species"
  }
  c(
    paste0(cause, "."),
    if (kinds[2] == "STRING protein identifiers") {
      "Give STRING's protein.info file to read_interactions() as `proteins`."
    }
  )
}

identifier_kind <- function(names) {
  patterns <- c(
    "STRING protein identifiers" = "^[0-9]+[.][A-Za-z]",
    "Ensembl gene identifiers" = "^ENS[A-Z]*G[0-9]{6}",
    "Ensembl protein identifiers" = "^ENS[A-Z]*P[0-9]{6}", "Entrez numbers" = "^[0-9]+$",
    "UniProt accessions" = "^[A-Z][0-9][A-Z0-9]{3}[0-9]"
  )
  shares <- vapply(patterns, function(pattern) mean(grepl(pattern, names)), 0)
  if (max(shares) > 0.5) names(which.max(shares)) else "gene symbols"
}

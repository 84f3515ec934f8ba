# From a database's identifiers to genes, and from genes to markers: see ?network_files.

# The tables that rename a network's nodes, each of `old` and `new` names, in the order of use.
read_name_maps <- function(genes, proteins) {
  list(
    proteins = if (!is.null(proteins)) read_protein_names(proteins),
    genes = if (!is.null(genes)) read_marker_genes(genes)
  )
}

# Where STRING's aliases are the official symbol, the most trusted first.
symbol_sources <- c(
  "Ensembl_HGNC_symbol", "BioMart_HUGO", "Ensembl_HGNC", "Ensembl_MGI", "UniProt_GN_Name",
  "Ensembl_UniProt_GN_Name", "BLAST_UniProt_GN_Name", "Ensembl_EntrezGene"
)

read_protein_names <- function(proteins) {
  # Up to version 11.0, the info file calls its identifiers protein_external_id.
  identifiers <- c("stringproteinid", "proteinexternalid")
  columns <- c(identifiers, "preferredname", "alias", "source")
  is_download <- function(keys) keys[1] %in% identifiers
  table <- read_download(proteins, "proteins", columns, is_download, is_any_name)
  if (length(table) < 2) {
    abort("{.arg proteins} needs two columns: identifiers, and the names of their genes.")
  }
  rows <- seq_len(nrow(table))
  if (identical(edge_keys(names(table))[2:3], c("alias", "source"))) {
    sources <- unique(table[[3]])
    trust <- vapply(strsplit(as.character(sources), " "), function(x) {
      min(match(x, symbol_sources), Inf, na.rm = TRUE)
    }, 0)[match(table[[3]], sources)]
    rows <- order(trust)[seq_len(sum(is.finite(trust)))]
    if (length(rows) == 0) {
      abort("No alias in {.arg proteins} is a gene's symbol. Give STRING's protein.info file.")
    }
  }
  rows <- rows[!duplicated(table[[1]][rows]) & !is.na(table[[2]][rows])]
  list(old = as.character(table[[1]][rows]), new = as.character(table[[2]][rows]))
}

read_marker_genes <- function(genes) {
  if (is.null(dim(genes)) && !is.null(names(genes))) {
    genes <- data.frame(marker = rep(names(genes), lengths(genes)), gene = unlist(genes))
  } else if (is.null(dim(genes)) && !is_path(genes)) {
    abort("{.arg genes} must be a list named by marker, or a table of markers and genes.")
  }
  table <- as_table(genes, "genes", c("marker", "gene"), is_label = is_any_name)
  table <- table[!is_missing_word(table$gene), , drop = FALSE]
  refuse_any(table$gene[is.na(table$marker)], "{.val {first}} in {.arg genes} has no marker.")
  # A complex may have a space in its name, so a field also counts whole.
  fields <- as.character(table$gene)
  symbols <- Map(union, fields, strsplit(fields, "[,;| ]+"))
  list(
    old = toupper(unlist(symbols, use.names = FALSE)),
    new = rep(as.character(table$marker), lengths(symbols))
  )
}

# The `edges` under the names of the `maps`. A gene of several markers gives its edges to each.
rename_edges <- function(edges, maps, name) {
  for (argument in names(Filter(Negate(is.null), maps))) {
    old <- unique(c(edges$from, edges$to))
    edges <- replace_nodes(edges, old, new_names(old, maps[[argument]], argument, name))
  }
  edges
}

# The `edges` with each of the nodes `old` replaced by all its names in the list `new`.
replace_nodes <- function(edges, old, new) {
  edges$was_loop <- edges$from == edges$to
  edges <- rename_end(rename_end(edges, "from", old, new), "to", old, new)
  # MAPK1 acting on MAPK3 is no arc from pERK to itself.
  kept <- which(edges$from != edges$to | edges$was_loop)
  table_rows(edges[names(edges) != "was_loop"], kept)
}

# A list of the names that a `map`, the user's `argument`, gives to each of the nodes `old`.
new_names <- function(old, map, argument, name) {
  keys <- if (argument == "genes") toupper(old) else as.character(old)
  listed <- unique(map$old)
  new <- unname(split(map$new, factor(map$old, listed)))[match(keys, listed)]
  is_kept <- lengths(new) == 0
  if (length(old) > 0 && all(is_kept) && !any(old %in% map$new)) {
    abort("{.arg {argument}} has no name of {.arg {name}}, such as {.val {utils::head(old, 3)}}.")
  }
  replace(new, is_kept, old[is_kept])
}

# `new` lists the names of each of `old`.
rename_end <- function(edges, end, old, new) {
  at <- match(edges[[end]], old)
  counts <- lengths(new)[at]
  if (any(counts > 1)) {
    edges <- table_rows(edges, rep(seq_along(at), counts))
  }
  indices <- sequence(counts, cumsum(c(1, lengths(new)))[at])
  edges[[end]] <- as.character(unlist(new, use.names = FALSE))[indices]
  edges
}

#' Compare a network with a reference
#'
#' Nodes are matched by name, and their order plays no part. A fit is scored by its table of arcs,
#' whether they are resolved or not. A two-way pair or an undirected edge counts as two arcs.
#' The arcs of a fit's unmeasured target count only if the other network, or `nodes`, names it.
#' Arcs from a node to itself are left out. On acyclic graphs `tp`, `fp`, `fn`, `shd_cpdag` and
#' `hamming` equal those of bnlearn's `compare()`, `shd()` and `hamming()`.
#'
#' @param learned,truth Networks, each in any of these forms: a fit; a square adjacency matrix
#'   with rows = from, in which any entry but 0 is an arc; a table with the columns `from` and `to`,
#'   a download or SIF file as in [network_files], or the path of one; an igraph; a graphNEL;
#'   bnlearn's `bn` or `bn.fit`. A table or igraph may omit isolated nodes, and a database in
#'   `truth` is cut down to the nodes of `learned`. Any other difference between the two sets of
#'   nodes is an error, unless `nodes` is given.
#' @param nodes Optional character vector: compare the arcs among just these nodes. Use it when the
#'   reference has nodes that were not measured. For two tables, it can supply the isolated nodes.
#'   Up to 10,000 nodes can be compared.
#' @param genes,proteins Optional: the genes that each marker stands for, and the genes of STRING's
#'   identifiers, as in [network_files]. `truth` is renamed by them, and cut down as a database is.
#' @return A data frame of one row:
#'
#' | Column | Meaning |
#' |---|---|
#' | `tp`, `fp`, `fn` | Arcs in both networks, only in `learned`, and only in `truth`. |
#' | `reversed` | Arcs that point the wrong way. Each is also one `fp` and one `fn`. |
#' | `precision`, `recall`, `f1` | Of directed arcs. |
#' | `skeleton_f1` | F1 with directions ignored. |
#' | `accuracy` | The share of all entries of the adjacency matrix that agree. |
#' | `shd` | Structural Hamming distance: extra, missing and reversed arcs, each counted once. |
#' | `shd_cpdag` | Pairs that differ between the equivalence classes; `NA` if either has a cycle. |
#' | `hamming` | Extra and missing links, with directions ignored. |
#'
#' A ratio with nothing to divide by is 1 if both networks are empty, and otherwise 0. The
#' equivalence classes are observational, so `shd_cpdag` ignores directions that only interventions
#' identify.
#' @examples
#' learned <- data.frame(from = c("raf", "erk"), to = c("mek", "mek"))
#' truth <- data.frame(from = c("raf", "mek", "erk"), to = c("mek", "erk", "akt"))
#' compare_networks(learned, truth)
#' @export
compare_networks <- function(learned, truth, nodes = NULL, genes = NULL, proteins = NULL) {
  both <- align_networks(learned, truth, nodes, read_name_maps(genes, proteins))
  learned <- both$learned
  truth <- both$truth
  tp <- sum(learned$status == "correct")
  fp <- length(learned$key) - tp
  fn <- length(truth$key) - tp
  reversed <- sum(learned$status == "reversed")
  shared_links <- sum(learned$links %in% truth$links)
  all_links <- length(learned$links) + length(truth$links)
  ratio <- function(part, whole) if (whole > 0) part / whole else as.numeric(all_links == 0)
  entries <- length(both$nodes)^2
  list2DF(list(
    tp = tp, fp = fp, fn = fn, reversed = reversed,
    precision = ratio(tp, tp + fp), recall = ratio(tp, tp + fn),
    f1 = ratio(2 * tp, 2 * tp + fp + fn), skeleton_f1 = ratio(2 * shared_links, all_links),
    accuracy = ratio(entries - fp - fn, entries), shd = fp + fn - reversed,
    shd_cpdag = equivalence_class_distance(learned, truth, length(both$nodes)),
    hamming = all_links - 2L * shared_links
  ))
}

# Both networks over one set of nodes, with the `status` of each arc in the other network.
align_networks <- function(learned, truth, nodes, maps = NULL) {
  read_network <- function(x, name) {
    as_arc_list(x, name, if (inherits(x, "pdabc_network")) list_unmeasured_targets(x))
  }
  networks <- list(learned, truth)
  learned <- read_network(learned, "learned")
  truth <- rename_arc_list(read_network(truth, "truth"), maps)
  shared <- if (is.null(nodes)) intersect(learned$nodes, truth$nodes) else nodes
  if (inherits(networks[[1]], "pdabc_network")) {
    learned <- as_arc_list(networks[[1]], "learned", shared)
  }
  if (inherits(networks[[2]], "pdabc_network")) {
    truth <- rename_arc_list(as_arc_list(networks[[2]], "truth", shared), maps)
  }
  if (is.null(nodes) && truth$form == "database") {
    nodes <- learned$nodes
    if (sum(nodes %in% truth$nodes) < 2) {
      abort(
        "{.arg truth} has names like {.val {utils::head(truth$nodes, 3)}}, and not those of
         {.arg learned}. Say which genes the markers stand for in {.arg genes}."
      )
    }
  } else if (is.null(nodes)) {
    nodes <- common_nodes(learned, truth)
  } else {
    nodes <- check_node_selection(nodes)
    if (learned$form == "complete") check_known(nodes, learned$nodes, "nodes", "learned node")
    if (truth$form == "complete") check_known(nodes, truth$nodes, "nodes", "node in the truth")
    check_node_spelling(list(nodes, learned$nodes, truth$nodes))
  }
  if (length(nodes) > 10000) {
    abort("The networks have {length(nodes)} nodes. Choose up to 10000 with {.arg nodes}.")
  }
  learned <- keyed_arcs(learned, nodes)
  truth <- keyed_arcs(truth, nodes)
  learned$status <- arc_status(learned, truth, "extra")
  truth$status <- arc_status(truth, learned, "missing")
  list(nodes = nodes, learned = learned, truth = truth)
}

rename_arc_list <- function(arcs, maps) {
  if (all(vapply(maps, is.null, NA))) {
    return(arcs)
  }
  edges <- new_table(list(from = arcs$nodes[arcs$from], to = arcs$nodes[arcs$to]))
  edges <- rename_edges(edges, maps, "truth")
  named_arc_list(unique(c(edges$from, edges$to)), edges$from, edges$to, "database")
}

common_nodes <- function(learned, truth) {
  forms <- sub("database", "table", c(learned$form, truth$form))
  nodes <- union(learned$nodes, truth$nodes)
  if (all(forms == "table")) {
    check_node_spelling(list(learned$nodes, truth$nodes))
    return(nodes)
  }
  # A "complete" network must have every node; failing that, one of the igraphs must.
  lacking <- c(length(learned$nodes), length(truth$nodes)) < length(nodes)
  at_fault <- lacking & forms == "complete"
  if (!any(forms == "complete") && all(lacking[forms == "igraph"])) {
    at_fault <- forms == "igraph"
  }
  if (any(at_fault)) {
    side <- which(at_fault)[1]
    known <- list(learned, truth)[[side]]$nodes
    abort_node_mismatch(setdiff(nodes, known), known, c("learned", "truth")[side])
  }
  nodes
}

abort_node_mismatch <- function(absent, known, name) {
  abort(
    "The networks' nodes differ: {.arg {name}} has no {.val {utils::head(absent, 5)}}.",
    if (length(known) > 0) "Its nearest name is {.val {nearest_name(absent[1], known)}}.",
    "Name the nodes alike in both, or choose the ones to compare with {.arg nodes}."
  )
}

# A table cannot show that a name is misspelt, but "Raf" here and "raf" there surely is.
check_node_spelling <- function(node_sets) {
  names <- unique(unlist(node_sets))
  plain <- tolower(trimws(names))
  for (twins in split(names, plain)[unique(plain[duplicated(plain)])]) {
    if (!any(vapply(node_sets, function(set) all(twins %in% set), TRUE))) {
      abort("The node names {.val {twins}} differ only in case or spaces. Spell them alike.")
    }
  }
}

keyed_arcs <- function(arcs, nodes) {
  arcs <- arcs_among(arcs, nodes)
  key <- arc_keys(arcs$from, arcs$to, length(nodes))
  kept <- arcs$from != arcs$to & !duplicated(key)
  opposite <- arc_keys(arcs$to, arcs$from, length(nodes))[kept]
  list(
    from = arcs$from[kept], to = arcs$to[kept], key = key[kept], opposite = opposite,
    links = unique(pmin.int(key[kept], opposite))
  )
}

arc_status <- function(arcs, other, otherwise) {
  status <- rep(otherwise, length(arcs$key))
  status[arcs$opposite %in% other$key & !arcs$opposite %in% arcs$key] <- "reversed"
  status[arcs$key %in% other$key] <- "correct"
  status
}

equivalence_class_distance <- function(learned, truth, node_count) {
  # Each link as one number: positive with its direction, or negative if it may point either way.
  states <- lapply(list(learned, truth), function(arcs) {
    if (cpp_is_acyclic(arcs$from, arcs$to, node_count)) {
      ifelse(cpp_are_compelled(arcs$from, arcs$to, node_count), arcs$key, -arcs$links)
    }
  })
  if (is.null(states[[1]]) || is.null(states[[2]])) {
    return(NA_integer_)
  }
  length(union(learned$links, truth$links)) - sum(states[[1]] %in% states[[2]])
}

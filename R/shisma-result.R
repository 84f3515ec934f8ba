#' Subnetworks found by shisma()
#'
#' `print()` shows the modules, and below them those that the specificity filter held back. If none
#' is significant, it says which null stood in the way and lists the nearest misses.
#' `as.data.frame()` gives one row per significant set, the best first. `as.igraph()` and
#' `write_network()` give the interactions within the
#' chosen sets; each edge lists the `subnetworks`, `cell_types` and `patterns` that it belongs to,
#' and their lowest `p_adjusted`.
#'
#' @section Columns of the table:
#' | Column | Meaning |
#' |---|---|
#' | `id` | The row's number, for plots and exports. |
#' | `module` | Shared by the rows of a cell type that overlap. |
#' | `cell_type`, `pattern` | Where the set was found, and its word. |
#' | `group` | If groups were compared: the one in which the word is commoner. |
#' | `genes`, `size` | A list column of the members after refinement, and their number. |
#' | `p_adjusted` | The family-wise p-value: the largest of those that follow. |
#' | `p_gene`, `p_time`, `p_patient`, `p_group` | One for each null; see [shisma()]. |
#' | `tested_genes` | The set as it was tested, to which the p-values and the next four refer. |
#' | `observed`, `expected` | The series that hold the word, and the number expected to. |
#' | `score`, `agreement` | The test statistics. |
#' | `q` | With `error_rate = "fdr"`: the false discovery rate down to this row. |
#' | `change`, `peak_time` | The mean course's largest departure from its start, and when. |
#' | `mean_target`, `mean_others` | The members' mean in this cell type and in the others. |
#' | `fold_change` | Their ratio, with the logarithm undone; see [shisma_control()]. |
#' | `p_specificity`, `specific` | The Mann-Whitney p-value, and the verdict. |
#'
#' @section Parts of the object:
#' It is a plain list, which `saveRDS()` can store.
#' * `subnetworks`: the table, with the sets that are not specific.
#' * `misses`: the five best sets that are not significant and touch none that is.
#' * `anova`: each gene's p-value in each cell type; see [compare_with_anova()].
#' * `cell_types`: for each cell type searched, the p-values of its best statistics. They show which
#'   null stood in the way where nothing was found.
#' * `counts`: for each cell type, `holders` (genes by words: the patients who hold the word), and
#'   per gene the patients whose series is `measured` and those in whom it is `varying`.
#' * `null_maxima`: for each null, a matrix of draws by cell types.
#' * `series`, `edges`: the means and the interactions of the genes in the table.
#' * `format`, `settings`, `seed`: the version of this layout, and how to repeat the fit.
#'
#' @param x The result of [shisma()].
#' @param all `TRUE` includes the sets that are not specific to their cell type.
#' @param id Whole numbers from the table's column `id`. The default is every row of
#'   `as.data.frame(x)`.
#' @param n The most modules to print.
#' @param path A file name; see [write_network()] for the formats.
#' @param ... Not used.
#' @return `as.data.frame()` returns a data frame, and `as.igraph()` an undirected igraph. `print()`
#'   returns `x`, and `write_network()` returns `path`, both invisibly.
#' @examples
#' study <- simulate_subnetworks(seed = 1)
#' fit <- shisma(study$data, study$network, permutations = 199, seed = 1)
#' as.data.frame(fit)[c("id", "cell_type", "pattern", "size", "p_adjusted")]
#' igraph::as.igraph(fit, id = 1)
#' write_network(fit, tempfile(fileext = ".graphml"))
#' @name pdabc_subnetworks
NULL

new_subnetworks <- function(table, misses, series, study, nulls, settings, seed) {
  genes <- study$network$genes
  shown <- genes %in% unlist(c(table$genes, table$tested_genes))
  from <- study$network$from + 1L
  to <- study$network$to + 1L
  within <- shown[from] & shown[to]
  series$values <- series$values[genes[shown], , , , drop = FALSE]
  job <- new_job("Counting words", 1)
  counts <- lapply(study$cell_types, function(type) {
    counts <- cpp_count_words(type$series, study$vocabulary, job)
    dimnames(counts$holders) <- list(genes, study$vocabulary$patterns)
    list(
      holders = counts$holders[, colSums(counts$holders) > 0, drop = FALSE],
      varying = stats::setNames(as.integer(counts$varying), genes),
      measured = stats::setNames(as.integer(counts$measured), genes)
    )
  })
  anova <- vapply(study$cell_types, function(type) {
    stats::setNames(anova_p_values(type$series, series$groups), genes)
  }, numeric(length(genes)))
  best <- lapply(nulls, function(null) null_p_values(null, null$observed, seq_along(counts)))
  names(best) <- paste0("p_", names(best))
  new_result(
    list(
      subnetworks = table, misses = misses, anova = anova,
      cell_types = new_table(c(list(cell_type = names(counts)), best)), counts = counts,
      null_maxima = lapply(nulls, `[[`, "maxima"), series = series,
      edges = new_table(list(from = genes[from[within]], to = genes[to[within]])),
      settings = settings, seed = seed
    ),
    "pdabc_subnetworks"
  )
}

check_subnetworks <- function(x) {
  if (!inherits(x, "pdabc_subnetworks")) {
    abort("{.arg x} must be the result of {.fn shisma}.")
  }
  check_result_format(x, "x", "pdabc_subnetworks")
}

#' @rdname pdabc_subnetworks
#' @export
as.data.frame.pdabc_subnetworks <- function(x, ..., all = FALSE) {
  check_subnetworks(x)
  kept <- check_flag(all, "all") | !x$settings$specificity | !x$subnetworks$specific %in% FALSE
  new_table(lapply(x$subnetworks, `[`, kept))
}

#' @rdname pdabc_subnetworks
#' @export
print.pdabc_subnetworks <- function(x, n = 10, ...) {
  table <- as.data.frame(x)
  leads <- table[!duplicated(table$module), , drop = FALSE]
  fdr <- identical(x$settings$error_rate, "fdr")
  writeLines(paste(cli::pluralize(
    "{nrow(table)} subnetwork{?s} in {nrow(leads)} module{?s}, from {length(x$counts)} cell ",
    "type{?s} at a"
  ), if (fdr) "false discovery" else "family-wise error", "rate of", x$settings$alpha))
  n <- check_number(n, "n", min = 0)
  print_modules(table, n)
  print_notes(c(
    if (nrow(table) > min(n, nrow(leads))) {
      "as.data.frame() lists them all."
    },
    held_back_note(x)
  ))
  print_modules(x$subnetworks[!x$subnetworks$module %in% table$module, , drop = FALSE], n)
  if (nrow(x$subnetworks) == 0) print_misses(x$misses, n)
  invisible(x)
}

# Why nothing was found: the null that the nearest miss failed by most.
print_misses <- function(misses, n) {
  if (NROW(misses) == 0) {
    return(print_notes(if (!is.null(misses)) "No connected genes change over time."))
  }
  reasons <- c(
    p_gene = paste(
      "genes of like level and degree score as well when placed at random. The response may be",
      "weak, or spread over the whole network"
    ),
    p_time = "shuffled times score as well. Its change is small beside the noise",
    p_patient = "the patients do not agree well enough on its course. More of them would help",
    p_group = "shuffled groups differ as much. More patients would help"
  )
  p <- unlist(misses[1, intersect(names(reasons), names(misses))])
  print_notes(paste0(
    "Nothing is significant. The nearest miss has ", names(which.max(p)), " = ",
    format(max(p), digits = 2), ": ", reasons[[names(which.max(p))]], ". ",
    "These misses are no findings, since pure noise has some too:"
  ))
  print_modules(cbind(misses, module = seq_len(nrow(misses))), n)
}

print_modules <- function(table, n) {
  leads <- which(!duplicated(table$module))
  shown <- table[leads[seq_along(leads) <= n], , drop = FALSE]
  if (nrow(shown) > 0) {
    shown$genes <- vapply(shown$genes, function(genes) {
      paste(c(utils::head(genes, 4), if (length(genes) > 4) "..."), collapse = " ")
    }, "")
    columns <- c("id", "cell_type", "group", "pattern", "size", "p_adjusted", "q", "genes")
    cat("\n")
    print(shown[intersect(columns, names(shown))], row.names = FALSE, digits = 2, right = FALSE)
  }
}

held_back_note <- function(x) {
  count <- nrow(x$subnetworks) - nrow(as.data.frame(x))
  if (count > 0) {
    cli::pluralize(
      "{count} significant subnetwork{?s} {?is/are} held back as not specific: the genes are not ",
      "clearly higher than in other cell types. See as.data.frame(x, all = TRUE), or set ",
      "specificity = FALSE."
    )
  }
}

# The rows of the table with these ids, or by default those that pass the filter.
chosen_subnetworks <- function(x, id) {
  table <- as.data.frame(x, all = !is.null(id))
  if (is.null(id)) {
    return(table)
  }
  if (!is.numeric(id) || length(id) == 0 || !all(id %in% table$id)) {
    abort("{.arg id} must come from the column {.field id} of the fit's table.")
  }
  table[unique(id), , drop = FALSE]
}

# The interactions within some rows of the table, as a network without directions.
subnetwork_links <- function(x, table) {
  inside <- lapply(table$genes, function(genes) {
    which(x$edges$from %in% genes & x$edges$to %in% genes)
  })
  rows <- split(rep(seq_along(inside), lengths(inside)), as.integer(unlist(inside)))
  listing <- function(values) vapply(rows, function(own) toString(unique(values[own])), "")
  pairs <- x$edges[as.integer(names(rows)), , drop = FALSE]
  fixed <- list(strength = 1, direction = 0.5, resolved = FALSE, sign = NA_real_, selected = TRUE)
  pairs[names(fixed)] <- lapply(fixed, rep, nrow(pairs))
  pairs$subnetworks <- listing(table$id)
  pairs$cell_types <- listing(table$cell_type)
  pairs$patterns <- listing(table$pattern)
  pairs$p_adjusted <- vapply(rows, function(own) min(table$p_adjusted[own]), 0)
  new_network(as.character(unique(unlist(table$genes))), pairs, "shisma", x$settings, x$seed)
}

# nolint start: object_name_linter, object_length_linter.

#' @rdname pdabc_subnetworks
#' @method as.igraph pdabc_subnetworks
#' @rawNamespace S3method(igraph::as.igraph, pdabc_subnetworks)
#' @rawNamespace S3method(bnlearn::as.igraph, pdabc_subnetworks)
as.igraph.pdabc_subnetworks <- function(x, id = NULL, ...) {
  network <- subnetwork_links(x, chosen_subnetworks(x, id))
  columns <- c("from", "to", "subnetworks", "cell_types", "patterns", "p_adjusted")
  igraph::graph_from_data_frame(network$pairs[columns], directed = FALSE, vertices = network$nodes)
}

#' @rdname pdabc_subnetworks
#' @export
write_network.pdabc_subnetworks <- function(x, path, id = NULL, ...) {
  write_network(subnetwork_links(x, chosen_subnetworks(x, id)), path)
}

# nolint end

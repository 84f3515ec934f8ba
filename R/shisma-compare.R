#' Interpret and compare subnetworks
#'
#' * `enrich_subnetworks()` tests each module for an excess of the genes in your gene sets, by the
#'   hypergeometric distribution. The background is the measured genes of the network. Interacting
#'   genes share pathways whatever their course, so this describes a module and does not confirm it.
#' * `compare_with_anova()` sets the modules beside the genes that a plain analysis of variance
#'   finds: one test per gene for an effect of time, or of time by group, beyond that of the
#'   patient.
#' * `subnetwork_overlaps()` gives the Jaccard index of each two subnetworks.
#' * `shap_scores()` gives the published score of each gene for each word: its mean positive SHAP
#'   value in a decision tree that predicts the word from the gene. It is blind to sign, so a gene
#'   that lacks a common word scores high too.
#'
#' @param x The result of [shisma()].
#' @param gene_sets The path of a GMT file, or a named list of character vectors of genes.
#' @param id Whole numbers from the column `id` of the fit's table. `NULL` means the best row of
#'   each module, and in `subnetwork_overlaps()` every row.
#' @param fdr The false discovery rate, from 0 to 1, for the genes of each cell type and for gene
#'   sets.
#' @param cell_type The name of one cell type, or `NULL` for the first.
#' @return `enrich_subnetworks()`: a data frame with a row for each module and gene set that share a
#'   gene, the best first: `id`, `cell_type`, `gene_set`, its `set_size` in the background, the
#'   `overlap` and the number `expected`, `p`, `q` (over all modules and sets) and the shared
#'   `genes`.
#'
#'   `compare_with_anova()`: a data frame with a row per cell type: the numbers of genes found by
#'   `anova`, in `subnetworks` and by `both`, their `jaccard` index, and the list column
#'   `anova_genes`. With `gene_sets`, also the numbers of sets enriched in either list of genes,
#'   `anova_sets` and `subnetwork_sets`, and their index `sets_jaccard`.
#'
#'   `subnetwork_overlaps()`: a square matrix, named by `id`. `shap_scores()`: a matrix of genes by
#'   words.
#' @examples
#' study <- simulate_subnetworks(modules = 2, effect = 3, seed = 1)
#' fit <- shisma(study$data, study$network, permutations = 199, seed = 1)
#' pathways <- list(first = study$modules$genes[[1]], other = sprintf("G%03d", 1:30))
#' enrich_subnetworks(fit, pathways)[1:8]
#' compare_with_anova(fit)[1:5]
#' subnetwork_overlaps(fit)
#' shap_scores(fit)[1:3, 1:5]
#' @export
enrich_subnetworks <- function(x, gene_sets, id = NULL) {
  table <- chosen_subnetworks(x, id)
  if (is.null(id)) table <- table[!duplicated(table$module), , drop = FALSE]
  background <- names(x$counts[[1]]$varying)
  found <- enrichment(table$genes, as_gene_sets(gene_sets, background), background)
  new_table(c(lapply(table[c("id", "cell_type")], `[`, found$owner), found[-1]))
}

# A row for each of the `lists` of genes and each gene set that it touches.
enrichment <- function(lists, sets, background) {
  members <- unlist(sets, use.names = FALSE)
  sets_of <- split(rep(seq_along(sets), lengths(sets)), factor(members, background))
  genes <- unlist(lists, use.names = FALSE)
  hits <- sets_of[genes]
  owner <- rep(rep(seq_along(lists), lengths(lists)), lengths(hits))
  set <- as.integer(unlist(hits, use.names = FALSE))
  pair <- group_codes(list(owner, set))
  shared <- unname(split(rep(as.character(genes), lengths(hits)), pair))
  owner <- owner[!duplicated(pair)]
  set <- set[!duplicated(pair)]
  size <- unname(lengths(sets)[set])
  drawn <- unname(lengths(lists)[owner])
  rest <- length(background) - size
  p <- stats::phyper(lengths(shared) - 1, size, rest, drawn, lower.tail = FALSE)
  columns <- list(
    owner = owner, gene_set = names(sets)[set], set_size = size, overlap = lengths(shared),
    expected = drawn * size / length(background), p = p,
    q = stats::p.adjust(p, "BH", length(lists) * length(sets)), genes = shared
  )
  lapply(columns, `[`, order(p))
}

# The gene sets within the `background`, without those that miss it. Letter case does not matter
# where it tells no two genes of the background apart.
as_gene_sets <- function(sets, background) {
  if (is.character(sets) && length(sets) == 1) sets <- read_gmt(sets)
  is_listed <- is.list(sets) && !is.data.frame(sets) && is_named(sets)
  if (!is_listed || !all(vapply(sets, is.character, NA))) {
    abort("{.arg gene_sets} must be the path of a GMT file, or a named list of character vectors.")
  }
  key <- if (anyDuplicated(toupper(background))) identity else toupper
  genes <- background[match(key(unlist(sets, use.names = FALSE)), key(background))]
  if (all(is.na(genes))) {
    abort(
      "No gene of {.arg gene_sets} is in the network.",
      "They have names like {.val {unlist(sets)[1]}}, and the network like {.val {background[1]}}."
    )
  }
  owner <- factor(rep(seq_along(sets), lengths(sets)), seq_along(sets))
  sets[] <- lapply(split(genes[!is.na(genes)], owner[!is.na(genes)]), unique)
  sets[lengths(sets) > 0]
}

# A line holds a set's name, a description and its genes, with tabs between them.
read_gmt <- function(path) {
  if (!utils::file_test("-f", path)) {
    abort("There is no file {.file {path}} for {.arg gene_sets}.")
  }
  lines <- iconv(readLines(path, warn = FALSE), "UTF-8", "UTF-8", sub = "byte")
  lines <- sub("^\ufeff", "", lines[nzchar(trimws(lines))])
  fields <- strsplit(trimws(gsub("\"", "", lines), "right"), " *\t *")
  if (!any(lengths(fields) > 2)) {
    abort("{.file {path}} is no GMT file: a line needs a name, a description and genes, with tabs.")
  }
  stats::setNames(lapply(fields, `[`, -(1:2)), vapply(fields, `[`, "", 1))
}

jaccard_index <- function(a, b) length(intersect(a, b)) / length(union(a, b))

#' @rdname enrich_subnetworks
#' @export
compare_with_anova <- function(x, gene_sets = NULL, fdr = 0.05) {
  table <- chosen_subnetworks(x, NULL)
  fdr <- check_number(fdr, "fdr", 0, 1)
  if (is.null(x[["anova"]])) {
    abort("{.arg x} holds no analysis of variance. Run {.fn shisma} again.")
  }
  background <- rownames(x$anova)
  types <- colnames(x$anova)
  anova <- lapply(types, function(type) {
    background[which(stats::p.adjust(x$anova[, type], "BH") <= fdr)]
  })
  ours <- lapply(types, function(type) unique(unlist(table$genes[table$cell_type == type])))
  result <- list(
    cell_type = types, anova = lengths(anova), subnetworks = lengths(ours),
    both = lengths(Map(intersect, anova, ours)), jaccard = mapply(jaccard_index, anova, ours)
  )
  if (!is.null(gene_sets)) {
    sets <- as_gene_sets(gene_sets, background)
    enriched <- lapply(list(anova, ours), lapply, function(genes) {
      found <- enrichment(list(genes), sets, background)
      found$gene_set[found$q <= fdr]
    })
    result[c("anova_sets", "subnetwork_sets")] <- lapply(enriched, lengths)
    result$sets_jaccard <- mapply(jaccard_index, enriched[[1]], enriched[[2]])
  }
  new_table(c(result, list(anova_genes = anova)))
}

# For genes by patients by times: each gene's F test, or NA. Genes with the same gaps share a fit.
anova_p_values <- function(series, groups) {
  sizes <- dim(series)
  patient <- rep(seq_len(sizes[2]), sizes[3])
  time <- rep(seq_len(sizes[3]), each = sizes[2])
  values <- t(matrix(series, sizes[1]))
  by_time <- 1 * outer(time, seq_len(sizes[3]), `==`)
  tested <- if (is.null(groups)) by_time else by_time * (as.integer(groups)[patient] == 1)
  gaps <- is.na(values) & rowSums(!is.na(values)) > 0
  pattern <- character(sizes[1])
  gapped <- which(colSums(gaps) > 0)
  pattern[gapped] <- vapply(gapped, function(gene) toString(which(gaps[, gene])), "")
  p <- rep(NA_real_, sizes[1])
  for (genes in split(seq_along(p), pattern)) {
    rows <- which(!is.na(values[, genes[1]]))
    if (length(rows) == 0) next
    own <- match(patient[rows], unique(patient[rows]))
    centred <- function(x) {
      x <- x[rows, , drop = FALSE]
      x - (rowsum(x, own) / tabulate(own))[own, , drop = FALSE]
    }
    y <- centred(values[, genes, drop = FALSE])
    null <- qr(centred(by_time * !is.null(groups)))
    full <- qr(centred(cbind(by_time, tested)))
    freedom <- c(full$rank - null$rank, length(rows) - max(own) - full$rank)
    if (min(freedom) < 1) next
    before <- colSums(qr.resid(null, y)^2)
    after <- colSums(qr.resid(full, y)^2)
    ratio <- (before - after) / freedom[1] / (after / freedom[2])
    varies <- before > 1e-18 * colSums(values[rows, genes, drop = FALSE]^2)
    p[genes[varies]] <- stats::pf(ratio[varies], freedom[1], freedom[2], lower.tail = FALSE)
  }
  p
}

#' @rdname enrich_subnetworks
#' @export
subnetwork_overlaps <- function(x, id = NULL) {
  table <- chosen_subnetworks(x, id)
  owners <- rep(factor(table$id, table$id), table$size)
  shared <- tcrossprod(unclass(base::table(owners, as.character(unlist(table$genes)))))
  structure(
    shared / (outer(table$size, table$size, `+`) - shared),
    dimnames = list(table$id, table$id)
  )
}

#' @rdname enrich_subnetworks
#' @export
shap_scores <- function(x, cell_type = NULL) {
  check_subnetworks(x)
  cell_type <- as.character(c(cell_type, names(x$counts))[1])
  counts <- x$counts[[check_known(cell_type, names(x$counts), "cell_type", "cell type")]]
  scores <- counts$holders
  scores[] <- apply(scores, 2, cpp_shap_scores, counts$measured %||% counts$varying)
  scores
}

#' Read a screen's guide calls
#'
#' Turns the guides that were detected in each cell into the `condition` of [pdabc()], which
#' matches them to the cells by barcode.
#'
#' @param calls A data frame, or the path of a table, with the text columns `cell_barcode` and
#'   `feature_call`, such as Cell Ranger's `protospacer_calls_per_cell.csv`. Several guides in one
#'   cell are separated by `|`.
#' @param guides `NULL`, or a data frame or the path of a table with the text columns `id` and
#'   `target_gene_name`, such as Cell Ranger's feature reference. Guides are then replaced by their
#'   genes.
#' @param barcodes `NULL`, or a character vector of all cells' barcodes, such as the column names of
#'   a 10x matrix.
#' @return A character vector named by barcode, with one element for each of `barcodes`, or else for
#'   each row of `calls`. A cell without a call is `NA`, and [pdabc()] leaves it out. Several genes
#'   or guides in one cell are sorted and joined with `+`.
#' @examples
#' calls <- data.frame(cell_barcode = c("AAAC-1", "AAAG-1"), feature_call = c("g1", "g3|g1"))
#' guides <- data.frame(id = c("g1", "g2", "g3"), target_gene_name = c("STAT1", "STAT1", "JAK2"))
#' read_guide_calls(calls, guides, barcodes = c("AAAC-1", "AAAG-1", "AAAT-1"))
#' @export
read_guide_calls <- function(calls, guides = NULL, barcodes = NULL) {
  calls <- as_table(calls, "calls", c("cell_barcode", "feature_call"), is_label = is_any_name)
  called <- as.character(calls$cell_barcode)
  if (length(called) == 0 || anyNA(called)) {
    abort("{.arg calls} needs at least one row, and a {.field cell_barcode} in each.")
  }
  refuse_any(called[duplicated(called)], "{.arg calls} has two rows for the cell {.val {first}}.")
  combinations <- setdiff(as.character(calls$feature_call), c(NA, "None"))
  features <- strsplit(combinations, "|", fixed = TRUE)
  if (!is.null(guides)) {
    guides <- as_table(guides, "guides", c("id", "target_gene_name"), is_label = is_any_name)
    genes <- stats::setNames(as.character(guides$target_gene_name), guides$id)
    refuse_any(
      Filter(function(id) is.na(genes[id]), unique(unlist(features))),
      "{.arg guides} has no {.field target_gene_name} for the guide {.val {first}}."
    )
    features <- utils::relist(unname(genes[unlist(features)]), features)
  }
  labels <- vapply(features, function(names) paste(sorted_labels(names), collapse = "+"), "")
  barcodes <- barcodes %||% called
  if (!is.character(barcodes) || !any(barcodes %in% called)) {
    abort("{.arg barcodes} must match those of {.arg calls}, such as {.val {called[1]}}.")
  }
  rows <- match(barcodes, called)
  stats::setNames(labels[match(calls$feature_call[rows], combinations)], barcodes)
}

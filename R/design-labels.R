# Each cell's labels in the design, as factors.

per_cell_labels <- c(
  "condition", "stratum", "donor", "context", "block", "sample", "replicate", "dose"
)

# A group of this many rows with the same labels is a sample of cells, not replicate wells.
min_sample_cells <- 50

# Adds to `cells`:
#   condition, context  with one row for each level in `condition_labels` and `context_labels`
#   dose       numbers, with `has_cell_dose` if they vary from cell to cell
#   block      the strata within contexts: the fixed effects of the response test
#   stratum    the same, and also samples numbered within their conditions
#   sample     the well, tube or guide; with `is_bulk`, the row
#   replicate  the unit of replication, which the column `unit_column` names
#   columns    the names of the columns that have these roles
add_design_labels <- function(cells, table, roles) {
  make_factor <- function(columns, name, allows_ids = FALSE) {
    if (length(columns) > 0) label_factor(.subset(table, columns), max_strata, name, allows_ids)
  }
  conditions <- get_condition_columns(table, roles, cells$n)
  cells$condition <- label_factor(
    conditions, max_conditions, "condition", isTRUE(roles$has_targets),
    separator = "+"
  )
  cells$condition_labels <- get_level_labels(lapply(conditions, as_label_factor), cells$condition)
  cells$context <- make_factor(roles$context, "context")
  cells$context_labels <- get_level_labels(.subset(table, roles$context), cells[["context"]])
  is_unpaired <- has_unpaired_donors(cells)
  blocks <- c(roles$context, setdiff(roles$strata, c(roles$sample, if (is_unpaired) roles$donor)))
  strata <- .subset(table, c(roles$context, roles$strata))
  if (is_unpaired) {
    # Numbered within their conditions, donors do not absorb the conditions' effects.
    conditions <- get_level_labels(cells["condition"], cells$donor)$condition
    numbers <- stats::ave(seq_along(conditions), conditions, FUN = seq_along)
    strata[[roles$donor]] <- numbers[cells$donor]
  }
  cells$stratum <- if (length(strata) > 0) label_factor(strata, max_strata, "strata")
  cells$block <- make_factor(blocks, "strata")
  cells$dose <- if (!is.null(roles$dose)) table[[roles$dose]]
  cells$has_cell_dose <- roles$has_cell_dose
  cells$sample <- if (!is.null(roles$sample)) {
    label_factor(.subset(table, roles$sample), Inf, "sample", allows_ids = TRUE)
  }
  cells$columns <- c(roles[c("condition", design_roles)], list(blocks = blocks))
  replicates <- choose_replicate_columns(roles)
  cells$unit_column <- replicates[1]
  cells$replicate <- if (length(replicates) > 0) {
    label_factor(.subset(table, replicates), Inf, "sample", allows_ids = TRUE)
  }
  mark_bulk_rows(cells, has_donors = !is.null(roles$donor))
}

# Whether each donor has one condition, and some condition has several donors, as with mice.
has_unpaired_donors <- function(cells) {
  !is.null(cells$donor) && nlevels(cells$condition) > 1 &&
    nlevels(cells$donor) > nlevels(cells$condition) && adds_no_groups(cells$condition, cells$donor)
}

# In one of several columns, a missing label is "none". A logical column names its agent.
get_condition_columns <- function(table, roles, row_count) {
  if (is.null(roles$condition)) {
    return(list(condition = gl(1, row_count, labels = roles$dose %||% "all")))
  }
  columns <- .subset(table, roles$condition)
  if (length(columns) == 1) {
    return(columns)
  }
  Map(function(labels, name) {
    if (is.logical(labels) || is.numeric(labels) && all(labels %in% c(0, 1, NA))) {
      return(factor(labels %in% 1, c(FALSE, TRUE), c("none", name)))
    }
    labels <- as_label_factor(addNA(labels, ifany = TRUE))
    levels(labels)[levels(labels) %in% c("NA", "")] <- "none"
    labels
  }, columns, names(columns))
}

# Donors are the replicates, unless guides cross them. Samples come next, within their plates, and
# then the strata. Cell types share a tube, so they never replicate it.
choose_replicate_columns <- function(roles) {
  strata <- setdiff(roles$strata, roles$sample)
  if (any(is_guide_name(roles$sample))) {
    roles$sample
  } else if (!is.null(roles$donor)) {
    roles$donor
  } else if (!is.null(roles$sample)) {
    c(roles$sample, Filter(is_batch_name, strata))
  } else {
    Filter(Negate(is_clustering_name), strata)
  }
}

# Rows are samples if each sample has about one, or if no sample is named and every group of rows
# with the same labels is too small to be a sample of cells.
mark_bulk_rows <- function(cells, has_donors) {
  doses <- if (!cells$has_cell_dose) cells$dose
  groups <- group_codes(Filter(length, list(cells$condition, doses, cells$stratum, cells$sample)))
  sizes <- tabulate(groups)
  has_small_groups <- if (is.null(cells$sample)) {
    length(sizes) > 1 && mean(sizes) < min_cells && max(sizes) < min_sample_cells
  } else {
    mean(sizes) < 2
  }
  cells$is_bulk <- has_small_groups && any(vapply(cells$values, is.numeric, NA))
  if (!cells$is_bulk) {
    return(cells)
  }
  values <- dense_columns(cells$values[sorted_labels(names(cells$values))])
  rows <- factor(order(do.call(order, unname(utils::head(values, 20)))))
  if (is.null(cells$sample) && !has_donors) {
    cells$replicate <- rows
    cells$unit_column <- NA
  }
  cells$sample <- rows
  cells[c("time", "unlearned")] <- list(list(), list())
  cells
}

# `cells` without the conditions that have no cell.
drop_conditions <- function(cells) {
  is_used <- tabulate(cells$condition, nlevels(cells$condition)) > 0
  cells$condition_labels <- table_rows(cells$condition_labels, which(is_used))
  cells$condition <- droplevels(cells$condition)
  cells
}

# One row of the label `columns` for each level of `groups`.
get_level_labels <- function(columns, groups) {
  first_rows <- match(seq_len(nlevels(groups)), as.integer(groups))
  new_table(lapply(columns, `[`, first_rows), nlevels(groups))
}

# A factor without unused levels. Labels are looked up by name, so NA as a level gets one, and
# numbers that print alike merge.
as_label_factor <- function(labels) {
  if (!is.factor(labels)) {
    distinct <- sorted_labels(labels)
    labels <- structure(match(labels, distinct), levels = as.character(distinct), class = "factor")
  }
  if (anyNA(levels(labels)) || anyDuplicated(levels(labels))) {
    levels(labels) <- paste(levels(labels))
  }
  if (anyNA(labels)) {
    return(as_label_factor(addNA(labels)))
  }
  if (all(tabulate(labels, nlevels(labels)) > 0)) labels else droplevels(labels)
}

# The combinations of some label columns that occur, as a factor in the order of their levels.
label_factor <- function(columns, limit, name, allows_ids = FALSE, separator = ".") {
  columns <- lapply(columns, as_label_factor)
  Map(check_label_spelling, lapply(columns, levels), names(columns))
  labels <- combine_factors(unname(columns), separator)
  count <- nlevels(labels)
  if (count > limit || !allows_ids && count == length(labels) && count > 10) {
    abort(
      "{.arg {name}} has {count} different labels for {length(labels)} cells, like an ID or a
       measurement. It takes labels that cells share, at most {limit} of them."
    )
  }
  labels
}

combine_factors <- function(factors, separator = ".") {
  if (length(factors) == 1) {
    return(factors[[1]])
  }
  codes <- group_codes(factors)
  first <- lapply(factors, `[`, match(seq_len(max(codes, 0)), codes))
  sorted <- do.call(order, first)
  labels <- make.unique(do.call(paste, c(first, sep = separator))[sorted])
  structure(match(codes, sorted), levels = labels, class = "factor")
}

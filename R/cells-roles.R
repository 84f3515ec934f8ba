max_markers <- 10000
max_cells <- 1e8

# Gives every column of the input its role. Returns the `table`; the names of its `markers` and of
# its `condition`, `strata`, `covariates` and `by` columns, and of those for the `design_roles`,
# which `design` may give; `notes` for the printed fit; and
#   channels   what each numeric column holds: its `name`, `kind`, `mass` and `detector`
#   time       the column of acquisition times, or NULL
#   unlearned  the stains, scatter and DNA that have no role
#   depth      the column of the cells' depths, or NULL
#   n_genes    the number of markers before any were chosen
#   assay      see as_cell_table()
assign_roles <- function(x, condition = NULL, markers = NULL, strata = NULL, covariates = NULL,
                         by = NULL, assay_type = NULL, design = list(), reading = list()) {
  named <- c(list(markers = markers, strata = strata, covariates = covariates, by = by), design)
  for (name in names(named)) {
    check_column_argument(named[[name]], name)
  }
  has_columns <- names_columns(condition)
  others <- c(strata, covariates, by, unlist(design), if (has_columns) condition)
  input <- as_cell_table(
    x, assay_type, markers, others,
    keeps_sparse = TRUE, finds_depth = !identical(covariates, character()), reading = reading
  )
  check_cell_count(nrow(input$table))
  columns <- names(input$table)
  if (is.null(condition)) {
    condition <- default_condition(input, unlist(named), has_markers = !is.null(markers))
  } else if (!has_columns) {
    labels <- check_condition_labels(align_labels(condition, x, markers), nrow(input$table))
    condition <- unused_name("condition", columns)
    input$table[[condition]] <- labels
  }

  # A column of that name wins over a keyword.
  keywords <- setdiff(c("overall", if (!is.null(input$totals)) "depth"), columns)
  overall <- "overall" %in% intersect(covariates, keywords)
  roles <- list(
    condition = condition, strata = strata, by = by, markers = markers,
    covariates = covariates[!covariates %in% keywords]
  )
  check_roles(c(roles, design), names(input$table))
  input$condition <- input$condition %||% condition
  roles <- c(roles, infer_design_columns(input, roles, design))
  grouping <- c(roles$condition, strata, by, roles$context)
  input$table <- standardize_doses(input$table, roles)
  roles$has_cell_dose <- isTRUE(attr(input$table, "has_cell_dose"))
  settled <- settle_columns(input, markers, c(grouping, roles$dose), roles$covariates, roles$sample)
  roles[c("markers", "strata")] <- list(settled$markers, c(strata, settled$strata))
  check_marker_count(roles$markers)
  depth <- add_depth(settled$table, if (!"depth" %in% roles$covariates) input$totals)
  c(
    list(table = depth$table, overall = overall, notes = settled$notes), roles,
    list(depth = depth$column, n_genes = input$n_genes, assay = input$assay),
    spare_channels(input$channels, roles)
  )
}

default_condition <- function(input, named, has_markers) {
  columns <- setdiff(names(input$table), input$annotations)
  condition <- input$condition %||% if (has_markers) columns[tolower(columns) == "condition"]
  if (length(condition) > 0 && !any(condition %in% named)) condition
}

# Settles the columns that the user has given no role, beside the label columns `grouping` and the
# `covariates`. Returns the `table`, its `markers`, further `strata` and `notes`. No label is
# ignored: it needs a role, or once the user has listed the `markers`, it is adjusted for.
settle_columns <- function(input, markers, grouping, covariates, sample = NULL) {
  taken <- c(grouping, covariates, sample)
  is_listed <- !is.null(markers)
  markers <- markers %||% default_markers(input, taken)
  labels <- loose_labels(input, markers, grouping, c(covariates, sample))
  # A label that only names the samples again, as a well does beside its file, needs no role.
  if (!is.null(sample)) {
    samples <- .subset(input$table, c(grouping, sample))
    labels <- Filter(function(name) !is_sample_alias(input$table[[name]], samples), labels)
  }
  if (!is_listed && length(labels) > 0) {
    refuse_id_column(input$table[labels[1]])
    refuse_label_column(input, labels[1])
  }
  # A sample sheet may say nothing of how its files of one condition differ.
  files <- setdiff(intersect("file", input$annotations), c(grouping, covariates, markers))
  files <- union(files, sample[!is_guide_name(sample)])
  input$annotations <- union(input$annotations, sample)
  settled <- labels_as_strata(input, c(labels, files), grouping)
  aside <- setdiff(input$annotations, c(taken, settled$strata, input$idle))
  list(
    table = settled$table, markers = markers, strata = settled$strata,
    notes = c(input$notes, if (!is_listed) annotations_note(aside, input$channels))
  )
}

default_markers <- function(input, taken) {
  free <- .subset(input$table, setdiff(names(input$table), c(taken, input$annotations)))
  refuse_id_column(Filter(is_row_number, free))
  if (!is.null(input$markers)) {
    return(setdiff(input$markers, taken))
  }
  # A table with no measurement is discrete already.
  is_measured <- vapply(free, function(x) is.numeric(x) || is.logical(x) && all(is.na(x)), NA)
  has_stains <- any(vapply(free, is.numeric, NA)) || "raw detector" %in% input$channels$kind
  names(free)[is_measured | !has_stains]
}

spare_channels <- function(channels, roles) {
  free <- !channels$name %in% unlist(roles[c("markers", "condition", "strata", "by", design_roles)])
  clocks <- channels$name[free & channels$kind == "time"]
  telling <- free & channels$kind %in% c("stain", "scatter", "DNA")
  list(
    channels = channels,
    time = if (length(clocks) > 0) clocks[which.max(tolower(clocks) == "time")],
    unlearned = setdiff(channels$name[telling], roles$covariates)
  )
}

check_column_argument <- function(columns, name) {
  if (!is.null(columns) && (!is.character(columns) || anyNA(columns))) {
    abort("{.arg {name}} must be NULL or the names of columns.")
  }
}

check_cell_count <- function(n) {
  if (n == 0) {
    abort("{.arg x} has no rows. It needs one row per cell.")
  }
  check_cell_limit(n)
}

check_cell_limit <- function(n) {
  if (n > max_cells) {
    abort("{.arg x} has {with_commas(n)} cells, and the limit is 100 million. Take a sample.")
  }
}

check_marker_count <- function(markers) {
  if (length(markers) < 2) {
    abort(
      "A network needs at least two markers, but {.arg x} has {length(markers)}: {.val {markers}}.",
      "Give one column per marker and one row per cell. {.fn cell_channels} shows any set aside."
    )
  }
  if (length(markers) > max_markers) {
    abort(
      "{.arg x} has {length(markers)} markers, and the limit is {max_markers}.",
      "Cells go in rows. Choose the columns to learn with {.arg markers}."
    )
  }
}

check_condition_labels <- function(labels, n) {
  if (!is.atomic(labels) || length(labels) != n) {
    abort(
      "{.arg condition} must name columns, or give one label for each of the {n} cells.",
      "It has {length(labels)} value{?s}."
    )
  }
  labels
}

check_roles <- function(roles, columns) {
  for (name in names(roles)) {
    check_known(roles[[name]], columns, name, "column")
  }
  taken <- unlist(roles, use.names = FALSE)
  if (anyDuplicated(taken)) {
    twice <- taken[anyDuplicated(taken)]
    roles <- Filter(function(role) twice %in% role, roles)
    abort("Column {.val {twice}} is named twice, in {.arg {names(roles)}}. Give it one role.")
  }
}

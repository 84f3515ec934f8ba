# The columns that describe an experiment, beside its conditions.

design_roles <- c("sample", "dose", "context")

# A condition with more distinct doses than this has a dose for each cell.
max_dose_levels <- 24
dose_bin_count <- 5

# In a longer table, a different label in every row identifies cells, not samples.
max_bulk_rows <- 20000

# Whether `condition` names columns, and is not a vector with one label per cell.
names_columns <- function(condition) {
  length(condition) == 1 ||
    is.character(condition) && length(condition) < min_cells && !anyDuplicated(condition)
}

# Reorders `labels` that are named by cell to the order of the cells in `x`.
align_labels <- function(labels, x, markers) {
  cell_names <- get_cell_names(x, markers)
  indices <- match(cell_names, names(labels))
  if (all(is.na(indices)) || identical(cell_names, names(labels))) {
    return(labels)
  }
  repeated <- names(labels)[duplicated(names(labels))]
  refuse_any(
    cell_names[is.na(indices) | duplicated(indices) | cell_names %in% repeated],
    "The names of {.arg condition} must match the cells' names one to one, but the cell
     {.val {first}} has no label or several.",
    "Correct the names, or remove them with {.fn unname} if the labels are in the cells' order."
  )
  unname(labels[indices])
}

is_dose_name <- function(names) {
  matches_name(names, "^((.*[ ._])?(dose|dosage)|conc|concentration)([ ._(]+[a-z/\u00b5]+[).]?)?$")
}

is_sample_name <- function(names) matches_name(names, "^(sample|well|tube|file)([ ._]?(id|name))?$")

is_batch_name <- function(names) matches_name(names, "plate|batch|run|day|experiment|replicate")

# The columns for the `design_roles`: those `given`, those that a reader declared, or those whose
# names and labels leave no doubt. With a dose alone, the agent is named after that column.
infer_design_columns <- function(input, roles, given) {
  table <- input$table
  refuse_any(
    Filter(is_dose_name, c(roles$strata, given$context)),
    "Column {.val {first}} is a dose, and adjusting for it would erase the agents' effects.",
    "Give it as {.arg dose}."
  )
  for (role in c("sample", "dose")) {
    if (length(given[[role]]) > 1) abort("{.arg {role}} must be NULL or the name of one column.")
  }
  free <- setdiff(names(table), unlist(c(roles, given)))
  columns <- lapply(stats::setNames(nm = design_roles), function(role) {
    given[[role]] %||% if (length(intersect(input$design[[role]], free)) > 0) {
      intersect(input$design[[role]], free)
    }
  })
  if (is.null(roles$condition)) {
    columns$dose <- given$dose
    return(columns)
  }
  doses <- Filter(is_dose_name, free)
  if (is.null(columns$dose) && length(doses) == 1) {
    columns$dose <- doses
  }
  if (is.null(given$sample)) {
    outer <- c(roles$strata, roles$by, columns$context)
    columns["sample"] <- list(infer_sample_column(table, free, roles$condition, outer) %||%
      columns$sample)
  }
  columns
}

# A column of guides, or else of wells, in which each label has one condition within the `outer`
# columns.
infer_sample_column <- function(table, free, condition, outer) {
  candidates <- c(Filter(is_guide_name, free), Filter(is_sample_name, free))
  Find(function(column) {
    labels <- .subset(table, c(column, if (!is_guide_name(column)) outer))
    !is.numeric(labels[[1]]) &&
      adds_no_groups(group_codes(.subset(table, condition)), group_codes(labels)) &&
      (length(labels[[1]]) <= max_bulk_rows || anyDuplicated(labels[[1]]) > 0)
  }, candidates)
}

# Whether `labels` define the same groups as the list of label columns `samples`.
is_sample_alias <- function(labels, samples) {
  codes <- group_codes(samples)
  adds_no_groups(labels, codes) && adds_no_groups(codes, labels)
}

# `table` with numeric doses, and the attribute "has_cell_dose" if they vary from cell to cell.
standardize_doses <- function(table, roles) {
  if (is.null(roles$dose)) {
    return(table)
  }
  doses <- parse_doses(table[[roles$dose]], roles$dose)
  conditions <- group_codes(.subset(table, roles$condition)) %||% rep(1L, length(doses))
  level_counts <- tabulate(conditions[!duplicated(group_codes(list(conditions, doses)))])
  has_cell_dose <- max(level_counts) > max_dose_levels
  if (!has_cell_dose && any(doses < 0, na.rm = TRUE)) {
    abort(
      "Column {.val {roles$dose}} has the negative dose {min(doses, na.rm = TRUE)}.",
      "Give concentrations, not their logs."
    )
  }
  table[[roles$dose]] <- doses
  structure(table, has_cell_dose = has_cell_dose)
}

# Doses as numbers. Text may carry a unit; molar units are converted to the smallest that occurs.
# A word for the control, such as "vehicle", is 0.
parse_doses <- function(values, column) {
  if (is.numeric(values)) {
    return(check_magnitude(as.double(values), column))
  }
  text <- unique(as.character(values))
  words <- grep("^[^0-9]+$", text, value = TRUE)
  is_zero <- text %in% Filter(function(word) length(named_as_control(word)) > 0, words)
  is_missing <- is_blank_word(text) & !is_zero
  number_pattern <- "^[0-9]*[.]?[0-9]+([eE][-+]?[0-9]+)?"
  units <- trimws(sub(number_pattern, "", text))
  numbers <- as_number(substr(text, 1, attr(regexpr(number_pattern, text), "match.length")))
  numbers[is_zero] <- 0
  refuse_any(
    text[is.na(numbers) & !is_missing | grepl("^[,0-9]", units)],
    "Column {.val {column}} holds the dose {.val {first}}, which is not a number.",
    "Give doses as numbers, or add the column to {.arg condition}."
  )
  is_positive <- !is_missing & numbers > 0
  prefixes <- chartr("\u00b5\u03bc", "uu", tolower(units))
  exponents <- 3 * match(prefixes, c("pm", "nm", "um", "mm", "m"))
  if (length(unique(units[is_positive])) > 1) {
    refuse_any(
      text[is_positive & is.na(exponents)],
      "Column {.val {column}} mixes units, as in {.val {first}}. Give all doses in one unit."
    )
    numbers[is_positive] <- (numbers * 10^(exponents - min(exponents[is_positive])))[is_positive]
  }
  numbers[match(as.character(values), text)]
}

# The labels of the samples, and their roles in the experiment.

file_names_note <- paste(
  "The conditions are named after the files, and a fit and its exports show these names.",
  "If they identify patients, rename the conditions before sharing."
)

is_agent_name <- function(names) {
  matches_name(
    name_key(names), "^(stim(ulus|ulation|uli)?|ligand|cytokine|drug|inhibitor|compound|treatment|",
    "agent|perturbation|construct)(name|[0-9])?$"
  )
}

is_context_name <- function(names) {
  matches_name(plain_form(names), "^(time( ?point)?( [a-z]+)?|minutes|hours|cell ?(line|type))$")
}

# Settles where the condition comes from. Returns the `tables`, the samples' `labels`, the `spare`
# labels that need no role, a `note`, and the `agents`: any columns whose combination is the
# condition.
label_samples <- function(tables, samples, labels, condition) {
  columns <- unique(c(names(labels), unlist(lapply(tables, names))))
  agents <- match_agent_columns(condition, columns)
  chosen <- if (length(condition) == 1) condition else "condition"
  has_sheet <- length(labels) > 0
  if (has_sheet) {
    labels <- rename_to_condition(labels, chosen)
  }
  tables <- lapply(tables, rename_to_condition, chosen)
  in_table <- vapply(tables, function(table) "condition" %in% names(table), NA)
  if ("condition" %in% names(labels)) {
    unlabelled <- samples[is.na(labels[["condition"]])]
    refuse_any(unlabelled, "{.arg samples} has no condition for {.val {first}}.")
    tables <- lapply(tables, `[[<-`, "condition", value = NULL)
  } else if (any(in_table)) {
    lacking <- names(tables)[!in_table]
    refuse_any(lacking, "{.file {first}} has no condition column, unlike other files.")
  } else if (has_sheet || !is.null(agents)) {
    agents <- agents %||% find_agent_columns(labels)
    filled <- intersect(agents, names(labels))
    check_doses_have_agents(labels, agents, samples)
    labels[filled] <- lapply(labels[filled], fill_absent_agent)
    labels$condition <- rep("all", length(samples))
  } else {
    note <- if (length(samples) > 1) file_names_note
    return(list(tables = tables, labels = list(condition = samples), note = note))
  }
  spare <- if (has_sheet) find_spare_labels(labels)
  if (length(tables) > 1 && !"file" %in% c(names(labels), columns)) {
    labels$file <- samples
  }
  list(tables = tables, labels = labels, spare = spare, agents = agents)
}

# The `columns` that `condition` names in any spelling, or NULL unless it names several.
match_agent_columns <- function(condition, columns) {
  indices <- match(name_key(condition), name_key(columns))
  check_known(condition[is.na(indices)], columns, "condition", "column")
  if (length(condition) > 1) {
    replace(columns[indices], name_key(condition) == "condition", "condition")
  }
}

rename_to_condition <- function(columns, name) {
  chosen <- name_key(names(columns)) == name_key(name)
  if (any(chosen) && "condition" %in% names(columns)[!chosen]) {
    abort("There is a column {.val condition} besides {.val {name}}. Rename one of them.")
  }
  names(columns)[chosen] <- "condition"
  columns
}

# A blank stands for no agent, unless it is the rest of a spreadsheet's merged cell.
check_doses_have_agents <- function(labels, agents, samples) {
  # There is no blank if `agents` is empty, or names a column of the tables.
  is_blank <- Reduce(`&`, lapply(labels[agents], is.na))
  for (doses in labels[is_dose_name(names(labels))]) {
    refuse_any(
      which(is_blank & grepl("^[0.,]*[1-9]", doses)),
      "{.arg samples} has the dose {.val {doses[first]}} for {.val {samples[first]}}, but no
       {.val {agents}}.",
      "Name the agent or the vehicle. A merged cell fills only its first row and column."
    )
  }
}

fill_absent_agent <- function(labels) {
  if (is.character(labels)) replace(labels, is.na(labels), "none") else labels
}

find_spare_labels <- function(labels) {
  is_remark <- is_remark_name(names(labels))
  c("file", names(labels)[is_remark], redundant_sample_names(labels[!is_remark]))
}

# The sheet's columns of agents, or NULL if one of them only restates the others.
find_agent_columns <- function(labels) {
  agents <- Filter(\(values) length(unique(values)) > 1, labels[is_agent_name(names(labels))])
  codes <- group_codes(agents)
  is_summary <- vapply(agents, function(values) adds_no_groups(codes, values), NA)
  if (length(agents) == 1 || length(agents) > 1 && !any(is_summary)) names(agents)
}

# The `sample`, `dose` and `context` columns of `cells`, of which `sheet_columns` came from a sheet.
find_design_roles <- function(cells, sheet_columns, sample_count) {
  own_columns <- setdiff(names(cells), sheet_columns)
  doses <- Filter(is_dose_name, sheet_columns)
  # A response is estimated within its context, which therefore needs two conditions.
  contexts <- Filter(function(column) {
    if (!is_context_name(sub("^sample_", "", column))) {
      return(FALSE)
    }
    context <- cells[[column]]
    first_rows <- !duplicated(group_codes(list(context, cells$condition)))
    !anyNA(context) && nlevels(context) > 1 && all(tabulate(context[first_rows]) > 1)
  }, sheet_columns)
  # Without a sheet, the files are the conditions.
  files <- if (sample_count > 1) intersect(c("file", "condition"), names(cells))
  Filter(length, list(
    sample = utils::head(c(Filter(is_well_name, own_columns), files), 1),
    dose = if (length(doses) == 1) doses, context = contexts
  ))
}

# A sheet's Time, such as a survival time, is not the cytometer's channel of that name.
rename_clashing_labels <- function(labels, tables) {
  channels <- unlist(lapply(tables, function(table) names(table)[vapply(table, is.numeric, NA)]))
  is_clashing <- names(labels) %in% channels
  names(labels)[is_clashing] <- paste0("sample_", names(labels)[is_clashing])
  labels
}

describe_design_roles <- function(roles) {
  columns <- Filter(length, roles[c("condition", "dose", "context")])
  if (!identical(unlist(columns), c(condition = "condition"))) {
    paste0("Design: ", paste(names(columns), "=", lapply(columns, toString), collapse = "; "), ".")
  }
}

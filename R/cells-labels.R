# Columns that group cells: how they are known, and what happens to one that has no role.

is_label_name <- function(names) {
  matches_name(
    names,
    "^(condition|donor|patient|subject|participant|individual|mouse|animal|sample|batch|plate|",
    "well|tube|replicate|treatment|stim(ulus|ulation)?|cluster|population|cell[ ._]?type)",
    "([ ._]?(id|no|number))?$|^file$|^(omiq)?(file|image|roi)[ ._]?(id|no|num|number|index)$"
  )
}

is_any_name <- function(names) rep(TRUE, length(names))

is_remark_name <- function(names) matches_name(names, "^(note|comment|remark|description)s?$")

# Ways to sort cells into types, of which one is enough.
is_clustering_name <- function(names) {
  matches_name(
    names, "cluster|cell[ ._]?type|population|snn_res|leiden|louvain|^(ident|(meta|som)[0-9]+)$"
  )
}

is_guide_name <- function(names) {
  matches_name(names, "^(guide|s?grna|protospacer|feature[ ._]?call)s?([ ._]?(id|name|identity))?$")
}

# `labels` are distinct. Two that differ only as typing does would split one group of cells.
check_label_spelling <- function(labels, column) {
  labels <- as.character(labels)
  labels <- labels[!is.na(labels) & validUTF8(labels)]
  keys <- utf8::utf8_normalize(labels, map_case = TRUE, map_compat = TRUE)
  keys <- gsub("\\s|(?<=.)[.]$", "", keys, perl = TRUE)
  twins <- unique(labels[keys %in% keys[anyDuplicated(keys)]])
  if (length(twins) > 1) {
    abort(
      "Column {.val {column}} has the labels {.val {twins}}.",
      "Spell them alike if they are the same, or tell them apart by more than letter case, spaces
       or the way that an accent is stored."
    )
  }
}

# The distinct labels, in an order that no locale changes.
sorted_labels <- function(labels) {
  distinct <- unique(labels)
  distinct[order(sortable(distinct), na.last = NA, method = "radix")]
}

# A radix sort refuses accents as read.csv() gives them, in no declared encoding.
sortable <- function(labels) if (is.character(labels)) enc2utf8(labels) else labels

# Whether `labels` is constant within each level of `within`, so that ignoring it loses nothing.
adds_no_groups <- function(labels, within = NULL) {
  labels <- unclass(labels)
  if (length(labels) < 2) {
    return(FALSE)
  }
  if (is.null(within)) {
    return(identical(labels[[1]], labels[[length(labels)]]) && length(unique(labels)) == 1)
  }
  within <- unclass(within)
  identical(as.vector(labels), as.vector(labels[match(within, within)]))
}

# The label columns beside the `markers` that split the cells further than the columns `grouping`,
# which have a role, and those `taken` otherwise.
loose_labels <- function(input, markers, grouping, taken) {
  table <- input$table
  labels <- .subset(table, setdiff(names(table), c(input$annotations, markers)))
  labels <- Filter(function(x) !is.numeric(x) && !all(is.na(x)), labels)
  labels <- c(labels, .subset(table, input$channels$name[input$channels$kind == "design"]))
  labels <- labels[setdiff(names(labels), c(markers, grouping, taken))]
  # Beside discrete markers, only a label's name tells it from a marker that was left out.
  if (!any(vapply(.subset(table, markers), is.numeric, NA))) {
    labels <- labels[is_label_name(names(labels))]
  }
  if (any(is_clustering_name(grouping) | grouping %in% input$clusterings)) {
    labels <- labels[!is_clustering_name(names(labels))]
  }
  within <- if (length(labels) > 0 && length(grouping) > 0) group_codes(.subset(table, grouping))
  names(Filter(function(x) !adds_no_groups(x, within), labels))
}

# The `table` with its `labels` made fit to be further `strata`.
labels_as_strata <- function(input, labels, grouping) {
  table <- input$table
  strata <- NULL
  for (name in labels) {
    groups <- .subset(table, c(grouping, strata))
    codes <- group_codes(.subset(table, name))
    is_id <- max(codes) > max(10, length(codes) / 2)
    if (is_id || adds_no_groups(codes, if (length(groups) > 0) group_codes(groups))) next
    if (max(group_codes(c(groups, list(codes)))) > min(max_strata, length(codes) / min_cells)) {
      if (name %in% input$annotations) next
      refuse_label_column(input, name)
    }
    # Wells or files that lie within the conditions are numbered within each, or adjusting for them
    # would erase the conditions' effects.
    outer <- Filter(function(group) adds_no_groups(group, codes), groups)
    if (length(outer) > 0) {
      first <- match(seq_len(max(codes)), codes)
      codes <- stats::ave(first, group_codes(outer)[first], FUN = seq_along)[codes]
      table[[name]] <- factor(codes)
    } else if (anyNA(table[[name]])) {
      table[[name]] <- addNA(table[[name]])
    }
    strata <- c(strata, name)
  }
  list(table = table, strata = strata)
}

refuse_id_column <- function(columns) {
  is_id <- function(x) length(x) > 10 && !anyDuplicated(x) && (!is.numeric(x) || all(x == round(x)))
  refuse_any(
    names(Filter(function(x) isTRUE(is_id(x)), columns)),
    "Column {.val {first}} has a different value in every cell, like an ID.",
    "Remove it, or list the columns to learn in {.arg markers}."
  )
}

refuse_numbers_as_text <- function(values, name) {
  text <- as.character(utils::head(unique(values[!is.na(values)]), 1000))
  is_text <- is.na(as_number(text))
  is_coded <- is_label_name(name) || is_clustering_name(name) ||
    is.factor(values) && all(grepl("^[0-9]+$", text))
  if (length(text) > 20 && mean(is_text) < 0.5 && !is_coded) {
    abort(
      "Column {.val {name}} holds numbers stored as text. Convert it with {.fn as.numeric}.",
      if (any(is_text)) "It also holds {.val {text[is_text][1]}}, which is no number."
    )
  }
}

refuse_label_column <- function(input, name) {
  refuse_numbers_as_text(input$table[[name]], name)
  quoted <- encodeString(name, quote = "\"") # nolint: object_usage_linter.
  abort(
    "Column {.val {name}} holds labels, and needs a role: ignoring it can make false links.",
    if (is.null(input$condition)) "Treatments: {.code condition = {quoted}}.",
    "Patients or repeats of the experiment: {.code donor = {quoted}}.",
    "Cell types or plates: {.code strata = {quoted}} adjusts for them, and
     {.code by = {quoted}} in {.fn pdabc} gives a network for each.",
    if (name == "cluster_id" && length(input$clusterings) > 0) {
      "Any of {.val {input$clusterings}} can be named in its place."
    },
    "If it does not matter, remove the column."
  )
}

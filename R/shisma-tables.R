# Series from long and wide tables.

table_series <- function(x, columns) {
  table <- as_table(x, "x", NULL, c("gene", "value", columns))
  if (!any(c("value", columns[["time"]]) %in% names(table))) {
    table <- lengthen_series(table, rownames(x), columns)
  }
  table <- label_columns(table, "x", c(gene = "gene", value = "value", columns))
  check_series_values(table$value, "value")
  genes <- label_codes(table$gene, "gene")
  design <- sample_design(table, length(genes$levels))
  known <- !is.na(table$value)
  place <- (genes$codes + length(genes$levels) * (as.integer(design$sample) - 1L))[known]
  values <- rep(NA_real_, length(genes$levels) * nlevels(design$sample))
  counts <- tabulate(place, length(values))
  if (any(counts > 1)) {
    values[counts > 0] <- rowsum(as.numeric(table$value[known]), place) / counts[counts > 0]
  } else {
    values[place] <- table$value[known]
  }
  new_series(values, genes, design)
}

check_series_values <- function(values, column) {
  if (!is.numeric(values) && !all(is.na(values))) {
    text <- as.character(values[!is.na(values)])
    text <- c(text[is.na(as_number(text))], text)
    abort("Column {.val {column}} of {.arg x} needs numbers, not text such as {.val {text[1]}}.")
  }
  if (any(is.infinite(values))) {
    abort("Column {.val {column}} of {.arg x} has an infinite value.")
  }
}

# A table with one column per time, as a long one. Text columns without a number in their name are
# notes, and are left out.
lengthen_series <- function(table, row_names, columns) {
  if (!all(c("gene", columns[["patient"]]) %in% names(table))) {
    table <- split_series_keys(table, row_names, columns)
  }
  labelling <- names(table) %in% c("gene", columns)
  times <- as.list(table)[!labelling]
  numbered <- grepl("[0-9]", names(times))
  timed <- numbered | vapply(times, is.numeric, NA)
  refuse_any(
    names(times)[timed & !numbered & any(numbered)], "Is column {.val {first}} of {.arg x} a time?",
    "If so, name it like {.val {names(times)[numbered][1]}}. If not, drop it."
  )
  times <- times[timed]
  Map(check_series_values, times, names(times))
  time <- factor(names(times), unique(names(times)), ordered = !any(numbered))
  long <- lapply(table[labelling], rep, length(times))
  long[[columns[["time"]]]] <- rep(time, each = nrow(table))
  long$value <- as.numeric(unlist(times, use.names = FALSE))
  new_table(long)
}

# Replaces a column of gene_patient_celltype, or such row names, with three columns.
split_series_keys <- function(table, keys, columns) {
  pattern <- "^(.+)_([^_]+)_([^_]+)$"
  texts <- which(vapply(table, function(column) is.character(column) || is.factor(column), NA))
  keyed <- Find(function(i) any(grepl(pattern, table[[i]])), texts)
  if (!is.null(keyed)) {
    keys <- as.character(table[[keyed]])
    table <- table[-keyed]
  }
  parts <- regexpr(pattern, keys, perl = TRUE)
  named <- parts > 0 & !is.na(parts)
  if (length(keys) != nrow(table) || !all(named)) {
    abort(
      "A long table needs the columns {.val {c('gene', unname(columns), 'value')}}.",
      "A wide one needs a column per time, and rows named {.val gene_patient_celltype}.",
      "A matrix of cells needs their labels in {.arg cells}.",
      if (any(named)) "The row {.val {keys[!named][1]}} of {.arg x} is not named so."
    )
  }
  roles <- c("gene", columns[["patient"]], unname(columns["cell_type"]))
  for (i in which(!is.na(roles))) {
    table[[roles[i]]] <- captured(keys, parts, i)
  }
  table
}

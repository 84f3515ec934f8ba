# Numbers as spreadsheets and people write them.

missing_words <- c(
  "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nd", "n.d.", "-", "--", ".", "?",
  "#div/0!", "#value!", "#num!"
)

# Spreadsheets also write -1 as (1), as 1- or with a typographic minus.
plain_minus <- function(text) {
  sub("^(?|[(]([0-9.,]+)[)]|([0-9.,]+)-|\u2212(.+))$", "-\\1", text, perl = TRUE)
}

looks_numeric <- function(text) {
  pattern <- "^\\h*[-+]?[.,]?[0-9][0-9.,'\\h]*([eE][-+]?[0-9]+)?\\h*$"
  grepl(pattern, plain_minus(text), perl = TRUE)
}

# Whether `text` is a number with that decimal mark, and perhaps with marks between thousands.
fits_decimal <- function(text, decimal) {
  thousands <- paste0("[", setdiff(c(".", ","), decimal), "'\\h]")
  pattern <- sprintf(
    "^[-+]?([1-9][0-9]{0,2}(%s[0-9]{3})+|[0-9]*)([%s][0-9]*)?([eE][-+]?[0-9]+)?$",
    thousands, decimal
  )
  grepl(pattern, plain_minus(text), perl = TRUE)
}

# The decimal mark that the fields show, or NULL if they show both or neither.
decimal_mark <- function(fields) {
  numbers <- fields[looks_numeric(fields)]
  point <- fits_decimal(numbers, ".")
  comma <- fits_decimal(numbers, ",")
  shown <- c(".", ",")[c(any(point & !comma), any(comma & !point))]
  if (length(shown) == 1) shown
}

is_missing_word <- function(text) is.na(text) | tolower(text) %in% missing_words

# Codes with leading zeros are no numbers.
has_codes <- function(text) any(grepl("^0[0-9]+$", text, perl = TRUE))

# The distinct numbers of a text column, if that is all it holds apart from words for a missing one.
distinct_numerals <- function(text) {
  all_fit <- function(values) all(looks_numeric(values) | is_missing_word(values))
  values <- if (all_fit(utils::head(text, preview_rows))) unique(text) else character()
  if (all_fit(values) && !has_codes(values)) values[!is_missing_word(values)]
}

# Labels that are numbers as R writes them become numbers. 1.10, 1E2 and 007 stay as they are.
plain_labels <- function(text) {
  if (is.na(as_number(text[1])) && !is.na(text[1])) {
    return(text)
  }
  values <- unique(text)
  numbers <- utils::type.convert(values, as.is = TRUE)
  if (identical(as.character(numbers), values)) numbers[match(text, values)] else text
}

# Beside a few numbers that many rows share, "none" is a dose and not a missing value.
has_untreated_level <- function(text, values) {
  is_shared <- length(values) <= min(20, length(text) / 5)
  is_shared && any(tolower(unique(text)) %in% c("none", "-", "--"))
}

parse_numbers <- function(text, decimal, column, path) {
  values <- distinct_numerals(text)
  if (length(values) == 0 || has_untreated_level(text, values)) {
    return(text)
  }
  marks <- Filter(function(mark) all(fits_decimal(values, mark)), c(decimal, ".", ","))
  if (length(marks) == 0) {
    return(text)
  }
  if (is.null(decimal) && length(marks) == 2 && any(grepl(",", values, fixed = TRUE))) {
    abort(
      "Column {.val {column}} of {.file {path}} has {.val {grep(',', values, value = TRUE)[1]}}.",
      "That comma may mark decimals or thousands. Save the numbers without a thousands separator."
    )
  }
  plain <- gsub(paste0("[^-+0-9eE", marks[1], "]"), "", plain_minus(values))
  as_number(chartr(",", ".", plain))[match(text, values)]
}

# A word among measurements would turn their whole column into labels.
check_no_stray_text <- function(table, path) {
  for (name in names(table)[vapply(table, is.character, NA)]) {
    column <- table[[name]]
    top <- unique(stats::na.omit(utils::head(column, preview_rows)))
    if (sum(looks_numeric(top)) > max(2, 0.7 * length(top)) && !has_codes(top)) {
      odd <- which(!is.finite(as_number(column)) & !is_missing_word(column))
      row <- c(odd[!looks_numeric(column[odd])], odd)[1]
      if (is.na(row)) next
      abort(
        "Column {.val {name}} of {.file {path}} holds numbers, but its row {row} is no number.",
        "Correct or remove {.val {column[row]}}."
      )
    }
  }
}

is_summary_word <- function(text) {
  matches_name(text, "^((grand )?totals?|sum|mean|average|median|sd):?$")
}

# Whether each field in the first row of `table` is blank, in brackets, or text above numbers.
has_units_row <- function(table) {
  is_unit <- function(column) {
    first <- as.character(column[1])
    is.na(first) || matches_name(first, "^([(].*[)]|\\[.*\\]|units?:?|-+)$") ||
      !looks_numeric(first) && length(distinct_numerals(as.character(column[-1]))) > 0
  }
  get_fields <- function() vapply(table, function(column) as.character(column[1]), "")
  is.null(Find(Negate(is_unit), table)) && !all(is_missing_word(sub("^-+$", "unit", get_fields())))
}

# Units under the header, and a spreadsheet's totals or means below the table, would pass for cells.
drop_annotation_rows <- function(table, path, is_label) {
  last <- utils::tail(seq_len(nrow(table)), 5)
  summary <- logical(length(last))
  for (column in Filter(is.character, as.list(table))) {
    found <- is_summary_word(column[last])
    found[found] <- vapply(column[last][found], function(word) sum(column %in% word) == 1, NA)
    summary <- summary | found
  }
  rows <- last[rev(cumprod(rev(summary))) == 1]
  notes <- if (length(rows) > 0) "Summary rows below a table were left out."
  if (nrow(table) > 1 && has_units_row(table)) {
    rows <- c(1, rows)
    notes <- c(notes, "A row of units under a table's header was left out.")
  }
  if (length(rows) == 0) {
    return(table)
  }
  kept <- Map(function(column, name) {
    column <- column[-rows]
    if (!is.character(column)) {
      return(column)
    }
    if (is_label(name)) plain_labels(column) else parse_numbers(column, NULL, name, path)
  }, table, names(table))
  structure(new_table(kept), notes = notes)
}

# A data frame, or the path of a table, as a plain data frame of `columns` and of those `optional`
# ones that it has. Names match whatever their case and spacing. `columns = NULL` keeps every
# column. Text is trimmed, blank text is NA, and empty rows go. `name` is the user's argument.
# `is_label` is as in read_table_file().
as_table <- function(x, name, columns, optional = character(), is_label = is_label_name) {
  if (is_path(x)) {
    check_file(x)
    x <- read_table_file(x, c(columns, optional), typed_by_hand = TRUE, is_label = is_label)
  } else if (length(dim(x)) == 2) {
    x <- if (is.data.frame(x)) x else as.data.frame(x, optional = TRUE)
    x <- drop_empty_rows(new_table(lapply(x, trim_text), nrow(x)))
  } else {
    abort("{.arg {name}} must be a data frame, or the path of a CSV, TSV, xls or xlsx file.")
  }
  wanted <- c(columns, optional)
  keys <- name_key(names(x))
  found <- match(name_key(wanted), keys)
  absent <- intersect(columns, wanted[is.na(found)])
  if (length(absent) > 0) {
    abort("{.arg {name}} needs the column{?s} {.val {absent}}.", "It has {.val {names(x)}}.")
  }
  twice <- wanted[name_key(wanted) %in% keys[duplicated(keys)]]
  refuse_any(twice, "{.arg {name}} has more than one column named {.val {first}}.")
  names(x)[found[!is.na(found)]] <- wanted[!is.na(found)]
  if (is.null(columns)) x else x[found[!is.na(found)]]
}

is_path <- function(x) is.character(x) && length(x) == 1 && is.null(dim(x))

name_key <- function(names) gsub("[\\h._-]", "", tolower(names), perl = TRUE)

trim_text <- function(x) {
  if (is.factor(x)) {
    levels(x) <- trim_text(levels(x))
  } else if (is.character(x)) {
    distinct <- unique(x[cpp_irregular_text(x)])
    padded <- distinct[grepl("^(?:[\\h\\v]|$|(?s:.*)[\\h\\v]$)", distinct, perl = TRUE)]
    if (length(padded) > 0) {
      trimmed <- trimws(padded, whitespace = "[\\h\\v]")
      at <- which(x %in% padded)
      x[at] <- replace(trimmed, !nzchar(trimmed), NA)[match(x[at], padded)]
    }
  }
  x
}

drop_empty_rows <- function(table) {
  if (length(table) == 0 || !anyNA(table[[1]]) || !all(vapply(table, anyNA, NA))) {
    return(table)
  }
  empty <- Reduce(function(rows, column) rows[is.na(column[rows])], table, seq_len(nrow(table)))
  if (length(empty) == 0) table else new_table(lapply(table, `[`, -empty))
}

# A spreadsheet shows text as it is if an apostrophe comes first. Text that looks guarded already
# is guarded again, so that unguarding gives every name back.
formula_start <- "('*[[:space:]]*[-=+@])"

guard_formulas <- function(text) sub(paste0("^", formula_start), "'\\1", text)

unguard_formulas <- function(text) {
  guarded <- which(startsWith(text, "'"))
  replace(text, guarded, sub(paste0("^'", formula_start), "\\1", text[guarded]))
}

# Tables as people save them: what text files and workbooks have in common.

# The first rows of a file decide where its header is and how it writes numbers.
preview_rows <- 100L

max_file_bytes <- 16e9
max_workbook_bytes <- 2e9

# `path` has passed check_file().
# `expected` are column names that tell the header from a title above it, and a workbook's sheet
# from its others. Rows that were `typed_by_hand` may stop before their last columns. The columns
# whose name `is_label` become numbers only if that changes no spelling.
read_table_file <- function(path, expected = NULL, typed_by_hand = FALSE, sheet = NULL,
                            threads = getOption("pdabc.threads", 2L), is_label = is_label_name) {
  table <- if (matches_name(path, "[.]xls[xm]?$")) {
    read_workbook(path, expected, sheet)
  } else {
    read_delimited(path, expected, typed_by_hand, is_label, threads)
  }
  names <- trim_text(names(table))
  columns <- .subset(table, seq_along(table))
  for (j in which(!vapply(columns, is.numeric, NA))) {
    if (is.object(columns[[j]])) {
      columns[[j]] <- as.character(columns[[j]])
    } else if (is.character(columns[[j]])) {
      text <- clean_text(columns[[j]], isTRUE(attr(table, "doubles_quotes")), path)
      columns[[j]] <- if (is_label(names[j])) {
        plain_labels(text)
      } else {
        parse_numbers(text, attr(table, "decimal"), names[j], path)
      }
    }
  }
  unnamed <- is.na(names)
  padding <- unnamed
  padding[unnamed] <- vapply(columns[unnamed], function(column) all(is.na(column)), NA)
  names[unnamed] <- paste0("...", cumsum(!padding))[unnamed]
  drop_empty_rows(new_table(stats::setNames(columns, names)[!padding]))
}

# fread() leaves the quotes within a quoted field doubled.
clean_text <- function(text, doubles_quotes, path) {
  irregular <- cpp_irregular_text(text)
  if (length(irregular) == 0) {
    return(text)
  }
  values <- unique(text[irregular])
  check_utf8(values, path)
  cleaned <- trim_text(if (doubles_quotes) gsub("\"\"", "\"", values, fixed = TRUE) else values)
  replace(text, irregular, cleaned[match(text[irregular], values)])
}

check_file <- function(paths) {
  info <- file.info(paths, extra_cols = FALSE)
  refuse_any(paths[!info$isdir %in% FALSE], "There is no file {.file {first}}.")
  check_file_size(max(info$size), max_file_bytes, paths[which.max(info$size)])
}

check_file_size <- function(bytes, limit, path) {
  if (bytes > limit) {
    abort(
      "{.file {path}} holds more than {format(limit / 1e9)} GB, which is the limit.",
      "Split it into several files, or export fewer cells."
    )
  }
}

# A reader's warning means that it skipped something, so it stops the call too.
reading <- function(path, code) {
  problem <- NULL
  note <- function(condition) problem <<- c(problem, conditionMessage(condition))
  result <- withCallingHandlers(tryCatch(code, error = note), warning = function(condition) {
    note(condition)
    invokeRestart("muffleWarning")
  })
  if (!is.null(problem)) {
    abort("Cannot read {.file {path}}: {problem[1]}")
  }
  result
}

check_utf8 <- function(text, path) {
  if (!all(validUTF8(text))) {
    abort(
      "{.file {path}} is not UTF-8 text. Excel's plain \"CSV\" and \"Unicode Text\" are not.",
      "Save it as \"CSV UTF-8\" or as a workbook."
    )
  }
}

# How many of the `expected` names each of the `rows` holds.
count_expected <- function(rows, expected) {
  if (length(expected) == 0) {
    return(numeric(length(rows)))
  }
  keys <- name_key(unlist(rows, use.names = FALSE))
  row <- field_rows(rows)
  holding <- lapply(name_key(expected), function(key) unique(row[keys %in% key]))
  tabulate(unlist(holding), length(rows))
}

count_filled <- function(rows) {
  fields <- unlist(rows, use.names = FALSE)
  tabulate(field_rows(rows)[!is.na(fields) & nzchar(fields)], length(rows))
}

field_rows <- function(rows) rep.int(seq_along(rows), lengths(rows))

# The row that holds the most expected names, or else the first that is mostly filled. Above rows of
# numbers, a fuller row of words is preferred.
find_header <- function(rows, expected, path, filled = count_filled(rows)) {
  named <- count_expected(rows, expected)
  if (any(named > 1)) {
    return(which.max(named))
  }
  if (!any(filled > 0)) {
    abort("{.file {path}} is empty.")
  }
  full <- filled > stats::median(filled[filled > 0]) / 2
  if (any(full & named > 0)) {
    return(which(full & named > 0)[1])
  }
  count_numbers <- function(i) {
    sum(grepl("^[-+.,0-9]+([eE][-+]?[0-9]+)?$", rows[[i]], perl = TRUE))
  }
  full <- which(full)
  first <- full[1]
  if (count_numbers(first) == filled[first]) {
    abort("{.file {path}} starts with numbers. Its first row must name the columns.")
  }
  numbers_start <- Position(function(i) count_numbers(i) > filled[i] / 2, full, nomatch = 1)
  above_numbers <- full[seq_len(numbers_start - 1)][-1]
  above_numbers <- c(first, above_numbers[vapply(above_numbers, count_numbers, 0) == 0])
  # A title may fill several cells, but the header fills more, unless it skips the row names.
  above_numbers[filled[above_numbers] >= max(filled[above_numbers]) - (filled[first] > 3)][1]
}

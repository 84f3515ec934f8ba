# Wells, and sample sheets in the shape of a plate.

# A plate of 1,536 wells has the rows A to AF, and 48 columns.
plate_rows <- c(LETTERS, paste0("A", LETTERS[1:6]))
max_plate_columns <- 48

is_well_name <- function(names) {
  matches_name(name_key(names), "^((image)?metadata)?well(id|name|position)?$")
}

is_plate_name <- function(names) {
  matches_name(name_key(names), "^((image)?metadata)?plate(id|name|no|number|barcode)?$")
}

# Wells such as A01 from their `rows`, as letters or numbers, and `columns`; NA where invalid.
format_wells <- function(rows, columns) {
  rows <- toupper(rows)
  rows <- plate_rows[ifelse(rows %in% plate_rows, match(rows, plate_rows), match(rows, 1:32))]
  columns <- match(as_number(as.character(columns)), seq_len(max_plate_columns))
  replace(sprintf("%s%02d", rows, columns), is.na(rows) | is.na(columns), NA)
}

# A1, a01, A-1 and Harmony's r01c01 are all A01. Any other text is NA.
parse_wells <- function(text) {
  text <- toupper(trimws(text))
  found <- regexpr("^(?|([A-Z]{1,2})[ _-]?([0-9]{1,3})|R0?([0-9]+)C([0-9]+))$", text, perl = TRUE)
  format_wells(captured(text, found, 1), captured(text, found, 2))
}

# The well in each of the file names `stems`, or NA. A name such as P1_B03 has several candidates:
# the position with the most distinct `expected_wells` is the well, and a tie gives none.
find_wells_in_names <- function(stems, expected_wells = NULL) {
  candidates <- lapply(strsplit(stems, "[^A-Za-z0-9]+|(?i)well", perl = TRUE), function(tokens) {
    rev(unique(stats::na.omit(parse_wells(tokens))))
  })
  by_position <- lapply(seq_len(max(lengths(candidates))), function(position) {
    vapply(candidates, `[`, "", position)
  })
  expected_wells <- stats::na.omit(expected_wells)
  if (!any(unlist(candidates) %in% expected_wells)) {
    expected_wells <- unlist(candidates)
  }
  counts <- vapply(by_position, function(wells) sum(unique(expected_wells) %in% wells), 0)
  best <- which(counts == max(counts, 0))
  if (length(best) == 1) by_position[[best]] else rep(NA_character_, length(stems))
}

# The indices of a table's columns for the plate's row and column, or NULL unless it has both.
find_well_coordinates <- function(names) {
  keys <- name_key(names)
  indices <- c(match("row", keys), which(keys %in% c("column", "col"))[1])
  if (!anyNA(indices)) indices
}

# The well of each row of `table`, from its column of wells or its row and column; or NULL.
get_table_wells <- function(table) {
  column <- which(is_well_name(names(table)))
  coordinates <- find_well_coordinates(names(table))
  if (length(column) > 0) {
    labels <- factor(table[[column[1]]])
    parse_wells(levels(labels))[labels]
  } else if (!is.null(coordinates)) {
    format_wells(table[[coordinates[1]]], table[[coordinates[2]]])
  }
}

# The plate map in `samples` as a sheet with one row per well, or NULL if it holds none. A map has
# column numbers and row letters. Several maps are the columns of the sheet, or several plates.
read_plate_map <- function(samples, condition) {
  grids <- read_grids(samples)
  maps <- unlist(Map(find_plate_maps, grids, names(grids)), recursive = FALSE, use.names = FALSE)
  if (length(maps) == 0) {
    return(NULL)
  }
  titles <- vapply(maps, `[[`, "", "title")
  values <- lapply(maps, `[[`, "values")
  wells <- unlist(lapply(values, names))
  if (length(wells) == 0) {
    abort("The plate map in {.arg samples} has no filled well.")
  }
  refuse_any(
    if (length(maps) > 1) which(is.na(titles) | duplicated(titles)),
    "Plate map {first} in {.arg samples} needs a name of its own, such as {.val drug}.",
    "Write it in the map's top left cell."
  )
  if (all(matches_name(titles, "^plate[ _-]?([0-9]+[a-z]?|[a-z][0-9]*)$"))) {
    conditions <- unlist(values, use.names = FALSE)
    return(data.frame(plate = rep(titles, lengths(values)), well = wells, condition = conditions))
  }
  if (length(maps) == 1 && !is_dose_name(titles) && !name_key(titles) %in% name_key(condition)) {
    titles <- "condition"
  }
  wells <- sort(unique(wells), method = "radix")
  columns <- stats::setNames(lapply(values, function(map) unname(map[wells])), titles)
  new_table(c(list(well = wells), columns))
}

# The cells of a table, a text file or each sheet of a workbook, as named character matrices.
read_grids <- function(samples) {
  if (!is_path(samples)) {
    if (length(dim(samples)) != 2) {
      return(list())
    }
    table <- as.data.frame(samples, optional = TRUE)
    header <- sub("^X(?=[0-9]+$)", "", colnames(samples) %||% seq_along(table), perl = TRUE)
    row_names <- if (.row_names_info(table) > 0) rownames(table) else rep(NA, nrow(table))
    rows <- c(list(c(NA, header)), asplit(cbind(row_names, as.matrix(table)), 1))
    return(list(" " = bind_fields(rows)))
  }
  check_file(samples)
  if (!matches_name(samples, "[.]xls[xm]?$")) {
    return(list(" " = bind_fields(preview_text(samples, most = 1000, bytes = 2^20)$rows)))
  }
  lapply(read_workbook_cells(samples, row_count = 1000), function(table) {
    bind_fields(asplit(as.matrix(table), 1))
  })
}

# A list of `rows` of fields as a matrix of trimmed text, with NA for blanks.
bind_fields <- function(rows) {
  width <- max(lengths(rows), 0)
  fields <- unlist(lapply(rows, function(row) as.character(row)[seq_len(width)]))
  matrix(trim_text(as.character(fields)), length(rows), width, byrow = TRUE)
}

# Each map in `grid` as its `title` or NA, and the `values` of its filled wells, named by well.
find_plate_maps <- function(grid, sheet_name) {
  grid <- grid[rowSums(!is.na(grid)) > 0, colSums(!is.na(grid)) > 0, drop = FALSE]
  if (length(grid) == 0) {
    return(list())
  }
  padded <- matrix(NA_character_, nrow(grid) + 2, ncol(grid) + 2)
  padded[seq_len(nrow(grid)) + 1, seq_len(ncol(grid)) + 1] <- grid
  maps <- extract_plate_maps(padded, sheet_name)
  is_sheet <- any(is_well_name(grid) | name_key(grid) %in% c("file", "filename"))
  if (length(maps) > 0 || is_sheet) maps else extract_plate_maps(t(padded), sheet_name, 2)
}

# As find_plate_maps(), for maps with numbers above at least `min_row_count` letters. `grid` has a
# border of NA.
extract_plate_maps <- function(grid, sheet_name, min_row_count = 1) {
  is_letter <- array(toupper(grid) %in% plate_rows, dim(grid))
  is_numeral <- array(as_number(grid) %in% seq_len(max_plate_columns), dim(grid))
  # read.csv() names a blank corner X, which is a row letter only below another.
  is_letter[grid %in% "X" & !rbind(FALSE, is_letter[-nrow(grid), ])] <- FALSE
  # A corner has a row letter below it and a column number to its right.
  is_corner <- !is_letter & rbind(is_letter[-1, ], FALSE) & cbind(is_numeral[, -1], FALSE)
  corners <- which(is_corner, arr.ind = TRUE)
  # Below a header, such cells are values in a sheet with one row per sample.
  above <- grid[seq_len(min(corners[, 1], nrow(grid)) - 1), , drop = FALSE]
  if (any(rowSums(!is.na(above)) >= max(3, rowSums(!is.na(grid)) - 1))) {
    return(list())
  }
  maps <- Map(function(top, left) {
    rows <- top + seq_len(match(FALSE, is_letter[-seq_len(top), left]) - 1)
    columns <- left + seq_len(match(FALSE, is_numeral[top, -seq_len(left)]) - 1)
    # A single number could be a value in a sheet with one row per sample.
    if (length(columns) == 1 || length(rows) < min_row_count) {
      return(NULL)
    }
    wells <- outer(grid[rows, left], grid[top, columns], format_wells)
    refuse_any(
      wells[duplicated(c(wells))], "The plate map in {.arg samples} has well {.val {first}} twice.",
      "Correct the repeated row letter or column number."
    )
    # A letter or number that follows an interruption of its header belongs to no map.
    is_below <- cumsum(is_corner[, left] & seq_len(nrow(grid)) > top) == 0 &
      seq_len(nrow(grid)) > max(rows)
    is_beyond <- cumsum(is_corner[top, ] & seq_len(ncol(grid)) > left) == 0 &
      seq_len(ncol(grid)) > max(columns)
    refuse_any(
      c(
        grid[is_below & is_letter[, left] & rowSums(!is.na(grid[, columns])) > 1, left],
        grid[top, is_beyond & is_numeral[top, ] & colSums(!is.na(grid[c(top, rows), ])) > 1]
      ),
      "The plate map in {.arg samples} lacks a valid row letter or column number before
       {.val {first}}."
    )
    values <- stats::setNames(c(grid[rows, columns]), wells)
    has_title_line <- !is_letter[top - 1, left] && all(is.na(grid[top - 1, columns]))
    line_above <- if (has_title_line) grid[top - 1, left]
    titles <- trim_text(c(grid[top, left], line_above, sheet_name))
    list(title = titles[is_map_title(titles)][1], values = values[!is.na(values)])
  }, corners[, 1], corners[, 2])
  Filter(Negate(is.null), maps)
}

is_map_title <- function(text) {
  !is.na(text) & !matches_name(text, "^(rows?|wells?|x|<>|[.]{3}1|sheet ?[0-9]+)$")
}

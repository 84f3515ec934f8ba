# Which files, data sets and wells are the samples.

fcs_pattern <- "[.](fcs|lmd)$"
table_pattern <- "[.]((csv|tsv|txt|tab)([.]gz)?|xls[xm]?)$"

file_stem <- function(paths) {
  sub(paste0("(?i)", fcs_pattern, "|", table_pattern), "", basename(paths), perl = TRUE)
}

# Old instruments number their files in place of an extension.
is_fcs_file <- function(paths) {
  found <- matches_name(paths, fcs_pattern)
  unknown <- !found & !matches_name(paths, table_pattern)
  found[unknown] <- vapply(paths[unknown], function(path) {
    grepl("^FCS[0-9][.]", bytes_as_text(reading(path, readBin(path, "raw", 6))))
  }, NA)
  found
}

# The `samples` to read, as from list_samples(), their `labels` from the sheet, the sheet's `keys`,
# and the names of the `unread` files and `unread_wells`. `others` are the paths of the sheet and
# the panel, which may lie in the same folder. `read_table` reads one table of cells.
find_samples <- function(path, sheet, condition, others, read_table) {
  if (!is.character(path) || length(path) == 0 || anyNA(path)) {
    abort("{.arg path} must be a folder, or the paths of one or more files.")
  }
  is_folder <- dir.exists(path)
  listed <- lapply(path, function(one) if (dir.exists(one)) folder_files(one, others) else one)
  files <- unlist(listed, use.names = FALSE)
  named <- rep(!is_folder, lengths(listed))
  twice <- duplicated(normalizePath(files, mustWork = FALSE))
  refuse_any(files[twice], "{.arg path} lists {.file {first}} twice.")
  if (any(named)) {
    check_file(files[named])
  }
  if (is.null(sheet)) {
    # Beside FCS files, a table describes the experiment.
    is_fcs <- replace(named, !named, is_fcs_file(files[!named]))
    found <- list(samples = list_samples(files[is_fcs | !any(is_fcs & !named)]))
  } else {
    found <- find_listed_samples(files, sheet, condition, all(is_folder), read_table)
  }
  check_file(found$samples$path)
  unlisted <- setdiff(files, found$samples$path)
  refuse_any(intersect(unlisted, files[named]), "{.arg samples} has no row for {.file {first}}.")
  found$unread <- basename(unlisted)
  found
}

find_listed_samples <- function(files, source, condition, is_directory, read_table) {
  sheet <- read_sample_sheet(source, condition)
  samples <- list_samples(files, get_table_wells(sheet))
  if (needs_split_by_well(samples, sheet)) {
    samples <- split_tables_by_well(samples, read_table)
  }
  # A sheet may describe more files than were named, but not more wells than a plate's file has.
  found <- match_sample_sheet(sheet, samples, is_directory || anyDuplicated(samples$path) > 0)
  if (is_path(source)) {
    found$labels <- read_amounts(found$labels, source)
  }
  described <- found$labels[!is_remark_name(names(found$labels))]
  Map(check_label_spelling, lapply(described, unique), names(described))
  found$samples <- table_rows(samples, found$indices)
  is_unread <- samples$path %in% found$samples$path & !seq_len(nrow(samples)) %in% found$indices
  c(found, list(unread_wells = samples$name[is_unread]))
}

folder_files <- function(folder, others) {
  files <- list.files(folder, full.names = TRUE)
  # Excel keeps a "~$" file beside an open workbook.
  files <- files[!dir.exists(files) & !startsWith(basename(files), "~$")]
  files <- files[!normalizePath(files) %in% normalizePath(others, mustWork = FALSE)]
  files <- files[matches_name(files, table_pattern) | is_fcs_file(files)]
  if (length(files) == 0) {
    abort("The folder {.file {folder}} has no FCS, CSV, TSV, xls or xlsx file.")
  }
  # Padding the numbers puts "2" before "10".
  padded <- gsub("([0-9]+)", "000000000\\1", tolower(basename(files)))
  files[order(gsub("0*([0-9]{10})", "\\1", padded), method = "radix")]
}

# File names without their extension and a leading "1. ", or with as much as tells them apart.
sample_names <- function(files) {
  stems <- file_stem(files)
  Find(Negate(anyDuplicated), list(
    sub("^[0-9]+[.)] +(?=.)", "", stems, perl = TRUE), stems,
    file.path(basename(dirname(files)), stems), basename(files), files
  ))
}

# A table with one row per sample: a table's file, or one data set of an FCS file. It has the file's
# `path`, the data set's `start` byte (NA for a table), its `well` and `plate`, and its `name`.
# `expected_wells` are those of the sample sheet.
list_samples <- function(files, expected_wells = NULL) {
  parts <- Map(function(path, is_fcs) {
    if (is_fcs) list_fcs_data_sets(path) else list(start = NA, well = NA_character_, plate = "")
  }, files, is_fcs_file(files))
  counts <- lengths(lapply(parts, `[[`, "start"))
  samples <- new_table(c(list(path = rep(files, counts)), bind_columns(parts)))
  is_unnamed <- is.na(samples$well) & rep(counts == 1, counts)
  wells <- find_wells_in_names(file_stem(files), expected_wells)
  samples$well[is_unnamed] <- rep(wells, counts)[is_unnamed]
  name_samples(samples)
}

# Joins lists that have the same fields, field by field.
bind_columns <- function(parts) {
  lapply(stats::setNames(nm = names(parts[[1]])), function(field) {
    unlist(lapply(parts, `[[`, field), use.names = FALSE)
  })
}

# A sample is named after its file and, if the file has several, after its well or its number.
name_samples <- function(samples) {
  files <- unique(samples$path)
  file_index <- match(samples$path, files)
  suffixes <- lapply(split(samples$well, file_index), function(wells) {
    if (anyNA(wells) || anyDuplicated(wells)) seq_along(wells) else wells
  })
  suffixes <- unsplit(lapply(suffixes, as.character), file_index)
  stems <- sample_names(files)[file_index]
  is_alone <- tabulate(file_index)[file_index] == 1
  long_names <- if (length(files) > 1) paste(stems, suffixes) else suffixes
  samples$name <- ifelse(is_alone, stems, long_names)
  samples
}

# Whether `sheet` lists wells that only the rows of the tables `samples` can tell apart.
needs_split_by_well <- function(samples, sheet) {
  wells <- get_table_wells(sheet)
  has_wells_in_names <- any(samples$well %in% stats::na.omit(wells))
  names_files <- function(column) {
    !anyDuplicated(column) && !all(is.na(match_files(column, samples$path)))
  }
  !is.null(wells) && all(is.na(samples$start)) && !has_wells_in_names &&
    !any(vapply(sheet, names_files, NA))
}

# One sample for each well in the tables `samples`, with its cells in the list column `table`.
split_tables_by_well <- function(samples, read_table) {
  parts <- lapply(samples$path, function(path) {
    table <- read_table(path)
    wells <- get_table_wells(table)
    if (length(wells) == 0 || anyNA(wells)) {
      abort(
        "{.arg samples} lists wells, but neither the name of {.file {path}} nor each of its rows has
         exactly one. Add a column {.val file} to {.arg samples}."
      )
    }
    plate_column <- which(is_plate_name(names(table)))[1]
    plates <- if (is.na(plate_column)) character(nrow(table)) else table[[plate_column]]
    groups <- unname(split(seq_along(wells), group_codes(list(plates, wells))))
    first_rows <- vapply(groups, `[`, 0L, 1)
    # The sheet brings its own columns of wells and plates.
    columns <- table[!is_well_name(names(table)) & !tolower(names(table)) %in% "plate"]
    list(
      path = rep(path, length(groups)), well = wells[first_rows],
      plate = sub("^(?=[0-9]+$)", "plate ", plates[first_rows], perl = TRUE),
      table = lapply(groups, function(rows) copy_channels(table_rows(columns, rows), table))
    )
  })
  samples <- new_table(bind_columns(lapply(parts, `[`, c("path", "well", "plate"))))
  samples$start <- NA
  samples$table <- unlist(lapply(parts, `[[`, "table"), recursive = FALSE)
  name_samples(samples)
}

# `part`, with the notes and the channels that its columns have in the table `whole`.
copy_channels <- function(part, whole) {
  channels <- attr(whole, "channels")
  per_channel <- c("channel", "label", "type", "unmixed", "name")
  channels[per_channel] <- lapply(channels[per_channel], `[`, match(names(part), names(whole)))
  structure(part, channels = channels, notes = attr(whole, "notes"), spare = attr(whole, "spare"))
}

# A sample sheet, and which of its rows describes which sample.

# The argument `samples` of read_cells(), as a table with one row per file or well.
read_sample_sheet <- function(samples, condition) {
  sheet <- read_plate_map(samples, condition) %||%
    as_table(samples, "samples", NULL, c("file", "file_name", "condition"), is_any_name)
  if (nrow(sheet) == 0) {
    abort("The sample sheet {.arg samples} has no rows. It needs one for each file.")
  }
  check_column_names(names(sheet), "samples")
  coordinates <- find_well_coordinates(names(sheet))
  if (!is.null(coordinates) && !any(c("file", "file_name") %in% names(sheet))) {
    wells <- if (!any(is_well_name(names(sheet)))) list(well = get_table_wells(sheet))
    sheet <- new_table(c(wells, sheet[-coordinates]), nrow(sheet))
  }
  sheet
}

# The `indices` of the `samples` that `sheet` lists, their `labels`, and the `keys`: the columns
# that identified them. If `is_complete`, every row must have a sample.
match_sample_sheet <- function(sheet, samples, is_complete) {
  key <- refine_key_by_amounts(choose_sheet_key(sheet, samples), sheet, samples)
  entries <- do.call(paste, unname(sheet[key$columns]))
  entries[is.na(sheet[[key$columns[1]]])] <- NA
  unmatched <- which(lengths(key$matches) == 0 & !is_units_or_total(sheet, entries))
  if (is_complete && length(unmatched) > 0) {
    refuse_unmatched_row(unmatched[1], entries[unmatched[1]], key, samples)
  }
  rows <- rep(seq_along(key$matches), lengths(key$matches))
  indices <- unlist(key$matches)
  # A row for a file describes all its data sets.
  refuse_any(
    if (key$kind != "file") which(lengths(key$matches) > 1),
    "{.val {entries[first]}} in row {first} of {.arg samples} matches several samples:
     {.val {utils::head(samples$name[key$matches[[first]]], 3)}}.",
    "Add a column that tells them apart, such as {.val plate} or {.val file}, with a row for each."
  )
  refuse_any(entries[rows[duplicated(indices)]], "{.arg samples} has two rows for {.val {first}}.")
  if (key$kind != "file") {
    check_plates_agree(table_rows(sheet, rows), table_rows(samples, indices))
  }
  dropped <- c("...1", if (key$kind == "file") key$columns[1])
  labels <- lapply(sheet[!names(sheet) %in% dropped], `[`, rows)
  labels <- Filter(function(values) !all(is.na(values)), labels)
  list(indices = indices, labels = labels, keys = if (key$kind != "file") key$columns)
}

refuse_unmatched_row <- function(row, entry, key, samples) {
  if (key$kind == "well" && all(is.na(samples$well))) {
    abort(
      "{.arg samples} lists wells, but no file's name or keywords show its well unambiguously.",
      "Add a column {.val file}, with names like {.val {basename(samples$path[1])}}."
    )
  }
  if (key$kind == "well") {
    abort(
      "Row {row} of {.arg samples} describes the well {.val {entry}}, which has no data.",
      "Remove it from {.arg samples}. The wells with data are {.val {sort(unique(samples$well))}}."
    )
  }
  abort(
    "Row {row} of {.arg samples} must name one file, not {.val {entry}}.",
    if (!is.na(entry)) "Did you mean {.val {nearest_name(entry, basename(samples$path))}}?"
  )
}

# The `columns` that identify the samples, the `kind` of the first, and the `matches` of each row:
# a list of indices of `samples`. Further columns are added until the match is one to one.
choose_sheet_key <- function(sheet, samples) {
  keys <- Map(match_sheet_column, sheet, names(sheet), list(samples))
  counts <- vapply(keys, function(key) length(unique(Filter(length, key$matches))), 0)
  is_file <- names(sheet) %in% c("file", "file_name")
  is_well <- is_well_name(names(sheet)) & counts > 0
  ranking <- order(!is_file, !is_well, -counts)
  is_candidate <- is_file | counts > 0 | all(counts == 0) & is_well_name(names(sheet))
  keys <- keys[ranking[is_candidate[ranking]]]
  if (length(keys) == 0) {
    abort(
      "{.arg samples} needs a column {.val file}, with names like
       {.val {basename(samples$path[1])}}, or a column of wells or identifiers in those names."
    )
  }
  key <- keys[[1]]
  is_one_to_one <- function(matches) all(lengths(matches) < 2) && !anyDuplicated(unlist(matches))
  # Labels such as the donor D1 may resemble wells.
  can_conflict <- function(key, other) {
    key$kind == "identifier" || key$kind == "well" && other$kind != "well"
  }
  for (other in keys[-1]) {
    if (!is_one_to_one(key$matches)) {
      key$columns <- c(key$columns, other$columns)
      key$matches <- Map(intersect, key$matches, other$matches)
    } else if (can_conflict(key, other) && is_one_to_one(other$matches)) {
      refuse_any(
        which(lengths(other$matches) > 0 & !mapply(identical, key$matches, other$matches)),
        "The columns {.val {c(key$columns, other$columns)}} of {.arg samples} match row {first} to
         different files. Add a column {.val file}."
      )
    }
  }
  key
}

# Adds to `key` the doses and times that file names hold as numbers, as in MEKi_0.1, for the rows
# that identifiers leave ambiguous.
refine_key_by_amounts <- function(key, sheet, samples) {
  stems <- file_stem(samples$path)
  found <- gregexpr("(?<![[:alnum:].,])[0-9]+([.,p][0-9]+)?", stems, perl = TRUE)
  numbers <- lapply(regmatches(stems, found), function(text) as.numeric(chartr(",p", "..", text)))
  for (column in names(sheet)[is_dose_name(names(sheet)) | is_context_name(names(sheet))]) {
    amounts <- as_number(chartr(",", ".", sub(" ?[^0-9]+$", "", sheet[[column]])))
    is_open <- (lengths(key$matches) > 1 | duplicated(key$matches) |
      duplicated(key$matches, fromLast = TRUE)) & !is.na(amounts)
    refined <- Map(function(indices, amount) {
      Filter(function(index) amount %in% numbers[[index]], indices)
    }, key$matches[is_open], amounts[is_open])
    if (key$kind == "identifier" && any(lengths(refined) > 0)) {
      key$columns <- union(key$columns, column)
      key$matches[is_open] <- refined
    }
  }
  key
}

# Stops if a row of `sheet` names one plate, and the same row of `samples` another of that form.
check_plates_agree <- function(sheet, samples) {
  get_form <- function(identifiers) gsub("[0-9]+|(?<=^plate)[a-z]$", "#", identifiers, perl = TRUE)
  for (plates in sheet[is_plate_name(names(sheet))]) {
    conflicts <- Map(function(spellings, words, well) {
      words <- words[!parse_wells(words) %in% stats::na.omit(well) | words %in% spellings]
      if (!any(spellings %in% words)) words[get_form(words) %in% get_form(spellings)]
    }, list_plate_spellings(plates), list_word_runs(get_plate_texts(samples)), samples$well)
    refuse_any(
      which(lengths(conflicts) > 0),
      "{.arg samples} has plate {.val {plates[first]}} for {.val {samples$name[first]}}, which is on
       {.val {conflicts[[first]][1]}}.",
      "Correct the plate, or add a column {.val file}."
    )
  }
}

# The `matches` of one column's `entries`, as whole file names, as wells, or as identifiers within
# the file names.
match_sheet_column <- function(entries, name, samples) {
  entries <- as.character(entries)
  find_all <- function(values, table) {
    unname(split(seq_along(table), table)[values]) |> lapply(as.integer)
  }
  files <- unique(samples$path)
  matchers <- list(
    file = function() find_all(files[match_files(entries, files)], samples$path),
    identifier = function() match_identifiers(entries, name, samples),
    well = function() find_all(parse_wells(entries), samples$well)
  )
  kinds <- if (is_well_name(name)) rev(names(matchers)) else names(matchers)
  # An agent with several rows begins several file names, even if the control's is a whole one.
  kinds <- setdiff(kinds, "file"[is_agent_name(name) & anyDuplicated(entries) > 0])
  for (kind in kinds) {
    matches <- matchers[[kind]]()
    # Among many labels, a few may resemble a well or a word of a file name by chance.
    is_declared <- kind == "file" || is_well_name(name) || is_plate_name(name)
    if (mean(lengths(matches) > 0) > if (is_declared) 0 else 0.5) {
      return(list(columns = name, kind = kind, matches = matches))
    }
  }
  list(columns = name, kind = kinds[1], matches = rep(list(integer()), length(entries)))
}

# An identifier matches a run of whole words in a sample's name, whatever their letter case,
# separators and leading zeros. A plate may also be named by the directory or the FCS keywords.
match_identifiers <- function(entries, name, samples) {
  if (is_plate_name(name)) {
    runs <- list_word_runs(get_plate_texts(samples))
    identifiers <- list_plate_spellings(entries)
  } else {
    is_identifier_name <- is_label_name(name) || matches_name(name, "(\\b|_)(id|file|file_name)$")
    entries[looks_numeric(entries) & !is_identifier_name] <- NA
    runs <- list_word_runs(file_stem(samples$path))
    identifiers <- as.list(join_words(plain_form(entries)))
  }
  index <- split(rep(seq_along(runs), lengths(runs)), unlist(runs))
  lapply(identifiers, function(spellings) sort(unique(as.integer(unlist(index[spellings])))))
}

get_plate_texts <- function(samples) {
  paste(basename(dirname(samples$path)), file_stem(samples$path), samples$plate)
}

# For each of `plates`, its identifiers in a file name: 1 and "Plate 1" are plate1 or p1.
list_plate_spellings <- function(plates) {
  lapply(join_words(plain_form(plates)), function(plate) {
    suffix <- sub("^(plate|p(?=[0-9]))", "", plate, perl = TRUE)
    if (grepl("^[0-9]+$", suffix)) {
      paste0(c("plate", "p"), suffix)
    } else {
      c(plate, if (grepl("^[a-z]$", plate)) paste0("plate", plate))
    }
  })
}

# For each of `texts`, every run of consecutive words as an identifier.
list_word_runs <- function(texts) {
  lapply(strsplit(plain_form(texts), " ", fixed = TRUE), function(words) {
    starts <- rep(seq_along(words), rev(seq_along(words)))
    ends <- sequence(rev(seq_along(words)), seq_along(words))
    unique(join_words(as.character(Map(\(a, b) paste(words[a:b], collapse = " "), starts, ends))))
  })
}

# Removes leading zeros, and the spaces that do not separate two numbers.
join_words <- function(text) {
  text <- gsub("(?<![0-9])0+(?=[0-9])", "", text, perl = TRUE)
  gsub("(?<![0-9]) | (?![0-9])", "", text, perl = TRUE)
}

# Doses and times are numbers, however they are written, unless there is a word among them.
read_amounts <- function(labels, path) {
  kinds <- classify_channels(header_channels(as.character(names(labels))))$kind
  for (j in which(kinds %in% c("design", "time") & vapply(labels, is.character, NA))) {
    amounts <- parse_numbers(labels[[j]], NULL, names(labels)[j], path)
    if (identical(is.na(amounts), is.na(labels[[j]]))) labels[[j]] <- amounts
  }
  labels
}

# The rows that describe a sheet's columns: units under the header, and totals. `entries` name each
# row's file.
is_units_or_total <- function(sheet, entries) {
  units <- seq_along(entries) == 1 & has_units_row(sheet)
  totals <- is_summary_word(entries) | is.na(entries) & is_summary_word(as.character(sheet[[1]]))
  units | totals
}

# A sheet may give a file with or without its folder and extension, in any letter case.
match_files <- function(entries, files) {
  entries <- gsub("\\", "/", as.character(entries), fixed = TRUE)
  forms <- list(
    files, file.path(basename(dirname(files)), basename(files)), basename(files), file_stem(files),
    sample_names(files)
  )
  rows <- rep(NA_integer_, length(entries))
  for (spell in list(identity, tolower, function(text) tolower(sub(".*/", "", text)))) {
    for (form in lapply(forms, spell)) {
      open <- is.na(rows) & !is.na(entries)
      rows[open] <- match_unique(spell(entries[open]), form)
    }
  }
  rows
}

#' Read cells from cytometry files and tables
#'
#' Reads a folder or a list of files into one table for [pdabc()], and says which columns are
#' markers and which are set aside.
#'
#' @section Conditions and samples:
#' A sample is a file, one data set of an FCS file, or one well of a table that holds a plate. Its
#' condition comes from the first of these:
#'
#' 1. The columns that `condition` names, or a column `condition` in the sheet or the tables.
#' 2. The sheet's columns of agents, such as `stimulus`, `drug` or `compound`. Several are combined,
#'    as in `"EGF+MEKi"`, and a blank is `"none"`. A positive dose with no agent is an error.
#' 3. `"all"`, if there is a sheet.
#' 4. The file names, without their extension and a leading number such as `"1. "`, or the wells.
#'
#' The sheet's other columns become factors. One named like a dose is the default `dose` of
#' [pdabc()]. Times, cell lines and cell types are its default `context`, if each of their values
#' has several conditions. If there are several files or wells, they are its `sample`. A column
#' with the name of a channel gets a prefix, as in `sample_Time`.
#'
#' Files and wells that the sheet does not list, such as compensation controls, are not read.
#' Without a sheet, a folder that has FCS files gives only those. Labels keep their spelling, so the
#' donors `1.1` and `1.10` are two.
#'
#' @section Sample sheets and plate maps:
#' | The sheet has | Each row is matched to |
#' |---|---|
#' | `file` or `file_name` | That file, with or without its folder and extension |
#' | `well`, or `row` and `column` | The well in the keywords, the file's name or the table's rows |
#' | `plate` beside these | The plate in the keywords, or in the file's or the folder's name |
#' | Identifiers, such as `PT07` | The file that has them as words, such as `PT07_basal.fcs` |
#'
#' Several columns may identify a sample together, with a dose or a time as in `MEKi_0.1.fcs`. A row
#' that matches several files is an error, as is one whose plate differs from its file's.
#'
#' A plate map has column numbers above row letters, or the reverse, and gives the conditions.
#' Several maps, in one file or on the sheets of a workbook, give one column each, named by the
#' map's top left cell, the line above it or its sheet. Maps named `Plate 1`, `Plate 2` are the
#' conditions of those plates.
#'
#' ```
#' drug,1,2,3
#' A,DMSO,MEKi,MEKi
#' B,DMSO,AKTi,AKTi
#'
#' dose,1,2,3
#' A,0,0.1,1
#' B,0,0.1,1
#' ```
#'
#' @section Columns:
#' Columns are matched across files by name, whatever their order, letter case and spacing. A
#' marker that a file lacks is missing in its cells.
#'
#' Only stains are markers, each once. Time, scatter, barcodes, a pulse's second readings, tSNE axes
#' and the like stay in the table, for gating or as `covariates`, and [cell_channels()] lists them.
#' They become nodes only if `panel` or the `markers` of [pdabc()] name them. The table keeps these
#' roles through [subset()], [transform()], [rbind()], [cbind()], [merge()] and 'dplyr', as long as
#' it is the first table of the call.
#'
#' @section FCS files:
#' List-mode files of versions 2.0 to 3.2 are read, with integers of 1 to 8 bytes or floating-point
#' numbers, in either byte order. Each data set in a file is a sample, but for the second copy of
#' the events in an LMD file.
#'
#' A column is named after its marker (`$PnS`, without Cytobank's `(v)`), or else its detector
#' (`$PnN`). Integers are masked to the bits that `$PnR` needs. Logarithmic channels are made
#' linear (`$PnE`), and linear ones other than time are divided by their gain (`$PnG`), unless
#' 'flowCore' has done so. Values above the range or below zero are never clipped.
#'
#' The stored spillover matrix (`$SPILLOVER` or `SPILL`) is then undone, once. Channels that were
#' exported as compensated, such as `Comp-PE-A`, are left as they are. A file that was saved from R,
#' exported as FCS 2.0 or marked as modified does not show whether it is compensated, and the read
#' stops until `compensate` says.
#'
#' The package has a reader of its own, since it must install without Bioconductor's 'flowCore',
#' and CRAN's 'IFC' refuses some instruments' files. A file is refused before its events are
#' loaded if it is cut short, if its offsets do not fit its events, or if it has more than 5,000
#' channels or 16 MB of keywords.
#'
#' @section Tables:
#' Text files are UTF-8, perhaps gzipped, with commas, semicolons, tabs, bars or spaces between
#' fields. A title above the header, units below it, empty rows and columns, decimal commas and
#' words such as `N/A` are understood. A number that can be read in two ways, or a word among
#' numbers, is an error.
#' FlowJo's `detector :: stain` and OMIQ's `detector___stain` columns are named after their stain.
#' The per-cell tables of CellProfiler (with one or two header rows), QuPath, Harmony and MCMICRO
#' are read as they are exported: see [cell_channels()]. Workbooks need the package 'readxl'.
#'
#' @section Limits:
#' A file may hold up to 16 GB and a workbook up to 2 GB, both counted unzipped. A gzipped table is
#' also refused once it passes both 256 MB and 500 times its own size. The cells take 8 bytes of
#' memory a value, and twice that while several files are joined. An interrupt stops an FCS file at
#' once, but waits for 'data.table' or 'readxl' to finish the table that it is parsing.
#'
#' @param path A character vector of folders, or of FCS, CSV, TSV, xls or xlsx files. Or a flowSet
#'   or flowFrame, to say whether it is to be compensated: see [cell_inputs].
#' @param samples `NULL`, a sample sheet with one row per file or well, or a plate map: a data
#'   frame, a matrix or the path of a table. A sheet's columns identify and describe the samples, as
#'   `file` and `donor` do. A row of units under the header, or of totals, is passed over.
#' @param panel A data frame, or the path of a table, with one row per channel. Its column `channel`
#'   (or `fcs_colname`) is renamed to `marker` (or `antigen`, `name`); either may stand alone. The
#'   listed channels are the markers, unless a column `use` (yes or no) picks among them, or
#'   CATALYST's `marker_class` or steinbock's `keep` picks among their stains. Of the classes,
#'   `"state"` is picked, or `"type"` if there is no such marker.
#' @param condition `NULL`, or a character vector that names the columns of the sheet or the tables
#'   that hold the condition. A single one is renamed to `condition`.
#' @param transform `"none"`, `"arcsinh"` or `"log"` (natural). It applies to every marker, also to
#'   those that `panel` does not pick, but not to time, scatter and the like.
#' @param cofactor The arcsinh transform is `asinh(x / cofactor)`. One number, or one per marker,
#'   named. 5 is usual for mass cytometry and 150 for fluorescence. Giving it implies
#'   `transform = "arcsinh"`.
#' @param compensate Whether to undo an FCS file's stored spillover: `TRUE`, `FALSE`, or `NULL` to
#'   do so unless the file may be compensated already.
#' @param raw `TRUE` gives every channel of an FCS file as stored, under its detector's name.
#' @param sheet The name or number of the sheet to read, for workbooks with several tables.
#' @param threads The number of threads.
#' @param offsets `"header"` or `"keywords"`: which to believe of an FCS file in which the two put
#'   the events in different places. With `NULL`, such a file is refused.
#' @return A data frame with one row per cell: the factor `condition`, the sheet's columns, `file`
#'   if there are several samples and they are not the conditions, and the files' columns.
#' @examples
#' folder <- tempfile()
#' dir.create(folder)
#' for (name in c("rest", "pma")) {
#'   events <- data.frame(Time = 1:50, erk = rlnorm(50), mek = rlnorm(50))
#'   write.csv(events, file.path(folder, paste0(name, ".csv")), row.names = FALSE)
#' }
#' head(read_cells(folder))
#'
#' samples <- data.frame(file = c("rest.csv", "pma.csv"), condition = c("rest", "PMA"), donor = 1)
#' head(read_cells(folder, samples, cofactor = 5))
#' @export
read_cells <- function(path, samples = NULL, panel = NULL, condition = NULL,
                       transform = c("none", "arcsinh", "log"), cofactor = 5, compensate = NULL,
                       raw = FALSE, sheet = NULL, threads = getOption("pdabc.threads", 2L),
                       offsets = NULL) {
  if (missing(transform) && !missing(cofactor)) {
    transform <- "arcsinh"
  }
  transform <- check_choice(transform, "transform")
  if (!is.null(compensate)) {
    check_flag(compensate, "compensate")
  }
  if (!is.null(offsets)) {
    offsets <- check_choice(offsets, "offsets", c("header", "keywords"))
  }
  check_flag(raw, "raw")
  threads <- check_count(threads, "threads", max = 1024)
  check_column_argument(condition, "condition")
  others <- as.character(Filter(is_path, list(samples, panel)))
  if (!is.null(panel)) {
    panel <- read_panel(panel)
  }
  if (is_flow_container(path)) {
    if (!is.null(samples)) {
      abort("{.arg samples} applies only to files. Describe a flowSet in its {.fn pData}.")
    }
    cells <- flow_cells(path, if (raw) FALSE else compensate, panel, condition)
    return(transform_markers(cells, transform, cofactor))
  }

  read_table <- function(path) read_cell_table(path, condition, raw, sheet, threads)
  found <- find_samples(path, samples, condition, others, read_table)
  tables <- read_samples(found$samples, read_table, function(paths, starts) {
    read_fcs_files(paths, raw, compensate, offsets, threads, starts)
  })
  cells <- combine_samples(tables, found$samples$name, found$labels, panel, condition)
  cells <- transform_markers(cells, transform, cofactor)
  report_cells(cells, tables, found)
  cells
}

# One table for each row of `samples`, named after its file.
read_samples <- function(samples, read_table, read_fcs) {
  tables <- samples[["table"]]
  if (is.null(tables)) {
    is_fcs <- !is.na(samples$start)
    tables <- vector("list", nrow(samples))
    if (any(is_fcs)) {
      tables[is_fcs] <- read_fcs(samples$path[is_fcs], samples$start[is_fcs])
    }
    tables[!is_fcs] <- map_tasks(samples$path[!is_fcs], read_table, NULL, "Reading tables")
  }
  stats::setNames(tables, basename(samples$path))
}

read_cell_table <- function(path, condition, raw, sheet, threads) {
  is_label <- if (length(condition) == 0) {
    is_label_name
  } else {
    function(names) is_label_name(names) | name_key(names) %in% name_key(condition)
  }
  table <- read_table_file(path, sheet = sheet, threads = threads, is_label = is_label)
  check_column_names(names(table), path)
  table <- drop_annotation_rows(table, path, is_label)
  if (!raw && is_image_table(table)) {
    table <- prepare_image_table(table, path)
  }
  text <- .subset(table, vapply(table, is.character, NA))
  check_no_stray_text(text[!is_label(names(text)) & !names(text) %in% attr(table, "spare")], path)
  structure(table, channels = table_channels(table, rename = !raw))
}

# One table of cells from one per sample, each with its "channels". `labels` are NULL, or columns
# with a value per sample.
combine_samples <- function(tables, samples, labels, panel = NULL, condition = NULL) {
  empty <- vapply(tables, nrow, 0L) == 0
  if (all(empty)) {
    abort("There are no cells in {.file {names(tables)}}.")
  }
  # Notes go into fits, so they name no file: that may name a patient.
  notes <- c(
    unique(unlist(lapply(tables, attr, "notes"))),
    if (any(empty)) paste0("Left out ", counted(sum(empty), "file"), " with no cells.")
  )
  named <- name_columns(tables[!empty], panel)
  labelled <- label_samples(named$tables, samples[!empty], lapply(labels, `[`, !empty), condition)
  labels <- rename_clashing_labels(labelled$labels, labelled$tables)
  cells <- stack_samples(labelled$tables, labels)
  cells$condition <- as_label(cells$condition)
  if (!is.null(labelled$agents) && identical(levels(cells$condition), "all")) {
    agents <- get_condition_columns(cells, list(condition = labelled$agents))
    cells$condition <- combine_factors(lapply(unname(agents), as_label), "+")
  }
  cells <- new_table(.subset(cells, union("condition", names(cells))))

  numeric <- names(cells)[vapply(cells, is.numeric, NA) & !is_label_name(names(cells))]
  channels <- channel_rows(named$channels[channel_fields], numeric)
  roles <- list(
    condition = labelled$agents %||% "condition",
    markers = if (!is.null(panel)) panel_markers(panel, named$channels),
    annotations = unique(c(labelled$spare, unlist(lapply(unname(tables), attr, "spare")))),
    channels = channels,
    notes = c(
      notes, labelled$note, partial_columns_note(labelled$tables), describe_raw_detectors(channels)
    )
  )
  with_roles(cells, c(roles, find_design_roles(cells, names(labels), sum(!empty))))
}

# Names the `tables`' columns after their markers, and lists the `channels` that any of them has.
name_columns <- function(tables, panel) {
  channels <- lapply(unname(tables), attr, "channels")
  # Samples mostly share their channels, and each set of them is classified once.
  first <- which(!duplicated(channels))
  set <- vapply(channels, function(x) Position(function(i) identical(x, channels[[i]]), first), 0L)
  classified <- lapply(share_labels(channels[first]), function(channels) {
    if (is.null(panel)) classify_channels(channels) else apply_panel(channels, panel)
  })
  spelled <- align_column_names(lapply(classified, `[[`, "name"))
  Map(check_column_names, spelled, names(tables)[first])
  all <- classified[[1]]
  if (length(classified) > 1) {
    all <- do.call(rbind, classified)
    all$name <- unlist(spelled)
    # A column that is no stain in one sample is none.
    all <- channel_rows(all, unique(all$name), order(all$kind == "stain"))
  }
  tables <- Map(stats::setNames, tables, spelled[set])
  list(tables = tables, channels = classify_by_values(all, tables))
}

# Gives a column the spelling that it has in the first table with such a column.
align_column_names <- function(columns) {
  if (length(columns) == 1) {
    return(columns)
  }
  spellings <- unique(unlist(columns))
  keys <- name_key(spellings)
  # Names that differ within one table are different columns.
  distinct <- unlist(lapply(columns, function(names) {
    own <- keys[match(names, spellings)]
    own[duplicated(own)]
  }))
  usual <- ifelse(keys %in% distinct, spellings, spellings[match(keys, keys)])
  lapply(columns, function(names) usual[match(names, spellings)])
}

transform_markers <- function(cells, transform, cofactor) {
  if (transform == "none") {
    return(cells)
  }
  roles <- attr(cells, "roles")
  measured <- union(stain_names(roles$channels), roles$markers)
  cofactors <- if (transform == "arcsinh") marker_cofactors(cofactor, measured, names(cells))
  for (marker in measured) {
    values <- cells[[marker]]
    if (transform == "log" && any(values <= 0, na.rm = TRUE)) {
      abort(
        "{.val {marker}} has {sum(values <= 0, na.rm = TRUE)} zero or negative value{?s}.",
        "These have no logarithm. Use {.code transform = \"arcsinh\"}."
      )
    }
    cells[[marker]] <- if (transform == "log") log(values) else asinh(values / cofactors[[marker]])
  }
  attr(cells, "roles")$notes <- c(
    roles$notes, paste0("Markers were transformed with ", transform, ".")
  )
  cells
}

marker_cofactors <- function(cofactor, markers, columns) {
  if (!is.numeric(cofactor) || !all(is.finite(cofactor) & cofactor > 0)) {
    abort("{.arg cofactor} must hold positive numbers.")
  }
  if (length(cofactor) == 1 && is.null(names(cofactor))) {
    return(stats::setNames(rep(cofactor, length(markers)), markers))
  }
  check_known(names(cofactor), columns, "cofactor", "marker")
  unset <- setdiff(markers, names(cofactor))
  if (length(unset) > 0) {
    abort("{.arg cofactor} must be one number or name every marker, but lacks {.val {unset}}.")
  }
  cofactor
}

report_cells <- function(cells, tables, found) {
  roles <- attr(cells, "roles")
  markers <- roles$markers %||% stain_names(roles$channels)
  labels <- setdiff(names(cells), c("condition", roles$channels$name, roles$annotations))
  aside <- setdiff(names(cells), c("condition", markers, labels))
  file_count <- length(unique(found$samples$path))
  lines <- c(
    paste0(
      "Read ", counted(nrow(cells), "cell"), " in ", counted(nlevels(cells$condition), "condition"),
      " from ", counted(file_count, "file"),
      if (length(tables) > file_count) paste(" with", counted(length(tables), "sample")), "."
    ),
    listed_note("Samples were matched to the sheet by", found$keys),
    describe_design_roles(roles),
    paste0(counted(length(markers), "marker"), ": ", toString(markers, width = 1000), "."),
    if (length(labels) > 0) paste0("Labels: ", toString(labels, width = 1000), "."),
    annotations_note(aside, roles$channels), listed_note("Files not read", found[["unread"]], Inf),
    listed_note("Wells not read", found$unread_wells, Inf),
    listed_note("No cells in", found$samples$name[vapply(tables, nrow, 0L) == 0], Inf), roles$notes
  )
  message(paste(lines, collapse = "\n"))
}

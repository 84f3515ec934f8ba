# Any accepted form of maps as a list of
#   frames  data frame of `series`, `protein`, `cell` and `time`, with a row per image
#   unit    of those times
#   voxels  data frame of `x`, `y` and `z`
#   read    function(rows): those frames, as a voxel-by-frame matrix
# Frames are read a few at a time, so that a folder of stacks need not fit in memory.
as_map_source <- function(maps, samples, voxels) {
  simulated <- simulated_maps_in(maps)
  source <- if (!is.null(simulated)) {
    c(simulated[c("frames", "voxels")], read = function(rows) draw_maps(simulated, rows))
  } else if (is.data.frame(maps) || is.character(maps) && length(maps) == 1) {
    table_source(maps)
  } else if (is.list(maps)) {
    frames <- frame_sheet(samples, length(maps))
    stack_source(frames, function(row) maps[[row]], function(row) describe_frame(frames, row))
  } else if (is.array(maps) && is.numeric(maps)) {
    array_source(maps, samples, voxels)
  } else {
    abort("{.arg maps} must be an array, a list of arrays, a long table or a sample sheet.")
  }
  times <- parse_times(source$frames$time, "time")
  source$frames <- check_frames(source$frames, times$values)
  c(source, list(unit = times$unit))
}

frame_columns <- c("series", "protein", "cell", "time")

check_frames <- function(frames, times) {
  labels <- lapply(stats::setNames(nm = frame_columns[1:3]), function(column) {
    values <- as.character(frames[[column]])
    if (length(values) == 0) values <- rep("1", nrow(frames))
    refuse_any(which(is.na(values)), "Frame {first} has no {.field {column}}.")
    values
  })
  frames <- new_table(c(labels, list(time = times)))
  refuse_any(
    which(duplicated(group_codes(frames))),
    "Duplicate time: there are two frames of {describe_frame(frames, first)}.",
    "Tell them apart in the column {.field cell} or {.field series}."
  )
  frames
}

describe_frame <- function(frames, row) {
  columns <- intersect(frame_columns, names(frames))
  paste(columns, vapply(frames[row, columns], as.character, ""), collapse = ", ")
}

frame_sheet <- function(samples, count) {
  if (is.null(samples)) {
    abort("{.arg samples} must say which protein, cell and time each map shows.")
  }
  sheet <- as_table(samples, "samples", c("protein", "time"), c("series", "cell"))
  if (nrow(sheet) != count || count == 0) {
    abort("{.arg samples} has {nrow(sheet)} row{?s}, but {.arg maps} has {count} frame{?s}.")
  }
  sheet
}

grid_voxels <- function(shape) {
  shape <- c(shape, 1, 1)
  expand.grid(
    x = seq_len(shape[1]), y = seq_len(shape[2]), z = seq_len(shape[3]), KEEP.OUT.ATTRS = FALSE
  )
}

shape_text <- function(shape) paste(shape, collapse = " x ")

# Frames that come one by one from get(row), each an array that must be shaped as the first.
stack_source <- function(frames, get, describe) {
  shape_of <- function(values, row) {
    if (!is.numeric(values) || !length(dim(values)) %in% 2:3) {
      abort("The map of {describe(row)} must be a numeric array with two or three dimensions.")
    }
    c(dim(values), 1L)[1:3]
  }
  shape <- shape_of(get(1), 1)
  check_map_size(prod(shape), 1)
  read_one <- function(row) {
    values <- get(row)
    if (!identical(shape_of(values, row), shape)) {
      abort(
        "The maps disagree in shape: that of {describe(row)} is {shape_text(dim(values))},",
        "but that of {describe(1)} is {shape_text(shape)}. Align them to one template."
      )
    }
    as.numeric(values)
  }
  read <- function(rows) matrix(vapply(rows, read_one, numeric(prod(shape))), ncol = length(rows))
  list(frames = frames, voxels = grid_voxels(shape), read = read)
}

array_source <- function(maps, samples, voxels) {
  axes <- name_key(names(dimnames(maps)))
  labelled <- which(axes %in% frame_columns)
  spatial <- seq_len(if (length(labelled) > 0) labelled[1] - 1 else length(dim(maps)) - 1)
  unnamed <- length(labelled) > 0 && length(c(spatial, labelled)) < length(axes)
  if (!length(spatial) %in% 1:3 || unnamed) {
    abort(
      "The array {.arg maps} must start with one to three dimensions of space.",
      "Then come the frames: one dimension, or several named from {.val {frame_columns}}."
    )
  }
  shape <- dim(maps)[spatial]
  if (is.null(samples) && length(labelled) > 0) {
    levels <- Map(`%||%`, dimnames(maps)[labelled], lapply(dim(maps)[labelled], seq_len))
    samples <- expand.grid(levels, stringsAsFactors = FALSE)
  }
  list(
    frames = frame_sheet(samples, prod(dim(maps)[-spatial])),
    voxels = if (length(spatial) > 1) grid_voxels(shape) else listed_voxels(voxels, shape),
    read = function(rows) cpp_copy_frames(maps, prod(shape), rows)
  )
}

listed_voxels <- function(voxels, count) {
  voxels <- if (is.null(voxels)) template_voxels() else as_table(voxels, "voxels", c("x", "y"), "z")
  if (nrow(voxels) != count) {
    abort(
      "The maps disagree in shape with their coordinates: {count} voxels, not {nrow(voxels)}.",
      "Give {.arg voxels} with one row of {.field x}, {.field y} and {.field z} for each."
    )
  }
  voxels <- check_coordinates(voxels)
  repeated <- which(duplicated(group_codes(voxels)))
  refuse_any(repeated, "Row {first} of {.arg voxels} repeats an earlier voxel.")
  voxels
}

check_coordinates <- function(table) {
  new_table(lapply(c(x = "x", y = "y", z = "z"), function(axis) {
    values <- table[[axis]] %||% rep(1L, nrow(table))
    if (!is.numeric(values) || !isTRUE(all(values == round(values) & abs(values) <= 1e5))) {
      abort("The coordinate {.field {axis}} must count voxels: whole numbers, none missing.")
    }
    as.integer(values)
  }))
}

table_source <- function(maps) {
  optional <- c("series", "cell", "file", "x", "y", "z", "value", "intensity")
  table <- as_table(maps, "maps", c("protein", "time"), optional)
  if (nrow(table) == 0) {
    abort("{.arg maps} has no rows.")
  }
  value <- intersect(c("value", "intensity"), names(table))[1]
  if (all(c("x", "y") %in% names(table)) && !is.na(value)) {
    long_source(table, value)
  } else if ("file" %in% names(table)) {
    tiff_source(table, if (is.character(maps)) dirname(maps))
  } else {
    abort(
      "A table in {.arg maps} needs a column {.field file} of TIFF stacks,",
      "or the columns {.field x}, {.field y}, {.field z} and {.field value}."
    )
  }
}

long_source <- function(table, value) {
  if (!is.numeric(table[[value]])) {
    abort("The column {.field {value}} of {.arg maps} must hold numbers.")
  }
  labels <- table[intersect(frame_columns, names(table))]
  frame <- group_codes(labels)
  coordinates <- check_coordinates(table)
  voxel <- group_codes(coordinates)
  frames <- labels[!duplicated(frame), , drop = FALSE]
  voxels <- coordinates[!duplicated(voxel), , drop = FALSE]
  repeated <- anyDuplicated(voxel + (frame - 1) * nrow(voxels))
  if (repeated > 0) {
    abort(
      "Duplicate time: row {repeated} repeats a voxel of {describe_frame(labels, repeated)}.",
      "Tell the frames apart in the column {.field cell} or {.field series}."
    )
  }
  # In the order of an array, whatever the order of the rows.
  sorted <- order(voxels$z, voxels$y, voxels$x)
  voxel <- order(sorted)[voxel]
  members <- split(seq_along(frame), frame)
  read <- function(rows) {
    values <- matrix(NA_real_, length(sorted), length(rows))
    entries <- unlist(members[rows], use.names = FALSE)
    values[cbind(voxel[entries], match(frame[entries], rows))] <- table[[value]][entries]
    values
  }
  list(frames = frames, voxels = table_rows(voxels, sorted), read = read)
}

tiff_source <- function(sheet, folder) {
  check_installed("tiff", "read TIFF stacks")
  paths <- as.character(sheet$file)
  if (!is.null(folder)) {
    beside <- file.path(folder, paths)
    paths <- ifelse(file.exists(beside), beside, paths)
  }
  absent <- is.na(paths) | !file.exists(paths)
  refuse_any(paths[absent], "The sample sheet names {.file {first}}, but there is no such file.")
  refuse_any(paths[duplicated(paths)], "The sample sheet names {.file {first}} for two frames.")
  stack_source(sheet, function(row) read_tiff_stack(paths[row]), function(row) paths[row])
}

check_map_size <- function(voxels, means) {
  if (voxels > 5e6 || voxels * means > 3e8) {
    abort(
      "The maps have {voxels} voxels, and {means} combination{?s} of series, protein and time.",
      "The limits are 5 million voxels, and 300 million for the product. Bin or crop the images."
    )
  }
}

# `rows` of the frames, in batches of a size that the processor's cache holds.
frame_batches <- function(rows, source) {
  split(rows, (seq_along(rows) - 1) %/% max(1, 2^17 %/% nrow(source$voxels)))
}

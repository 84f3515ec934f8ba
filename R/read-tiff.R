# A TIFF stack as an array: columns are x, rows y and pages z. Integers are divided by the largest
# unsigned one of their width, as the package 'tiff' does.
read_tiff_stack <- function(path) {
  # Private tags draw warnings that say nothing about the pixels. Signed samples are mended below.
  pages <- reading(path, suppressWarnings(tiff::readTIFF(path, all = TRUE, info = TRUE)))
  shapes <- unique(lapply(pages, dim))
  if (length(shapes) != 1 || length(shapes[[1]]) != 2) {
    abort("The pages of {.file {path}} must have one shape and one channel.")
  }
  description <- c(attr(pages[[1]], "description"), "")[1]
  check_pages_are_planes(description, length(pages), path)
  values <- unlist(lapply(pages, page_values, description = description, path = path))
  aperm(array(values, c(shapes[[1]], length(pages))), c(2, 1, 3))
}

# ImageJ and OME store channels and times as further pages, and say so in the description.
check_pages_are_planes <- function(description, n_pages, path) {
  counts <- c(
    channels = described_number(description, "channels|SizeC"),
    times = described_number(description, "frames|SizeT")
  )
  several <- counts[which(counts > 1)]
  if (length(several) > 0) {
    abort(
      "{.file {path}} holds {paste(several, names(several))}, but its pages must be planes of z.",
      "Save one stack for each protein and time, as ImageJ's Split Channels and Make Substack do."
    )
  }
  n_images <- described_number(description, "images")
  if (isTRUE(n_images != n_pages)) {
    abort("{.file {path}} describes {n_images} images, but has {n_pages} page{?s}.")
  }
}

# ImageJ writes key=1 on a line of its own, and OME key="1".
described_number <- function(description, key) {
  pattern <- paste0("(?:\n|<Pixels\\b[^>]*\\s)(?:", key, ")=\"?([-0-9.]+)")
  found <- regexec(pattern, description, perl = TRUE, useBytes = TRUE)
  as_number(regmatches(description, found)[[1]][2])
}

page_values <- function(page, description, path) {
  format <- c(attr(page, "sample.format"), "uint")[1]
  bits <- attr(page, "bits.per.sample")
  if (!format %in% c("uint", "int") && !(format == "float" && bits == 32)) {
    abort("{.file {path}} holds {bits}-bit {format} values. Save it as 16-bit or as 32-bit float.")
  }
  span <- if (bits < 32) 2^bits / (2^bits - 1) else 1
  if (format == "int") {
    return(page - span * (page >= 0.5))
  }
  # ImageJ stores signed 16-bit values with this offset.
  if (identical(described_number(description, "c0"), -32768)) page - span / 2 else page
}

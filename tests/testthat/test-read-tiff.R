skip_if_not_installed("tiff")

# An uncompressed little-endian TIFF of the array `values` (x, y, page). `format` is 1 for unsigned
# integers, 2 for signed ones and 3 for floats.
tiff_file <- function(values, bits = 16, format = 1, description = "none") {
  whole <- function(x, size = 4) writeBin(as.integer(x), raw(), size, endian = "little")
  entry <- function(tag, value, type = 4, n = 1) c(whole(c(tag, type), 2), whole(c(n, value)))
  text <- c(charToRaw(description), raw(2 - nchar(description) %% 2))
  size <- dim(values)
  storage.mode(values) <- if (format == 3) "double" else "integer"
  pixels <- writeBin(c(values), raw(), bits / 8, endian = "little")
  page_bytes <- length(pixels) / size[3]
  first <- 8 + length(text) + length(pixels)
  directories <- lapply(seq_len(size[3]), function(z) {
    c(
      whole(9, 2), entry(256, size[1]), entry(257, size[2]), entry(258, bits, 3), entry(262, 1, 3),
      entry(270, 8, 2, nchar(description) + 1), entry(273, 8 + length(text) + (z - 1) * page_bytes),
      entry(278, size[2]), entry(279, page_bytes), entry(339, format, 3),
      whole(if (z < size[3]) first + z * 114 else 0)
    )
  })
  path <- tempfile("stack", fileext = ".tif")
  writeBin(c(charToRaw("II*"), raw(1), whole(first), text, pixels, unlist(directories)), path)
  path
}

signed <- array(c(-3, 0, 5, -128, 127, -1, 1:18), c(3, 2, 4))

test_that("signed samples keep their sign, on the scale of unsigned ones", {
  for (bits in c(8, 16, 32)) {
    unit <- read_tiff_stack(tiff_file(abs(signed), bits))[3] / 5
    expect_equal(read_tiff_stack(tiff_file(signed, bits, format = 2)) / unit, signed)
  }
  expect_equal(read_tiff_stack(tiff_file(signed / 4, 32, format = 3)), signed / 4)
  offset <- tiff_file(signed + 32768, description = "ImageJ=1.54f\ncf=0\nc0=-32768.0\nc1=1.0\n")
  expect_equal(read_tiff_stack(offset) * 65535, signed)
})

test_that("channels and times are not taken for planes", {
  read <- function(...) read_tiff_stack(tiff_file(abs(signed), description = paste0(...)))
  expect_equal(read("ImageJ=1.54f\nimages=4\nslices=4\n") * 65535, abs(signed))
  expect_error(read("ImageJ=1.54f\nimages=4\nchannels=2\nslices=2\n"), "stack.*2 channels")
  expect_error(read("ImageJ=1.54f\nimages=4\nframes=4\n"), "stack.*4 times")
  expect_error(read("ImageJ=1.54f\nimages=9\nslices=9\n"), "9 images, but has 4")
  pixels <- "<OME><Pixels PhysicalSizeZ=\"2\" SizeC=\"%d\" SizeT=\"1\" SizeZ=\"%d\"></OME>"
  expect_identical(dim(read(sprintf(pixels, 1, 4))), dim(signed))
  expect_error(read(sprintf(pixels, 4, 1)), "4 channels")
})

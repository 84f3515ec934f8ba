# Writes FCS files, sound or faulty, for the tests, the benchmarks and the cohort vignette.

encode_events <- function(events, type, bits, endian) {
  fields <- lapply(seq_len(ncol(events)), function(j) {
    size <- bits[j] / 8
    if (type != "I") {
      return(matrix(writeBin(as.double(events[, j]), raw(), size, endian), size))
    }
    places <- 256^(if (endian == "big") (size - 1):0 else 0:(size - 1))
    matrix(as.raw(outer(places, events[, j], function(place, x) x %/% place %% 256)), size)
  })
  c(do.call(rbind, fields))
}

# An FCS file of the matrix `events`. `keywords` add to the usual ones or replace them, and NA drops
# one. The events begin at byte `start`, and `header` and `text` turn their true offsets into those
# that each place states.
write_fcs <- function(events, path = tempfile("tube", fileext = ".fcs"), keywords = NULL,
                      type = "F", bits = if (type == "D") 64 else 32, endian = "little",
                      version = "3.1", delimiter = "/", start = 4096, header = identity,
                      text = identity) {
  bits <- rep_len(bits, ncol(events))
  data <- encode_events(events, type, bits, endian)
  span <- c(start, start + length(data) - 1)
  per_channel <- function(letter, values) {
    stats::setNames(rep_len(values, ncol(events)), paste0("$P", seq_len(ncol(events)), letter))
  }
  all <- c(
    "$BYTEORD" = if (endian == "big") "4,3,2,1" else "1,2,3,4", "$DATATYPE" = type, "$MODE" = "L",
    "$PAR" = ncol(events), "$TOT" = nrow(events), "$NEXTDATA" = 0,
    stats::setNames(sprintf("%.0f", text(span)), c("$BEGINDATA", "$ENDDATA")),
    per_channel("N", colnames(events)), per_channel("B", bits), per_channel("E", "0,0"),
    per_channel("R", if (type == "I") sprintf("%.0f", 2^bits) else 1024)
  )
  all[names(keywords)] <- keywords
  all <- all[!is.na(all)]
  fields <- gsub(delimiter, strrep(delimiter, 2), rbind(names(all), all), fixed = TRUE)
  segment <- charToRaw(enc2utf8(paste0(delimiter, paste0(fields, delimiter, collapse = ""))))
  offsets <- sprintf("%8.0f", c(58, 57 + length(segment), header(span), 0, 0))
  top <- c(charToRaw(paste0("FCS", version, "    ", paste(offsets, collapse = ""))), segment)
  writeBin(c(top, rep(charToRaw(" "), start - length(top)), data), path)
  path
}

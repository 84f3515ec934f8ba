source(system.file("scripts", "write-fcs.R", package = "pdabc"), local = TRUE)

new_folder <- function(frame = parent.frame()) withr::local_tempdir(.local_envir = frame)

read_quietly <- function(...) suppressMessages(read_cells(...))

plain <- function(cells) data.frame(as.list(cells), check.names = FALSE)

text_file <- function(lines, extension = ".csv", eol = "\n") {
  path <- tempfile("table", fileext = extension)
  writeBin(charToRaw(enc2utf8(paste0(lines, eol, collapse = ""))), path)
  path
}

# Donors with slopes of their own along the chain a, b, c, d. `effect` is added to the slope from a
# to b in the group "treated".
simulate_cohort <- function(sizes, paired = FALSE, effect = 0, cells = function(treated) 60) {
  treated <- rep(c(FALSE, TRUE), sizes)
  donors <- if (paired) sequence(sizes) else seq_along(treated)
  slopes <- matrix(stats::rnorm(3 * max(donors), 0.6, 0.15), ncol = 3)
  sample <- rep(seq_along(donors), vapply(treated, cells, 0))
  slopes <- slopes[donors[sample], ]
  noise <- function() stats::rnorm(length(sample))
  a <- noise()
  b <- (slopes[, 1] + effect * treated[sample]) * a + noise()
  c <- slopes[, 2] * b + noise()
  data.frame(
    donor = paste0("D", donors)[sample], arm = ifelse(treated, "treated", "control")[sample],
    a, b, c, d = slopes[, 3] * c + noise()
  )
}

most_word_codes <- 1500
most_word_windows <- 2000L

#' Settings of the subnetwork search
#'
#' The settings of [shisma()] that seldom need to change: how series become words, when two sets
#' count as one, and when a set is specific to its cell type.
#'
#' A window of a series is standardised by its own mean and standard deviation, averaged in
#' `word_length` equal segments, and cut into letters at equally likely points of the normal
#' distribution. A value on a cut takes the higher letter. Three letters are written `L`, `M` and
#' `H`, two `L` and `H`, and more `a`, `b`, `c` and so on from the lowest. A flat window, or one
#' that touches a missing sample, gives no word. The settings may allow at most 1,500 words in at
#' most 2,000 windows.
#'
#' @param window Whole numbers from 2 to 32: the samples in a window. A window that covers the whole
#'   series is left out, unless there are just three times.
#' @param word_length The letters in a word: one whole number, or one per window. It must divide its
#'   window.
#' @param alphabet The number of letters, from 2 to 10.
#' @param dilation Whole numbers: the steps between a window's samples. Each is used with each
#'   window.
#' @param stride The step from one window to the next.
#' @param spacing `"order"` treats the times as evenly spaced, which suits a design that samples
#'   densely where change is fast. `"time"` reads each window at evenly spaced moments between its
#'   first and last sample, by linear interpolation, so that a word describes the shape in real
#'   time.
#' @param overlap A number from 0.01 to 1. Of two sets that share this much of the smaller, the one
#'   with the lower score is dropped. Under `statistic = "words"` they must have the same word.
#' @param refine `TRUE` redraws each significant set around the genes that follow its course.
#' @param fold_change,specificity_alpha A set is specific if its mean is at least `fold_change`
#'   times that in the other cell types, with a one-sided Mann-Whitney p-value of at most
#'   `specificity_alpha`.
#' @param log_base The base of the values' logarithm, which is undone for `fold_change`, or `FALSE`
#'   if they are no logarithms. `NULL` means `exp(1)` for a Seurat object's normalised values, and
#'   otherwise 2, as for `logcounts`, unless some value is over 50. If the least value is exactly 0,
#'   a pseudocount of 1 is taken off too.
#' @return A list of class `pdabc_shisma_control`.
#' @examples
#' shisma_control(window = 3:4, spacing = "time")
#' @export
shisma_control <- function(window = 2:4, word_length = window, alphabet = 3, dilation = 1,
                           stride = 1, spacing = c("order", "time"), overlap = 0.5, refine = TRUE,
                           fold_change = 1.2, specificity_alpha = 0.05, log_base = NULL) {
  counts <- function(x, name, min) {
    if (length(x) == 0) check_count(x, name, min, 32)
    vapply(x, check_count, 1L, name, min, 32)
  }
  window <- counts(window, "window", 2)
  word_length <- counts(word_length, "word_length", 2)
  if (!length(word_length) %in% c(1, length(window)) || any(window %% word_length != 0)) {
    abort("{.arg word_length} must be one number, or one per window, that divides its window.")
  }
  structure(
    list(
      window = window, word_length = rep_len(word_length, length(window)),
      alphabet = check_count(alphabet, "alphabet", 2, 10),
      dilation = counts(dilation, "dilation", 1), stride = check_count(stride, "stride"),
      spacing = check_choice(spacing, "spacing"),
      overlap = check_number(overlap, "overlap", 0.01, 1), refine = check_flag(refine, "refine"),
      fold_change = check_number(fold_change, "fold_change", 0, 1e6),
      specificity_alpha = check_number(specificity_alpha, "specificity_alpha", 0, 1),
      log_base = if (is.null(log_base) || isFALSE(log_base)) {
        log_base
      } else {
        check_number(log_base, "log_base", 1.1, 10)
      }
    ),
    class = "pdabc_shisma_control"
  )
}

check_shisma_control <- function(control) {
  check_made_by(control, "control", "pdabc_shisma_control", "shisma_control")
  do.call(shisma_control, unclass(control))
}

#' The shape words of a series
#'
#' Spells one series as [shisma()] does. See [shisma_control()] for the rules.
#'
#' @param x A numeric vector, in order of time. `NA` is a missing sample.
#' @param times A numeric vector of ascending times, one per value. It matters only with
#'   `spacing = "time"`.
#' @param control Settings from [shisma_control()].
#' @return A data frame with one row per window: `first` and `last`, the positions of its ends, and
#'   `pattern`, its word or `NA`.
#' @examples
#' shape_words(c(1, 3, 2, 5, 4, 0))
#' @export
shape_words <- function(x, times = seq_along(x), control = shisma_control()) {
  if (!is.numeric(x) || any(is.infinite(x)) || length(x) > most_series_times) {
    abort("{.arg x} must be at most {most_series_times} numbers, none of them infinite.")
  }
  check_ascending_times(times, length(x), "x")
  vocabulary <- word_vocabulary(times, check_shisma_control(control))
  series <- array(as.numeric(x), c(1, 1, length(x)))
  job <- new_job("Spelling", 1)
  codes <- vapply(vocabulary$windows, function(window) {
    vocabulary$windows <- list(window)
    match(1L, cpp_count_words(series, vocabulary, job)$holders)
  }, 1L)
  ends <- vapply(vocabulary$windows, function(window) range(window$points) + 1, numeric(2))
  data.frame(first = ends[1, ], last = ends[2, ], pattern = vocabulary$patterns[codes])
}

# The windows that fit these times, and every word that they could give, in the order of its code.
word_vocabulary <- function(times, control) {
  shapes <- unique(data.frame(
    window = control$window, letters = control$word_length,
    dilation = rep(control$dilation, each = length(control$window))
  ))
  shapes$span <- (shapes$window - 1L) * shapes$dilation + 1L
  # A window is shorter than the series, but three times would then leave only "up" and "down".
  shapes$times_needed <- pmax(3, shapes$span + (shapes$span > 3))
  if (length(times) < min(shapes$times_needed)) {
    abort(
      "The data have only {length(times)} time{?s}.",
      "The shortest window needs {min(shapes$times_needed)}."
    )
  }
  shapes <- shapes[shapes$times_needed <= length(times), ]
  n_codes <- control$alphabet^shapes$letters
  starts <- lapply(shapes$span, function(span) seq(1, length(times) - span + 1, control$stride))
  if (sum(n_codes) > most_word_codes || sum(lengths(starts)) > most_word_windows) {
    abort(
      "These settings allow {sum(n_codes)} words in {sum(lengths(starts))} windows.",
      "The limits are {most_word_codes} and {most_word_windows}. Use shorter words."
    )
  }
  shapes$first_code <- cumsum(n_codes) - n_codes
  shapes <- lapply(seq_len(nrow(shapes)), function(i) lapply(shapes, `[`, i))
  windows <- Map(function(shape, starts) {
    lapply(starts, function(start) {
      points <- seq(start, by = shape$dilation, length.out = shape$window)
      if (control$spacing == "time") {
        moments <- seq(times[start], times[max(points)], length.out = shape$window)
        points <- round(stats::approx(times, seq_along(times), moments, rule = 2)$y, 12)
      }
      list(points = points - 1, n_letters = shape$letters, first_code = shape$first_code)
    })
  }, shapes, starts)
  list(
    windows = unlist(windows, recursive = FALSE), n_codes = sum(n_codes),
    cuts = stats::qnorm(seq_len(control$alphabet - 1) / control$alphabet),
    patterns = unlist(lapply(shapes, shape_patterns, word_letters(control$alphabet)))
  )
}

word_letters <- function(alphabet) {
  switch(as.character(alphabet),
    "2" = c("L", "H"),
    "3" = c("L", "M", "H"),
    letters[seq_len(alphabet)]
  )
}

shape_patterns <- function(shape, alphabet) {
  spelling <- do.call(paste0, rev(expand.grid(rep(list(alphabet), shape$letters))))
  paste0(
    spelling, if (shape$window > shape$letters) paste0(" window ", shape$window),
    if (shape$dilation > 1) paste0(" dilation ", shape$dilation)
  )
}

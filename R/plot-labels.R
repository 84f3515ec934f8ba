# Long labels in legends, panel titles and axes.

# The characters of such text that fit across a figure of 7 inches.
figure_width_chars <- 80
max_label_chars <- 30

# `labels` in lines of at most `width` characters, broken after a space or separator if possible.
wrap_labels <- function(labels, width = max_label_chars) {
  pattern <- sprintf(".{1,%1$d}$|.{%2$d,%3$d}[ _+,/-]|.{%1$d}", width, width %/% 3, width - 1)
  labels <- enc2utf8(paste(labels))
  lines <- regmatches(labels, gregexpr(paste0("(?m)", pattern), labels, perl = TRUE))
  vapply(lines, function(own) paste(trimws(own, "right"), collapse = "\n"), "")
}

# `labels` of over `width` characters without their middle, so that a dose at the end remains.
# Labels that would become equal stay whole.
shorten_labels <- function(labels, width = max_label_chars) {
  distinct <- unique(enc2utf8(paste(labels)))
  counts <- (width - 3 + 1:0) %/% 2
  pattern <- sprintf("(?s)^(.{%d}).{4,}(.{%d})$", counts[1], counts[2])
  shortened <- sub(pattern, "\\1...\\2", distinct, perl = TRUE)
  is_ambiguous <- shortened %in% shortened[duplicated(shortened)]
  ifelse(is_ambiguous, distinct, shortened)[match(paste(labels), distinct)]
}

# The characters that fit above each panel. A `column_count` of NULL is that of facet_wrap().
compute_title_width <- function(titles, column_count = NULL, total_width = figure_width_chars) {
  column_count <- column_count %||% ggplot2::wrap_dims(length(titles))[2]
  max(12, total_width %/% min(column_count, length(titles)))
}

# Titles are wrapped, and shortened to about `max_lines`.
make_panel_labeller <- function(column_count = NULL, total_width = figure_width_chars,
                                max_lines = 4) {
  ggplot2::as_labeller(function(titles) {
    width <- compute_title_width(titles, column_count, total_width)
    wrap_labels(shorten_labels(titles, max_lines * (width - 2)), width)
  })
}

# A legend below the figure, with as many columns as `labels` fit in once they are wrapped.
make_wrapped_legend <- function(labels) {
  key_width <- 8
  width <- min(max(nchar(paste(labels), "width")), max_label_chars) + key_width
  column_count <- min(figure_width_chars %/% width, length(unique(labels)))
  ggplot2::guide_legend(ncol = column_count, byrow = TRUE, title.position = "top")
}

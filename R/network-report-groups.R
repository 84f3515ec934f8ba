# The links that differ between the networks of several groups.

# A link differs in presence if its strength is at least the first value in one group and at most
# the second in another. Links near the selection threshold come and go by chance.
presence_strengths <- c(0.9, 0.1)

# `effects` has the result of annotate_effects(), or NULL, for each of `fits`.
tabulate_group_differences <- function(fits, effects) {
  nodes <- written_nodes(fits)
  arcs <- stack_panels(lapply(fits, network_links))
  arcs[setdiff(c("agent", "effect", "lower", "upper"), names(arcs))] <- list(rep(NA, nrow(arcs)))
  keys <- link_keys(arcs, nodes)
  links <- arcs[!duplicated(keys), ]
  strengths <- do.call(cbind, lapply(fits, get_link_strengths, links, nodes))
  link_arcs <- unname(split(arcs, factor(keys, unique(keys))))
  presence <- vapply(seq_len(nrow(links)), function(row) compare_presence(strengths[row, ]), "")
  differences <- rbind(
    `Found in some groups only` = presence,
    `Opposite directions` = vapply(link_arcs, compare_directions, ""),
    `Different slopes` = vapply(link_arcs, compare_slopes, "")
  )
  # Equal data can give unequal networks, so the data behind a link must differ too.
  is_confirmed <- has_different_correlations(fits, links) |
    unique(keys) %in% keys[has_different_responses(effects, arcs)]
  differences[, !is_confirmed] <- NA
  found <- which(!is.na(differences), arr.ind = TRUE)
  found <- found[order(found[, 1]), , drop = FALSE]
  links <- links[found[, 2], ]
  new_report_table(
    "differences", "Links that differ between groups",
    paste(
      "Differences between these samples. A weak link may be missed in a group with fewer cells,
       and only a comparison over donors can show that a difference holds in others.",
      if (is.null(fits[[1]][["summary"]]$correlations)) {
        "These networks hold no correlations to confirm a difference, so some may be chance."
      }
    ),
    list(
      Link = paste(links$from, "and", links$to, recycle0 = TRUE),
      Difference = rownames(differences)[found[, 1]], Details = differences[found]
    ),
    markers = cbind(links$from, links$to)
  )
}

# The strength in `fit` of each of `links`, whichever way it points. NA if `fit` lacks an end.
get_link_strengths <- function(fit, links, nodes) {
  strengths <- fit$pairs$strength[match(link_keys(links, nodes), link_keys(fit$pairs, nodes))]
  present <- c(fit$nodes, list_unmeasured_targets(fit))
  strengths[is.na(strengths)] <- 0
  replace(strengths, !(links$from %in% present & links$to %in% present), NA)
}

# For each key, whether the `effect` of any group differs from the others, by the test that
# link_effects() applies to conditions. NA if fewer than two groups have an estimate.
has_differing_group <- function(keys, effect, error, freedom = Inf) {
  estimates <- list(effect = effect, error = error, freedom = rep_len(freedom, length(keys)))
  codes <- group_codes(list(keys))
  differs <- slopes_differ(estimates, codes)
  replace(codes %in% codes[which(differs)], !codes %in% codes[!is.na(differs)], NA)
}

# The same for `estimates` with 95% intervals from `lower` to `upper`.
has_differing_interval <- function(keys, estimates, lower, upper) {
  has_differing_group(keys, estimates, (upper - lower) / (2 * interval_quantile))
}

# The degrees of freedom of the correlations within samples. A fit stores its number of cells only
# in a note.
count_correlation_freedom <- function(fit) {
  cell_count <- as.double(gsub(",| .*", "", describe_data_size(fit)))
  max(cell_count - NROW(fit[["summary"]]$levels) - 2, 1)
}

# Whether the correlation of each link's markers within samples differs between `fits`, on the scale
# of Fisher's z. TRUE if two markers have no stored correlations to compare.
has_different_correlations <- function(fits, links) {
  correlations <- unlist(lapply(unname(fits), function(fit) {
    stored <- fit[["summary"]]$correlations %||% matrix(NA_real_)
    stored[cbind(match(links$from, rownames(stored)), match(links$to, rownames(stored)))]
  }))
  freedom <- rep(vapply(fits, count_correlation_freedom, 0), each = nrow(links))
  indices <- seq_len(nrow(links))
  differs <- has_differing_group(
    rep(indices, length(fits)), atanh(0.999 * correlations), 1 / sqrt(freedom), freedom
  )[indices]
  ifelse(is.na(differs), links$from %in% unlist(lapply(fits, `[[`, "nodes")), differs)
}

# Whether the shift of each arc's end under its agent differs between groups.
has_different_responses <- function(effects, arcs) {
  keys <- paste(arcs$agent, arcs$to, sep = "\r")
  shifts <- do.call(rbind, lapply(effects, function(own) {
    own[paste(own$agent, own$marker, sep = "\r") %in% keys, ]
  }))
  if (NROW(shifts) == 0) {
    return(logical(nrow(arcs)))
  }
  codes <- group_codes(shifts[c("treatment", "context", "marker")])
  differs <- has_differing_interval(codes, shifts$shift, shifts$lower, shifts$upper)
  keys %in% paste(shifts$agent, shifts$marker, sep = "\r")[which(differs)]
}

# Each of these describes how one link differs, or returns NA.
compare_presence <- function(strengths) {
  present <- names(which(strengths >= presence_strengths[1]))
  absent <- names(which(strengths <= presence_strengths[2]))
  if (length(present) == 0 || length(absent) == 0) {
    return(NA_character_)
  }
  sprintf("Found in %s. Not found in %s.", format_items(present), format_items(absent))
}

compare_directions <- function(arcs) {
  arcs <- arcs[arcs$resolved & !arcs$panel %in% arcs$panel[duplicated(arcs$panel)], ]
  groups <- split(as.character(arcs$panel), paste(arcs$from, "acts on", arcs$to, recycle0 = TRUE))
  if (length(groups) < 2) {
    return(NA_character_)
  }
  paste0(names(groups), " in ", vapply(groups, format_items, ""), ".", collapse = " ")
}

# The slopes of opposite arcs are from different regressions, and are not compared.
compare_slopes <- function(arcs) {
  arcs <- arcs[arcs$from == arcs$from[1] & !is.na(arcs$upper), ]
  if (!isTRUE(any(has_differing_interval(arcs$from, arcs$effect, arcs$lower, arcs$upper)))) {
    return(NA_character_)
  }
  extremes <- arcs[c(which.min(arcs$upper), which.max(arcs$lower)), ]
  slopes <- format_interval(extremes$effect, extremes$lower, extremes$upper)
  paste0(paste(slopes, "in", extremes$panel, collapse = ", against "), ".")
}

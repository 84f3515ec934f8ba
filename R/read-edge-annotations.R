# What a database states about an edge besides its ends: directness, direction and sign.

# As edge_keys() spells them.
edge_annotation_columns <- c(
  "isdirected", "consensusdirection", "direct", "experimentalsystemtype", "effect", "sign",
  "isstimulation", "isinhibition", "consensusstimulation", "consensusinhibition", "typea", "typeb"
)

is_true_word <- function(values) tolower(values) %in% c("1", "true", "t", "yes")

# `edges` with the column `is_directed` and, if `source` states them, `sign` (1, -1 or NA) and
# `selected`, which is FALSE for the direction that fewer of OmniPath's resources support.
annotate_edges <- function(edges, source, is_directed) {
  stated <- edges[["isdirected"]]
  edges$is_directed <- if (is.null(stated)) rep(is_directed, nrow(edges)) else is_true_word(stated)
  edges$sign <- get_edge_signs(edges, source)
  if (!is.null(edges[["consensusdirection"]])) {
    # The flag is also false in both directions of a tie, and for undirected edges.
    is_consensus <- is_true_word(edges$consensusdirection)
    opposed <- paste(edges$from, edges$to) %in% paste(edges$to, edges$from)[is_consensus]
    edges$selected <- is_consensus | !opposed
  }
  # BioGRID's scores are on each study's own scale.
  if (source == "BioGRID") {
    edges$score <- NULL
  }
  edges
}

get_edge_signs <- function(edges, source) {
  subtract_flags <- function(prefix) {
    flags <- edges[intersect(paste0(prefix, c("stimulation", "inhibition")), names(edges))]
    if (length(flags) == 2) is_true_word(flags[[1]]) - is_true_word(flags[[2]])
  }
  signs <- subtract_flags("consensus") %||% subtract_flags("is")
  if (!is.null(signs)) {
    return(replace(as.numeric(signs), signs == 0, NA))
  }
  words <- edges[[if (source == "SIGNOR") "effect" else "sign"]]
  if (!is.null(words)) parse_signs(words)
}

parse_signs <- function(words) {
  is_positive <- matches_name(words, "^([+]?1$|[+]$|up.?regulat|activat|stimulat)")
  is_negative <- matches_name(words, "^(-1?$|down.?regulat|inhibit|repress)")
  ifelse(is_positive, 1, ifelse(is_negative, -1, NA_real_))
}

# SIGNOR marks effects through intermediates, and BioGRID genetic interactions.
is_indirect_edge <- function(edges, source) {
  switch(source,
    SIGNOR = tolower(edges[["direct"]]) %in% c("no", "f", "false", "0"),
    BioGRID = tolower(edges[["experimentalsystemtype"]]) %in% "genetic"
  )
}

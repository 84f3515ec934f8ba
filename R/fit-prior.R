#' Prior knowledge of a network
#'
#' States what is known before the cells are seen, for the `prior` argument of [pdabc()] and
#' [learn_dynamics()]. Contradictions are refused at once.
#'
#' @param required,forbidden Arcs that the network must have, or may not have: a data frame or
#'   matrix with the columns `from` and `to`, or the path of such a table. A download or a SIF file
#'   works too: see [network_files]. Its rows that name an unmeasured marker are skipped, and an
#'   edge without a direction can be forbidden, both ways, but not required.
#' @param tiers A list of character vectors of markers, upstream first. No arc may lead from a tier
#'   into an earlier one. Markers in no tier are free. The tiers may forbid up to five million arcs.
#' @param weights Soft knowledge, such as a pathway database gives: a table with the columns `from`,
#'   `to` and `weight`, the probability from 0 to 1 that the arc exists. An arc that is not listed
#'   counts as 0.1, so a larger weight favours an arc and a smaller one counts against it. The
#'   cells can overrule any weight. List an undirected interaction both ways. Rows that name a
#'   marker that was not measured are skipped. A download or a SIF file needs no `weight`: its
#'   score serves, or else 0.5, and its edges without a direction count both ways.
#' @param feedback `TRUE` lets required arcs form a cycle, which only a time course can hold.
#' @param genes,proteins Optional: the genes that each marker stands for, and the genes of STRING's
#'   identifiers, as in [network_files]. They rename the arcs of all three tables.
#' @return A list of class `pdabc_prior`, with the data frames `required`, `forbidden` and `weights`
#'   and the list `tiers`. A table has the column `sign` (1, -1 or `NA`) if its source states signs.
#'   Signs do not steer the search. A fit says how many of the prior's arcs join two of its markers,
#'   and lists the learned arcs that have the opposite sign.
#' @examples
#' prior <- network_prior(
#'   required = data.frame(from = "mek", to = "erk"),
#'   tiers = list(c("pkc", "pka"), c("raf", "mek", "erk")),
#'   weights = data.frame(from = "pip3", to = "akt", weight = 0.9)
#' )
#' pdabc(sachs, "condition", sachs_targets, prior = prior, seed = 1)
#' @export
network_prior <- function(required = NULL, forbidden = NULL, tiers = NULL, weights = NULL,
                          feedback = FALSE, genes = NULL, proteins = NULL) {
  maps <- read_name_maps(genes, proteins)
  prior <- structure(
    list(
      required = prior_arcs(required, "required", maps),
      forbidden = prior_arcs(forbidden, "forbidden", maps),
      tiers = check_tiers(tiers),
      weights = prior_arcs(weights, "weights", maps)
    ),
    class = "pdabc_prior"
  )
  arcs <- prior$required
  barred <- intersect(arc_labels(arcs), arc_labels(prior$forbidden))
  refuse_any(barred, "The arc {.val {first}} is both required and forbidden.")
  upstream <- which(tier_of(arcs$from, prior$tiers) > tier_of(arcs$to, prior$tiers))
  if (length(upstream) > 0) {
    abort("The required arc {.val {arc_labels(arcs)[upstream[1]]}} goes against {.arg tiers}.")
  }
  if (!check_flag(feedback, "feedback")) {
    refuse_required_cycle(arcs)
  }
  prior
}

arc_labels <- function(arcs) paste(arcs$from, "->", arcs$to, recycle0 = TRUE)

link_names <- function(links) paste(links$from, "-", links$to, recycle0 = TRUE)

tier_of <- function(nodes, tiers) {
  rep(seq_along(tiers), lengths(tiers))[match(nodes, unlist(tiers))]
}

# The user's table `name`, as `from`, `to`, any `sign` and for weights `weight`. If it comes from a
# database, its attribute "is_wider" says that it may name what was not measured.
prior_arcs <- function(x, name, maps) {
  if (is.null(x)) {
    return(NULL)
  }
  found <- read_arcs(x, name)
  arcs <- found$edges
  is_minority <- if (found$source == "OmniPath") arcs[["selected"]] %in% FALSE
  if (name == "weights") {
    arcs$weight <- arc_weights(arcs, found$source)
    arcs$weight[is_minority] <- arcs$weight[is_minority] / 2
  } else if (name == "required" && any(is_minority)) {
    arcs <- table_rows(arcs, which(!is_minority))
  }
  arcs <- direct_prior_arcs(arcs, name)
  has_signs <- !all(is.na(arcs[["sign"]]))
  columns <- c("from", "to", if (name == "weights") "weight", if (has_signs) "sign")
  arcs <- rename_edges(arcs[columns], maps, name)
  is_wider <- found$source != "own" || !is.null(maps$genes)
  if (name != "weights" || nrow(arcs) > 0) structure(arcs, is_wider = if (is_wider) TRUE)
}

# `arcs` with each undirected edge as an arc each way. A required arc needs a direction.
direct_prior_arcs <- function(arcs, name) {
  if (name != "required") {
    return(with_reversed(arcs, !arcs$is_directed | arcs[["is_unresolved"]] %||% FALSE))
  }
  if (!all(arcs$is_directed)) {
    abort(
      "{.val {arc_labels(arcs)[!arcs$is_directed][1]}} in {.arg required} has no known direction.",
      "Give such edges in {.arg weights}."
    )
  }
  arcs
}

check_tiers <- function(tiers) {
  if (is.null(tiers)) {
    return(NULL)
  }
  if (!is.list(tiers) || is.data.frame(tiers) || !all(vapply(tiers, is.character, NA))) {
    abort("{.arg tiers} must be a list of character vectors, the upstream markers first.")
  }
  members <- unlist(lapply(tiers, unique))
  if (anyDuplicated(members)) {
    abort("{.val {members[anyDuplicated(members)]}} is in more than one of the {.arg tiers}.")
  }
  tiers
}

arc_weights <- function(arcs, source) {
  weight <- arcs[["weight"]]
  if (is.null(weight) && source != "own") {
    # A database's word alone makes an arc as likely as not.
    weight <- edge_scores(arcs, "weights") %||% rep(NA, nrow(arcs))
    return(replace(weight, is.na(weight), 0.5))
  }
  if (is.null(weight)) {
    abort("{.arg weights} needs the column {.val weight}.")
  }
  if (anyNA(weight)) {
    abort("Row {which(is.na(weight))[1]} of {.arg weights} has no weight. Fill it in or remove it.")
  }
  if (length(weight) > 0 && (!is.numeric(weight) || any(weight < 0 | weight > 1))) {
    abort(
      "The column {.field weight} of {.arg weights} must hold probabilities from 0 to 1.",
      "Divide a score by its maximum."
    )
  }
  weight
}

# Peeling off arcs that start or end a path leaves those on cycles.
refuse_required_cycle <- function(arcs) {
  while (NROW(arcs) > 0) {
    inner <- arcs$from %in% arcs$to & arcs$to %in% arcs$from
    if (all(inner)) {
      abort("The required arcs {.val {arc_labels(arcs)}} form a cycle. Remove one of them.")
    }
    arcs <- arcs[inner, , drop = FALSE]
  }
}

# The part of a prior that concerns `nodes`, checked.
prior_among <- function(prior, nodes, acyclic = TRUE) {
  if (is.null(prior)) {
    return(NULL)
  }
  if (!inherits(prior, "pdabc_prior")) {
    abort("{.arg prior} must be NULL or come from {.fn network_prior}.")
  }
  for (name in c("required", "forbidden", "weights")) {
    if (isTRUE(attr(prior[[name]], "is_wider")) || name == "weights" && !is.null(prior$weights)) {
      prior[[name]] <- measured_arcs(prior[[name]], nodes)
    }
  }
  if (acyclic) {
    refuse_required_cycle(prior$required)
  }
  ends <- lapply(prior[c("required", "forbidden")], `[`, c("from", "to"))
  named <- unlist(c(ends, prior$tiers), use.names = FALSE)
  check_known(named, nodes, "prior", "marker")
  prior
}

# The arcs of a prior from prior_among(), each once, as their places in a matrix over `nodes`:
# `required`, `forbidden`, and `weighted` with their `log_odds`.
prior_keys <- function(prior, nodes) {
  keys <- function(arcs) arc_keys(match(arcs$from, nodes), match(arcs$to, nodes), length(nodes))
  # Of an arc that is listed twice, the larger weight stands.
  weight <- as.numeric(prior$weights$weight)
  sorted <- order(-weight)
  weighted <- keys(prior$weights)[sorted]
  stands <- !duplicated(weighted)
  unlisted <- 0.1
  soft <- pmin(pmax(weight[sorted][stands], 1e-4), 1 - 1e-4)
  list(
    required = unique(keys(prior$required)),
    forbidden = union(keys(prior$forbidden), keys_against_tiers(prior$tiers, nodes)),
    weighted = weighted[stands], log_odds = stats::qlogis(soft) - stats::qlogis(unlisted)
  )
}

keys_against_tiers <- function(tiers, nodes) {
  members <- lapply(tiers, function(tier) match(unique(tier), nodes))
  sizes <- as.numeric(lengths(members))
  if (sum(sizes * (cumsum(sizes) - sizes)) > 5e6) {
    abort("The {.arg tiers} forbid over five million arcs, which is the limit. List fewer markers.")
  }
  unlist(lapply(seq_along(members)[-1], function(tier) {
    outer(members[[tier]], as.integer(unlist(members[seq_len(tier - 1)])), arc_keys, length(nodes))
  }))
}

# A prior as matrices over `nodes`, rows = from: `required` and `forbidden` (logical), and
# `log_odds`, which is 0 for an arc of which nothing is known.
prior_matrices <- function(prior, nodes) {
  known <- prior_keys(prior_among(prior, nodes, acyclic = FALSE), nodes)
  list(
    required = replace(node_matrix(FALSE, nodes), known$required, TRUE),
    forbidden = replace(node_matrix(FALSE, nodes), known$forbidden, TRUE),
    log_odds = replace(node_matrix(0, nodes), known$weighted, known$log_odds)
  )
}

measured_arcs <- function(arcs, nodes) {
  measured <- arcs$from %in% nodes & arcs$to %in% nodes
  if (nrow(arcs) > 0 && !any(measured)) {
    unknown <- setdiff(c(arcs$from, arcs$to), nodes)[1] # nolint: object_usage_linter.
    abort(
      "No arc of {.arg prior} joins two markers: there is no such marker as {.val {unknown}}.",
      "Name the markers as the cells do, or give {.fn network_prior} their {.arg genes}."
    )
  }
  arcs[measured, , drop = FALSE]
}

# The fit's notes on `prior`: how many of its arcs join two of the markers `nodes`, and which of the
# selected `pairs` contradict every sign that it states for them.
describe_prior <- function(prior, nodes, pairs) {
  list_arcs <- function(prior) {
    unique(unlist(lapply(prior[c("required", "forbidden", "weights")], arc_labels)))
  }
  arc_count <- length(list_arcs(prior))
  if (arc_count == 0) {
    return(NULL)
  }
  matched <- prior_among(prior, nodes)
  stated <- unlist(lapply(matched[c("required", "weights")], function(arcs) {
    paste(arc_labels(arcs), arcs[["sign"]], recycle0 = TRUE)
  }))
  labels <- arc_labels(pairs)
  is_contrary <- pairs$selected & pairs$sign %in% c(-1, 1) &
    paste(labels, -pairs$sign) %in% stated & !paste(labels, pairs$sign) %in% stated
  c(
    sprintf(
      "%s of the prior's %s matched two markers.",
      with_commas(length(list_arcs(matched))), counted(arc_count, "arc")
    ),
    listed_note("These arcs have the opposite sign in the prior", labels[is_contrary])
  )
}

# What the core needs of a prior and a parent limit.
arc_rules <- function(prior, nodes, max_parents) {
  known <- prior_keys(prior_among(prior, nodes), nodes)
  ends <- function(keys) {
    list(from = (keys - 1) %% length(nodes) + 1, to = (keys - 1) %/% length(nodes) + 1)
  }
  required <- ends(known$required)
  crowded <- nodes[tabulate(required$to, length(nodes)) > max_parents]
  refuse_any(crowded, "{.val {first}} has more required parents than {.arg max_parents} allows.")
  keys <- c(known$forbidden, known$weighted)
  cost <- c(rep(Inf, length(known$forbidden)), -known$log_odds)
  priced <- which(!duplicated(keys) & cost != 0)
  priced <- priced[order(keys[priced])]
  list(
    priced = c(ends(keys[priced]), list(cost = cost[priced])), required = required,
    max_parents = min(max_parents, length(nodes))
  )
}

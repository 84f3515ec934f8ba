#' Merge proteins that move together
#'
#' Proteins with nearly the same course stand in for each other in a network. This clusters them by
#' their levels in all regions, series and times, with average linkage. A group's course is the mean
#' of its members', and it bears the name of the alphabetically first.
#'
#' @param regions The result of [find_regions()]. Any earlier grouping is replaced.
#' @param groups The number of groups to keep, or `NULL`. Or groups by hand: a list of character
#'   vectors of proteins, whose names, if any, name the groups. Other proteins stay alone.
#' @param height Instead of `groups`: the distance up to which proteins are merged. With neither,
#'   no proteins are merged. `plot(regions, "dendrogram")` helps to choose.
#' @param distance `"manhattan"` (city-block), `"euclidean"`, or `"correlation"` for one minus
#'   Pearson's correlation.
#' @return `regions`, with new `courses` and `nodes`; `groups`, a character vector of each protein's
#'   group; `tree`, an [stats::hclust()] object, or `NULL` if the proteins have no times in common;
#'   and `cophenetic`, the correlation between the distances and their heights in the tree.
#' @seealso [compare_groupings()]
#' @examples
#' regions <- find_regions(simulate_maps(series = 1, proteins = 5, seed = 1), k = 3, seed = 1)
#' group_proteins(regions, groups = 4)
#' group_proteins(regions, list(nucleators = c("P1", "P3")))
#' @export
group_proteins <- function(regions, groups = NULL, height = NULL,
                           distance = c("manhattan", "euclidean", "correlation")) {
  check_regions(regions, "regions")
  distance <- check_choice(distance, "distance")
  distances <- distances_between_proteins(regions, distance)
  proteins <- attr(distances, "Labels")
  grouping <- protein_tree(distances, distance)
  if (!is.null(groups) && !is.null(height)) {
    abort("Give {.arg groups} or {.arg height}, not both.")
  }
  group <- proteins
  if (is.list(groups)) {
    group <- groups_by_hand(groups, proteins)
  } else if (!is.null(groups) || !is.null(height)) {
    if (is.null(grouping$tree)) {
      abort("Grouping needs two or more proteins, with varying levels at times in common.")
    }
    cluster <- stats::cutree(
      grouping$tree,
      k = if (!is.null(groups)) check_count(groups, "groups", max = length(proteins)),
      h = if (!is.null(height)) check_number(height, "height", min = 0)
    )
    group <- proteins[match(cluster, cluster)]
  }
  with_groups(regions, c(list(groups = stats::setNames(group, proteins)), grouping))
}

# The group of each of the sorted `proteins`.
groups_by_hand <- function(groups, proteins) {
  if (!all(vapply(groups, is.character, NA) & lengths(groups) > 0)) {
    abort("A list in {.arg groups} must hold a character vector of proteins for each group.")
  }
  members <- check_known(unlist(groups), proteins, "groups", "protein")
  refuse_any(members[duplicated(members)], "{.arg groups} names {.val {first}} twice.")
  labels <- vapply(groups, function(own) intersect(proteins, own)[1], "")
  named <- !names(groups) %in% c("", NA)
  labels[named] <- names(groups)[named]
  taken <- c(labels, setdiff(proteins, members))
  refuse_any(taken[duplicated(taken)], "{.val {first}} would name two groups. Rename one.")
  replace(proteins, match(members, proteins), rep(labels, lengths(groups)))
}

#' Compare ways to group proteins
#'
#' Learns a network for each grouping, and sets their errors side by side. Means over a group are
#' smoother than its members, so errors fall with fewer groups whatever the model is worth. Compare
#' `skill`, which is relative to persistence on the same nodes.
#'
#' @inheritParams group_proteins
#' @param groupings A named list of values for `groups` in [group_proteins()]. `NULL` stands for no
#'   grouping.
#' @param perturbed `NULL`, or a new condition from `find_regions(maps, like = regions)`.
#' @param truth `NULL`, or known pairs of proteins, as in [evaluate_ranking()]. Their direction is
#'   ignored, and pairs within a group do not count.
#' @param ... Passed to [learn_dynamics()], such as `method`, `preset` and `seed`.
#' @return A data frame with a row per `grouping`: the numbers of `groups` and of called `arcs`; the
#'   held-out `nrmse`, that of `persistence`, and `skill`, one minus their ratio. With `perturbed`,
#'   also `perturbed_nrmse` and `perturbed_skill`; with `truth`, `auroc` and `average_precision`.
#' @examples
#' regions <- find_regions(simulate_maps(6, proteins = 4, cells = 4, seed = 1), k = 3, seed = 1)
#' compare_groupings(regions, list(none = NULL, three = 3, mine = list(c("P1", "P2"))), seed = 1)
#' @export
compare_groupings <- function(regions, groupings, perturbed = NULL, truth = NULL,
                              distance = c("manhattan", "euclidean", "correlation"), ...) {
  if (!is.list(groupings) || length(groupings) == 0 || !is_named(groupings)) {
    abort("{.arg groupings} must be a list with a name for each grouping.")
  }
  if (!is.null(perturbed)) check_regions(perturbed, "perturbed")
  rows <- lapply(groupings, function(groups) {
    grouped <- group_proteins(regions, groups, distance = distance)
    fit <- learn_dynamics(grouped, ...)
    chosen <- fit$validation[fit$validation$chosen, ] %||% list(nrmse = NA, persistence = NA)
    row <- data.frame(
      groups = length(unique(grouped$groups)), arcs = sum(fit$pairs$selected),
      chosen[c("nrmse", "persistence")], skill = 1 - chosen$nrmse / chosen$persistence
    )
    if (!is.null(perturbed)) {
      new <- with_groups(perturbed, grouped["groups"])
      errors <- test_perturbation(fit, new, rounds = 1, seed = 1)
      row$perturbed_nrmse <- mean(errors$nrmse)
      row$perturbed_skill <- 1 - mean(errors$nrmse) / mean(errors$persistence)
    }
    if (is.null(truth)) row else cbind(row, evaluate_ranking(fit, truth, directed = FALSE)[1:2])
  })
  data.frame(grouping = names(groupings), do.call(rbind, unname(rows)), row.names = NULL)
}

# Between the ungrouped proteins, in alphabetical order.
distances_between_proteins <- function(regions, distance) {
  proteins <- unique(regions$frames$protein)
  proteins <- proteins[order(tolower(proteins), proteins, method = "radix")]
  regions$groups <- stats::setNames(nm = proteins)
  profiles <- as.matrix(region_courses(regions)[-(1:2)])
  profiles <- matrix(profiles, ncol = length(proteins), dimnames = list(NULL, proteins))
  if (distance == "correlation") {
    stats::as.dist(1 - suppressWarnings(stats::cor(profiles, use = "pairwise.complete.obs")))
  } else {
    stats::dist(t(profiles), distance)
  }
}

protein_tree <- function(distances, distance) {
  if (length(distances) == 0 || anyNA(distances)) {
    return(list(tree = NULL, cophenetic = NA_real_))
  }
  tree <- stats::hclust(distances, "average")
  tree$dist.method <- distance
  # With two proteins, or equal distances, there is nothing to correlate.
  heights <- stats::cophenetic(tree)
  varies <- isTRUE(stats::sd(heights) > 0)
  list(tree = tree, cophenetic = if (varies) stats::cor(distances, heights) else NA_real_)
}

with_groups <- function(regions, grouping) {
  regions[names(grouping)] <- grouping
  regions$nodes <- region_nodes(unique(regions$groups), ncol(regions$levels))
  regions$courses <- region_courses(regions)
  regions
}

region_node <- function(protein, region) paste0(protein, "_r", region)

region_nodes <- function(proteins, count) {
  protein <- rep(proteins, each = count)
  region <- rep(seq_len(count), length(proteins))
  data.frame(node = region_node(protein, region), protein = protein, region = region)
}

# The wide table of mean levels, with each frame counted `weights` times. A group is missing
# wherever a member is, since the mean of the others would jump.
region_courses <- function(regions, weights = rep(1, nrow(regions$frames))) {
  frames <- regions$frames
  moment <- group_codes(frames[c("series", "time")])
  courses <- frames[!duplicated(moment), c("series", "time")]
  rows_of <- split(seq_along(moment), frames$protein)
  mean_levels <- function(protein) {
    rows <- rows_of[[protein]]
    sums <- rowsum(weights[rows] * cbind(1, regions$levels[rows, , drop = FALSE]), moment[rows])
    sums <- sums[match(seq_len(nrow(courses)), rownames(sums)), , drop = FALSE]
    sums[, -1, drop = FALSE] / sums[, 1]
  }
  members <- split(names(regions$groups), as_label(unname(regions$groups)))
  values <- do.call(cbind, lapply(members, function(proteins) {
    Reduce(`+`, lapply(proteins, mean_levels)) / length(proteins)
  }))
  dimnames(values) <- list(NULL, region_nodes(names(members), ncol(regions$levels))$node)
  sorted <- order(as_label(courses$series), courses$time)
  new_table(lapply(c(courses, matrix_columns(list(values), 2)), `[`, sorted))
}

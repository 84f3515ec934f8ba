#' Find regions in time-resolved cell images
#'
#' Turns aligned maps of single cells into time courses for [learn_dynamics()], after Ruan, Wuelfing
#' and Murphy (2017). Each cell shows one protein, so only averages over cells can be related.
#'
#' 1. Each frame is scaled to a total of 1, and frames are averaged over cells.
#' 2. Voxels are clustered by k-means on their means for every series, protein and time. Each `k`
#'    has `starts` k-means++ starts, and one more for each way to split a cluster of the answer with
#'    one fewer. The runs take Hartigan's steps, and those that trail drop out. The `k` with the
#'    largest Calinski-Harabasz criterion is kept, unless noise has hidden a later elbow from it: a
#'    `k` whose new cluster explains more than a split of noise could, and twice as much as the
#'    next. A voxel that noise leaves between clusters goes with its neighbours.
#' 3. A region is a 26-connected set of at least `min_voxels` voxels of one cluster. Regions are
#'    numbered by their mean `x`, so that region 1 of the T-cell template is the synapse.
#' 4. A node is a protein in a region, and is named like `actin_r1`. Its level is the region's mean
#'    over the whole cell's mean, so 1 is a uniform spread.
#' 5. Proteins may be grouped; see [group_proteins()].
#'
#' @section Forms of maps:
#' A frame is one cell at one time. Its `protein` and `time` are needed, and its `series` (the
#' condition) and `cell` if there are several. Times may be written like `"20s"` or `"5min"`.
#' * A **sample sheet**, as a data frame or a path, with those columns and `file`: one
#'   single-channel TIFF stack per frame, with a page per `z`. Files are looked for beside the
#'   sheet, and are read a few at a time.
#' * A **long table**, as a data frame or a path, with those columns and `x`, `y`, `z` and `value`.
#' * A **list of arrays**, one per frame, with a row of `samples` for each.
#' * One **array**. Space comes first: `x`, `y` and perhaps `z`, or one dimension of `voxels`. Then
#'   comes one dimension with a row of `samples` for each frame, or several whose `dimnames` are
#'   named `series`, `protein`, `cell` and `time`.
#' * The result of [simulate_maps()].
#'
#' Frames may be missing: absent, or all zero or `NA`. Voxels that are zero or `NA` in every frame
#' lie outside the cell. Otherwise all frames must cover the same voxels; the function does not
#' align them. The limits are 5 million voxels, and 300 million for voxels times the combinations of
#' series, protein and time.
#'
#' @param maps The images, in one of the forms below.
#' @param samples For arrays: a data frame or path with a row per frame.
#' @param voxels For an array with one dimension of space: a table of whole-number `x`, `y` and `z`.
#'   `NULL` means [template_voxels()].
#' @param k The numbers of clusters to try: whole numbers from 2 to 50.
#' @param starts The number of random starts for each `k`.
#' @param min_voxels The size of the smallest region. Smaller patches belong to none.
#' @param groups,distance Passed to [group_proteins()]. By default no proteins are merged.
#' @param like An earlier result, whose regions and groups are used instead of finding new ones. Use
#'   it for a perturbed condition.
#' @inheritParams learn_dynamics
#' @return A list of class `pdabc_regions`:
#'   * `voxels`: `x`, `y`, `z`, `cluster` and `region`, which is `NA` outside all regions.
#'   * `k`, and `criterion`: for each `k` tried, the sum of squares `within` clusters, the
#'     `calinski_harabasz` value, and the new cluster's `gain` over what a split of noise gives.
#'   * `courses`: `series`, `time` and a column per node; `as.data.frame()` returns it too.
#'   * `nodes`: the `protein` and `region` of each `node`.
#'   * `frames` and `levels`: each frame's labels, and its level in each region.
#'   * `groups`, `tree` and `cophenetic`, from [group_proteins()].
#'   * `format`: the version of this layout.
#' @examples
#' truth <- simulate_maps(series = 2, proteins = 4, seed = 1)
#' regions <- find_regions(truth$maps, k = 2:4, seed = 1)
#' regions
#' plot(regions)
#' @export
find_regions <- function(maps, samples = NULL, voxels = NULL, k = 2:10, starts = 10, min_voxels = 5,
                         groups = NULL, distance = c("manhattan", "euclidean", "correlation"),
                         like = NULL, threads = getOption("pdabc.threads", 2L), seed = NULL) {
  if (!is.numeric(k) || length(k) == 0 || !all(k %in% 2:50)) {
    abort("{.arg k} must hold whole numbers from 2 to 50.")
  }
  starts <- check_count(starts, "starts", max = 100)
  min_voxels <- check_count(min_voxels, "min_voxels")
  distance <- check_choice(distance, "distance")
  if (!is.null(like)) check_regions(like, "like")
  seed <- resolve_seed(seed)
  next_job <- staged_job(new_job("Finding regions", threads), 3)
  source <- as_map_source(maps, samples, voxels)
  averages <- average_maps(source, next_job())
  regions <- if (is.null(like)) {
    cluster_voxels(averages, source$voxels, sort(unique(k)), starts, min_voxels, seed, next_job())
  } else {
    borrow_regions(like, source$voxels, averages$inside)
  }
  shown <- which(averages$totals > 0)
  regions$levels <- region_levels(source, shown, regions$voxels$region, averages, next_job())
  regions$voxels <- new_table(lapply(regions$voxels, `[`, averages$inside))
  regions$frames <- table_rows(source$frames, shown)
  regions <- new_result(c(regions, list(unit = source$unit, seed = seed)), "pdabc_regions")
  if (is.null(like)) {
    return(group_proteins(regions, groups, distance = distance))
  }
  check_known(regions$frames$protein, names(like$groups), "maps", "protein in `like`")
  check_known(names(like$groups), unique(regions$frames$protein), "like", "protein in `maps`")
  with_groups(regions, like[c("groups", "tree", "cophenetic")])
}

check_regions <- function(x, name) {
  check_made_by(x, name, "pdabc_regions", "find_regions")
  check_result_format(x, name, "pdabc_regions")
}

# The voxels `inside` the cell, their `means` for each series, protein and time, and the frames'
# `totals`, which are 0 for a missing frame.
average_maps <- function(source, job) {
  frames <- source$frames
  count <- nrow(source$voxels)
  members <- split(seq_len(nrow(frames)), group_codes(frames[c("series", "protein", "time")]))
  check_map_size(count, length(members))
  means <- matrix(0, count, length(members))
  totals <- numeric(nrow(frames))
  gaps <- numeric(count)
  for (i in seq_along(members)) {
    sum <- 0
    for (rows in frame_batches(members[[i]], source)) {
      sums <- cpp_sum_frames(source$read(rows))
      refuse_any(
        rows[is.na(sums$totals)],
        "The map of {describe_frame(frames, first)} cannot be normalised.",
        "Its values must be finite, with a positive total."
      )
      totals[rows] <- sums$totals
      sum <- sum + sums$voxels
      gaps <- gaps + sums$gaps
    }
    means[, i] <- sum / max(1, sum(totals[members[[i]]] > 0))
    job$report(i / length(members))
  }
  inside <- rowSums(means != 0) > 0
  if (!any(inside)) {
    abort("All maps are empty.")
  }
  refuse_any(
    which(inside & gaps > 0),
    "The maps disagree in shape: that of {frame_lacking(first, source, totals)} has no value",
    "at voxel ({toString(unlist(source$voxels[first, ]))}), where others have one."
  )
  if (!all(inside)) means <- means[inside, , drop = FALSE]
  list(means = means, inside = inside, totals = totals)
}

frame_lacking <- function(voxel, source, totals) {
  row <- Find(function(row) is.na(source$read(row)[voxel]), which(totals > 0))
  describe_frame(source$frames, row)
}

cluster_voxels <- function(averages, voxels, k, starts, min_voxels, seed, job) {
  count <- nrow(averages$means)
  if (k[1] >= count) {
    abort("The maps have {count} voxel{?s} with signal: too few for {k[1]} clusters.")
  }
  k <- as.integer(k[k < count])
  sweep <- cpp_sweep_kmeans(averages$means, k, starts, seed, job)
  if (sweep$total <= 1e-20 * ncol(averages$means) / count) {
    abort("The maps are uniform, so they have no regions.")
  }
  # Without noise the fit is perfect from some k on, and the smallest of those is the answer.
  within <- pmax(sweep$within, 1e-10 * sweep$total)
  criterion <- (sweep$total - within) / (k - 1) / (within / (count - k))
  gain <- split_gains(c(sweep$total, within), c(1, k), dim(averages$means))
  top <- k[length(k)]
  # An elbow at the last k shows only beside one cluster more.
  open <- all(length(k) > 1, gain[length(k)] > 1, top + 1 < count, within > 1e-9 * sweep$total)
  beyond <- if (open) {
    further <- cpp_sweep_kmeans(averages$means, top + 1L, starts, seed, job)$within
    split_gains(c(within[length(k)], further), top + 0:1, dim(averages$means))
  }
  best <- max(which.max(criterion), which(gain > 1 & gain > 2 * c(gain[-1], beyond %||% Inf)))
  voxels$cluster <- voxels$region <- NA_integer_
  voxels$cluster[averages$inside] <- settle_doubtful_voxels(
    sweep$clusters[, best], averages$means, voxel_keys(voxels[averages$inside, ]), within[best]
  )
  voxels$region[averages$inside] <- connected_regions(voxels[averages$inside, ], min_voxels)
  list(
    voxels = voxels[c("x", "y", "z", "cluster", "region")], k = k[best],
    criterion = data.frame(k = k, within = sweep$within, calinski_harabasz = criterion, gain = gain)
  )
}

# The fall in the sum of squares for each added cluster, over the most that splitting noise gives:
# 2 / pi of the largest eigenvalue of a matrix of noise of this `shape`.
split_gains <- function(within, k, shape) {
  -diff(within) / diff(k) / (2 / pi * within[-1] / prod(shape) * sum(sqrt(shape))^2)
}

# Noise scatters voxels among the clusters, and so makes islands. Where its own values leave a voxel
# in doubt, its neighbours vote too (iterated conditional modes, with a Potts prior).
settle_doubtful_voxels <- function(cluster, means, keys, within) {
  vote <- 0.3
  centres <- rowsum(means, cluster) / c(table(cluster))
  cluster <- match(cluster, rownames(centres))
  fit <- tcrossprod(means, centres)
  fit <- (fit - down_rows(rowSums(centres^2) / 2, fit)) / (within / length(means))
  doubtful <- which(rowSums(fit > fit[cbind(seq_along(cluster), cluster)] - 26 * vote) > 1)
  moves <- setdiff(voxel_keys(expand.grid(x = -1:1, y = -1:1, z = -1:1)), 0)
  neighbours <- match(outer(keys[doubtful], moves, `+`), keys)
  fit <- fit[doubtful, , drop = FALSE]
  for (round in seq_len(if (length(doubtful) > 0) 10 else 0)) {
    votes <- tabulate(seq_along(doubtful) + (cluster[neighbours] - 1) * nrow(fit), length(fit))
    cluster[doubtful] <- max.col(fit + vote * votes, "first")
  }
  cluster
}

# Coordinates are at most 1e5 in size, so a step to a neighbour never wraps round.
voxel_keys <- function(voxels) voxels$x + 200003 * (voxels$y + 200003 * voxels$z)

connected_regions <- function(voxels, min_voxels) {
  keys <- voxel_keys(voxels)
  moves <- voxel_keys(expand.grid(x = -1:1, y = -1:1, z = -1:1))
  links <- lapply(moves[moves > 0], function(move) {
    neighbour <- match(keys + move, keys)
    joined <- which(voxels$cluster == voxels$cluster[neighbour])
    rbind(joined, neighbour[joined])
  })
  parts <- igraph::components(igraph::make_graph(unlist(links), length(keys), directed = FALSE))
  kept <- which(parts$csize >= min_voxels)
  if (length(kept) == 0) {
    abort("No cluster has {min_voxels} connected voxels. Lower {.arg min_voxels} or {.arg k}.")
  }
  centres <- rowsum(1 * as.matrix(voxels[c("x", "y", "z")]), parts$membership) / parts$csize
  match(parts$membership, kept[order(centres[kept, 1], centres[kept, 2], centres[kept, 3])])
}

borrow_regions <- function(like, voxels, inside) {
  position <- match(voxel_keys(voxels), voxel_keys(like$voxels))
  if (sum(inside) != nrow(like$voxels) || anyNA(position[inside])) {
    abort(
      "The maps disagree in shape with {.arg like}: they cover other voxels",
      "({sum(inside)}, against {nrow(like$voxels)}). Align them to one template."
    )
  }
  voxels[c("cluster", "region")] <- lapply(like$voxels[c("cluster", "region")], `[`, position)
  c(list(voxels = voxels), like[c("k", "criterion")])
}

# Frame by region: the region's mean over the cell's.
region_levels <- function(source, shown, region, averages, job) {
  sizes <- tabulate(region)
  region[is.na(region)] <- 0L
  sums <- lapply(frame_batches(shown, source), function(rows) {
    job$report(rows[1] / nrow(source$frames))
    cpp_sum_regions(source$read(rows), region, length(sizes))
  })
  t(do.call(cbind, sums) / sizes) * (sum(averages$inside) / averages$totals[shown])
}

region_layout <- function(regions) list(voxels = regions$voxels, groups = regions$groups)

#' @export
print.pdabc_regions <- function(x, ...) {
  check_regions(x, "x")
  sizes <- tabulate(x$voxels$region)
  merged <- Filter(function(members) length(members) > 1, split(names(x$groups), x$groups))
  writeLines(strwrap(exdent = 2, c(
    cli::pluralize("{length(sizes)} region{?s} from {x$k} clusters of {nrow(x$voxels)} voxels"),
    paste0(
      "Voxels by region: ", toString(sizes, 200), "; in none: ", sum(is.na(x$voxels$region))
    ),
    cli::pluralize(
      "{nrow(x$frames)} frame{?s} of {length(x$groups)} protein{?s} in ",
      "{length(unique(x$frames$series))} series, at {length(unique(x$frames$time))} time{?s}"
    ),
    if (length(merged) > 0) {
      paste("Groups:", paste0("{", vapply(merged, toString, ""), "}", collapse = " "))
    },
    paste(nrow(x$nodes), "nodes, whose courses as.data.frame() gives")
  )))
  invisible(x)
}

#' @export
as.data.frame.pdabc_regions <- function(x, ...) check_regions(x, "x")$courses

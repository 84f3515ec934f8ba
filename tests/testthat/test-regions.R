truth <- simulate_maps(
  series = 9, proteins = 4, cells = 4, times = 8, cell_noise = 0.03, voxel_noise = 0.05, seed = 1
)
regions <- find_regions(subset(truth$maps, series != "S9"), k = 2:4, starts = 3, seed = 1)
box <- find_regions(box_maps(), k = 2:3, seed = 1)

test_that("the simulator has the template's regions, and repeats its frames", {
  expect_identical(tabulate(truth$regions), c(842L, 3202L, 2584L))
  expect_identical(nrow(truth$network), 16L)
  expect_identical(nrow(simulate_maps(cells = 1, parents = 0)$network), 0L)
  first <- as.matrix(subset(truth$maps, series == "S1" & cell == 1))
  expect_equal(colSums(first), rep(1, 32))
  interior <- first[truth$regions == 2, 1]
  expect_equal(sd(interior) / mean(interior), 0.05, tolerance = 0.05)
  last <- subset(truth$maps, series == "S1" & cell == 1 & protein == "P4")
  expect_identical(as.matrix(last), first[, 25:32])
})

test_that("regions, courses and the network come back from voxels", {
  expect_identical(regions$voxels$region, truth$regions)
  expected <- truth$courses[truth$courses$series != "S9", ]
  expect_equal(as.data.frame(regions)[names(expected)], expected, tolerance = 0.03)
  fit <- learn_dynamics(regions, cell_resamples = 5, seed = 1)
  expect_gt(evaluate_ranking(fit, truth$network)$auroc, 0.85)
  expect_identical(evaluate_ranking(fit, truth$network)$pairs, 12 * 9)
  expect_identical(fit$pairs$measurement_stability[1], 1)
  protein <- function(nodes) sub("_r.", "", nodes)
  expect_true(all(fit$pairs$score[protein(fit$pairs$from) == protein(fit$pairs$to)] == 0))
  expect_identical(fit$protein_pairs$score[1], fit$pairs$score[1])

  known <- data.frame(from = "P1", to = "P2")
  synapse <- score_matrix(fit)[paste0("P", 1:4, "_r1"), paste0("P", 1:4, "_r1")]
  dimnames(synapse) <- lapply(dimnames(synapse), protein)
  expect_identical(evaluate_ranking(fit, known, FALSE, 1), evaluate_ranking(synapse, known, FALSE))
  barred <- score_matrix(quick_dynamics(regions, prior = network_prior(forbidden = known)))
  expect_identical(sum(barred[1:3, 4:6]), 0)
})

test_that("a perturbed condition takes the control's regions and groups", {
  grouped <- group_proteins(regions, groups = 3)
  new <- find_regions(subset(truth$maps, series == "S9"), like = grouped)
  expect_identical(new$nodes, grouped$nodes)
  result <- test_perturbation(quick_dynamics(grouped), new, rounds = 999, seed = 1)
  expect_identical(result$protein, unique(unname(grouped$groups)))
  expect_true(all(result$passed))
  expect_error(predict(quick_dynamics(regions), new), "other regions or groups")
  expect_error(find_regions(box_maps(), like = regions), "disagree in shape with `like`")
})

test_that("validation over cells is for the paper's preset only", {
  expect_identical(learn_dynamics(regions, permutations = 0)$settings$validation, "series")
  paper <- learn_dynamics(regions, method = "cenr", preset = "paper", seed = 1)
  expect_identical(paper$settings$validation, "cells")
  expect_match(paper$notes, "no evidence for arcs", all = FALSE)
  fold <- cell_folds(regions$frames, uniform_source(1))
  with(regions$frames, {
    expect_true(all(tapply(fold, list(series, protein, cell), sd) == 0))
    expect_true(all(table(series, protein, fold) == 8))
  })
})

test_that("k-means is as good as stats::kmeans(), on every kernel and thread count", {
  withr::local_seed(1)
  points <- matrix(rnorm(300 * 11), 300) + outer(rep(1:5, 60), rnorm(11))
  sweep <- cpp_sweep_kmeans(points, 2:6, 10, 1, new_job("", 1))
  for (k in 2:6) {
    within <- sum((points - apply(points, 2, ave, sweep$clusters[, k - 1]))^2)
    expect_equal(sweep$within[k - 1], within, tolerance = 1e-6)
    expect_lte(within, 1.001 * kmeans(points, k, iter.max = 50, nstart = 10)$tot.withinss)
  }
  withr::local_envvar(PDABC_KERNEL = "portable")
  expect_identical(cpp_sweep_kmeans(points, 2:6, 10, 1, new_job("", 3)), sweep)
})

test_that("levels and the criterion match a direct calculation", {
  shares <- proportions(matrix(box_maps(), 48), 2)
  means <- t(rowsum(t(shares), interaction(box_sheet()[c("time", "protein")]))) / 3
  left <- box$voxels$x <= 3
  expect_identical(box$voxels$region, 2L - left)
  expect_equal(c(box$courses$p_r1, box$courses$q_r1), unname(48 * colMeans(means[left, ])))
  within <- sum((means - apply(means, 2, ave, left))^2)
  between <- sum(scale(means, scale = FALSE)^2) - within
  expect_equal(box$criterion$calinski_harabasz[1], between / (within / 46), tolerance = 1e-5)
  exact <- simulate_maps(1, 2, 1, 3, voxel_noise = 0, seed = 1)
  expect_identical(find_regions(exact, k = 2:5, starts = 2, seed = 1)$k, 3L)
})

test_that("regions connect across corners, and small patches belong to none", {
  voxels <- data.frame(x = c(1:5, 9:10, 20:24), y = c(1:5, 1, 1, rep(-3, 5)), z = 1, cluster = 1)
  voxels$z[1:5] <- 5:1
  expect_identical(connected_regions(voxels, 5), rep(c(1L, NA, 2L), c(5, 2, 5)))
  voxels$cluster[3] <- 2
  expect_identical(connected_regions(voxels, 5), rep(c(NA, 1L), c(7, 5)))
})

test_that("every form of the same maps gives the same courses", {
  courses_of <- function(...) find_regions(..., k = 2, seed = 1)$courses
  maps <- array(box_maps(), c(6, 4, 2, 30))
  sheet <- box_sheet()
  voxels <- expand.grid(x = 1:6, y = 1:4, z = 1:2)
  expect_equal(courses_of(maps, sheet), box$courses)
  expect_equal(courses_of(asplit(maps, 4), sheet), box$courses)
  expect_equal(courses_of(matrix(maps, 48), sheet, voxels), box$courses)
  counts <- array(as.integer(1e7 * maps), dim(maps))
  expect_equal(courses_of(counts, sheet), box$courses, tolerance = 1e-6)
  long <- cbind(sheet[rep(1:30, each = 48), ], voxels, Value = c(maps), row.names = NULL)
  expect_equal(courses_of(long[rev(seq_len(nrow(long))), ]), box$courses)
  expect_error(courses_of(long[-60, ]), "shape: .* time 20 has no value\nat voxel .6, 2, 1")
  expect_error(courses_of(long[c(1:1440, 7), ]), "Duplicate time: row 1441")
  padded <- array(rep(c(0, NA), each = 8), c(8, 4, 2, 30))
  padded[1:6, , , ] <- maps
  expect_equal(courses_of(padded, sheet), box$courses)

  skip_if_not_installed("tiff")
  folder <- withr::local_tempdir()
  sheet$File <- paste0(1:30, ".tif")
  for (i in 1:30) {
    pages <- lapply(1:2, function(z) t(maps[, , z, i]) / 4)
    tiff::writeTIFF(pages, file.path(folder, sheet$File[i]), bits.per.sample = 16)
  }
  path <- file.path(folder, "sheet.csv")
  write.csv2(sheet, path, row.names = FALSE)
  expect_equal(courses_of(path), box$courses, tolerance = 1e-4)
  expect_equal(find_regions(path, k = 2)$voxels$region, box$voxels$region)
  tiff::writeTIFF(matrix(0.5, 3, 3), file.path(folder, "9.tif"))
  expect_error(courses_of(path), "disagree in shape: that of .*9.tif is 3 x 3 x 1")
  writeLines("no image", file.path(folder, "9.tif"))
  expect_error(courses_of(path), "9.tif")
})

test_that("missing frames drop out of the means", {
  maps <- box_maps()
  maps[, , , 2, 1, 1] <- 0
  maps[, , , 3, , 2] <- NA
  found <- find_regions(maps, k = 2, seed = 1)
  expect_equal(found$courses$p_r1[2], mean(box$levels[c(7, 12), 1]))
  expect_identical(is.na(found$courses$q_r1), 1:5 == 3)
})

test_that("proteins are grouped as hclust() groups them", {
  profiles <- sapply(paste0("P", 1:4), function(name) {
    unlist(regions$courses[paste0(name, "_r", 1:3)], use.names = FALSE)
  })
  distances <- list(
    manhattan = dist(t(profiles), "manhattan"), correlation = as.dist(1 - cor(profiles))
  )
  for (name in names(distances)) {
    tree <- hclust(distances[[name]], "average")
    grouped <- group_proteins(regions, height = mean(tree$height[1:2]), distance = name)
    expect_equal(grouped$cophenetic, cor(distances[[name]], cophenetic(tree)))
    pair <- sort(tree$labels[-tree$merge[1, ]])
    expect_identical(unname(grouped$groups[pair]), pair[c(1, 1)])
    expect_equal(grouped$courses[[paste0(pair[1], "_r2")]], rowMeans(profiles[65:128, pair]))
    expect_identical(group_proteins(grouped), regions)
  }
})

test_that("bad maps get an error that names the cause", {
  maps <- asplit(array(box_maps(), c(6, 4, 2, 30)), 4)
  sheet <- box_sheet()
  refused <- function(pattern, ...) expect_error(find_regions(...), pattern)
  refused("cell 1, time 20s is 6 x 4 x 1", replace(maps, 2, list(array(1, c(6, 4, 1)))), sheet)
  refused("cannot be normalised", replace(maps, 2, list(-maps[[2]])), sheet)
  refused("two frames of series 1, protein p, cell 1, time 0", maps, sheet[-2])
  refused("29 rows, but `maps` has 30", maps, sheet[-1, ])
  refused("`samples` must say", maps)
  refused("48 voxels, not 6628", matrix(1, 48, 30), sheet)
  refused("uniform", array(1, c(6, 4, 2, 30)), sheet)
  refused("empty", array(0, c(6, 4, 2, 30)), sheet)
  refused("connected voxels", maps, sheet, min_voxels = 40)
  refused("`k` must", maps, sheet, k = 1)
})

test_that("regions print and draw", {
  expect_output(print(group_proteins(regions, 3)), "842, 3202, 2584.*Groups: \\{P")
  slice <- ggplot2::layer_data(plot(regions, slices = 0))
  expect_setequal(c(table(slice$fill)), with(regions$voxels, tabulate(region[z == 0])))
  expect_equal(ggplot2::layer_data(plot(regions, "dendrogram"), 2)$x, regions$tree$height)
  expect_equal(ggplot2::layer_data(plot(regions, "criterion"), 3)$x, c(3, 3))
})

test_that("noise hides no region, and makes none", {
  for (seed in 1:2) {
    noisy <- simulate_maps(series = 1, proteins = 4, cells = 6, voxel_noise = 0.7, seed = seed)
    found <- find_regions(noisy, k = 2:5, starts = 3, seed = 1)
    expect_identical(with(found$criterion, k[which.max(calinski_harabasz)]), 2L)
    expect_identical(max(found$voxels$region, na.rm = TRUE), 3L)
    expect_gt(mean((found$voxels$region == noisy$regions) %in% TRUE), 0.97)
  }
  expect_identical(find_regions(noisy, k = 2:3, starts = 3, seed = 1)$k, 3L)
  halves <- box_maps()
  halves <- halves * withr::with_seed(1, rlnorm(length(halves), sdlog = 0.5))
  expect_identical(find_regions(halves, seed = 1)$k, 2L)
})

test_that("groups named by hand are means of their members, and groupings can be compared", {
  hand <- list(pair = c("P4", "P2"))
  grouped <- group_proteins(regions, hand)
  expect_identical(grouped$groups, c(P1 = "P1", P2 = "pair", P3 = "P3", P4 = "pair"))
  expect_equal(grouped$courses$pair_r1, with(regions$courses, (P2_r1 + P4_r1) / 2))
  expect_identical(group_proteins(regions, unname(hand))$groups[["P4"]], "P2")
  expect_error(group_proteins(regions, list("P1", c("P1", "P2"))), "\"P1\" twice")
  expect_error(group_proteins(regions, list(P3 = c("P1", "P2"))), "two groups")
  expect_error(group_proteins(regions, list("p1")), "Did you mean \"P1\"")

  new <- subset(truth$maps, series == "S9")
  known <- data.frame(from = "P1", to = "P2")
  compared <- compare_groupings(
    regions, list(none = NULL, hand = hand), find_regions(new, like = regions), known,
    permutations = 0, seed = 1
  )
  fit <- learn_dynamics(grouped, permutations = 0, seed = 1)
  expect_identical(compared$groups, 4:3)
  expect_equal(compared$nrmse[2], min(fit$validation$nrmse))
  expect_equal(compared$auroc[2], evaluate_ranking(fit, known, directed = FALSE)$auroc)
  errors <- test_perturbation(fit, find_regions(new, like = grouped), rounds = 1)$nrmse
  expect_equal(compared$perturbed_nrmse[2], mean(errors))
})

test_that("distances and forecast courses are drawn from the result's own numbers", {
  distances <- plot(regions, "distances")$data$distance
  expect_equal(min(distances, na.rm = TRUE), regions$tree$height[1])
  fit <- quick_dynamics(regions)
  lines <- ggplot2::layer_data(plot_dynamics(fit, "courses", series = "S2"), 1)
  expect_equal(sort(lines$y), sort(subset(predict(fit), series == "S2")$predicted))
  cells <- plot_dynamics(fit, "adjacency")$data
  expect_identical(is.na(cells$value), cells$from == cells$to)
})

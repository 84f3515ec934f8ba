study <- small_study()
fit <- quiet_shisma(study$data, study$network)
by_words <- quiet_shisma(study$data, study$network, statistic = "words")

test_that("a planted module is found exactly, in its cell type alone", {
  table <- as.data.frame(fit)
  expect_equal(unique(table$genes), study$modules$genes)
  expect_equal(unique(table$cell_type), "type1")
  expect_true(table$pattern %in% c("MHLH", "HLH", "MMHL"))
  expect_equal(abs(table$change), 3, tolerance = 0.15)
  expect_true(table$peak_time %in% 4:6)
  expect_equal(table$p_adjusted, pmax(table$p_gene, table$p_time, table$p_patient))
  expect_true(all(table$p_adjusted <= 0.05))
  expect_output(print(fit), "in 1 module, from 2 cell types")
})

test_that("refinement mends the border of the tested set", {
  table <- as.data.frame(by_words)
  expect_equal(unique(table$genes), study$modules$genes)
  expect_false(identical(table$genes, table$tested_genes))
  rough <- quiet_shisma(study$data, study$network, control = shisma_control(refine = FALSE))
  expect_identical(rough$subnetworks$genes, rough$subnetworks$tested_genes)
})

test_that("p-values count the draws whose scaled maximum over cell types reaches the score", {
  table <- quiet_shisma(study$data, study$network, alpha = 0.9, statistic = "words")$subnetworks
  draws <- by_words$null_maxima$gene
  pooled <- apply(t(draws) / colMeans(draws), 2, max)
  scaled <- table$score / colMeans(draws)[table$cell_type]
  expect_equal(table$p_gene, unname(1 + colSums(outer(pooled, scaled * (1 - 1e-5), ">="))) / 40)
  expect_true(any(table$p_gene > 0.05) && all(table$p_adjusted <= 0.9))
})

test_that("step-down p-values equal those of the textbook procedure", {
  withr::local_seed(1)
  for (case in 1:20) {
    observed <- sort(round(rexp(12, 1 / 3), case %% 2) + 1, decreasing = TRUE)
    drawn <- matrix(round(rexp(30 * 12, 1 / sqrt(observed)), case %% 2), 12)
    reached <- apply(drawn, 2, function(draw) rev(cummax(rev(draw))) >= observed)
    steps <- rbind(c(col(drawn)) - 1, observed[row(drawn)] * (1 - 2e-5), c(drawn))
    null <- list(pooled = cpp_step_down_maxima(steps, 30), scale = 1)
    expect_equal(null_p_values(null, observed, 1), cummax(1 + rowSums(reached)) / 31)
  }
})

test_that("a strong module does not hide a weaker one from the time null", {
  two <- small_study(genes = 400, cell_types = 1, modules = 2, effect = 2)
  strong <- two$data$gene %in% two$modules$genes[[1]]
  two$data$value <- two$data$value + strong * c(0, 10, 20, 30, -10, 50)[two$data$time]
  found <- quiet_shisma(two$data, two$network, permutations = 99, statistic = "words")
  weak <- found$subnetworks[match(two$modules$genes[2], found$subnetworks$genes), ]
  expect_lte(weak$p_time, 0.02)
  expect_gt(mean(found$null_maxima$time >= weak$score), 0.05)
})

test_that("a seed gives one result with any threads, kernel and order of rows", {
  expect_identical(quiet_shisma(study$data, study$network, threads = 1), fit)
  expect_identical(quiet_shisma(study$data, study$network, threads = many_threads(7)), fit)
  expect_identical(
    quiet_shisma(study$data[rev(seq_len(nrow(study$data))), ], study$network[2:1]), fit
  )
  expect_false(
    identical(quiet_shisma(study$data, study$network, seed = 2)$null_maxima, fit$null_maxima)
  )
  drawn <- withr::with_seed(1, quiet_shisma(study$data, study$network, seed = NULL))
  expect_identical(quiet_shisma(study$data, study$network, seed = drawn$seed), drawn)
  withr::local_envvar(PDABC_KERNEL = "portable")
  expect_identical(quiet_shisma(study$data, study$network), fit)
})

best_p_values <- function(runs, ...) {
  do.call(rbind, lapply(seq_len(runs), function(seed) {
    null <- small_study(genes = 60, cell_types = 1, modules = 0, ..., seed = seed)
    quiet_shisma(null$data, null$network, permutations = 19, seed = seed)$cell_types[-1]
  }))
}

test_that("each null gives even p-values on pure noise", {
  expect_lt(max(abs(colMeans(best_p_values(60)) - 0.525)), 0.11)
})

test_that("rotation holds where trends, correlation and autocorrelation break the other nulls", {
  p <- best_p_values(60, correlation = 0.6, autocorrelation = 0.9, trend = 2)
  expect_gt(mean(p$p_gene <= 0.05), 0.3)
  expect_gt(mean(p$p_patient), 0.42)
  expect_lte(sum(do.call(pmax, p) <= 0.05), 5)
})

test_that("a clique is not taken for a trend with degree", {
  noise <- small_study(genes = 200, patients = 6, cell_types = 1, modules = 0)
  series <- pseudobulk_series(noise$data)
  genes <- rownames(series$values)
  random <- withr::with_seed(1, matrix(sample(genes, 800, replace = TRUE), ncol = 2))
  series$values[1:25, , 4:6, ] <- series$values[1:25, , 4:6, ] + rep(c(3, -2, 3), each = 25 * 6)
  found <- quiet_shisma(series, rbind(t(combn(genes[1:25], 2)), random))
  expect_equal(as.data.frame(found)$genes[[1]], genes[1:25])
})

test_that("missing samples and uneven times leave the module findable", {
  uneven <- small_study(times = c(0, 1, 2, 5, 9, 15))
  data <- subset(uneven$data, !paste(patient, time) %in% c("P1 0", "P2 9"))
  data <- subset(data, paste(patient, cell_type) != "P3 type1")
  for (spacing in c("order", "time")) {
    found <- quiet_shisma(data, uneven$network, control = shisma_control(spacing = spacing))
    expect_equal(as.data.frame(found)$genes[[1]], uneven$modules$genes[[1]])
  }
})

test_that("a comparison of groups finds what differs between them, and not what they share", {
  two <- small_study(patients = 14, groups = TRUE, effect = 4)
  table <- as.data.frame(quiet_shisma(two$data, two$network, group = "group"))
  expect_equal(table$genes[[1]], two$modules$genes[[1]])
  expect_equal(table$group[1], "case")
  expect_equal(table$p_adjusted, pmax(table$p_gene, table$p_group))
  halves <- stats::setNames(rep(1:2, each = 4), paste0("P", 1:8))
  expect_equal(nrow(quiet_shisma(study$data, study$network, group = halves)$subnetworks), 0)
})

test_that("specificity compares patients' means, and failures stay retrievable", {
  members <- study$data[study$data$gene %in% study$modules$genes[[1]], ]
  activity <- tapply(members$value, members[c("patient", "cell_type")], mean)
  best <- as.data.frame(fit)[1, ]
  expect_equal(best$fold_change, 2^(mean(activity[, 1]) - mean(activity[, 2])))
  expect_equal(best$p_specificity, wilcox.test(activity[, 1], activity[, 2], "greater")$p.value)

  level <- transform(study$data, value = value + 5 * (cell_type == "type2"))
  common <- quiet_shisma(level, study$network)
  expect_equal(nrow(as.data.frame(common)), 0)
  expect_equal(as.data.frame(common, all = TRUE)$genes, fit$subnetworks$genes)
  expect_output(print(common), paste0("not specific.*", common$subnetworks$genes[[1]][1]))
  expect_message(
    expect_message(shisma(level, study$network, permutations = 99, seed = 1), "genes match"),
    "held back"
  )
  expect_gt(nrow(as.data.frame(quiet_shisma(level, study$network, specificity = FALSE))), 0)

  alone <- as.data.frame(quiet_shisma(study$data[study$data$cell_type == "type1", ], study$network))
  expect_equal(unique(alone$specific), NA)
  centred <- as.data.frame(quiet_shisma(transform(study$data, value = value - 5), study$network))
  expect_equal(centred$genes, fit$subnetworks$genes)
})

test_that("data without change give an empty table with the usual columns", {
  empty <- quiet_shisma(transform(study$data, value = 0), study$network)
  expect_equal(as.data.frame(empty), as.data.frame(fit)[0, ])
  expect_output(print(empty), "0 subnetworks")
  expect_error(plot(empty), "no subnetwork")
  expect_equal(igraph::vcount(igraph::as.igraph(empty)), 0)
  expect_length(readLines(write_network(empty, withr::local_tempfile(fileext = ".csv"))), 1)
})

test_that("a design that cannot give an answer is refused with its cause", {
  refused <- function(data, cause, ...) {
    expect_error(quiet_shisma(data, study$network, ...), cause, class = "pdabc_error")
  }
  data <- study$data
  refused(data[data$time < 3, ], "only 2 times")
  refused(data[data$patient < "P3", ], "too few patients")
  refused(data, "18 permutations are too few.*\n.*19 or more", permutations = 18)
  refused(transform(data, gene = paste0("x", gene)), "overlap too little")
  refused(data, "type1", target = "Type1")
  refused(data, "sweep", score = "shap")
  refused(data, "looks for words", search = "sweep", statistic = "course")
  refused(data, "max_size", min_size = 10, max_size = 5)
  refused(transform(data, arm = patient < "P2"), "groups of 7 and 1", group = "arm")
  refused(transform(data, arm = patient), "two groups", group = "arm")

  rare <- data[data$cell_type == "type1" | data$patient == "P1", ]
  refused(rare, "type2.* too few patients", target = c("type1", "type2"))
  messages <- capture_messages(partial <- shisma(rare, study$network, permutations = 19))
  expect_match(messages[2], "Skipping cell type \"type2\"")
  expect_equal(partial$cell_types$cell_type, "type1")
})

test_that("exports hold the interactions within the chosen sets", {
  members <- study$modules$genes[[1]]
  inside <- study$network[study$network$from %in% members & study$network$to %in% members, ]
  rownames(inside) <- NULL
  graph <- igraph::as.igraph(fit, id = 1)
  expect_false(igraph::is_directed(graph))
  expect_equal(read_interactions(graph), inside)
  path <- write_network(fit, withr::local_tempfile(fileext = ".graphml"))
  written <- igraph::read_graph(path, "graphml")
  expect_equal(read_interactions(written), inside)
  expect_equal(unique(igraph::E(written)$patterns), toString(fit$subnetworks$pattern))
  expect_error(write_network(fit, path, id = 99), "column id")
  expect_error(print(replace(fit, "format", 99L)), "later version")
})

test_that("plots show the fit's own numbers", {
  best <- as.data.frame(fit)[1, ]
  members <- best$genes[[1]]
  own <- study$data[study$data$gene == members[1] & study$data$cell_type == "type1", ]
  course <- plot(fit, type = "course")
  band <- ggplot2::layer_data(course, 2)
  band <- band[band$PANEL == 2 & band$x == 5, ]
  expect_equal(c(band$ymin, band$ymax), c(t.test(own$value[own$time == 5])$conf.int))
  word <- plot(by_words, id = match("MHLH", by_words$subnetworks$pattern), "course")
  word <- ggplot2::layer_data(word, 5)
  expect_equal(word[c("x", "label")], data.frame(x = 3:6, label = c("M", "H", "L", "H")))
  expect_equal(
    plot(fit)$layers[[2]]$data$fill, unname(fit$counts$type1$holders[members, best$pattern]) / 8
  )
  activity <- plot(fit, type = "specificity")$data
  expect_equal(mean(activity$activity[activity$own]), best$mean_target)
})

test_that("the simulator gives the correlations that it is asked for", {
  made <- small_study(
    patients = 400, cell_types = 1, effect = 0, correlation = 0.4, autocorrelation = 0.6, genes = 40
  )
  values <- pseudobulk_series(made$data)$values[made$modules$genes[[1]], , , 1]
  expect_equal(cor(values[1, , 3], values[2, , 3]), 0.4, tolerance = 0.3)
  expect_equal(cor(values[1, , 3], values[1, , 4]), 0.6, tolerance = 0.2)
  expect_error(simulate_subnetworks(genes = 40, modules = 9), "`modules` can be at most")
})

test_that("a single pulse is found, although other genes respond too", {
  made <- small_study(genes = 300, cell_types = 1, shape = c(0, 1, 0, 0, 0, 0))
  series <- pseudobulk_series(made$data)
  others <- setdiff(rownames(series$values), made$modules$genes[[1]])
  withr::local_seed(1)
  for (gene in sample(others, 90)) {
    series$values[gene, , , ] <- series$values[gene, , , ] + rep(2 * rnorm(6), each = 8)
  }
  best <- as.data.frame(quiet_shisma(series, made$network, permutations = 99))[1, ]
  expect_gt(jaccard_index(best$genes[[1]], made$modules$genes[[1]]), 0.7)
  expect_identical(best$peak_time, 2)
})

test_that("the score of a course is chi-squared on noise", {
  noise <- small_study(genes = 600, cell_types = 1, modules = 0)$data
  triples <- data.frame(from = sprintf("G%03d", rep(1:200 * 3, 2)))
  triples$to <- sprintf("G%03d", 1:200 * 3 - rep(1:2, each = 200))
  scores <- quiet_shisma(noise, triples, max_size = 3, alpha = 1)$subnetworks$score
  expect_length(scores, 200)
  expect_gt(ks.test(scores, "pchisq", 5)$p.value, 0.01)
})

test_that("the fold change undoes the logarithm, whatever was added to the values", {
  fold <- function(change, ...) {
    data <- transform(study$data, value = change(value))
    quiet_shisma(data, study$network, control = shisma_control(...))$subnetworks[1, ]
  }
  plain <- fold(identity)
  expect_equal(fold(function(x) x + 20)$fold_change, plain$fold_change)
  expect_equal(fold(function(x) x * log(2), log_base = exp(1))$fold_change, plain$fold_change)
  with(fold(function(x) 100 + x), expect_equal(fold_change, mean_target / mean_others))
  with(fold(identity, log_base = FALSE), expect_equal(fold_change, mean_target / mean_others))
  with(
    fold(function(x) (x - min(x)) / 20),
    expect_equal(fold_change, (2^mean_target - 1) / (2^mean_others - 1))
  )
})

test_that("a false discovery rate finds more weak modules, and holds on noise", {
  weak <- small_study(genes = 600, cell_types = 4, modules = 24, effect = 0.55)
  found <- lapply(c(family = "family", fdr = "fdr"), function(rate) {
    quiet_shisma(weak$data, weak$network, permutations = 199, error_rate = rate)
  })
  table <- found$fdr$subnetworks
  expect_gt(nrow(table), nrow(found$family$subnetworks))
  expect_true(all(table$q <= 0.05) && !is.unsorted(table$q))
  true <- vapply(table$genes, function(genes) mean(genes %in% unlist(weak$modules$genes)), 0)
  expect_gte(mean(true > 0.5), 0.9)
  expect_output(print(found$fdr), "false discovery rate of 0.05")
  calls <- vapply(1:30, function(seed) {
    null <- small_study(cell_types = 1, modules = 0, correlation = 0.3, seed = seed)
    nrow(quiet_shisma(null$data, null$network, error_rate = "fdr", seed = seed)$subnetworks)
  }, 0L)
  expect_lte(sum(calls > 0), 3)
})

test_that("an empty result names the null in its way, and the nearest misses", {
  strict <- small_study(cell_types = 1, effect = 0.45, seed = 2)
  missed <- quiet_shisma(strict$data, strict$network, alpha = 0.001, permutations = 999)
  expect_identical(nrow(missed$subnetworks), 0L)
  expect_gt(jaccard_index(missed$misses$genes[[1]], strict$modules$genes[[1]]), 0.3)
  expect_output(print(missed), "nearest miss has p_(gene|time|patient) = ")
  own <- fit$misses$cell_type == "type1"
  expect_false(any(unlist(fit$misses$genes[own]) %in% study$modules$genes[[1]]))
  expect_gt(nrow(fit$misses), 0)
  expect_true(all(fit$misses$p_adjusted > 0.05))
})

test_that("stimulated B cells show their receptor's module", {
  values <- as.matrix(read.csv(public_data("b_cells", "expression.csv.gz"), row.names = 1))
  samples <- read.csv(public_data("b_cells", "samples.csv"))
  stimulated <- samples$stimulus == "S"
  found <- quiet_shisma(
    values[, stimulated], public_data("string", "string_is_0.7_ev_reactome.tsv.gz"),
    cells = samples[stimulated, ], cell_type = NULL, permutations = 999
  )
  receptor <- c("CD79A", "CD79B", "CD19", "LYN", "SYK")
  expect_true(any(vapply(as.data.frame(found)$genes, function(x) all(receptor %in% x), NA)))
})

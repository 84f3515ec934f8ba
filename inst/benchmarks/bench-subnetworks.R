# The data here are made without simulate_subnetworks(), so as to share no code with the package.

# A network with what the generators need of it, and an empty study on its genes.
new_setting <- function(edges, patients = 8, times = 1:6) {
  edges <- read_interactions(edges)
  graph <- igraph::graph_from_data_frame(edges, directed = FALSE)
  rows <- expand.grid(
    gene = igraph::V(graph)$name, patient = seq_len(patients), time = times,
    cell_type = 1, value = 0
  )
  series <- pseudobulk_series(rows)
  genes <- rownames(series$values)
  set.seed(1)
  list(
    edges = edges, graph = graph, series = series, genes = genes, sizes = dim(series$values),
    times = times, degree = igraph::degree(graph)[genes],
    community = igraph::membership(igraph::cluster_louvain(graph))[genes]
  )
}

# Noise of variance 1 for `rows` genes. `memory` is its correlation over one unit of time.
noise <- function(setting, memory = 0, rows = setting$sizes[1]) {
  x <- array(rnorm(rows * prod(setting$sizes[-1])), c(rows, setting$sizes[-1]))
  for (time in seq_along(setting$times)[-1]) {
    kept <- memory^diff(setting$times)[time - 1]
    x[, , time, ] <- kept * x[, , time - 1, ] + sqrt(1 - kept^2) * x[, , time, ]
  }
  x
}

correlated <- function(setting, correlation, memory = 0) {
  shared <- noise(setting, memory, max(setting$community))
  sqrt(correlation) * shared[setting$community, , , , drop = FALSE] +
    sqrt(1 - correlation) * noise(setting, memory)
}

# Each gene's amplitude times a course, alike in all patients and cell types.
trend <- function(setting, amplitude, course = seq(0, 2, length.out = setting$sizes[3])) {
  c(outer(rep_len(amplitude, setting$sizes[1]), rep(course, each = setting$sizes[2])))
}

log_counts <- function(setting, change) {
  level <- -1 + 0.7 * log(setting$degree) + rnorm(max(setting$community))[setting$community]
  log1p(rpois(prod(setting$sizes), exp(level + change)))
}

# Adds `course` to a community of 8 to 20 genes, and a random course of 2 SD to a fraction of the
# other genes.
plant_module <- function(setting, values, course, other_fraction = 0) {
  community <- igraph::membership(igraph::cluster_louvain(setting$graph))[setting$genes]
  members <- split(seq_along(setting$genes), community)
  members <- sample(members[lengths(members) %in% 8:20], 1)[[1]]
  patient_count <- setting$sizes[2]
  values[members, , , 1] <- values[members, , , 1] +
    rep(course, each = length(members) * patient_count)
  others <- setdiff(seq_along(setting$genes), members)
  for (gene in sample(others, other_fraction * length(setting$genes))) {
    values[gene, , , 1] <- values[gene, , , 1] + rep(2 * rnorm(6), each = patient_count)
  }
  structure(values, planted = if (any(course != 0)) setting$genes[members])
}

# The peer: the connected sets of three or more genes that limma finds to change over time.
find_limma_components <- function(setting, values) {
  samples <- expand.grid(patient = factor(seq_len(setting$sizes[2])), time = factor(setting$times))
  design <- stats::model.matrix(~ patient + time, samples)
  fit <- limma::lmFit(matrix(values, length(setting$genes)), design)
  p_values <- limma::eBayes(fit)[, startsWith(colnames(design), "time")]$F.p.value
  genes <- setting$genes[which(stats::p.adjust(p_values, "BH") <= 0.05)]
  components <- igraph::components(igraph::induced_subgraph(setting$graph, genes))
  unname(igraph::groups(components))[components$csize >= 3]
}

# `simulate()` returns the setting's values, with any module's genes as the attribute `planted`.
describe_studies <- function(name, setting, simulate, has_module = FALSE) {
  study_count <- if (has_module) 20 else 100
  means <- rowMeans(in_parallel(seq_len(study_count), function(seed) {
    values <- withr::with_seed(seed, simulate())
    planted <- attr(values, "planted")
    setting$series$values[] <- values
    fit <- suppressMessages(shisma(
      setting$series, setting$edges,
      permutations = if (has_module) 199 else 39, specificity = has_module, seed = seed
    ))
    is_hit <- function(genes) {
      !has_module || length(intersect(genes, planted)) >= length(union(genes, planted)) / 2
    }
    calls <- list(as.data.frame(fit)$genes, find_limma_components(setting, values))
    vapply(calls, function(sets) any(vapply(sets, is_hit, NA)), 0)
  }, numeric(2)))
  data.frame(
    Data = name, Studies = study_count, Ideal = if (has_module) "1" else "at most 0.05",
    pdabc = means[1], limma = means[2]
  )
}

record_table(
  "Power and family-wise error",
  "The fraction of simulated studies in which `shisma()` recovers the planted module with a Jaccard
  index of 0.5, or else reports any subnetwork, at the level 0.05. The network is STRING's KW-0391
  (459 genes), with 8 patients and 6 times; correlation is within its communities. Studies with a
  module have 199 permutations, and the rest 39 and no specificity filter. The peer reports
  connected sets of three or more genes that change by limma's F test, so it also counts changes
  that are unrelated to the network.",
  local({
    need_package("limma")
    string <- new_setting(public_data("string", "string_is_0.7_ev_KW-0391.tsv.gz"))
    describe_module <- function(name, ...) {
      describe_studies(name, string, function() plant_module(string, noise(string), ...), TRUE)
    }
    zigzag <- c(0, 0, 0, 1, -1, 1)
    nulls <- list(
      "No module, independent noise" = function() noise(string),
      "Autocorrelation 0.7, correlation 0.3" = function() correlated(string, 0.3, 0.7),
      "Log counts with a global trend" = function() log_counts(string, trend(string, 0.5)),
      "A trend that grows with degree" = function() {
        noise(string) + trend(string, rank(string$degree) / string$sizes[1])
      },
      "30% of genes respond, each in its own way" = function() {
        plant_module(string, noise(string), 0, 0.3)
      }
    )
    rbind(
      describe_module("A module with a zigzag of 0.5 SD", 0.5 * zigzag),
      describe_module("The same of 1 SD", zigzag),
      describe_module("A pulse of 3 SD, while 30% of genes respond", c(0, 3, 0, 0, 0, 0), 0.3),
      do.call(rbind, Map(describe_studies, names(nulls), list(string), nulls))
    )
  })
)

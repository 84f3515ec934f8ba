# Stores one small result of each kind, for the test that later releases still open them. Run it
# from the top folder when a format changes, and keep the files that are there.
library(pdabc)

path <- sprintf("tests/testthat/fixtures/results-%s.rds", packageVersion("pdabc"))
stopifnot(!file.exists(path))

signalling <- simulate_signalling(markers = 5, cells = 100, donors = 8, seed = 1)
cohort <- transform(signalling$data, arm = as.integer(donor) > 4)
courses <- simulate_maps(proteins = 4, seed = 1)$courses
maps <- simulate_maps(series = 1, proteins = 3, times = 4, seed = 1)$maps
study <- simulate_subnetworks(genes = 80, seed = 1)

snapshot <- function(method) {
  pdabc(signalling$data, "condition", signalling$targets, method, donor = "donor", seed = 1)
}
course <- function(method) learn_dynamics(courses, series = "series", method = method, seed = 1)
results <- c(
  sapply(c("consensus", "published", "pooled"), snapshot, simplify = FALSE),
  sapply(c("increment", "dbn", "cgp", "cenr"), course, simplify = FALSE),
  list(
    differences = differential_network(cohort, "arm", "donor", "condition", seed = 1),
    regions = find_regions(maps, k = 2:3, seed = 1),
    series = pseudobulk_series(subset(study$data, gene %in% unique(gene)[1:5])),
    subnetworks = shisma(study$data, study$network, permutations = 199, seed = 1)
  )
)
saveRDS(list(results = results, tables = lapply(results, as.data.frame)), path, compress = "xz")

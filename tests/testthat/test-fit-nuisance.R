test_that("independent markers get no link, also when conditions shift them together", {
  for (score in c("k2", "gaussian")) {
    n_links <- vapply(1:20, function(seed) {
      set.seed(seed)
      condition <- rep(1:3, each = 200)
      cells <- matrix(rnorm(3600), 600, dimnames = list(NULL, letters[1:6])) + seed %% 2 * condition
      length(links_in(pdabc(cells, condition, score = score, seed = seed)))
    }, 0)
    expect_gte(mean(n_links == 0), 0.95)
  }
})

test_that("strata remove the links that cell types make, and keep the true ones", {
  type <- rep(c("B", "T", "NK"), 300)
  cells <- chain_cells(900)
  cells[c("a", "d")] <- cells[c("a", "d")] + 3 * match(type, unique(type))
  for_each_learner(function(method, score) {
    links <- function(...) links_in(pdabc(..., method = method, score = score, seed = 1))
    expect_true("a-d" %in% links(cells))
    adjusted <- links(cbind(cells, type), strata = "type")
    expect_true("b-c" %in% adjusted && !any(grepl("d", adjusted)), info = paste(method, score))
    if (method == "consensus") expect_identical(adjusted, c("a-b", "b-c"))
  })
})

test_that("a covariate removes the links that cell size makes", {
  cells <- chain_cells(1500)
  size <- rnorm(1500)
  cells <- cells + size
  for_each_learner(function(method, score) {
    learn <- function(...) pdabc(..., method = method, score = score, seed = 1)
    expect_match(links_in(learn(cells)), "d", all = FALSE)
    fit <- learn(cbind(cells, size), covariates = "size")
    expect_identical(links_in(fit), c("a-b", "b-c"), info = paste(method, score))
    expect_match(notes_of(fit), "Adjusted for size")
  })
})

test_that("a cell size that was not measured is estimated, and its pairs are set aside", {
  set.seed(1)
  cells <- as.data.frame(matrix(rnorm(20000), 1000) + rnorm(1000))
  cells$V2 <- cells$V2 + cells$V1 - rowMeans(cells)
  fit <- pdabc(cells, seed = 1)
  expect_identical(links_in(fit), "V1-V2")
  expect_gt(sum(check_network(fit)$verdict == "size"), 10)
  expect_match(notes_of(fit), "the cells' size.*Set aside [0-9]+ pairs")
  expect_identical(pdabc(cells, covariates = "overall", seed = 1), fit)
  expect_length(links_in(pdabc(cells[3:6], seed = 1)), 0)

  pooled <- function(x, ...) pdabc(x, method = "pooled", ..., seed = 1)
  expect_gt(length(links_in(pooled(cells))), 10)
  expect_lt(length(links_in(pooled(cells, covariates = "overall"))), 3)
  expect_error(pooled(cells[1:6], covariates = "overall"), "at least ten markers")
  expect_error(pooled(cells, covariates = "overall", score = "gaussian"), "a table score")
})

test_that("channels that are not learned show a size that two markers could not", {
  set.seed(1)
  cells <- as.data.frame(matrix(rnorm(12000), 1000) + rnorm(1000))
  expect_identical(links_in(pdabc(cells[1:2], seed = 1)), "V1-V2")
  expect_length(links_in(pdabc(cells, markers = c("V1", "V2"), seed = 1)), 0)
})

test_that("the markers' own total as a covariate links nothing", {
  set.seed(1)
  means <- 40 * rlnorm(1500, 0, 0.5) * rlnorm(18000, 0, 0.3)
  counts <- as.data.frame(matrix(rpois(18000, means), 1500))
  counts$total <- rowSums(counts)
  expect_length(links_in(pdabc(counts, covariates = "total", seed = 1)), 0)
  expect_error(pdabc(counts, method = "pooled", covariates = "total"), "\"total\" is the markers")
})

test_that("cells with missing markers are kept, and a marker may be absent from a condition", {
  cells <- chain_cells(1500)
  condition <- rep(1:3, each = 500)
  cells[matrix(runif(6000) < 0.05, 1500)] <- NA
  cells$a[1] <- NaN
  cells$d[condition == 2] <- NA
  cells$c[condition == 3] <- NA
  condition[2:3] <- NA
  for (score in c("k2", "bdeu", "gaussian")) {
    fit <- pdabc(cells, condition, score = score, seed = 1)
    expect_identical(links_in(fit), c("a-b", "b-c"), info = score)
    expect_match(notes_of(fit), "from 1,498 cells in 3.*Left out 2 cells.*missing values were kept")
  }
})

test_that("markers that are mostly missing attract no links", {
  cells <- chain_cells(1500)
  cells$e <- rnorm(1500)
  cells[runif(1500) < 0.8, c("d", "e")] <- NA
  for (score in c("k2", "gaussian")) {
    for (method in c("consensus", "pooled")) {
      links <- links_in(pdabc(cells, method = method, score = score, seed = 1))
      expect_identical(grep("[de]", links, value = TRUE), character(), info = paste(method, score))
    }
  }
})

test_that("the default recovers a simulated pathway", {
  f1 <- vapply(1:10, function(seed) {
    sim <- simulate_signalling(markers = 10, stimuli = 1, cell_types = 2, seed = seed)
    fit <- pdabc(sim$data, "condition", sim$targets, strata = "cell_type", seed = 1)
    compare_networks(fit, sim$network)[["f1"]]
  }, 0)
  expect_gt(mean(f1), 0.8)
})

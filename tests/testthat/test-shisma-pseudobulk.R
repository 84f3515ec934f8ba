skip_if_not_installed("Matrix")

cells <- withr::with_seed(1, data.frame(
  patient = sample(c("ann", "bo", "cy"), 400, TRUE), cell_type = sample(c("B", "T"), 400, TRUE),
  time = sample(c("d0", "d2", "d15"), 400, TRUE)
))
cells$time[cells$patient == "bo" & cells$time == "d2"] <- "d0"
counts <- withr::with_seed(
  1, matrix(rpois(2000, 0.5), 5, dimnames = list(c("E", "A_1", "C", "B", "D"), NULL))
)
sparse <- Matrix::Matrix(counts, sparse = TRUE)
series <- pseudobulk_series(sparse, cells = cells)
long <- as.data.frame(series)

test_that("means equal tapply(), in order of time, and a sample without cells is missing", {
  expected <- tapply(counts["C", ], cells[c("patient", "time", "cell_type")], mean)
  expect_equal(series$values["C", , , ], expected[, c("d0", "d2", "d15"), ])
  expect_true(all(is.na(series$values[, "bo", "d2", ])))
  expect_equal(series$times, c(0, 2, 15))
  expect_output(print(series), "5 genes in 3 patients and 2 cell types")
})

test_that("every kind of matrix, and a table of single cells, give the same means", {
  expect_equal(pseudobulk_series(counts, cells = cells), series)
  expect_equal(pseudobulk_series(methods::as(sparse, "TsparseMatrix"), cells = cells), series)
  rows <- data.frame(gene = rownames(counts), cells[col(counts), ], value = c(counts))
  expect_equal(pseudobulk_series(rows), series)
  twice <- pseudobulk_series(rbind(counts, C = 3 * counts["C", ]), cells = cells)
  expect_equal(twice$values["C", , , ], 2 * series$values["C", , , ])
})

test_that("an experiment gives its logcounts, and bare counts are normalised", {
  skip_if_not_installed("SingleCellExperiment")
  experiment <- function(...) {
    labels <- stats::setNames(cells, c("donor", "CellType", "Time"))
    SingleCellExperiment::SingleCellExperiment(list(...), colData = labels)
  }
  expect_equal(
    pseudobulk_series(experiment(counts = 2 * sparse, logcounts = sparse), "donor"), series
  )
  bare <- experiment(counts = sparse)
  expect_equal(pseudobulk_series(bare, "donor", assay.type = "counts"), series)
  logged <- log2(1 + t(t(counts) / pmax(colSums(counts), 1)) * mean(colSums(counts)))
  expect_message(normalised <- pseudobulk_series(bare, "donor"), "scaled by cell")
  expect_equal(normalised, pseudobulk_series(logged, cells = cells))
  expect_error(pseudobulk_series(bare), "needs the column \"patient\"")
})

test_that("wide tables are split at their last two underscores", {
  labels <- expand.grid(dimnames(series$values)[-3])
  means <- apply(series$values, 3, c)
  keys <- do.call(paste, c(labels, sep = "_"))
  expect_equal(pseudobulk_series(cbind(labels, means)), series)
  expect_equal(pseudobulk_series(`rownames<-`(means, keys)), series)
  path <- withr::local_tempfile(fileext = ".csv")
  utils::write.csv2(data.frame(means[, 3:1], row.names = keys), path)
  expect_equal(pseudobulk_series(path), series)
  expect_equal(pseudobulk_series(data.frame(note = "ok", means, keys)), series)
  expect_error(pseudobulk_series(data.frame(keys, means, total = 1)), "Is column \"total\"")
  expect_error(pseudobulk_series(data.frame(replace(keys, 2, "A_ann"), means)), "row \"A_ann\"")
  named <- pseudobulk_series(data.frame(keys, pre = 1, during = 2, post = 3))
  expect_equal(dimnames(named$values)$time, c("pre", "during", "post"))
})

test_that("times are ordered by their numbers or their levels, and never by their spelling", {
  times <- function(labels) {
    made <- pseudobulk_series(
      data.frame(gene = "A", patient = 1, time = labels, value = 1), cell_type = NULL
    )
    stats::setNames(made$times, dimnames(made$values)$time)
  }
  expect_equal(
    times(factor(c("day 10", "day 2", "day 0"))), c("day 0" = 0, "day 2" = 2, "day 10" = 10)
  )
  expect_equal(
    times(c("1d", "30min", "0", "4hr")), c("0" = 0, "30min" = 30, "4hr" = 240, "1d" = 1440)
  )
  expect_equal(times(c("Visit10", "Visit9")), c(Visit9 = 9, Visit10 = 10))
  expect_equal(times(c("day-10", "day-0")), c("day-0" = 0, "day-10" = 10))
  expect_equal(times(c("day -2", "day -10")), c("day -10" = -10, "day -2" = -2))
  expect_equal(times(c("X1d", "X4h")), c(X4h = 4, X1d = 24))
  expect_equal(diff(unname(times(c("2020-03-01", "2020-02-01")))), 29)
  expect_equal(times(factor(c("post", "pre"), c("pre", "post"))), c(pre = 1, post = 2))
  expect_error(times(factor(c("pre", "post"))), "order of the times")
  expect_error(times(1:101), "limit is 100")
})

test_that("bad input names its row, column, gene or patient", {
  refused <- function(cause, ...) expect_error(pseudobulk_series(...), cause, class = "pdabc_error")
  refused("patient is missing in row 2", within(long, patient[2] <- NA))
  refused("such as \"n.d.\"", within(long, value[3] <- "n.d."))
  refused("infinite", within(long, value[3] <- Inf))
  refused("no measurements", long[0, ])
  refused("needs the column \"cell_type\"", long[-3])
  refused("\"ann\" is in more than one group", transform(long, arm = time > 0), group = "arm")
  refused("\"cy\" has no group", long, group = c(ann = "a", bo = "b"))
  refused("needs `cells`", sparse)
  refused("400 cells in its columns, but 399", sparse, cells = cells[-1, ])
  refused("Gene \"A_1\" has a missing", replace(counts, 2, NA), cells = cells)
  refused("do not fit together", replace(series, "values", list(series$values[, , 1:2, ])))
  refused("row names", unname(counts), cells = cells)
})

test_that("a Seurat object's natural logs give the fold changes of the same values in log2", {
  skip_if_not_installed("SeuratObject")
  study <- simulate_subnetworks(genes = 60, effect = 3, seed = 1)
  samples <- unique(study$data[c("patient", "cell_type", "time")])
  rownames(samples) <- do.call(paste, samples)
  sample <- factor(do.call(paste, study$data[names(samples)]), rownames(samples))
  logs <- tapply(study$data$value, list(study$data$gene, sample), sum) * log(2)
  cells <- SeuratObject::CreateSeuratObject(round(exp(logs)), meta.data = samples)
  cells <- SeuratObject::SetAssayData(cells, "data", new.data = logs)
  folds <- function(x) {
    fit <- suppressMessages(shisma(x, study$network, permutations = 99, seed = 1))
    as.data.frame(fit)$fold_change
  }
  expected <- folds(study$data)
  expect_gt(length(expected), 0)
  expect_equal(folds(cells), expected)
})

skip_if_not_installed("Matrix")

screen <- simulate_screen(genes = 220, cells = 1500, knockouts = 3, counts = 1, seed = 1)
counts <- screen$data
dense <- as.matrix(counts)
children <- screen$network$to[screen$network$from %in% screen$targets$target]
chosen <- union(screen$targets$target, head(children, 5))

fit_of <- function(x, condition = screen$condition, ...) {
  pdabc(x, condition, screen$targets, markers = chosen, seed = 1, ...)
}
arcs_of <- function(...) as.data.frame(fit_of(...), all = TRUE)
cells_of <- function(x, ...) checked_cells(assign_roles(x, ...), keeps_sparse = TRUE)

read_columns <- function(parts, ...) split_markers(lapply(parts, compress_if_sparse), ...)

test_that("sparse columns hold the matrix, in either layout and for any choice of cells", {
  withr::local_seed(1)
  for (trial in 1:20) {
    x <- Matrix::rsparsematrix(sample(30, 1), sample(30, 1), runif(1))
    x@x[runif(length(x@x)) < 0.2] <- sample(c(0, NA), 1)
    kept <- sort(sample.int(ncol(x), sample.int(ncol(x), 1)))
    rows <- sample.int(nrow(x), sample.int(nrow(x), 1))
    columns <- read_columns(list(x), 2, kept)
    for (layout in paste0(c("C", "R", "T"), "sparseMatrix")) {
      expect_identical(read_columns(list(as(x, layout)), 2, kept), columns)
      expect_identical(read_columns(list(as(Matrix::t(x), layout)), 1, kept), columns)
    }
    picked <- column_rows(columns, rows)
    expected <- lapply(kept, function(j) as.matrix(x)[rows, j])
    expect_identical(dense_columns(picked), expected)
    expect_false(any(vapply(picked, function(column) is.unsorted(column$rows), NA)))
    expect_identical(vapply(picked, cpp_is_constant, NA), vapply(expected, cpp_is_constant, NA))
  }
})

test_that("triplets and compressed rows come in any order, and values in one place add up", {
  withr::local_seed(1)
  for (trial in 1:20) {
    place <- function(count) sample.int(count, 80, replace = TRUE)
    x <- Matrix::spMatrix(9, 5, place(9), place(5), sample(-2:2, 80, replace = TRUE) + 0)
    compressed <- as(x, "CsparseMatrix")
    expect_identical(read_columns(list(x), 2, 1:5), read_columns(list(compressed), 2, 1:5))
    rows <- as(compressed, "RsparseMatrix")
    first <- seq_len(rows@p[2])
    rows@j[first] <- rev(rows@j[first])
    rows@x[first] <- rev(rows@x[first])
    for (margin in 1:2) {
      expected <- read_columns(list(compressed), margin, 1:5)
      expect_identical(read_columns(list(rows), margin, 1:5), expected)
    }
    x@j[trial] <- sample(c(-1L, 5L, NA), 1)
    expect_error(read_columns(list(x), 2, 1:5), "damaged sparse matrix")
  }
})

test_that("depth is the log of the total over all genes, in every form of the counts", {
  by_condition <- order(screen$condition)
  parts <- lapply(split(seq_len(nrow(counts)), screen$condition), function(rows) counts[rows, ])
  depth <- log(rowSums(dense))
  others <- list(
    as(counts, "RsparseMatrix"), as(counts, "TsparseMatrix"), Matrix::Matrix(dense, sparse = FALSE)
  )
  for (x in c(list(counts, dense, data.frame(dense)), others)) {
    expect_identical(cells_of(x, markers = chosen)$covariates, list(depth = depth))
  }
  for (x in list(parts, lapply(parts, as.matrix), c(parts[1], lapply(parts[-1], as.matrix)))) {
    cells <- cells_of(x, markers = chosen)
    expect_identical(cells$covariates$depth, depth[by_condition])
    expect_identical(as.double(cells$values[[1]]), dense[by_condition, chosen[1]])
    expect_identical(cells$condition, screen$condition[by_condition])
  }
  expect_true(all(vapply(cells_of(parts)$values, is_sparse_column, NA)))
  expect_length(cells_of(counts / 2)$covariates, 0)
  expect_length(cells_of(counts[, 1:199])$covariates, 0)
  expect_length(cells_of(counts, covariates = character())$covariates, 0)
  expect_named(cells_of(counts, covariates = c("G1", "depth"))$covariates, c("G1", "depth"))
  expect_named(without_totals(cells_of(counts), "pooled")$covariates, "depth")
})

test_that("sparse and dense counts give the same network", {
  fit <- fit_of(counts)
  expect_equal(fit, fit_of(dense))
  expect_gt(nrow(as.data.frame(fit)), 0)
  expect_identical(discretize_cells(counts[, chosen]), discretize_cells(dense[, chosen]))
  expect_output(print(fit), "Adjusted for depth")
  expect_identical(arcs_of(counts, method = "pooled"), arcs_of(dense, method = "pooled"))
})

test_that("cells with no counts or no label are left out, and faults are found by their row", {
  counts[1:3, ] <- 0
  fit <- fit_of(counts, replace(screen$condition, 4:5, NA))
  expect_match(fit$notes, "Left out 3 cells with no counts", all = FALSE)
  expect_equal(fit$pairs, fit_of(counts[-(1:5), ], screen$condition[-(1:5)])$pairs)
  counts[17, chosen[2]] <- Inf
  expect_error(fit_of(counts), "holds Inf in row 17")
  counts@i[1:2] <- counts@i[2:1]
  expect_error(fit_of(counts), "damaged sparse matrix")
})

test_that("genes are not mistaken for channels, and targets need not be markers", {
  colnames(counts)[1:4] <- c("Cd109", "Cd110", "SS18", "DNA2")
  expect_identical(assign_roles(counts)$markers, colnames(counts))
  targets <- transform(screen$targets, effect = "knock-out")
  fit <- pdabc(screen$data, screen$condition, targets, markers = chosen[-1], seed = 1)
  expect_identical(fit$targets$target, c(NA, chosen[2:3]))
  expect_identical(fit$settings$reference, "non-targeting")
  expect_match(fit$notes, paste0("count as unmeasured: ", chosen[1]), all = FALSE)
  targets$target <- tolower(targets$target)
  expect_error(pdabc(screen$data, screen$condition, targets), "no such marker")
})

test_that("a container's counts serve in place of its normalised values", {
  skip_if_not_installed("SingleCellExperiment")
  genes <- Matrix::t(counts)
  colnames(genes) <- paste0("cell", seq_len(ncol(genes)))
  labels <- data.frame(guide = screen$condition, mouse = gl(2, 1, 1500))
  rownames(labels) <- colnames(genes)
  x <- SingleCellExperiment::SingleCellExperiment(
    list(counts = genes, logcounts = log1p(genes)),
    colData = labels
  )
  table <- cbind(labels, dense)
  expected <- arcs_of(table, "guide", donor = "mouse")
  expect_equal(arcs_of(x, "guide", donor = "mouse"), expected)
  pairs_by_mouse <- function(x) lapply(fit_of(x, "guide", by = "mouse"), `[[`, "pairs")
  expect_equal(pairs_by_mouse(x), pairs_by_mouse(table))
  cells <- cells_of(x, "guide", chosen, assay_type = "logcounts")
  expect_identical(as.double(cells$values[[1]]), log1p(dense[, chosen[1]]))
  expect_identical(cells$covariates$depth, log(rowSums(dense)))

  skip_if_not_installed("SeuratObject")
  x <- SeuratObject::CreateSeuratObject(genes, meta.data = labels)
  x <- SeuratObject::SetAssayData(x, "data", log1p(genes))
  expect_equal(arcs_of(x, "guide", donor = "mouse", covariates = "nCount_RNA"), expected)
})

test_that("sparse cells can be kept, drawn and left out condition by condition", {
  kept <- kept_sample(cells_of(counts), seed = 1)
  expect_identical(kept$values, counts)
  expect_identical(kept_markers(list(cells = kept), "G7")$values, list(G7 = dense[, "G7"]))
  fit <- fit_of(counts, keep_cells = TRUE)
  expect_identical(fit$cells$values, data.frame(dense[, chosen]))
  drawn <- plot_arc(fit, chosen[1], chosen[4], cells = counts, condition = screen$condition)
  expect_identical(drawn$data, plot_arc(fit, chosen[1], chosen[4])$data)
  expect_error(plot_arc(fit, cells = counts), "one label for each cell")
  validate <- function(x) {
    validate_network(x, screen$condition, screen$targets, markers = chosen, seed = 1)
  }
  expect_equal(validate(counts), validate(dense))
})

test_that("a sparse matrix with any damaged slot is refused, or read within its bounds", {
  withr::local_seed(1)
  refused <- 0
  for (trial in 1:200) {
    x <- abs(round(Matrix::rsparsematrix(12, 9, 0.5) * 3))
    slot <- sample(c("i", "p", "Dim"), 1)
    attr(x, slot)[sample.int(length(attr(x, slot)), 1)] <- sample(c(-1L, 0L, 5L, 99L, NA), 1)
    columns <- tryCatch(read_columns(list(x), 2, 1:9), pdabc_error = function(e) NULL)
    expect_identical(is.null(columns), is.character(methods::validObject(x, test = TRUE)))
    refused <- refused + is.null(columns)
  }
  expect_gt(refused, 100)
})

cells <- withr::with_seed(1, data.frame(a = rexp(30), b = rpois(30, 1) + 0, c = rnorm(30)))

experiment <- function(values = t(as.matrix(cells)), ...) {
  skip_if_not_installed("SingleCellExperiment")
  SingleCellExperiment::SingleCellExperiment(list(counts = values * 2, exprs = values), ...)
}

test_that("every kind of table gives the same plain data frame", {
  for (package in c("tibble", "dplyr", "data.table", "Matrix", "S4Vectors")) {
    skip_if_not_installed(package)
  }
  kinds <- list(
    cells, as.matrix(cells), tibble::as_tibble(cells), dplyr::group_by(cells, b),
    data.table::as.data.table(cells), Matrix::Matrix(as.matrix(cells), sparse = TRUE),
    S4Vectors::DataFrame(cells)
  )
  for (x in kinds) {
    expect_identical(as_cell_table(x)$table, cells)
  }
})

test_that("a named list is bound by column name", {
  input <- as_cell_table(list(rest = cells, pma = as.matrix(cells[c("c", "a")])))
  expect_identical(input$table$condition, factor(rep(1:2, each = 30), labels = c("rest", "pma")))
  expect_identical(input$table$a, rep(cells$a, 2))
  expect_identical(input$table$b, c(cells$b, rep(NA, 30)))
  expect_match(input$notes, "Absent.*: b")
  labelled <- cbind(condition = factor(rep(c("x", "y"), each = 15)), cells)
  expect_identical(as_cell_table(split(labelled, labelled$condition))$table, labelled)
  expect_error(as_cell_table(list(x = labelled)), "differs from that name")
  expect_error(as_cell_table(list(cells, cells)), "named after its condition")
  expect_error(as_cell_table(list(x = cells, y = data.frame(a = "u"))), "numbers in \"x\".*\"y\"")
})

test_that("bad tables are refused by name", {
  expect_error(as_cell_table(setNames(cells, c("a", "b", "a"))), "duplicate columns named \"a\"")
  expect_error(as_cell_table(setNames(cells, c("a", "", "c"))), "Column 2 .* no name")
  expect_error(as_cell_table(cbind(cells, m = I(as.matrix(cells)))), "\"m\".*one value per cell")
  expect_error(as_cell_table("cells.csv"), "read_cells")
  expect_error(as_cell_table(cells, assay.type = "counts"), "assay.type")
})

test_that("numbered donors are labels, and genes are not taken for channels", {
  genes <- c("FSCN1", "SSC5D", "TIMELESS", "DNA2", "HLA-A", "HLA-H", "X", "V1")
  x <- setNames(cells[rep(1, length(genes))], genes)
  input <- as_cell_table(cbind(x, donor = 1:2, tissue = "blood"))
  expect_s3_class(input$table$donor, "factor")
  expect_identical(input$annotations, "tissue")
})

test_that("an experiment gives its assay, marker classes and labels", {
  labels <- data.frame(
    condition = rep(c("rest", "pma"), each = 15), patient_id = rep(1:3, 10), size = 1:30 / 2,
    barcode = paste0("AC", 1:30), type = rep(c("T", "B"), 15), study = "one"
  )
  labels$sample_id <- paste(labels$condition, labels$patient_id)
  x <- experiment(colData = labels, rowData = list(marker_class = c("state", "type", "state")))
  input <- as_cell_table(x)
  expect_identical(input$table[names(cells)], cells)
  expect_identical(input$markers, c("a", "c"))
  expect_identical(input$condition, "condition")
  expect_setequal(input$annotations, c("size", "barcode", "study", "sample_id", "b"))
  expect_identical(as_cell_table(x, "counts")$table$a, cells$a * 2)
  expect_error(as_cell_table(x, "count"), "mean \"counts\"")
  # Now the sample is all that tells the patients apart.
  x$patient_id <- NULL
  expect_false("sample_id" %in% as_cell_table(x)$annotations)
})

test_that("only the wanted genes of a large sparse assay are made dense", {
  skip_if_not_installed("Matrix")
  counts <- Matrix::sparseMatrix(7, 3, x = 5, dims = c(2e4, 1e5))
  rownames(counts) <- paste0("g", seq_len(nrow(counts)))
  x <- experiment(counts)
  expect_error(as_cell_table(x), "20000 markers")
  expect_identical(which(as_cell_table(x, markers = c("g7", "g9"))$table$g7 == 5), 3L)
})

test_that("the wanted genes of a large dense matrix keep their own values", {
  x <- matrix(seq_len(3e4), 10, dimnames = list(NULL, paste0("g", 1:3000)))
  expect_identical(as_cell_table(x, markers = c("g7", "g9"))$table, data.frame(x[, c(7, 9)]))
})

test_that("every kind of input gives the same fit", {
  for (package in c("tibble", "dplyr", "data.table", "Matrix")) {
    skip_if_not_installed(package)
  }
  values <- withr::with_seed(2, simulate_cohort(c(2, 2)))[c("a", "b", "c", "d")]
  condition <- rep(c("pma", "rest"), each = 120)
  table <- cbind(condition, values)
  sparse <- Matrix::Matrix(as.matrix(values), sparse = TRUE)
  arcs <- function(x, ...) as.data.frame(pdabc(x, ..., seed = 1), all = TRUE)
  expected <- arcs(table, "condition")
  expect_gt(max(expected$strength), 0.9)
  tables <- list(
    tibble::as_tibble(table), dplyr::group_by(table, condition), data.table::as.data.table(table)
  )
  for (x in tables) {
    expect_identical(arcs(x, "condition"), expected)
  }
  expect_identical(arcs(as.matrix(values), condition), expected)
  expect_identical(arcs(sparse, condition), expected)
  expect_identical(arcs(split(values, condition)), expected)
  x <- experiment(Matrix::t(sparse), colData = list(condition = condition))
  expect_identical(arcs(x), expected)
  expect_identical(arcs(x, markers = names(values), assay.type = 2), expected)
})

test_that("a matrix gives its own rows or columns, whatever its size and type", {
  withr::local_seed(1)
  for (cells in c(0, 1, 129, 70000)) {
    for (values in list(rnorm(3 * cells), sample(c(1:9, NA), 3 * cells, replace = TRUE))) {
      x <- matrix(values, cells, 3, dimnames = list(NULL, c("a", "b", "c")))
      expect_identical(matrix_columns(list(x), 2), data.frame(x))
      expect_identical(matrix_columns(list(t(x)), 1), data.frame(x))
    }
  }
})

with_each_kernel <- function(compute) {
  kernels <- c("portable", "popcount", "avx2", "avx512")
  lapply(kernels, function(kernel) withr::with_envvar(c(PDABC_KERNEL = kernel), compute()))
}

test_that("PDABC_KERNEL caps the kernel, and a misspelt one is refused", {
  used <- unlist(with_each_kernel(cpp_kernel_name))
  best <- match(used[4], c("portable", "popcount", "avx2", "avx512"))
  expect_identical(used, c("portable", "popcount", "avx2", "avx512")[pmin(1:4, best)])
  withr::local_envvar(PDABC_KERNEL = "sse")
  expect_error(pdabc(chain_cells(50), score = "k2"), "PDABC_KERNEL must be")
})

# A word holds 64 cells, a vector 8 words, and a byte sum 31 words. Markers fill lanes in blocks of
# 8, up to 16 blocks at once. Sorted cells leave most words of a parent state's mask empty.
test_that("every kernel gives the same scores and fits, across word and block boundaries", {
  sizes <- data.frame(
    cells = c(63, 64, 65, 511, 512, 513, 1025, 1984, 1985, 4097, 130, 130),
    markers = c(4, 5, 8, 9, 12, 13, 17, 4, 5, 6, 64, 67)
  )
  control <- colony_control(colonies = 2, iterations = 0, max_parents = 4)
  for (i in seq_len(nrow(sizes))) {
    set.seed(i)
    dag <- random_dag(sizes$markers[i])
    cells <- level_cells(dag, sizes$cells[i])
    if (i %% 2 == 0) cells <- cells[do.call(order, cells), ]
    if (i %% 3 == 0) cells$m02[seq_len(nrow(cells) / 2)] <- NA
    results <- with_each_kernel(function() {
      list(
        terms = score_network(dag, cells, by_node = TRUE),
        pooled = pdabc(cells, method = "pooled", score = "bdeu", control = control, seed = 1),
        consensus = pdabc(cells, control = control, seed = 1)
      )
    })
    expect_equal(results[[1]]$terms, slow_table_terms(dag, cells))
    for (result in results[-1]) expect_identical(result, results[[1]])
  }
})

test_that("no kernel's sums overflow where whole words are set", {
  set.seed(1)
  a <- gl(2, 10000)
  cells <- data.frame(a, b = a, c = replace(a, 1:3000, 2), d = sample(a))
  fits <- with_each_kernel(function() pdabc(cells, method = "pooled", score = "k2", seed = 1))
  expect_equal(fits[[1]]$score, sum(slow_table_terms(as.matrix(fits[[1]]), cells)))
  for (fit in fits[-1]) expect_identical(fit, fits[[1]])
})

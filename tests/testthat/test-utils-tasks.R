test_that("tasks keep their order, and an error stops the call, on any back end", {
  skip_if_not_installed("BiocParallel")
  add <- function(task, term) if (task < 0) stop("negative {task}") else task + term
  for (backend in list(NULL, BiocParallel::SerialParam())) {
    expect_identical(map_tasks(list(1, 2), add, backend, "Adding", 10), list(11, 12))
    expect_error(map_tasks(list(1, -1), add, backend, "Adding", 10), "negative \\{task")
  }
})

test_that("a bar appears once the delay has passed, with the share of tasks done", {
  capture_progress <- function(delay) {
    withr::local_options(cli.progress_show_after = delay, cli.progress_handlers_only = "logger")
    utils::capture.output(invisible(map_tasks(1:4, identity, NULL, "Counting")))
  }
  expect_length(capture_progress(Inf), 0)
  expect_match(capture_progress(0), "250/1000", all = FALSE)
  expect_match(capture_progress(0), "1000/1000", all = FALSE)
})

# Seconds of work after which progress is shown.
get_progress_delay <- function() getOption("cli.progress_show_after", 1)

# What run_job() in C++ needs: a thread count, and a function that shows progress. The bar lives as
# long as the calling function, and appears only if the work takes a while.
new_job <- function(label, threads, frame = parent.frame()) {
  force(frame)
  show_time <- proc.time()[["elapsed"]] + get_progress_delay()
  bar <- NULL
  report <- function(share) {
    if (proc.time()[["elapsed"]] < show_time) {
      return(invisible())
    }
    is_first <- is.null(bar)
    # The delay has passed, and cli would wait for it again. A function may own several bars.
    bar <<- bar %||% withr::with_options(list(cli.progress_show_after = 0), cli::cli_progress_bar(
      label,
      total = 1000, auto_terminate = FALSE, current = FALSE, .envir = frame
    ))
    cli::cli_progress_update(set = floor(1000 * share), id = bar, force = is_first, .envir = frame)
  }
  list(threads = check_count(threads, "threads", max = 1024), report = report)
}

# A function to call after each of `step_count` steps, which shows progress as new_job() does.
new_step_counter <- function(label, step_count, frame = parent.frame()) {
  report <- new_job(label, 1, frame)$report
  done <- 0
  function() report((done <<- done + 1) / step_count)
}

# The seed that a result records. Without one, R's generator supplies it, so set.seed() works.
resolve_seed <- function(seed) {
  if (is.null(seed)) {
    return(sample.int(.Machine$integer.max, 1))
  }
  check_count(seed, "seed", min = -.Machine$integer.max)
}

# A function that gives n uniform numbers, from a fresh stream of the core's generator at each call.
uniform_source <- function(seed) {
  seed <- resolve_seed(seed)
  stream <- 0
  function(n) cpp_uniform(n, seed, stream <<- stream + 1)
}

# For simulators and drawings. Evaluates code under a seed, and restores the user's generator.
with_seed <- function(seed, code) {
  seed <- resolve_seed(seed)
  withr::with_seed(
    seed, code,
    .rng_kind = "Mersenne-Twister", .rng_normal_kind = "Inversion", .rng_sample_kind = "Rejection"
  )
}

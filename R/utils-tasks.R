# Tasks that run in turn, or on a BiocParallel `backend`.

check_backend <- function(backend) {
  if (!is.null(backend)) {
    check_installed("BiocParallel", "use `BPPARAM`")
    if (!methods::is(backend, "BiocParallelParam")) {
      abort("{.arg BPPARAM} must be NULL or a back end such as {.code BiocParallel::SnowParam()}.")
    }
  }
  backend
}

# lapply(tasks, fun, ...) with progress under `label`. A task's error stops the call.
map_tasks <- function(tasks, fun, backend, label, ...) {
  if (is.null(backend)) {
    advance <- new_step_counter(label, length(tasks))
    return(lapply(tasks, function(task) {
      result <- fun(task, ...)
      advance()
      result
    }))
  }
  results <- run_on_workers(tasks, fun, backend, list(...))
  failure <- Find(function(result) inherits(result, "error"), results)
  if (!is.null(failure)) {
    abort("{conditionMessage(failure)}")
  }
  results
}

# The result of `fun` for each of the `tasks` and the further `arguments`, or its error.
run_on_workers <- function(tasks, fun, backend, arguments = list()) {
  if (interactive() && is.finite(get_progress_delay()) && !BiocParallel::bpprogressbar(backend)) {
    # A back end is a reference object, so the user's setting is restored.
    BiocParallel::bpprogressbar(backend) <- TRUE
    on.exit(BiocParallel::bpprogressbar(backend) <- FALSE)
  }
  # bptry() keeps the other tasks when the back end gives up on one, as at a timeout.
  tryCatch(
    BiocParallel::bptry(
      BiocParallel::bplapply(tasks, run_task, without_frame(fun), arguments, BPPARAM = backend)
    ),
    error = function(e) {
      abort(
        "{.arg BPPARAM} failed: {conditionMessage(e)}",
        "If a worker died at a limit on memory or time, raise the limit or use fewer workers."
      )
    }
  )
}

run_task <- function(task, fun, arguments = list()) {
  call_fun <- function(...) fun(task, ...)
  tryCatch(
    do.call(call_fun, arguments, quote = TRUE),
    error = function(e) simpleError(conditionMessage(e))
  )
}

# A closure travels with the frame that made it, which holds every cell. This copy takes along only
# the variables that it names.
without_frame <- function(f) {
  frame <- environment(f)
  if (is.null(frame) || identical(frame, topenv(frame))) {
    return(f)
  }
  used <- intersect(setdiff(all.names(body(f)), names(formals(f))), names(frame))
  environment(f) <- list2env(mget(used, frame), parent = parent.env(frame))
  f
}

# These run on the inputs that prepare_inputs() leaves in the child. A function that no setting
# makes endless is repeated, so that the interrupt never comes too late.
endless_calls <- alist(
  consensus = pdabc(wide, score = "k2", control = forever),
  gaussian = pdabc(wide, score = "gaussian", control = forever),
  pooled = pdabc(wide, method = "pooled", control = forever),
  published = pdabc(wide, gl(2, 150), method = "published", control = forever),
  groups = pdabc(cbind(wide, type = 1:2), by = "type", control = forever),
  screen = repeat pdabc(screen$data, screen$condition, markers = c("G1", "G2")),
  dbn = learn_dynamics(maps$courses, method = "dbn", control = forever),
  increment = repeat learn_dynamics(maps$courses, permutations = 1e5),
  test_perturbation = repeat test_perturbation(dynamics, maps$courses, rounds = 1e7),
  find_regions = repeat find_regions(maps$maps, starts = 100),
  shisma = repeat shisma(study$data, study$network, permutations = 1e5),
  differential_network = repeat differential_network(cohort, "arm", "donor", permutations = 1e6),
  check_network = repeat check_network(fit),
  score_network = repeat score_network(sachs_network, sachs, condition = "condition"),
  discretize_cells = repeat discretize_cells(wide, "hartemink")
)

prepare_inputs <- function() {
  library(pdabc)
  loadNamespace("cli") # It keeps a timer thread.
  wide <- simulate_sem(nodes = 60, density = 0.05, conditions = 1, cells = 300, seed = 1)$data
  wide <- Filter(is.double, wide)
  maps <- simulate_maps(series = 4, proteins = 3, cells = 4, seed = 1)
  list2env(envir = globalenv(), list(
    wide = wide, maps = maps, forever = colony_control(iterations = 1e9),
    fit = pdabc(wide[1:8], seed = 1), dynamics = learn_dynamics(maps$courses, seed = 1),
    study = simulate_subnetworks(seed = 1), screen = simulate_screen(seed = 1),
    cohort = data.frame(wide[rep(1:300, 10), ], donor = gl(30, 100), arm = gl(2, 1500))
  ))
  NULL
}

test_that("an interrupt stops each long function and its threads, and the next fit works", {
  skip_on_cran()
  skip_if_not_installed("callr")
  child <- callr::r_session$new(wait_timeout = 60000)
  withr::defer(child$kill())
  child$run(prepare_inputs)
  next_fit <- function() pdabc::pdabc(globalenv()$wide[1:5], seed = 1)$pairs
  expected <- child$run(next_fit)
  n_threads <- function() length(dir(file.path("/proc", child$get_pid(), "task")))
  at_rest <- n_threads()

  for (name in names(endless_calls)) {
    started <- withr::local_tempfile()
    child$call(function(code, started) {
      tryCatch(
        {
          file.create(started)
          eval(code, globalenv())
          "finished"
        },
        interrupt = function(condition) "interrupted"
      )
    }, list(endless_calls[[name]], started))
    while (!file.exists(started) && child$poll_process(10) != "ready") next
    Sys.sleep(0.2)
    child$interrupt()
    if (child$poll_process(60000) != "ready") stop(name, " did not answer the interrupt.")
    answer <- child$read()
    expect_identical(answer$result, "interrupted", info = paste(name, answer$error$parent$message))
    expect_identical(child$run(next_fit), expected, info = name)
    expect_lte(n_threads(), at_rest)
  }
})

test_that("the work of threads that cannot start is done all the same", {
  skip_on_cran()
  skip_if_not(Sys.info()[["sysname"]] == "Linux" && !nzchar(Sys.getenv("LD_PRELOAD")))
  code <- "cat(sum(pdabc::pdabc(pdabc::sachs, 'condition', seed = 1, threads = 2)$pairs$strength))"
  expected <- capture.output(eval(str2lang(code)))
  withr::local_envvar(OPENBLAS_NUM_THREADS = 1, R_LIBS = paste(.libPaths(), collapse = ":"))
  # Each thread asks for a stack of 1 GB, and there is room for none, one or two.
  for (kilobytes in c(1000000, 2000000, 3000000)) {
    limits <- sprintf("ulimit -s 1048576; ulimit -v %d;", kilobytes)
    command <- paste(limits, shQuote(file.path(R.home("bin"), "Rscript")), "-e", shQuote(code))
    expect_identical(system(command, intern = TRUE), expected, info = limits)
  }
})

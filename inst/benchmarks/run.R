# Usage, from the top directory: Rscript inst/benchmarks/run.R [--dry-run] [area ...]
#
# Runs bench-<area>.R for the areas named, or for all, and rewrites their sections of
# docs/benchmarks.md. With --dry-run the tables are only printed. The page names one machine, so a
# run on another removes the timing sections that it does not rewrite.
library(pdabc)
options(cli.progress_show_after = Inf)

script_directory <- "inst/benchmarks"
page <- "docs/benchmarks.md"
sys.source(file.path(script_directory, "harness.R"), attach(NULL, name = "harness"))

# In the order of the page.
headings <- c(
  accuracy = "Learning networks",
  responses = "Responses to agents",
  predictions = "Predictions and decisions",
  cohorts = "Cohorts",
  dynamics = "Time courses",
  subnetworks = "Subnetworks",
  speed = "Speed",
  scale = "Time and memory by size"
)
timing_areas <- c("speed", "scale")

introduction <- strwrap(
  "`make bench` writes this page, and the command under a heading rewrites that section. Times are
  wall times of whole calls from R, with two threads for pdabc unless stated. Peers run on the same
  machine and input. Public data comes from the directory that `PDABC_DATA_DIR` names. Most of these
  data sets and simulators were consulted when the methods were designed, so expect lower accuracy
  on unseen data.",
  100
)

describe_processor <- function() {
  if (!file.exists("/proc/cpuinfo")) {
    return(Sys.info()[["machine"]])
  }
  models <- grep("^model name", readLines("/proc/cpuinfo"), value = TRUE)
  c(sub(".*: ", "", models), Sys.info()[["machine"]])[1]
}

describe_software <- function() {
  bnlearn <- tryCatch(
    with_bnlearn(function() paste("bnlearn", packageVersion("bnlearn"), "on R", getRversion())),
    benchmark_skip = function(skip) NULL
  )
  peers <- Filter(
    function(package) nzchar(system.file(package = package)),
    c("pcalg", "rCausalMGM", "limma", "ranger", "data.table", "scuttle")
  )
  versions <- vapply(peers, function(package) paste(package, packageVersion(package)), "")
  toString(c(paste("R", getRversion()), versions, bnlearn))
}

run_area <- function(area) {
  script <- paste0("bench-", area, ".R")
  version <- packageVersion("pdabc")
  lines <- c(sprintf("`make bench ONLY=%s`, with pdabc %s on %s.", area, version, Sys.Date()), "")
  withCallingHandlers(
    tryCatch(
      source(file.path(script_directory, script), local = new.env(parent = globalenv())),
      benchmark_skip = function(skip) record_table("Further tables", "", stop(skip))
    ),
    benchmark_table = function(table) lines <<- c(lines, table$lines)
  )
  lines
}

# The lines of each area's section, from its command on.
read_sections <- function(hardware) {
  lines <- if (file.exists(page)) c(readLines(page), "") else character()
  parts <- split(lines, cumsum(startsWith(lines, "## ")))
  names(parts) <- names(headings)[match(vapply(parts, `[`, "", 1), paste("##", headings))]
  current_areas <- setdiff(names(headings), if (!hardware %in% lines) timing_areas)
  lapply(parts[names(parts) %in% current_areas], tail, -2)
}

write_sections <- function(sections, setting) {
  body <- lapply(intersect(names(headings), names(sections)), function(area) {
    c(paste("##", headings[[area]]), "", sections[[area]])
  })
  writeLines(head(c("# Benchmarks", "", introduction, "", setting, "", unlist(body)), -1), page)
}

arguments <- commandArgs(trailingOnly = TRUE)
chosen <- setdiff(arguments, "--dry-run")
if (length(chosen) == 0) chosen <- names(headings)
unknown <- setdiff(chosen, names(headings))
if (length(unknown) > 0) {
  stop("No benchmark ", toString(unknown), ". Choose from: ", toString(names(headings)))
}
cores <- parallel::detectCores()
kernel <- paste("the", asNamespace("pdabc")$cpp_kernel_name(), "kernel")
setting <- c(
  sprintf("- Hardware: %s with %s, %d cores, %s.", describe_processor(), kernel, cores, osVersion),
  sprintf("- Software: %s.", describe_software())
)

failed <- character()
for (area in chosen) {
  message("## ", headings[[area]], "\n")
  lines <- try(run_area(area))
  if (inherits(lines, "try-error")) {
    failed <- c(failed, area)
  } else if (!"--dry-run" %in% arguments) {
    write_sections(replace(read_sections(setting[1]), area, list(lines)), setting)
  }
}
if (length(failed) > 0) stop("These failed, and keep their old section: ", toString(failed))

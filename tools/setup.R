# Usage: Rscript tools/setup.R <main|test|browser|bench|lint|generate>
#
# Installs the R packages that a task lacks: Debian's built ones where this is Debian's R and apt is
# at hand, and the rest from CRAN or Bioconductor into the first library.

# A named vector of the least version of each package in some fields of DESCRIPTION.
declared <- function(fields) {
  entries <- trimws(unlist(strsplit(na.omit(read.dcf("DESCRIPTION", fields)[1, ]), ",")))
  versions <- ifelse(grepl(">=", entries), gsub(".*>=|[ )]", "", entries), "0.0")
  setNames(versions, sub("[ (].*", "", entries))
}

any_version <- function(packages) setNames(rep("0.0", length(packages)), packages)

needed_for <- function(task) {
  main <- declared(c("Imports", "LinkingTo"))
  suggested <- declared("Suggests")
  # These are slow to build, or need a newer R. Code that uses them is skipped in their absence.
  optional <- c("bnlearn", "chromote", "flowCore", "pcalg")
  test <- c(main, suggested[!names(suggested) %in% optional])
  switch(task,
    main = main,
    test = test,
    browser = any_version("chromote"),
    bench = c(test, any_version(c("pcalg", "ranger", "rCausalMGM", "scuttle"))),
    lint = any_version(c("lintr", "testthat")),
    generate = c(main, any_version("roxygen2")),
    stop("There is no task ", task, ".")
  )
}

lacking <- function(needed) {
  satisfied <- function(package, version) {
    nzchar(system.file(package = package)) && packageVersion(package) >= version
  }
  names(needed)[!as.logical(Map(satisfied, names(needed), needed))]
}

install_from_debian <- function(packages) {
  if (length(packages) > 0 && R.home() == "/usr/lib/R") {
    system2("tools/apt-install", outer(c("r-cran-", "r-bioc-"), tolower(packages), paste0))
  }
}

install_from_source <- function(packages) {
  repos <- getOption("repos")
  repos[repos == "@CRAN@"] <- "https://cloud.r-project.org"
  on_cran <- available.packages(repos = repos)
  below <- unlist(tools::package_dependencies(packages, on_cran, recursive = TRUE))
  install_from_debian(lacking(any_version(unique(below))))
  if (!all(c(packages, lacking(any_version(below))) %in% rownames(on_cran))) {
    setRepositories(ind = 2)
    repos <- c(repos, getOption("repos"))
  }
  # rCausalMGM takes C++17 for granted, which is R's default only from 4.3.
  if ("rCausalMGM" %in% packages && getRversion() < "4.3") {
    Sys.setenv(R_MAKEVARS_USER = tempfile())
    writeLines("CXX += -std=gnu++17", Sys.getenv("R_MAKEVARS_USER"))
  }
  install.packages(packages, repos = repos, Ncpus = as.integer(Sys.getenv("JOBS", "2")))
}

task <- commandArgs(trailingOnly = TRUE)
needed <- needed_for(task)
install_from_debian(lacking(needed))
if (length(lacking(needed)) > 0) install_from_source(lacking(needed))
if (length(lacking(needed)) > 0) stop("Could not install ", toString(lacking(needed)), ".")

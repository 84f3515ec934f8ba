# Rewrites src/Makevars and src/units/ from the C++ files under src/.
#
# Each directory is one translation unit (a unity build), so that Eigen and Rcpp are parsed and
# instantiated once per directory instead of once per file.

generated_notice <- "Written by tools/generate-build.R."

list_sources <- function(pattern) {
  paths <- sort(list.files("src", pattern, recursive = TRUE), method = "radix")
  paths[!startsWith(paths, "units/") & paths != "RcppExports.cpp"]
}

# Keeps the modification time of an unchanged file, so that make does not rebuild it.
write_if_changed <- function(lines, path) {
  if (!file.exists(path) || !identical(readLines(path), lines)) writeLines(lines, path)
}

format_variable <- function(name, values) {
  paste0(c(paste(name, "="), paste0("  ", values)), c(rep(" \\", length(values)), ""))
}

sources <- list_sources("[.]cpp$")
unit_names <- chartr("/", "_", sub("^core/", "", dirname(sources)))
units <- split(sources, replace(unit_names, unit_names == ".", "bindings"))
unit_paths <- sprintf("src/units/%s.cpp", names(units))

dir.create("src/units", showWarnings = FALSE)
unlink(setdiff(Sys.glob("src/units/*.cpp"), unit_paths))
for (index in seq_along(units)) {
  includes <- sprintf('#include "../%s"', units[[index]])
  write_if_changed(c(paste("//", generated_notice), includes), unit_paths[index])
}

write_if_changed(c(
  paste("#", generated_notice, "It serves Linux, macOS and Windows alike."),
  "CXX_STD = CXX17",
  "PKG_CPPFLAGS = -I. -DEIGEN_DONT_PARALLELIZE",
  "PKG_LIBS = -pthread",
  "",
  format_variable("OBJECTS", c(sprintf("units/%s.o", names(units)), "RcppExports.o")),
  "",
  "# `make install` replaces this list with the dependencies that the compiler reports.",
  format_variable("INCLUDED_FILES", list_sources("[.](cpp|h)$")),
  "",
  "all: $(SHLIB)",
  "",
  "$(OBJECTS): $(INCLUDED_FILES)"
), "src/Makevars")

# Rcpp includes the header of every LinkingTo package, but no exported signature has an Eigen type.
glue <- readLines("src/RcppExports.cpp")
glue <- sub("#include <Rcpp.h>", "#include <Rcpp/Lighter>", glue, fixed = TRUE)
write_if_changed(glue[glue != "#include <RcppEigen.h>"], "src/RcppExports.cpp")

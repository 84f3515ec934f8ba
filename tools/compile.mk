# clang-tidy and cross-compilation, as make rules so that they run in parallel. The Makefile calls
# this from the top directory.
OUT := .build/compile
UNITS := $(wildcard src/units/*.cpp)
SOURCES := $(filter-out $(UNITS),$(shell find src -name '*.cpp' ! -name RcppExports.cpp))
CORE := $(filter src/core/%,$(SOURCES))
SHARED := $(shell find src -name '*.h') tools/compile.mk

# Other projects' headers are system headers, so their warnings are not ours.
INCLUDES := $(shell Rscript -e 'cat(paste("-isystem", shQuote(c(R.home("include"), \
  file.path(find.package(c("Rcpp", "RcppEigen", "RcppParallel")), "include")))))')
FLAGS := -std=c++17 -DNDEBUG $(shell sed -n 's/^PKG_CPPFLAGS = -I\.//p' src/Makevars) -Isrc $(INCLUDES)
WARNINGS := $(shell cat tools/warning-flags) -Werror

.PHONY: tidy cross
tidy: $(UNITS:%=$(OUT)/tidy/%.ok)
cross: $(CORE:%=$(OUT)/arm64/%.o) $(CORE:%=$(OUT)/windows/%.o)

define compile
mkdir -p $(@D)
$(1) $(FLAGS) $(WARNINGS) -O2 -c $< -o $@
endef

$(OUT)/arm64/%.o: % $(SHARED)
	$(call compile,aarch64-linux-gnu-g++)

$(OUT)/windows/%.o: % $(SHARED)
	$(call compile,x86_64-w64-mingw32-g++-posix)

$(OUT)/tidy/%.ok: % $(SOURCES) $(SHARED) .clang-tidy
	mkdir -p $(@D)
	clang-tidy --quiet $< -- $(FLAGS) -fno-caret-diagnostics
	touch $@

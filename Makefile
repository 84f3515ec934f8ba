# Each target installs what it needs. The package and everything else built goes under .build/.
#
#   make demo           learn the Sachs network and print it
#   make install        build what changed (SPLIT="<directory>..." compiles those file by file)
#   make test           run the C++ and R tests (ONLY=<pattern> runs only those R test files)
#   make test-cpp       run the C++ unit tests (ONLY=<text> picks test cases by name)
#   make bench          write docs/benchmarks.md (ONLY=<area> picks sections)
#   make lint           check style and the report's types, and compile with warnings as errors
#   make generate       rewrite the Rcpp glue, src/Makevars, src/units/, NAMESPACE and man/
#   make check          R CMD check --as-cran (CHECK_FLAGS=<options> adds options)
#   make test-bnlearn   run the tests that need bnlearn, on conda-forge's R
#   make check-current  R CMD check --as-cran on conda-forge's R
#   make check-install  install from a tarball and a git URL with only the Imports, and run the demo
#   make sanitize       run the tests under the address, undefined-behaviour and thread sanitizers
#   make cross          compile src/core for arm64 and Windows

JOBS ?= 2
BUILD := $(CURDIR)/.build
LIBRARY := $(BUILD)/library
export R_LIBS := $(LIBRARY)$(if $(R_LIBS),:$(R_LIBS))
export JOBS
# Eigen's headers would otherwise bury the output in one harmless warning.
QUIET := PKG_CXXFLAGS=-Wno-ignored-attributes

.PHONY: demo test test-r test-cpp bench lint generate check test-bnlearn check-current check-install sanitize \
  cross install tools ccache graphviz chromium lint-r lint-js lint-format lint-warnings lint-tidy \
  sanitize-address sanitize-thread
.NOTPARALLEL:

demo: install
	Rscript tools/demo.R

test: $(if $(ONLY),,test-cpp) test-r

test-r: install needs-test graphviz chromium
	TESTTHAT_PARALLEL=$(if $(ONLY),false,true) TESTTHAT_CPUS=$(JOBS) Rscript tools/test.R '$(ONLY)'

test-cpp: install
	@tools/need-header doctest/doctest.h doctest-dev
	@$(MAKE) -s -j$(JOBS) -f tools/test-cpp.mk
	tools/test-cpp '$(ONLY)'

bench: install needs-bench
	PDABC_PEER_RSCRIPT="$$(tools/peer-rscript)" Rscript inst/benchmarks/run.R $(ONLY)

generate: needs-generate
	Rscript tools/generate.R

lint: lint-r lint-js lint-format lint-warnings lint-tidy

lint-r: install needs-lint
	Rscript tools/lint.R

lint-js: node_modules/.package-lock.json
	npm run --silent lint

node_modules/.package-lock.json: package.json package-lock.json
	@command -v npm >/dev/null || { echo "Please install Node.js 26, and try again." >&2; exit 1; }
	npm ci --ignore-scripts

lint-format:
	@tools/need clang-format
	clang-format --dry-run --Werror \
	  $$(find src tests/cpp -name '*.h' -o -name '*.cpp' ! -name 'RcppExports.*' ! -path 'src/units/*')

lint-warnings: install
	@$(MAKE) -s -f tools/install.mk warnings

lint-tidy: needs-main
	@tools/need clang-tidy
	$(MAKE) -s -k -j$(JOBS) -f tools/compile.mk tidy

check: needs-test graphviz ccache
	tools/check .build/check --as-cran --no-manual $(CHECK_FLAGS)

test-bnlearn:
	$(QUIET) tools/conda-r test tools/test-bnlearn

check-current:
	tools/conda-r check tools/check .build/check-current --as-cran --no-manual

check-install: needs-main
	$(QUIET) tools/check-install

sanitize: sanitize-address sanitize-thread

sanitize-address sanitize-thread: sanitize-%: needs-test
	tools/sanitize $* '$(ONLY)'

cross: needs-main
	@tools/need aarch64-linux-gnu-g++ g++-aarch64-linux-gnu
	@tools/need x86_64-w64-mingw32-g++-posix g++-mingw-w64-x86-64-posix
	$(MAKE) -s -k -j$(JOBS) -f tools/compile.mk cross

install: needs-main ccache
	@$(MAKE) -s -f tools/install.mk

needs-%: tools
	@mkdir -p '$(LIBRARY)'
	@MAKEFLAGS= Rscript tools/setup.R $*

tools:
	@tools/need Rscript r-base-dev
	@tools/need c++ r-base-dev

# Where it cannot be installed, objects are not cached.
ccache:
	-@tools/need ccache

# Where it cannot be installed, the test of DOT files is skipped.
graphviz:
	-@tools/need dot graphviz

# Likewise the report's tests in a browser.
chromium:
	-@tools/need chromium && MAKEFLAGS= Rscript tools/setup.R browser

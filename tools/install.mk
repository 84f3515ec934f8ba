# Installs the package into .build/library, redoing only what changed. The Makefile calls this from
# the top directory.
PACKAGE := .build/library/pdabc
include tools/objects.mk

space := $() $()
# An empty INCLUDED_FILES leaves each object with the dependencies that the compiler reported.
INSTALL := R_MAKEVARS_USER='$(CURDIR)/tools/Makevars' \
  MAKEFLAGS='-sj$(JOBS) INCLUDED_FILES= OBJECTS=$(subst $(space),\ ,$(OBJECTS))' \
  R CMD INSTALL --library='$(dir $(PACKAGE))'

$(PACKAGE)/libs.stamp: $(PACKAGE)/package.stamp src/Makevars \
  $(shell find src -name '*.cpp' -o -name '*.h')
	if [ -e $@ ]; then $(INSTALL) --libs-only .; fi
	touch $@

$(PACKAGE)/package.stamp: DESCRIPTION NAMESPACE $(shell find R data inst man)
	$(INSTALL) .
	touch $@

# Fails if the compiler printed a diagnostic for any object.
.PHONY: warnings
warnings:
	cat $(OBJECTS:%=src/%.log) >.build/warnings.log
	! grep . .build/warnings.log

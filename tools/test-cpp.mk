# Links tests/cpp with the core's objects that `make install` built. The Makefile calls this from
# the top directory.
include tools/objects.mk
OUT := .build/tests
CORE_OBJECTS := $(addprefix src/,$(filter-out units/bindings.o RcppExports.o,$(OBJECTS)))
TEST_OBJECTS := $(patsubst tests/cpp/%.cpp,$(OUT)/%.o,$(shell find tests/cpp -name '*.cpp'))

CXX := $(shell R CMD config CXX17) $(shell R CMD config CXX17STD)
EIGEN := $(shell Rscript -e 'cat(system.file("include", package = "RcppEigen"))')
FLAGS := -DNDEBUG $(shell sed -n 's/^PKG_CPPFLAGS = -I\.//p' src/Makevars) -Isrc -I'$(EIGEN)'

# The core comes first, so that the linker keeps its optimised copies of inline functions.
$(OUT)/unit-tests: $(CORE_OBJECTS) $(TEST_OBJECTS)
	$(CXX) -pthread $^ -o $@

$(OUT)/%.o: tests/cpp/%.cpp
	mkdir -p $(@D)
	tools/compile $(CXX) $(FLAGS) -O0 -c $< -o $@

-include $(TEST_OBJECTS:=.d)

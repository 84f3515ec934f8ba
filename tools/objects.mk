# The package's objects, relative to src/. SPLIT names directories of src/core that are compiled
# file by file instead of as one unit.
UNITS := $(patsubst src/%.cpp,%.o,$(wildcard src/units/*.cpp))
SPLIT_OBJECTS := $(patsubst src/%.cpp,%.o,$(wildcard $(SPLIT:%=src/core/%/*.cpp)))
OBJECTS := $(filter-out $(SPLIT:%=units/%.o),$(UNITS)) $(SPLIT_OBJECTS) RcppExports.o

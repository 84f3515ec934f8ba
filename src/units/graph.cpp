// Written by tools/generate-build.R.
#include "../core/graph/dag.cpp"
#include "../core/graph/equivalence.cpp"

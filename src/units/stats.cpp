// Written by tools/generate-build.R.
#include "../core/stats/cross_products.cpp"
#include "../core/stats/hypothesis_tests.cpp"
#include "../core/stats/linear_solvers.cpp"
#include "../core/stats/location_scores.cpp"
#include "../core/stats/ranks.cpp"
#include "../core/stats/regression.cpp"
#include "../core/stats/small_algebra.cpp"
#include "../core/stats/two_way_model.cpp"

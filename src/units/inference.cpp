// Written by tools/generate-build.R.
#include "../core/inference/edge_support.cpp"
#include "../core/inference/excluded_pairs.cpp"
#include "../core/inference/link_effects.cpp"
#include "../core/inference/response_arcs.cpp"
#include "../core/inference/steady_state.cpp"

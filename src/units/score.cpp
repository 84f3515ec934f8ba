// Written by tools/generate-build.R.
#include "../core/score/count_kernels.cpp"
#include "../core/score/family_counter.cpp"
#include "../core/score/gaussian_score.cpp"
#include "../core/score/leak.cpp"
#include "../core/score/linear_guesses.cpp"
#include "../core/score/sink_order.cpp"
#include "../core/score/table_score.cpp"

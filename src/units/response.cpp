// Written by tools/generate-build.R.
#include "../core/response/dose_response.cpp"
#include "../core/response/empirical_null.cpp"
#include "../core/response/gene_statistics.cpp"
#include "../core/response/off_target.cpp"
#include "../core/response/replicates.cpp"
#include "../core/response/response_table.cpp"
#include "../core/response/sample_statistics.cpp"

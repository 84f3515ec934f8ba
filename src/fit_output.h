#pragma once

#include <Rcpp/Lighter>

#include "core/estimators/summary.h"

namespace pdabc {

// Markers and conditions count from 1.
Rcpp::List describe(const FitResult& result);
Rcpp::List describe(const Summary& summary);

}  // namespace pdabc

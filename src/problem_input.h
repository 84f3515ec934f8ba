#pragma once

#include <Rcpp/Lighter>

#include "core/estimators/problem.h"

namespace pdabc {

inline std::size_t count(const Rcpp::List& list, const char* name) {
  return Rcpp::as<std::size_t>(list[name]);
}

// Borrows the columns of `input`, which core_input() in R has checked.
Cells borrow_cells(const Rcpp::List& input);
Problem read_problem(const Rcpp::List& input, const Rcpp::List& scoring);

}  // namespace pdabc

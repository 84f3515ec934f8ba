#include "problem_input.h"

namespace pdabc {
namespace {

Labels labels(SEXP factor) {
  if (Rf_isNull(factor) == TRUE) return {};
  return {INTEGER(factor), static_cast<std::size_t>(Rf_nlevels(factor))};
}

Marker marker(SEXP column) {
  if (Rf_isFactor(column) == TRUE) return {nullptr, INTEGER(column), labels(column).count};
  if (TYPEOF(column) != VECSXP) return {REAL(column)};
  const Rcpp::List parts(column);
  SEXP rows = parts["rows"];
  return {
      REAL(parts["values"]), nullptr, 0, 0.0, true, {INTEGER(rows), INTEGER(rows) + XLENGTH(rows)}};
}

std::vector<Marker> markers(const Rcpp::List& columns) {
  std::vector<Marker> result;
  for (SEXP column : columns) result.push_back(marker(column));
  return result;
}

}  // namespace

Cells borrow_cells(const Rcpp::List& input) {
  Cells cells;
  cells.n_rows = count(input, "n");
  cells.markers = markers(input["values"]);
  const auto masses = Rcpp::as<std::vector<double>>(input["masses"]);
  for (std::size_t i = 0; i < masses.size(); ++i) cells.markers[i].mass = masses[i];
  cells.unlearned = markers(input["unlearned"]);
  for (const Marker& column : markers(input["covariates"]))
    cells.covariates.push_back(column.values);
  for (const Marker& column : markers(input["time"])) cells.time = column.values;
  cells.condition = labels(input["condition"]);
  cells.stratum = labels(input["stratum"]);
  cells.donor = labels(input["donor"]);
  cells.context = labels(input["context"]);
  cells.block = labels(input["block"]);
  cells.sample = labels(input["sample"]);
  cells.replicate = labels(input["replicate"]);
  cells.is_bulk = input["is_bulk"];
  for (const int baseline : Rcpp::IntegerVector(input["baseline"])) {
    cells.baseline.push_back(static_cast<std::size_t>(baseline - 1));
  }
  cells.response_probabilities = Rcpp::as<std::vector<double>>(input["response_probabilities"]);
  for (const int effect : Rcpp::IntegerVector(input["effects"])) {
    cells.effects.push_back(static_cast<Effect>(effect));
  }
  return cells;
}

Problem read_problem(const Rcpp::List& input, const Rcpp::List& scoring) {
  Cells cells = borrow_cells(input);
  const std::size_t n_markers = cells.markers.size();
  return {
      std::move(cells),
      ArcRules(n_markers),
      {static_cast<ScoreKind>(count(scoring, "kind")),
       Rcpp::as<bool>(scoring["prefers_lines"]),
       Rcpp::as<double>(scoring["iss"]),
       Rcpp::as<double>(scoring["penalty"]),
       Rcpp::as<bool>(input["blurred"]),
       {static_cast<Discretization>(count(scoring, "discretization")), count(scoring, "levels"), 0},
       count(scoring, "supported_parents")}};
}

}  // namespace pdabc

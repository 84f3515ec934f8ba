#include "fit_output.h"

#include "r_values.h"

namespace pdabc {
namespace {

using Rcpp::List, Rcpp::Named, Rcpp::NumericVector;

template <typename Value>
int from_one(Value value) {
  return static_cast<int>(value) + 1;
}

// A table that begins with the ends of each item's arc.
template <typename Item, typename Field>
List arc_columns(const std::vector<Item>& items, Field arc) {
  return List::create(
      Named("from") =
          column(items, [=](auto& item) { return from_one(std::invoke(arc, item).from); }),
      Named("to") = column(items, [=](auto& item) { return from_one(std::invoke(arc, item).to); }));
}

List describe(const Fusion& fusion) {
  const auto& pairs = fusion.pairs;
  List table = arc_columns(pairs, &PairSupport::arc);
  table["strength"] = column(pairs, &PairSupport::strength);
  table["direction"] = column(pairs, &PairSupport::direction);
  table["resolved"] = column(pairs, &PairSupport::is_resolved);
  table["sign"] = column(pairs, [](auto& pair) { return static_cast<double>(pair.sign); });
  table["evidence"] = column(pairs, [](auto& pair) { return from_one(pair.evidence); });
  table["feedback"] = column(pairs, &PairSupport::feedback);
  table["contrast"] = column(
      pairs, [](auto& pair) { return pair.contrast ? from_one(*pair.contrast) : NA_INTEGER; });
  table["selected"] = column(pairs, &PairSupport::selected);
  return table;
}

List describe(const std::vector<Estimate>& estimates) {
  return List::create(Named("effect") = column(estimates, &Estimate::effect),
                      Named("error") = column(estimates, &Estimate::standard_error),
                      Named("freedom") = column(estimates, &Estimate::degrees_of_freedom),
                      Named("correlation") = column(estimates, &Estimate::correlation));
}

// Link by link.
List describe(const std::vector<LinkEffect>& links, std::vector<Estimate> LinkEffect::*groups) {
  std::vector<Estimate> all;
  for (const LinkEffect& link : links)
    all.insert(all.end(), (link.*groups).begin(), (link.*groups).end());
  return describe(all);
}

List describe(const std::vector<UncertainEdge>& edges) {
  List links = arc_columns(edges, &UncertainEdge::arc);
  links["slope"] = column(edges, &UncertainEdge::slope);
  links["error"] = column(edges, &UncertainEdge::standard_error);
  return List::create(Named("links") = links);
}

List describe(const SemFit& fit) {
  List excluded = arc_columns(fit.excluded_pairs, &ExcludedPair::pair);
  excluded["verdict"] =
      column(fit.excluded_pairs, [](auto& pair) { return from_one(pair.reason); });
  return List::create(
      Named("excluded_pairs") = excluded,
      Named("has_opposite_sign") = column(fit.interventions, &Intervention::has_opposite_sign),
      Named("duplicate_count") = static_cast<double>(fit.data.duplicate_count),
      Named("outlier_count") = static_cast<double>(fit.data.outlier_count),
      Named("has_size_channels") = fit.data.has_size_channels,
      Named("factor_count") = static_cast<double>(fit.factor_count),
      Named("tested_count") = static_cast<double>(fit.link_tests.tested_count),
      Named("confirmed_count") = static_cast<double>(fit.link_tests.confirmed_count),
      Named("effective_sample_size") = fit.effective_sample_size,
      Named("min_detectable_correlation") = fit.min_detectable_correlation);
}

}  // namespace

List describe(const FitResult& result) {
  return List::create(
      Named("pairs") = describe(result.fusion),
      Named("kept_out") = arc_columns(result.fusion.kept_out, [](Arc arc) { return arc; }),
      Named("traces") = result.traces, Named("cells_used") = static_cast<double>(result.cells_used),
      Named("score") = result.score, Named("kind") = from_one(result.kind),
      Named("sem") = result.sem ? Rcpp::RObject(describe(*result.sem)) : Rcpp::RObject());
}

List describe(const Summary& summary) {
  List links = arc_columns(summary.links, &LinkEffect::arc);
  links["within"] = summary.within;
  links["shuffled"] = summary.by_shifts;
  std::vector<Estimate> overall;
  overall.reserve(summary.links.size());
  for (const LinkEffect& link : summary.links) overall.push_back(link.overall);
  return List::create(
      Named("correlations") = to_r(summary.correlations), Named("links") = links,
      Named("overall") = describe(overall),
      Named("by_condition") = describe(summary.links, &LinkEffect::by_condition),
      Named("by_donor") = describe(summary.links, &LinkEffect::by_donor),
      Named("by_stratum") = describe(summary.links, &LinkEffect::by_stratum),
      Named("model") = summary.edges ? Rcpp::RObject(describe(*summary.edges)) : Rcpp::RObject());
}

}  // namespace pdabc

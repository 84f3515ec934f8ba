#include <Rcpp/Lighter>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "core/subnetworks/nulls.h"
#include "core/subnetworks/pseudobulk.h"
#include "core/subnetworks/selection.h"
#include "core/subnetworks/shap.h"
#include "job.h"
#include "r_values.h"

// Indices cross this boundary counted from 0.
namespace {

namespace sub = pdabc::subnetworks;

template <typename T>
std::vector<T> each(const Rcpp::List& list) {
  return Rcpp::as<std::vector<T>>(list);
}

sub::Interactome as_interactome(const Rcpp::List& network) {
  const auto from = Rcpp::as<sub::Genes>(network["from"]);
  const auto to = Rcpp::as<sub::Genes>(network["to"]);
  std::vector<sub::Interactome::Edge> edges(from.size());
  for (std::size_t i = 0; i < from.size(); ++i) edges[i] = {from[i], to[i]};
  return {Rcpp::as<std::size_t>(network["n_genes"]), std::move(edges)};
}

// `array` must be stored as doubles, and outlive the result.
sub::Series as_series(SEXP array) {
  const auto sizes = Rcpp::as<std::vector<std::size_t>>(Rf_getAttrib(array, R_DimSymbol));
  return {REAL(array), sizes.at(0), sizes.at(1), sizes.at(2)};
}

sub::Vocabulary as_vocabulary(const Rcpp::List& vocabulary) {
  std::vector<sub::Window> windows;
  for (const Rcpp::List& window : each<Rcpp::List>(vocabulary["windows"])) {
    windows.push_back({Rcpp::as<std::vector<double>>(window["points"]),
                       Rcpp::as<std::size_t>(window["n_letters"]),
                       Rcpp::as<std::size_t>(window["first_code"])});
  }
  return {std::move(windows), Rcpp::as<std::vector<double>>(vocabulary["cuts"]),
          Rcpp::as<std::size_t>(vocabulary["n_codes"])};
}

sub::Study as_study(const Rcpp::List& study) {
  std::vector<sub::CellType> types;
  for (const Rcpp::List& type : each<Rcpp::List>(study["cell_types"])) {
    types.push_back({as_series(type["series"]), each<sub::Genes>(type["strata"]),
                     Rcpp::as<std::vector<double>>(type["covariates"])});
  }
  std::optional<sub::GeneScore> sweep;
  if (Rcpp::as<bool>(study["sweep"])) {
    sweep = Rcpp::as<bool>(study["shap"]) ? sub::GeneScore::kShap : sub::GeneScore::kCount;
  }
  return {as_interactome(study["network"]),
          {each<sub::Genes>(study["neighbourhoods"]),
           Rcpp::as<std::vector<std::size_t>>(study["sizes"])},
          as_vocabulary(study["vocabulary"]),
          std::move(types),
          Rcpp::as<std::vector<std::size_t>>(study["groups"]),
          sweep,
          Rcpp::as<bool>(study["words"])};
}

Rcpp::List as_columns(const std::vector<sub::Subnetwork>& sets) {
  Rcpp::List columns;
  const auto add = [&](const char* name, const auto& get) {
    columns[name] = pdabc::column(sets, get);
  };
  add("genes", [](const auto& set) { return set.genes; });
  add("tested", [](const auto& set) { return set.tested.genes; });
  add("code", [](const auto& set) { return set.tested.code; });
  add("observed", [](const auto& set) { return set.tested.tally.observed; });
  add("expected", [](const auto& set) { return set.tested.tally.expected; });
  add("score", [](const auto& set) { return set.tested.score; });
  add("agreement", [](const auto& set) { return set.agreement; });
  add("group", [](const auto& set) { return set.tested.group; });
  add("module", [](const auto& set) { return set.module; });
  return columns;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_sum_cells(const Rcpp::S4& cells, const Rcpp::List& samples,
                                  const Rcpp::List& job) {
  const auto sizes = Rcpp::as<Rcpp::IntegerVector>(cells.slot("Dim"));
  const auto starts = Rcpp::as<Rcpp::IntegerVector>(cells.slot("p"));
  const auto genes = Rcpp::as<Rcpp::IntegerVector>(cells.slot("i"));
  const auto values = Rcpp::as<Rcpp::NumericVector>(cells.slot("x"));
  const sub::SparseCells sparse{starts.begin(), genes.begin(), values.begin(),
                                static_cast<std::size_t>(sizes[0])};
  const auto members = each<std::vector<std::size_t>>(samples);
  Rcpp::NumericMatrix sums(sizes[0], static_cast<int>(members.size()));
  double* into = sums.begin();
  pdabc::run_job(job,
                 [&](pdabc::Runtime& runtime) { sub::sum_cells(sparse, members, into, runtime); });
  return sums;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_count_words(SEXP series, const Rcpp::List& vocabulary, const Rcpp::List& job) {
  const sub::Series values = as_series(series);
  const sub::Vocabulary words = as_vocabulary(vocabulary);
  sub::WordCounts counts;
  pdabc::run_job(job, [&](pdabc::Runtime& runtime) {
    const sub::WordCounter counter(values, words, runtime);
    counter.count(counter.readings(), counts);
  });
  Rcpp::IntegerMatrix holders(static_cast<int>(values.n_genes), static_cast<int>(words.n_codes));
  for (std::size_t gene = 0; gene < values.n_genes; ++gene) {
    for (std::size_t code = 0; code < words.n_codes; ++code) {
      holders(gene, code) = counts.of(gene)[code];
    }
  }
  return Rcpp::List::create(Rcpp::Named("holders") = holders,
                            Rcpp::Named("varying") = counts.varying,
                            Rcpp::Named("measured") = counts.measured);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_shap_scores(const std::vector<float>& holders,
                                    const std::vector<float>& series) {
  return sub::shap_scores(holders, series);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_grow_neighbourhoods(const Rcpp::List& network, int size, const Rcpp::List& job) {
  const sub::Interactome interactome = as_interactome(network);
  return Rcpp::wrap(pdabc::job_result(job, [&](pdabc::Runtime& runtime) {
    return sub::grow_neighbourhoods(interactome, static_cast<std::size_t>(size), runtime);
  }));
}

// For each cell type: the three maxima, and then its steps as triples of draw, observed and drawn.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_null_maxima(const Rcpp::List& study, int permutations, int seed,
                           const Rcpp::List& job) {
  const sub::Study tested = as_study(study);
  const auto maxima = pdabc::job_result(job, [&](pdabc::Runtime& runtime) {
    return sub::null_maxima(tested, static_cast<std::size_t>(permutations), pdabc::seeded(seed),
                            runtime);
  });
  Rcpp::List by_type;
  for (const sub::Maxima& own : maxima) {
    std::vector<double> steps;
    for (std::size_t draw = 0; draw < own.steps.size(); ++draw) {
      for (const pdabc::NullStep& step : own.steps[draw]) {
        steps.insert(steps.end(), {static_cast<double>(draw), step.observed, step.drawn});
      }
    }
    by_type.push_back(Rcpp::wrap(std::vector{own.genes, own.samples, own.patients, steps}));
  }
  return by_type;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_select_subnetworks(const Rcpp::List& study, const std::vector<double>& scores,
                                  const std::vector<double>& agreements, double overlap,
                                  bool refine, std::size_t most, const Rcpp::List& job) {
  const sub::Study tested = as_study(study);
  std::vector<std::vector<sub::Subnetwork>> selected(tested.cell_types.size());
  pdabc::run_job(job, [&](pdabc::Runtime& runtime) {
    const std::optional<sub::Sweep> sweep = tested.new_sweep(runtime);
    runtime.plan(selected.size());
    runtime.parallel_for(selected.size(), [&](std::size_t type, std::size_t) {
      selected[type] = sub::select_subnetworks(tested, sweep, tested.cell_types[type],
                                               {scores[type], agreements[type]},
                                               {overlap, refine, most}, runtime);
      runtime.advance();
    });
  });
  Rcpp::List by_type;
  for (const auto& sets : selected) by_type.push_back(as_columns(sets));
  return by_type;
}

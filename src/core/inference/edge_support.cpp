#include "core/inference/edge_support.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/graph/equivalence.h"
#include "core/sem/family_fit.h"
#include "core/sem/local_search.h"
#include "core/stats/densities.h"
#include "core/stats/numbers.h"

namespace pdabc {
namespace {

using NodePair = std::pair<Node, Node>;

NodePair sort_pair(Node a, Node b) { return {std::min(a, b), std::max(a, b)}; }

int get_sign(double value) { return static_cast<int>(value > 0.0) - static_cast<int>(value < 0.0); }

// The margin of a directed edge of the optimum over the best model without a link there.
double compute_link_margin(const SemOptimum& optimum, Arc arc, const SupportContext& context) {
  if (contains(context.rules.required[arc.to], arc.from)) return kInfinity;
  // Any edge could be a confounder of its two markers alone. That is a reason for doubt only as far
  // as the interventions, which enter through the fraction of confirmed links, or factors show
  // some.
  const double confounded = optimum.margins.bidirected(arc.from, arc.to) +
                            (context.has_factors ? 0.0 : context.base_penalty);
  double absent = optimum.margins.absent(arc.from, arc.to);
  if (absent == kInfinity && context.timed_out) return 0.0;
  if (absent == kInfinity) {
    // The search refits no removal that the Wald test rules out.
    Parents parents;
    for (const Edge& edge : optimum.model.edges) {
      if (edge.to == arc.to && !edge.is_bidirected) toggle_member(parents, edge.from);
    }
    const FamilyFit fit(context.correlations, arc.to, parents);
    absent = std::max(fit.compute_gain(arc.from, context.sample_size) - context.base_penalty, 0.0);
  }
  return std::min(absent, confounded);
}

// Each link's probability of selection by this search in a repeat of the study.
std::map<NodePair, double> compute_link_probabilities(const SearchResult& search,
                                                      const SupportContext& context) {
  const SemOptimum& optimum = search.optimum;
  std::map<NodePair, double> probabilities;
  optimum.margins.directed.for_each([&](Arc arc, double margin) {
    if (margin >= context.base_penalty) return;
    double& probability = probabilities[sort_pair(arc.from, arc.to)];
    probability =
        std::max(probability, compute_selection_probability(-margin, context.base_penalty));
  });
  for (const Edge& edge : optimum.model.edges) {
    if (edge.is_bidirected) continue;
    probabilities[sort_pair(edge.from, edge.to)] = compute_selection_probability(
        compute_link_margin(optimum, {edge.from, edge.to}, context), context.base_penalty);
  }
  for (const auto& [ends, arc] : search.response_arcs) {
    double& probability = probabilities[sort_pair(ends.first, ends.second)];
    probability = std::max(probability, arc.probability);
  }
  return probabilities;
}

// The probability of selection of one arc of a search, as an edge or through a response.
double compute_arc_probability(const SearchResult& search, Arc arc, const SupportContext& context) {
  const LatentSem& model = search.optimum.model;
  const auto response = search.response_arcs.find({arc.from, arc.to});
  const double probability =
      response == search.response_arcs.end() ? 0.0 : response->second.probability;
  if (!has_directed_edge(model, arc)) return probability;
  const double margin = compute_link_margin(search.optimum, arc, context);
  return std::max(probability, compute_selection_probability(margin, context.base_penalty));
}

// The mean over the searches, each weighted by the probability that it would beat the best one in a
// repeat. Every edge in which they differ adds the variance of a gain near its penalty.
std::map<NodePair, double> average_link_probabilities(const std::vector<SearchResult>& searches,
                                                      const SupportContext& context) {
  const LatentSem& best = searches.front().optimum.model;
  std::map<NodePair, double> means;
  double total_weight = 0.0;
  for (const SearchResult& search : searches) {
    const Move move = compute_graph_difference(best, search.optimum.model);
    const double variance = 4.0 * context.base_penalty *
                            static_cast<double>(1 + move.removed.size() + move.added.size());
    const double excess = &search == searches.data() ? 0.0 : search.optimum.model.cost - best.cost;
    const double weight = compute_normal_cdf(-excess / std::sqrt(variance));
    total_weight += weight;
    for (const auto& [pair, probability] : compute_link_probabilities(search, context))
      means[pair] += weight * probability;
  }
  for (auto& [pair, mean] : means) mean /= total_weight;
  return means;
}

// Decides what the direction of each arc of a search rests on.
class OrientationRules {
 public:
  OrientationRules(const SearchResult& search, const SupportContext& context)
      : search_(search), context_(context), parents_(search.optimum.model.list_parents()) {
    // Factors and cycles can each imitate a v-structure.
    if (!context.has_factors && !context.timed_out &&
        pull_ancestors_ahead(parents_, in_order(parents_.size())).size() == parents_.size())
      equivalents_ = equivalence_class(parents_, [&](Arc arc) { return is_fixed_by_prior(arc); });
  }

  PairSupport orient_edge(const Edge& edge) const {
    const Arc arc{edge.from, edge.to};
    const SparseEdgeStateCosts& margins = search_.optimum.margins;
    const double margin = std::max(margins.directed(arc.to, arc.from), 0.0);
    PairSupport pair{arc, 0.0, compute_tempered_sigmoid(margin), get_sign(edge.value), true};
    const bool is_compelled = !equivalents_.empty() && !contains(equivalents_[arc.from], arc.to);
    if (is_compelled && margin > context_.options.pattern_margin &&
        compute_selection_probability(compute_link_margin(search_.optimum, arc, context_),
                                      context_.base_penalty) >
            context_.options.min_resolved_probability)
      pair.evidence = Evidence::kPattern;
    for (const auto& [ends, gain, sign] : context_.dependences) {
      if (edge.joins(ends.from, ends.to)) pair.sign = sign;
    }
    return pair;
  }

  bool is_fixed_by_prior(Arc arc) const {
    return arc.from < parents_.size() && (contains(context_.rules.required[arc.to], arc.from) ||
                                          context_.rules.cost(arc.to, arc.from) == kInfinity);
  }

 private:
  const SearchResult& search_;
  const SupportContext& context_;
  Dag parents_;
  Dag equivalents_;  // Empty if no direction is identified by dependence alone.
};

// The edges of the SEM and the direct arcs, with their evidence.
std::map<NodePair, PairSupport> list_selected_arcs(const SearchResult& search,
                                                   const SupportContext& context) {
  const OrientationRules rules(search, context);
  std::map<NodePair, PairSupport> arcs;
  for (const Edge& edge : search.optimum.model.edges) {
    if (!edge.is_bidirected) arcs[{edge.from, edge.to}] = rules.orient_edge(edge);
  }
  for (const auto& [ends, response] : search.response_arcs) {
    const auto [from, to] = ends;
    const Intervention& intervention = context.interventions[response.intervention];
    PairSupport& pair =
        arcs.try_emplace(ends, PairSupport{{from, to}, 0.0, response.probability, 0, true})
            .first->second;
    const Edge* edge = has_directed_edge(search.optimum.model, pair.arc)
                           ? search.optimum.model.find(from, to)
                           : nullptr;
    if (intervention.find_target(from) != nullptr) {
      // The response gives the sign, unless it follows the target's measured level.
      const bool follows_level =
          edge != nullptr && intervention.has_response(from) &&
          edge->value * intervention.shifts(from) * intervention.shifts(to) > 0.0;
      if (!follows_level && response.slope != 0.0) pair.sign = get_sign(response.slope);
    } else if (search.optimum.margins.directed(to, from) < context.options.path_margin) {
      // An agent further upstream resolves an edge only if the alternatives fit clearly worse.
      continue;
    }
    if (compute_arc_probability(search, pair.arc, context) <
        context.options.min_resolved_probability)
      continue;
    pair.evidence = Evidence::kIntervention;
    pair.contrast = intervention.contrast;
  }
  for (auto& [ends, pair] : arcs) {
    if (rules.is_fixed_by_prior(pair.arc)) pair.evidence = Evidence::kPrior;
  }
  // A direct arc replaces the reverse edge of the SEM, unless an intervention shows that one too,
  // or their signs differ, so that they cannot be the same link.
  for (const auto& [ends, response] : search.response_arcs) {
    const auto reverse = arcs.find({ends.second, ends.first});
    if (reverse != arcs.end() && search.response_arcs.count(reverse->first) == 0 &&
        reverse->second.evidence != Evidence::kPrior &&
        reverse->second.sign * arcs.at(ends).sign >= 0)
      arcs.erase(reverse);
  }
  return arcs;
}

// An unresolved direction is scaled into the range below kResolvedDirection.
double scale_direction(const PairSupport& pair) {
  if (pair.evidence == Evidence::kPrior) return 1.0;
  if (pair.evidence == Evidence::kNone) return 0.5 + 0.6 * (pair.direction - 0.5);
  return std::max(pair.direction, kResolvedDirection);
}

}  // namespace

LinkTests count_link_tests(const LatentSem& model, const InterventionTests& tests) {
  LinkTests counts;
  for (const Edge& edge : model.edges) {
    if (!tests.is_testable({edge.from, edge.to})) continue;
    ++counts.tested_count;
    if (!tests.refutes({edge.from, edge.to})) ++counts.confirmed_count;
  }
  return counts;
}

double compute_selection_probability(double margin, double penalty) {
  return compute_normal_cdf(std::sqrt(2.0 * std::max(margin + penalty, 0.0)) -
                            std::sqrt(2.0 * penalty));
}

Fusion compute_edge_support(const std::vector<SearchResult>& searches,
                            const SupportContext& context) {
  const SearchResult& best = searches.front();
  const std::map<NodePair, PairSupport> arcs = list_selected_arcs(best, context);
  const LinkTests tests = count_link_tests(best.optimum.model, context.tests);
  const double pseudo_count = context.options.confirmed_pseudo_count;
  const double confirmed_fraction = (static_cast<double>(tests.confirmed_count) + pseudo_count) /
                                    (static_cast<double>(tests.tested_count) + pseudo_count);
  const std::size_t marker_count = context.rules.required.size();
  const auto is_confirmed = [&](Node from, Node to) {
    return from >= marker_count ||
           (to < marker_count &&
            (contains(context.rules.required[to], from) || context.tests.confirms({from, to})));
  };
  Fusion fusion;
  for (const auto& [ends, probability] : average_link_probabilities(searches, context)) {
    const auto [a, b] = ends;
    const double strength =
        probability * (is_confirmed(b, a) || is_confirmed(a, b) ? 1.0 : confirmed_fraction);
    for (const auto& [from, to] : {NodePair{a, b}, NodePair{b, a}}) {
      const auto own = arcs.find({from, to});
      const auto reverse = arcs.find({to, from});
      PairSupport pair{{from, to}, strength, 0.5, 0};
      if (own != arcs.end()) {
        pair = own->second;
        pair.direction = scale_direction(pair);
        // An arc of a two-way pair gets no support from its reverse.
        pair.strength = reverse == arcs.end()
                            ? strength
                            : std::min(strength, compute_arc_probability(best, pair.arc, context));
        pair.selected = pair.strength >= 0.5 || best.response_arcs.count(own->first) > 0;
      } else if (reverse != arcs.end()) {
        pair.direction = 1.0 - scale_direction(reverse->second);
        pair.sign = reverse->second.sign;
      }
      if (to < marker_count && (own != arcs.end() || reverse != arcs.end() || strength >= 0.02))
        fusion.pairs.push_back(pair);
    }
  }
  return fusion;
}

// Any arc of a cycle closes it. The likeliest feedback is an inhibition that returns to a marker
// with many children, as the top of a cascade has.
void mark_feedback(Fusion& fusion, const Dag& required) {
  std::vector<PairSupport*> arcs;
  std::vector<double> child_counts(required.size());
  for (PairSupport& pair : fusion.pairs) {
    if (!pair.selected || pair.arc.from >= required.size()) continue;
    arcs.push_back(&pair);
    ++child_counts[pair.arc.from];
  }
  const auto get_precedence = [&](const PairSupport* pair) {
    const auto [from, to] = pair->arc;
    return std::make_tuple(contains(required[to], from),
                           2.0 * pair->sign + child_counts[from] - child_counts[to],
                           pair->strength);
  };
  std::stable_sort(arcs.begin(), arcs.end(),
                   [&](auto a, auto b) { return get_precedence(a) > get_precedence(b); });
  Dag forward(required.size());
  PathFinder paths;
  for (PairSupport* pair : arcs) {
    pair->feedback = paths.has_path(forward, pair->arc.to, pair->arc.from);
    if (!pair->feedback) toggle_member(forward[pair->arc.to], pair->arc.from);
  }
}

}  // namespace pdabc

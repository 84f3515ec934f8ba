#include "core/inference/response_arcs.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

namespace pdabc {
namespace {

// The shift of a node's activity under an intervention.
double get_activity_shift(const Intervention& intervention, Node node) {
  const Target* target = intervention.find_target(node);
  return target != nullptr ? target->activity_shift : intervention.shifts(node);
}

// An intervention with few responses lies downstream, and is explained first, so that it can
// mediate the others. Combinations come last.
std::vector<std::size_t> sort_downstream_first(const Interventions& interventions) {
  const auto count_responses = [&](std::size_t i) {
    return (interventions[i].margins >= 0.0).count();
  };
  std::map<Node, Eigen::Index> max_counts;
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < interventions.size(); ++i) {
    if (!interventions[i].is_effective) continue;
    indices.push_back(i);
    if (interventions[i].targets.size() > 1) continue;
    Eigen::Index& count = max_counts[interventions[i].targets.front().node];
    count = std::max(count, count_responses(i));
  }
  std::vector<std::tuple<std::size_t, Eigen::Index, Node, Eigen::Index, double>> keys(
      interventions.size());
  for (const std::size_t i : indices) {
    const Intervention& own = interventions[i];
    const Node node = own.targets.front().node;
    keys[i] = {own.targets.size(), max_counts[node], node, -count_responses(i),
               -(own.margins >= 0.0).select(own.margins, 0.0).sum()};
  }
  std::stable_sort(indices.begin(), indices.end(),
                   [&](auto a, auto b) { return keys[a] < keys[b]; });
  return indices;
}

class ResponseExplainer {
 public:
  ResponseExplainer(const LatentSem& model, const Interventions& interventions,
                    const InterventionTests& tests, const ArcRules& rules,
                    const SemOptions& options)
      : interventions_(interventions),
        tests_(tests),
        rules_(rules),
        options_(options),
        inputs_(rules.required.size()),
        parent_counts_(rules.required.size()),
        total_effects_(rules.required.size()) {
    for (const Edge& edge : model.edges) {
      if (edge.is_bidirected) continue;
      inputs_[edge.to].push_back({edge.from, edge.value});
      ++parent_counts_[edge.to];
    }
    for (std::size_t i = 0; i < interventions.size(); ++i) {
      for (const Target& target : interventions[i].targets) by_target_[target.node].push_back(i);
    }
  }

  void explain(std::size_t index) {
    index_ = index;
    const Intervention& intervention = interventions_[index];
    reached_.clear();
    for (const Target& target : intervention.targets) {
      reached_.insert(target.node);
      reached_.insert(descendants_[target.node].begin(), descendants_[target.node].end());
    }
    std::vector<Node> pending;
    for (Node marker = 0; marker < inputs_.size(); ++marker) {
      if (intervention.find_target(marker) != nullptr || !has_moved(marker)) continue;
      confirm_target_edges(marker);
      if (reached_.count(marker) == 0) pending.push_back(marker);
    }
    for (extend_paths(pending); add_direct_arc(pending);) extend_paths(pending);
    if (intervention.targets.size() == 1) store_effects(intervention.targets.front());
  }

  ResponseArcs take_arcs() { return std::move(arcs_); }

 private:
  const Intervention& get_intervention() const { return interventions_[index_]; }

  // A marker without an estimate may have moved, so paths pass through it.
  bool has_moved(Node marker) const {
    return get_intervention().has_response(marker) ||
           std::isnan(get_intervention().shifts(marker)) ||
           std::abs(get_intervention().get_z_score(marker)) > options_.nominal_z_score;
  }

  // That a repeat of the study shows this response, or the same in the target's other contrasts.
  double compute_probability(Node target, Node marker) const {
    const auto is_same_response = [&](const Intervention& own) {
      return own.find_target(target) != nullptr && own.targets.size() == 1 &&
             own.shifts(marker) * get_intervention().shifts(marker) > 0.0;
    };
    double miss_probability = 1.0 - get_intervention().get_response_probability(marker);
    for (const std::size_t i : by_target_.at(target)) {
      if (i != index_ && is_same_response(interventions_[i]))
        miss_probability *= 1.0 - interventions_[i].get_response_probability(marker);
    }
    return 1.0 - miss_probability;
  }

  void add_arc(Node from, Node to, double probability) {
    const Intervention& intervention = get_intervention();
    const double cause = get_activity_shift(intervention, from);
    const ResponseArc arc{index_, cause == 0.0 ? 0.0 : intervention.shifts(to) / cause,
                          probability};
    const auto [entry, is_new] = arcs_.try_emplace({from, to}, arc);
    // An agent of `from` itself outranks one further upstream.
    const auto get_rank = [&](std::size_t index) {
      const Intervention& own = interventions_[index];
      return std::tuple{own.find_target(from) != nullptr, own.targets.size() == 1, own.margins(to)};
    };
    const double max_probability = std::max(entry->second.probability, probability);
    if (!is_new && get_rank(index_) > get_rank(entry->second.intervention)) entry->second = arc;
    entry->second.probability = max_probability;
  }

  // A response of a target's child confirms their edge, and any direct arc that is already known.
  void confirm_target_edges(Node marker) {
    const Intervention& intervention = get_intervention();
    if (!intervention.has_response(marker)) return;
    for (const Target& target : intervention.targets) {
      const auto is_target = [&](const Input& input) { return input.from == target.node; };
      const auto& inputs = inputs_[marker];
      const bool is_direct = std::none_of(inputs.begin(), inputs.end(), is_target);
      if (is_direct && arcs_.count({target.node, marker}) == 0) continue;
      // A combination cannot tell which of its targets acts.
      if (intervention.targets.size() > 1 && (is_direct || reached_.count(marker) > 0)) {
        reached_.insert(marker);
        continue;
      }
      const bool has_other_path = std::any_of(
          inputs.begin(), inputs.end(),
          [&](const Input& input) { return !is_target(input) && has_moved(input.from); });
      add_arc(target.node, marker,
              has_other_path && !is_direct ? 0.0 : compute_probability(target.node, marker));
      reached_.insert(marker);
    }
  }

  // The parent in the SEM, among those that `is_available`, that transmits most of the shift. Null
  // if neither it nor all of them together transmit enough.
  template <typename IsAvailable>
  const Input* find_transmitting_parent(Node marker, const IsAvailable& is_available) const {
    const Intervention& intervention = get_intervention();
    const Input* best = nullptr;
    double max_fraction = -kInfinity;
    double total_fraction = 0.0;
    for (const Input& input : inputs_[marker]) {
      if (!is_available(input.from) || !has_moved(input.from) ||
          (tests_.is_perturbed(input.from) && !std::isnan(intervention.shifts(marker)) &&
           !tests_.confirms({input.from, marker})))
        continue;
      double fraction =
          input.coefficient * intervention.shifts(input.from) / intervention.shifts(marker);
      if (std::isnan(fraction)) fraction = options_.mediated_fraction;
      total_fraction += fraction;
      if (fraction > max_fraction) std::tie(best, max_fraction) = std::pair{&input, fraction};
    }
    return std::max(max_fraction, total_fraction) >= options_.mediated_fraction ? best : nullptr;
  }

  // Whether another target that responded has an effect that accounts for enough of the shift.
  template <typename IsAvailable>
  bool is_mediated(Node marker, const IsAvailable& is_available) const {
    const Intervention& intervention = get_intervention();
    return std::any_of(total_effects_[marker].begin(), total_effects_[marker].end(),
                       [&](auto& effect) {
                         return is_available(effect.from) && has_moved(effect.from) &&
                                effect.coefficient * intervention.shifts(effect.from) /
                                        intervention.shifts(marker) >=
                                    options_.mediated_fraction;
                       });
  }

  void extend_paths(std::vector<Node>& pending) {
    const auto is_reached = [&](Node node) { return reached_.count(node) > 0; };
    const auto try_to_reach = [&](Node marker) {
      if (const Input* parent = find_transmitting_parent(marker, is_reached)) {
        predecessors_[marker] = {index_, parent->from};
      } else if (!is_mediated(marker, is_reached)) {
        return false;
      }
      reached_.insert(marker);
      if (get_intervention().has_response(marker)) add_path(marker);
      return true;
    };
    for (std::size_t count = 0; count != pending.size();) {
      count = pending.size();
      pending.erase(std::remove_if(pending.begin(), pending.end(), try_to_reach), pending.end());
    }
  }

  // Adds the edges that lead to a response, back through mediators that moved only nominally.
  void add_path(Node marker) {
    for (auto step = predecessors_.find(marker);
         step != predecessors_.end() && step->second.first == index_;
         step = predecessors_.find(marker)) {
      const Node parent = step->second.second;
      predecessors_.erase(step);
      add_arc(parent, marker, 0.0);
      marker = parent;
    }
  }

  bool is_allowed(Node from, Node to) const {
    if (parent_counts_[to] >= rules_.max_parents) return false;
    if (from >= inputs_.size()) return true;
    const double z_score = get_intervention().get_z_score(to);
    const double critical = std::abs(z_score) - get_intervention().margins(to);
    return rules_.cost(from, to) <= 0.5 * (z_score * z_score - critical * critical);
  }

  // What the agents of `target` alone say of this response: their largest z-score if one shows it,
  // 0 if none was effective, and otherwise a negative value that rises with that z-score.
  double rate_source(Node target, Node marker) const {
    const double sign = std::copysign(1.0, get_intervention().shifts(marker));
    double max_z_score = -kInfinity;
    bool is_tested = false;
    for (const std::size_t i : by_target_.at(target)) {
      const Intervention& other = interventions_[i];
      if (other.targets.size() > 1 || std::isnan(other.shifts(marker))) continue;
      max_z_score = std::max(max_z_score, sign * other.get_z_score(marker));
      is_tested = is_tested || other.is_effective;
    }
    if (max_z_score >= options_.nominal_z_score) return max_z_score;
    return is_tested ? max_z_score - options_.nominal_z_score : 0.0;
  }

  // The allowed targets with the best rating as the source of this response.
  std::vector<Node> list_sources(Node marker) const {
    std::vector<Node> sources;
    double best_rating = -kInfinity;
    for (const Target& target : get_intervention().targets) {
      const double rating = rate_source(target.node, marker);
      if (!is_allowed(target.node, marker) || rating < best_rating) continue;
      if (rating > best_rating) sources.clear();
      best_rating = rating;
      sources.push_back(target.node);
    }
    return sources;
  }

  // Gives one response a direct arc: the largest that no other pending marker could explain.
  bool add_direct_arc(std::vector<Node>& pending) {
    const Intervention& intervention = get_intervention();
    const auto is_pending = [&](Node node) {
      return std::binary_search(pending.begin(), pending.end(), node) &&
             intervention.has_response(node);
    };
    auto best = pending.end();
    std::pair best_rank{false, 0.0};
    for (auto marker = pending.begin(); marker != pending.end(); ++marker) {
      if (!intervention.has_response(*marker)) continue;
      const std::pair rank{find_transmitting_parent(*marker, is_pending) == nullptr &&
                               !is_mediated(*marker, is_pending),
                           std::abs(intervention.shifts(*marker))};
      if (rank > best_rank && !list_sources(*marker).empty())
        std::tie(best, best_rank) = std::pair{marker, rank};
    }
    if (best == pending.end()) return false;
    // Targets that nothing tells apart share the probability, so their arcs stay unresolved.
    const std::vector<Node> sources = list_sources(*best);
    for (const Node source : sources) {
      if (parent_counts_[*best] >= rules_.max_parents) break;
      add_arc(source, *best,
              compute_probability(source, *best) / static_cast<double>(sources.size()));
      ++parent_counts_[*best];
    }
    reached_.insert(*best);
    pending.erase(best);
    return true;
  }

  void store_effects(const Target& target) {
    const Intervention& intervention = get_intervention();
    for (const Node marker : reached_) {
      if (marker == target.node || !intervention.has_response(marker)) continue;
      descendants_[target.node].insert(marker);
      if (target.node < inputs_.size() && target.activity_shift != 0.0) {
        total_effects_[marker].push_back(
            {target.node, intervention.shifts(marker) / target.activity_shift});
      }
    }
  }

  const Interventions& interventions_;
  const InterventionTests& tests_;
  const ArcRules& rules_;
  const SemOptions& options_;
  std::vector<std::vector<Input>> inputs_;
  std::vector<std::size_t> parent_counts_;
  std::map<Node, std::vector<std::size_t>> by_target_;  // Indices of the interventions.
  // From the interventions that are explained already.
  std::vector<std::vector<Input>> total_effects_;  // Per marker: of each measured target.
  std::map<Node, std::set<Node>> descendants_;     // Per target.
  ResponseArcs arcs_;
  // Of the current intervention.
  std::size_t index_ = 0;
  std::set<Node> reached_;
  std::map<Node, std::pair<std::size_t, Node>> predecessors_;  // With the intervention's index.
};

}  // namespace

ResponseArcs explain_responses(const LatentSem& model, const Interventions& interventions,
                               const InterventionTests& tests, const ArcRules& rules,
                               const SemOptions& options, const Runtime& runtime) {
  ResponseExplainer explainer(model, interventions, tests, rules, options);
  for (const std::size_t index : sort_downstream_first(interventions)) {
    runtime.checkpoint();
    explainer.explain(index);
  }
  return explainer.take_arcs();
}

}  // namespace pdabc

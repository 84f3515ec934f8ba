#include <algorithm>
#include <initializer_list>

#include "core/swarm/forager.h"

namespace pdabc {
namespace {

class ArcForager : public Forager {
 public:
  explicit ArcForager(Workbench& bench)
      : bench_(bench),
        tolerance_(bench.scorer().tolerance()),
        trial_(bench.scorer().new_family()) {}

  void arrive(Solution& solution, Random& /*random*/) override { solution.score = bench_.score(); }

  void employed(Solution& solution, Random& random) override {
    try_random_moves(random);
    save(solution);
  }

  void onlooker(Solution& solution, const Dag& /*guide*/, Random& random) override {
    try_random_moves(random);
    add_by_gain(random);
    delete_by_loss(random);
    save(solution);
  }

 private:
  void save(Solution& solution) {
    if (!changed_) return;
    solution.dag = bench_.dag();
    solution.score = bench_.score();
    changed_ = false;
  }

  double gain(Arc arc) const { return bench_[arc.to].gain(arc.from); }
  bool has(Arc arc) const { return contains(bench_.dag()[arc.to], arc.from); }
  Arc random_arc(Random& random) const { return arcs_[random.below(arcs_.size())]; }

  // Toggles the arcs if that gains and leaves no cycle.
  void try_toggles(double total_gain, std::initializer_list<Arc> arcs) {
    if (!(total_gain > tolerance_)) return;
    dag_ = bench_.dag();
    for (const Arc arc : arcs) toggle_member(dag_[arc.to], arc.from);
    for (const Arc arc : arcs) {
      if (!has(arc) && paths_.has_path(dag_, arc.to, arc.from)) return;
    }
    bench_.load(dag_);
    list_arcs(dag_, arcs_);
    changed_ = true;
  }

  void try_random_moves(Random& random) {
    list_arcs(bench_.dag(), arcs_);
    const std::size_t n_nodes = bench_.dag().size();
    const auto from = static_cast<Node>(random.below(n_nodes));
    const Arc added{from, static_cast<Node>((from + 1 + random.below(n_nodes - 1)) % n_nodes)};
    if (!has(added)) try_toggles(gain(added), {added});

    if (arcs_.empty()) return;
    const Arc deleted = random_arc(random);
    try_toggles(gain(deleted), {deleted});

    if (arcs_.empty()) return;
    const Arc old = random_arc(random);
    const Arc reversed{old.to, old.from};
    try_toggles(gain(old) + gain(reversed), {old, reversed});

    const Arc first = random_arc(random);
    exchange_parents(first, random_arc(random));
  }

  void exchange_parents(Arc a, Arc b) {
    const Arc into_a{b.from, a.to};
    const Arc into_b{a.from, b.to};
    if (has(into_a) || has(into_b) || b.from == a.to || a.from == b.to) return;
    try_toggles(replacement_gain(a, b.from) + replacement_gain(b, a.from), {a, b, into_a, into_b});
  }

  double replacement_gain(Arc old, Node parent) {
    if (gain(old) == -kInfinity) return -kInfinity;
    trial_->copy(bench_[old.to]);
    trial_->toggle(old.from);
    return gain(old) + trial_->gain(parent);
  }

  void add_by_gain(Random& random) {
    choices_.clear();
    weights_.clear();
    for (Node to = 0; to < bench_.dag().size(); ++to) {
      for (Node from = 0; from < bench_.dag().size(); ++from) {
        const double arc_gain = gain({from, to});
        if (arc_gain <= tolerance_ || has({from, to}) || has({to, from})) continue;
        if (paths_.has_path(bench_.dag(), to, from)) continue;
        choices_.push_back({from, to});
        weights_.push_back(arc_gain);
      }
    }
    if (choices_.empty()) return;
    const Arc arc = choices_[random.weighted(weights_)];
    try_toggles(gain(arc), {arc});
  }

  void delete_by_loss(Random& random) {
    if (arcs_.empty()) return;
    weights_.clear();
    for (const Arc arc : arcs_) weights_.push_back(1.0 / (1.0 + std::max(0.0, -gain(arc))));
    const Arc arc = arcs_[random.weighted(weights_)];
    try_toggles(gain(arc), {arc});
  }

  Workbench& bench_;
  double tolerance_;
  std::unique_ptr<Family> trial_;
  bool changed_ = false;
  Dag dag_;
  std::vector<Arc> arcs_;
  std::vector<Arc> choices_;
  std::vector<double> weights_;
  PathFinder paths_;
};

}  // namespace

std::unique_ptr<Forager> arc_forager(Workbench& bench) {
  return std::make_unique<ArcForager>(bench);
}

}  // namespace pdabc

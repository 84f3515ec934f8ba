#include "core/swarm/order_climber.h"

#include <algorithm>
#include <utility>

namespace pdabc {
namespace {

// Bounds that no honest search meets. They end the loops if rounding on collinear markers makes a
// circle of moves look like a gain.
constexpr std::size_t kStepsPerCandidate = 4;
constexpr std::size_t kVisitsPerNode = 200;
// Ranks start as whole numbers, and are spread out again once two come this close.
constexpr double kLeastGap = 1e-6;
// An arc that is worth less log score than this must not stand in the way of a move.
constexpr double kWeakArc = 8.0;

// Drawn at random, so that nodes which land in the same gap do not tie.
double between(double low, double high, Random& random) {
  return low + (high - low) * (0.25 + 0.5 * random.uniform());
}

}  // namespace

OrderClimber::OrderClimber(Workbench& bench, const CancellationToken& token)
    : bench_(bench),
      token_(token),
      scopes_(bench.scorer().scopes()),
      required_(bench.scorer().rules().required),
      tolerance_(bench.scorer().tolerance()),
      rank_(required_.size()),
      mover_(bench.scorer().new_family()),
      trial_(bench.scorer().new_family()),
      waiting_(rank_.size()),
      visited_(rank_.size()),
      unfit_(rank_.size()),
      gathered_(rank_.size()),
      descendants_(rank_.size()),
      changed_(rank_.size()) {}

Order OrderClimber::order() const {
  Order order = in_order(rank_.size());
  std::stable_sort(order.begin(), order.end(),
                   [this](Node a, Node b) { return comes_before(a, b); });
  return order;
}

void OrderClimber::resume(const Order& order) {
  spread_ranks(order);
  accept();
}

void OrderClimber::reorder(const Order& order) {
  const Order allowed = pull_ancestors_ahead(required_, order);
  spread_ranks(allowed);
  for (const Node node : allowed) refit(node);
  for (Node node = 0; node < rank_.size(); ++node) waiting_.insert(node);
}

void OrderClimber::make_way_for(Arc arc, Random& random) {
  if (comes_before(arc.from, arc.to)) return;
  gather_ancestors(arc, false);
  const std::vector<Node>& gathered = gathered_.members();
  // Paths from the arc's end must be cut, and a weak arc on them is cheaper to lose than their
  // first.
  const auto is_child = [&](Node node) { return contains(bench_.dag()[node], arc.to); };
  if (std::any_of(gathered.begin() + 1, gathered.end(), is_child)) gather_ancestors(arc, true);
  if (std::none_of(gathered.begin(), gathered.end(),
                   [&](Node node) { return contains(required_[node], arc.to); })) {
    pull_gathered_ahead_of(arc.to, random);
  }
}

void OrderClimber::exchange_places(const std::vector<Node>& nodes,
                                   const std::vector<Node>& places) {
  std::vector<double> ranks;
  ranks.reserve(places.size());
  for (const Node place : places) {
    const auto is_tied = [&](Node other) { return contains(required_[other], place); };
    const Parents& scope = scopes_.of(place);
    if (!required_[place].empty() || std::any_of(scope.begin(), scope.end(), is_tied)) return;
    ranks.push_back(rank_[place]);
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) move(nodes[i], ranks[i]);
}

void OrderClimber::toggle(Arc arc) {
  if (bench_[arc.to].gain(arc.from) == -kInfinity) return;
  trial_->copy(bench_[arc.to]);
  trial_->toggle(arc.from);
  keep(trial_);
  unfit_.insert(arc.to);
}

void OrderClimber::refit() {
  for (const Node node : unfit_.members()) refit(node);
  unfit_.clear();
}

void OrderClimber::force(Arc arc) {
  if (!comes_before(arc.from, arc.to) || bench_[arc.to].gain(arc.from) == -kInfinity) return;
  trial_->copy(bench_[arc.to]);
  trial_->toggle(arc.from);
  const double rank = std::exchange(rank_[arc.from], kInfinity);
  settle(*trial_);
  rank_[arc.from] = rank;
  settle(*trial_);
  if (trial_->parents() != bench_[arc.to].parents()) keep(trial_);
}

void OrderClimber::climb(Random& random) {
  patience_ = std::max<std::size_t>(1, bench_.n_arcs() / rank_.size());
  for (std::size_t visits = 0; visits < kVisitsPerNode * rank_.size(); ++visits) {
    if (token_.should_stop()) break;
    if (!waiting_.members().empty()) {
      // The node waits until it has moved, so that its own move does not call it back.
      const std::size_t index = random.below(waiting_.members().size());
      move_to_best_place(waiting_.members()[index], random);
      visited_.insert(waiting_.take(index));
    } else if (!visited_.members().empty()) {
      take_free_arc(visited_.take(visited_.members().size() - 1), random);
    } else {
      break;
    }
  }
  waiting_.clear();
  visited_.clear();
}

void OrderClimber::accept() {
  gain_ = 0.0;
  old_ranks_.clear();
  changed_.clear();
}

void OrderClimber::undo() {
  for (std::size_t i = 0; i < changed_.members().size(); ++i) bench_.swap_in(old_families_[i]);
  for (auto old = old_ranks_.rbegin(); old != old_ranks_.rend(); ++old) {
    rank_[old->first] = old->second;
  }
  waiting_.clear();
  accept();
}

void OrderClimber::set_rank(Node node, double rank) {
  old_ranks_.emplace_back(node, std::exchange(rank_[node], rank));
}

// Sets a rank, and notes the families that may no longer fit.
void OrderClimber::move(Node node, double rank) {
  const double old_rank = rank_[node];
  set_rank(node, rank);
  for (const Node other : scopes_.of(node)) {
    if ((old_rank < rank_[other]) == (rank < rank_[other])) continue;
    if (rank < rank_[other] ? bench_[other].gain(node) > tolerance_
                            : contains(bench_.dag()[other], node)) {
      unfit_.insert(other);
    }
  }
  unfit_.insert(node);
}

void OrderClimber::spread_ranks(const Order& order) {
  for (std::size_t i = 0; i < order.size(); ++i) set_rank(order[i], static_cast<double>(i));
}

void OrderClimber::refit(Node node) {
  const Family& family = bench_[node];
  const auto is_late = [&](Node parent) { return !comes_before(parent, node); };
  if (std::none_of(family.parents().begin(), family.parents().end(), is_late) &&
      family.best_step(rank_).gain <= tolerance_) {
    return;
  }
  trial_->copy(family);
  for (const Node parent : family.parents()) {
    if (is_late(parent)) trial_->toggle(parent);
  }
  if (!token_.should_stop()) settle(*trial_);
  keep(trial_);
}

void OrderClimber::settle(Family& family) const {
  for (std::size_t left = kStepsPerCandidate * scopes_.of(family.node()).size(); left > 0; --left) {
    const Step step = family.best_step(rank_);
    if (step.gain <= tolerance_) return;
    family.toggle(step.parent);
  }
}

void OrderClimber::keep(std::unique_ptr<Family>& family) {
  const Node node = family->node();
  waiting_.insert(node);
  for (const Node parent : family->parents()) waiting_.insert(parent);
  for (const Node parent : bench_.dag()[node]) waiting_.insert(parent);
  gain_ += family->score() - bench_[node].score();
  bench_.swap_in(family);
  if (!changed_.insert(node)) return;
  const std::size_t index = changed_.members().size() - 1;
  if (index == old_families_.size()) old_families_.push_back(bench_.scorer().new_family());
  old_families_[index].swap(family);
}

// The arc's start, and its ancestors that do not come before the arc's end.
void OrderClimber::gather_ancestors(Arc arc, bool skips_weak) {
  gathered_.clear();
  gathered_.insert(arc.from);
  for (std::size_t i = 0; i < gathered_.members().size(); ++i) {
    const Family& family = bench_[gathered_.members()[i]];
    for (const Node parent : family.parents()) {
      if (parent == arc.to || comes_before(parent, arc.to)) continue;
      if (!skips_weak || family.gain(parent) < -kWeakArc) gathered_.insert(parent);
    }
  }
}

void OrderClimber::pull_gathered_ahead_of(Node node, Random& random) {
  double low = rank_[node] - 1.0;
  line_.clear();
  for (const Node member : gathered_.members()) {
    line_.emplace_back(rank_[member], member);
    for (const Node parent : bench_.dag()[member]) {
      if (comes_before(parent, node)) low = std::max(low, rank_[parent]);
    }
  }
  if (rank_[node] - low < kLeastGap) {
    spread_ranks(order());
    low = rank_[node] - 1.0;
  }
  std::sort(line_.begin(), line_.end());
  const double share = (rank_[node] - low) / static_cast<double>(line_.size());
  for (const auto& [rank, member] : line_) {
    move(member, between(low, low + share, random));
    low += share;
  }
}

// An order bars many arcs that would close no cycle, and moving one node cannot always free them.
void OrderClimber::take_free_arc(Node node, Random& random) {
  const auto has_descended = [this](Node member) {
    const Parents& parents = bench_.dag()[member];
    return std::any_of(parents.begin(), parents.end(),
                       [this](Node parent) { return descendants_.has(parent); });
  };
  descendants_.clear();
  descendants_.insert(node);
  Step best{node, tolerance_};
  for (std::size_t index = line_up(node) + 1; index < line_.size(); ++index) {
    const Node other = line_[index].second;
    if (has_descended(other)) {
      descendants_.insert(other);
      continue;
    }
    const double gain = bench_[node].gain(other);
    if (gain <= best.gain) continue;
    gather_ancestors({other, node}, false);
    if (std::any_of(gathered_.members().begin(), gathered_.members().end(), has_descended)) {
      descendants_.insert(other);
    } else {
      best = {other, gain};
    }
  }
  if (best.parent == node) return;
  make_way_for({best.parent, node}, random);
  refit();
}

// Sorts the node's scope by rank, and returns the node's own place in it.
std::size_t OrderClimber::line_up(Node node) {
  line_.clear();
  for (const Node other : scopes_.of(node)) line_.emplace_back(rank_[other], other);
  std::sort(line_.begin(), line_.end());
  const auto is_crowded = [](const auto& a, const auto& b) {
    return b.first - a.first < kLeastGap;
  };
  if (std::adjacent_find(line_.begin(), line_.end(), is_crowded) != line_.end()) {
    spread_ranks(order());
    for (auto& [rank, other] : line_) rank = rank_[other];
  }
  const auto home = std::lower_bound(line_.begin(), line_.end(), std::make_pair(rank_[node], node));
  return static_cast<std::size_t>(home - line_.begin());
}

// Walks a node along its line toward `stop`, one neighbour at a time. Each step changes what may be
// a parent for just those two. Returns the best place on the way.
OrderClimber::Place OrderClimber::slide(std::size_t home, std::size_t stop, bool commit) {
  const Node node = line_[home].second;
  const bool earlier = stop < home;
  Place best{home, tolerance_};
  double gain = 0.0;
  std::size_t losses = 0;
  const Family* own = &bench_[node];

  // Passing makes `parent` a candidate of the family if `opens`, and bars it otherwise.
  const auto reacts = [&](const Family& family, Node parent, bool opens) {
    return opens ? family.gain(parent) > tolerance_ : contains(family.parents(), parent);
  };
  const auto regrow = [&](Family& family, Node parent) {
    const double old_score = family.score();
    family.toggle(parent);
    settle(family);
    return family.score() - old_score;
  };
  for (std::size_t index = home; index != stop;) {
    index = earlier ? index - 1 : index + 1;
    const auto [rank, other] = line_[index];
    if (earlier ? contains(required_[node], other) : contains(required_[other], node)) break;
    rank_[node] = rank + (earlier ? -0.5 : 0.5) * kLeastGap;
    const double before = gain;
    if (reacts(*own, other, !earlier)) {
      if (own != mover_.get()) mover_->copy(*own);
      own = mover_.get();
      gain += regrow(*mover_, other);
    }
    if (reacts(bench_[other], node, earlier)) {
      trial_->copy(bench_[other]);
      gain += regrow(*trial_, node);
      if (commit) keep(trial_);
    }
    if (gain > best.gain + tolerance_) best = {index, gain};
    if (gain > -tolerance_) losses = 0;
    if (gain < before - tolerance_ && ++losses > patience_) break;
  }
  rank_[node] = line_[home].first;
  if (commit && own == mover_.get()) keep(mover_);
  return best;
}

void OrderClimber::move_to_best_place(Node node, Random& random) {
  const std::size_t home = line_up(node);
  const Place earlier = slide(home, 0, false);
  const Place later = slide(home, line_.size() - 1, false);
  const std::size_t index = (later.gain > earlier.gain ? later : earlier).index;
  if (index == home) return;
  slide(home, index, true);
  const double passed = line_[index].first;
  const double next = index < home
                          ? (index == 0 ? passed - 1.0 : line_[index - 1].first)
                          : (index + 1 == line_.size() ? passed + 1.0 : line_[index + 1].first);
  set_rank(node, between(passed, next, random));
}

}  // namespace pdabc

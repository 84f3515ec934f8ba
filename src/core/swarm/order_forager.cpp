#include <algorithm>
#include <iterator>
#include <utility>

#include "core/swarm/forager.h"
#include "core/swarm/order_climber.h"
#include "core/swarm/perturbations.h"

namespace pdabc {
namespace {

constexpr std::size_t kNodesPerMove = 24;
constexpr std::size_t kReversalsPerMove = 10;
constexpr std::size_t kDropsPerVenture = 8;
// A reversal or drop that loses more log score than this is seldom won back, and is undone without
// a climb.
constexpr double kWorthAClimb = 30.0;
// Other orders of a graph offer other moves. A bee tries them until this many in a row bring
// nothing.
constexpr std::size_t kFruitlessOrders = 2;

// Every move perturbs the graph in one place and climbs back, and is kept unless the score fell.
class OrderForager : public Forager {
 public:
  OrderForager(Workbench& bench, bool ventures, const CancellationToken& token)
      : bench_(bench),
        ventures_(ventures),
        token_(token),
        tolerance_(bench.scorer().tolerance()),
        n_nodes_(bench.dag().size()),
        climber_(bench, token),
        perturbations_(bench, climber_) {}

  void arrive(Solution& solution, Random& random) override {
    climber_.reorder(solution.order.empty() ? random_order(solution.dag, random) : solution.order);
    climber_.climb(random);
    climber_.accept();
    for (std::size_t misses = 0;
         misses < (ventures_ ? kFruitlessOrders : 1) && !token_.should_stop();) {
      misses = try_another_order(random) ? 0 : misses + 1;
    }
    save(solution);
  }

  void employed(Solution& solution, Random& random) override {
    climber_.resume(solution.order);
    try_another_order(random);
    for (std::size_t move = 0; move < n_moves() && !token_.should_stop(); ++move) {
      for (std::size_t i = 0; i < kReversalsPerMove; ++i) {
        perturbations_.reverse_next_arc(random);
        if (climber_.gain() < -kWorthAClimb) climber_.undo();
        climb(random);
      }
      venture(random);
    }
    save(solution);
  }

  // Where the guide differs from this graph, tries its way, a patch at a time.
  void onlooker(Solution& solution, const Dag& guide, Random& random) override {
    climber_.resume(solution.order);
    const Dag patches = find_patches(guide, random);
    for (std::size_t move = 0; move < std::max(n_moves(), patches.size()); ++move) {
      if (token_.should_stop()) break;
      if (move < patches.size()) {
        perturbations_.imitate(guide, patches[move], random);
        climb(random);
      } else {
        venture(random);
      }
    }
    save(solution);
  }

 private:
  std::size_t n_moves() const { return 1 + n_nodes_ / kNodesPerMove; }

  void save(Solution& solution) const {
    solution = {bench_.dag(), climber_.order(), bench_.score()};
  }

  bool try_another_order(Random& random) {
    climber_.reorder(random_order(bench_.dag(), random));
    return climb(random);
  }

  void venture(Random& random) {
    if (!ventures_) return;
    perturbations_.perturb_next_node(random);
    climb(random);
    for (std::size_t i = 0; i < kDropsPerVenture; ++i) {
      perturbations_.drop_any_parent(random);
      if (climber_.gain() < -kWorthAClimb) climber_.undo();
      climb(random);
    }
  }

  // Whether the score rose.
  bool climb(Random& random) {
    climber_.climb(random);
    const double gain = climber_.gain();
    if (gain < -tolerance_) climber_.undo();
    climber_.accept();
    return gain > tolerance_;
  }

  // The nodes that differing arcs connect: an arc seldom pays without those around it.
  Dag find_patches(const Dag& guide, Random& random) const {
    Dag differences(guide.size());
    for (Node node = 0; node < guide.size(); ++node) {
      const Parents& own = bench_.dag()[node];
      std::set_symmetric_difference(own.begin(), own.end(), guide[node].begin(), guide[node].end(),
                                    std::back_inserter(differences[node]));
    }
    differences = with_both_directions(std::move(differences));
    Dag patches;
    NodeSet seen(guide.size());
    for (Node first = 0; first < guide.size(); ++first) {
      if (differences[first].empty() || !seen.insert(first)) continue;
      std::vector<Node>& patch = patches.emplace_back(1, first);
      for (std::size_t i = 0; i < patch.size(); ++i) {
        for (const Node next : differences[patch[i]]) {
          if (seen.insert(next)) patch.push_back(next);
        }
      }
    }
    random.shuffle(patches);
    return patches;
  }

  Workbench& bench_;
  bool ventures_;
  const CancellationToken& token_;
  double tolerance_;
  std::size_t n_nodes_;
  OrderClimber climber_;
  Perturbations perturbations_;
};

}  // namespace

std::unique_ptr<Forager> order_forager(Workbench& bench, bool ventures,
                                       const CancellationToken& token) {
  return std::make_unique<OrderForager>(bench, ventures, token);
}

}  // namespace pdabc

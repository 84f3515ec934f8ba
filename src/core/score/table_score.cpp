#include "core/score/table_score.h"

#include <algorithm>
#include <utility>

namespace pdabc {
namespace {

// A family's key is the exclusive or of 64 scrambled bits for its node and for each parent.
std::uint64_t node_key(Node node) { return scramble(~std::uint64_t{node}); }
std::uint64_t parent_key(Node parent) { return scramble(std::uint64_t{parent} + 1); }

class TableFamily : public Family {
 public:
  explicit TableFamily(const TableScore& table) : table_(&table) {}

  void reset(Node node, const Parents& parents) override {
    node_ = node;
    parents_ = parents;
    key_ = node_key(node);
    for (const Node parent : parents) key_ ^= parent_key(parent);
    entry_ = table_->neighbourhood(key_, node_, parents_);
  }

  void copy(const Family& other) override { *this = static_cast<const TableFamily&>(other); }

  void toggle(Node parent) override {
    toggle_member(parents_, parent);
    key_ ^= parent_key(parent);
    entry_ = table_->neighbourhood(key_, node_, parents_);
  }

  double score() const override { return entry_->score; }
  double gain(Node parent) const override {
    const Node slot = table_->scopes().slot(node_, parent);
    return slot < entry_->gains.size() ? entry_->gains[slot] : -kInfinity;
  }

  Step best_step(const std::vector<double>& rank) const override {
    for (const Step& step : entry_->improvements) {
      if (rank[step.parent] < rank[node_]) return step;
    }
    return {};
  }

 private:
  const TableScore* table_;
  std::uint64_t key_ = 0;
  FamilyCache::Entry entry_;
};

}  // namespace

TableScore::TableScore(std::shared_ptr<const BitPlanes> planes, const TablePrior& prior,
                       ArcRules rules, std::size_t cache_bytes, const Runtime& runtime)
    : Score(std::move(rules)),
      planes_(std::move(planes)),
      cache_bytes_(cache_bytes),
      prior_(prior),
      runtime_(runtime),
      cache_(cache_bytes) {}

std::unique_ptr<Family> TableScore::new_family() const {
  return std::make_unique<TableFamily>(*this);
}

std::unique_ptr<Score> TableScore::narrowed(Dag candidates) const {
  ArcRules fewer = rules();
  fewer.candidates = std::move(candidates);
  return std::make_unique<TableScore>(planes_, prior_, std::move(fewer), cache_bytes_, runtime_);
}

double TableScore::tolerance() const {
  return 1e-8 + 1e-11 * static_cast<double>(planes_->n_rows());
}

template <typename Work>
auto TableScore::with_counter(const Work& work) const {
  std::unique_lock<std::mutex> lock(idle_mutex_);
  if (idle_counters_.empty()) {
    idle_counters_.push_back(std::make_unique<FamilyCounter>(*planes_, scopes(), prior_, runtime_));
  }
  std::unique_ptr<FamilyCounter> counter = std::move(idle_counters_.back());
  idle_counters_.pop_back();
  lock.unlock();
  auto result = work(*counter);
  lock.lock();
  idle_counters_.push_back(std::move(counter));
  return result;
}

std::vector<int> TableScore::signs(Node node, const Parents& parents) const {
  return with_counter([&](FamilyCounter& counter) { return counter.signs(node, parents); });
}

FamilyCache::Entry TableScore::neighbourhood(std::uint64_t key, Node node,
                                             const Parents& parents) const {
  return cache_.find(key, [&] {
    auto entry = std::make_shared<Neighbourhood>();
    std::vector<double>& gains = entry->gains;
    const Parents& scope = scopes().of(node);
    gains.assign(scope.size(), -kInfinity);
    const bool has_room = parents.size() < rules().max_parents;
    const double own = with_counter(
        [&](FamilyCounter& counter) { return counter.score(node, parents, has_room, gains); });

    entry->score = own;
    const std::vector<double>& cost = costs(node);
    auto next_parent = parents.begin();
    for (std::size_t slot = 0; slot < scope.size(); ++slot) {
      const bool is_parent = next_parent != parents.end() && *next_parent == scope[slot];
      gains[slot] += (is_parent ? cost[slot] : -cost[slot]) - own;
      if (is_parent) {
        entry->score -= cost[slot];
        if (contains(rules().required[node], *next_parent++)) gains[slot] = -kInfinity;
      }
      if (gains[slot] > tolerance()) entry->improvements.push_back({scope[slot], gains[slot]});
    }
    std::sort(entry->improvements.begin(), entry->improvements.end());
    return entry;
  });
}

}  // namespace pdabc

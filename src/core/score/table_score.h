#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/data/bit_planes.h"
#include "core/score/family_cache.h"
#include "core/score/family_counter.h"
#include "core/score/score.h"

namespace pdabc {

// K2 or BDeu on a subsample's bit planes.
class TableScore : public Score {
 public:
  TableScore(std::shared_ptr<const BitPlanes> planes, const TablePrior& prior, ArcRules rules,
             std::size_t cache_bytes, const Runtime& runtime);

  std::unique_ptr<Family> new_family() const override;
  double tolerance() const override;
  std::vector<int> signs(Node node, const Parents& parents) const override;
  std::unique_ptr<Score> narrowed(Dag candidates) const override;

  FamilyCache::Entry neighbourhood(std::uint64_t key, Node node, const Parents& parents) const;

 private:
  template <typename Work>
  auto with_counter(const Work& work) const;

  std::shared_ptr<const BitPlanes> planes_;
  std::size_t cache_bytes_;
  const TablePrior& prior_;
  const Runtime& runtime_;
  mutable FamilyCache cache_;
  mutable std::mutex idle_mutex_;
  mutable std::vector<std::unique_ptr<FamilyCounter>> idle_counters_;
};

}  // namespace pdabc

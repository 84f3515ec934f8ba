#pragma once

#include <functional>
#include <memory>

#include "core/estimators/problem.h"

namespace pdabc {

// The bytes that a job's caches may hold together.
constexpr std::size_t kCacheBytes = std::size_t{192} << 20U;
// A subsample's share of the cells.
constexpr double kSubsampleShare = 0.5;

// One kind of score. It prepares a pool of cells, and makes scores on parts of that pool. It must
// outlive the functions and scores that it returns.
class ScoreFactory {
 public:
  using OnRows = std::function<std::unique_ptr<Score>(const Rows& rows, std::size_t cache_bytes)>;
  using OnSubsample = std::function<std::unique_ptr<Score>(std::size_t index, const Rows& places)>;

  virtual ~ScoreFactory() = default;

  // Scores that agree on a scale, such as cut points, which `rows` set.
  virtual OnRows scaled_by(const Rows& rows, bool clamp_targets) const = 0;
  // Scores for `count` voting colonies, each on its own places in the pool. A first search found
  // `n_links`, if there was one.
  virtual OnSubsample for_subsamples(std::size_t count, std::size_t n_links,
                                     const Random& random) const = 0;
  // Whether scoring a family takes a pass over the cells. If not, a long search on all is cheap.
  virtual bool counts_cells() const = 0;
};

// `problem` and `pool` must outlive the result.
std::unique_ptr<ScoreFactory> make_score_factory(const Problem& problem, const Rows& pool,
                                                 const Random& random, Runtime& runtime);

}  // namespace pdabc

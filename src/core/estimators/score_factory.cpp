#include "core/estimators/score_factory.h"

#include <cmath>

#include "core/data/completed_cells.h"
#include "core/data/levels.h"
#include "core/data/ranked_cells.h"
#include "core/score/gaussian_score.h"
#include "core/score/leak.h"
#include "core/score/table_score.h"

namespace pdabc {
namespace {

class TableFactory : public ScoreFactory {
 public:
  TableFactory(const Problem& problem, const Rows& pool, std::optional<double> iss,
               Runtime& runtime)
      : problem_(problem), pool_(pool), runtime_(runtime) {
    prior_.iss = iss;
  }

  OnRows scaled_by(const Rows& rows, bool clamp_targets) const override {
    const auto cuts = fixed_cuts(problem_.cells, rows, problem_.scoring.discretize, runtime_);
    return [this, cuts, clamp_targets](const Rows& part, std::size_t cache_bytes) {
      return std::make_unique<TableScore>(std::make_shared<BitPlanes>(fixed_levels(
                                              problem_.cells, part, cuts, clamp_targets, runtime_)),
                                          prior_, problem_.rules, cache_bytes, runtime_);
    };
  }

  OnSubsample for_subsamples(std::size_t count, std::size_t /*n_links*/,
                             const Random& random) const override {
    const auto ranked = std::make_shared<RankedCells>(
        problem_.cells, pool_, problem_.scoring.discretize.levels, count, random, runtime_);
    return [this, ranked](std::size_t index, const Rows& places) {
      auto planes = std::make_shared<BitPlanes>(ranked->subsample(index, places, runtime_));
      ArcRules rules = problem_.rules;
      // A prior of about one parent for each marker, so a wider panel brings no more chance links.
      const double sparsity = std::log(static_cast<double>(planes->n_nodes()));
      rules.cost.add_to_all(sparsity);
      charge_for_leaks(*planes, problem_.scoring.blurred, prior_, runtime_, rules);
      return std::make_unique<TableScore>(std::move(planes), prior_, std::move(rules),
                                          kCacheBytes / runtime_.threads(), runtime_);
    };
  }

  bool counts_cells() const override { return true; }

 private:
  const Problem& problem_;
  const Rows& pool_;
  Runtime& runtime_;
  TablePrior prior_;
};

class GaussianFactory : public ScoreFactory {
 public:
  GaussianFactory(const Problem& problem, const Rows& pool, const Random& random, Runtime& runtime)
      : problem_(problem),
        pool_(pool),
        runtime_(runtime),
        completed_(problem.cells, pool, random, runtime) {}

  OnRows scaled_by(const Rows& /*rows*/, bool /*clamp_targets*/) const override {
    return [this](const Rows& part, std::size_t /*cache_bytes*/) {
      return score(part, problem_.scoring.penalty);
    };
  }

  // Half the cells hold half the evidence, so a subsample pays half the price for an arc. In a wide
  // panel it pays what keeps chance links to a few for each thousand links, or thousand runs if
  // there are none.
  OnSubsample for_subsamples(std::size_t /*count*/, std::size_t n_links,
                             const Random& /*random*/) const override {
    const double by_chance = std::log(static_cast<double>(problem_.cells.markers.size())) + 1.0 -
                             0.5 * std::log1p(static_cast<double>(n_links));
    return [this, by_chance](std::size_t /*index*/, Rows rows) {
      for (Row& place : rows) place = pool_[place];
      const double bic = 0.5 * std::log(static_cast<double>(rows.size() + 2));
      return score(rows, std::max(kSubsampleShare * problem_.scoring.penalty, by_chance / bic));
    };
  }

  bool counts_cells() const override { return false; }

 private:
  std::unique_ptr<Score> score(const Rows& rows, double penalty) const {
    ArcRules rules = problem_.rules;
    const double arc_penalty = 0.5 * penalty * std::log(static_cast<double>(rows.size() + 1));
    charge_for_gaps(completed_.overlaps(), arc_penalty, rules.cost);
    Moments moments = compute_moments(completed_.cells(), rows, runtime_, rules.candidates);
    return std::make_unique<GaussianScore>(std::move(moments), penalty, std::move(rules));
  }

  const Problem& problem_;
  const Rows& pool_;
  Runtime& runtime_;
  CompletedCells completed_;
};

}  // namespace

std::unique_ptr<ScoreFactory> make_score_factory(const Problem& problem, const Rows& pool,
                                                 const Random& random, Runtime& runtime) {
  switch (problem.scoring.kind) {
    case ScoreKind::kK2:
      return std::make_unique<TableFactory>(problem, pool, std::nullopt, runtime);
    case ScoreKind::kBdeu:
      return std::make_unique<TableFactory>(problem, pool, problem.scoring.iss, runtime);
    default:
      return std::make_unique<GaussianFactory>(problem, pool, random, runtime);
  }
}

}  // namespace pdabc

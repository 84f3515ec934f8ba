#include "core/subnetworks/selection.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "core/subnetworks/agreement.h"
#include "core/subnetworks/arrangement.h"
#include "core/subnetworks/refinement.h"

namespace pdabc::subnetworks {
namespace {

constexpr double kHalf = 0.5;

// Sets in the order of their arrival, indexed by gene.
class KeptSets {
 public:
  explicit KeptSets(double overlap) : overlap_(overlap) {}

  // The number of the first kept set that this one overlaps.
  std::optional<std::size_t> match(GeneSpan set) const {
    std::map<std::size_t, std::size_t> shared;
    for (const Gene gene : set) {
      const auto found = holders_.find(gene);
      if (found == holders_.end()) continue;
      for (const std::size_t kept : found->second) ++shared[kept];
    }
    for (const auto& [kept, count] : shared) {
      const auto smaller = static_cast<double>(std::min(set.size(), sizes_[kept]));
      if (static_cast<double>(count) / smaller >= overlap_) return kept;
    }
    return std::nullopt;
  }

  std::size_t add(const Genes& set) {
    for (const Gene gene : set) holders_[gene].push_back(sizes_.size());
    sizes_.push_back(set.size());
    return sizes_.size() - 1;
  }

 private:
  double overlap_;
  std::vector<std::size_t> sizes_;
  std::unordered_map<Gene, std::vector<std::size_t>> holders_;
};

// The rotation test covers the neighbourhoods alone, since a sweep's sets depend on the data. So a
// swept set is given the agreement of the best neighbourhood that overlaps it by half.
double borrowed_agreement(const Study& study, const Courses& courses, const Genes& genes) {
  KeptSets swept(kHalf);
  swept.add(genes);
  double best = 0.0;
  for (const Gene seed : genes) {
    study.neighbourhoods.follow(
        seed, [](Gene) {},
        [&](GeneSpan set) {
          if (swept.match(set)) best = std::max(best, agreement(courses, set));
        });
  }
  return best;
}

std::vector<Hit> high_scorers(const Samples& samples, double bar, const Runtime& runtime) {
  const std::unique_ptr<Arrangement> observed = new_arrangement(samples);
  observed->as_observed();
  std::vector<Hit> hits;
  Findings findings{runtime, bar, &hits};
  observed->scan(in_order(samples.study.network.n_genes()), findings);
  std::stable_sort(hits.begin(), hits.end(),
                   [](const Hit& a, const Hit& b) { return a.score > b.score; });
  return hits;
}

}  // namespace

std::vector<Subnetwork> select_subnetworks(const Study& study, const std::optional<Sweep>& sweep,
                                           const CellType& type, const Thresholds& thresholds,
                                           const SelectionRules& rules, Runtime& runtime) {
  const Samples samples(study, sweep, type, runtime);
  const Courses& courses = samples.courses;
  const Refiner refiner(courses, courses.contrast(study.groups), study.network);

  // Refinement can move a set onto a better one, so overlap is judged before it and after.
  struct Kept {
    KeptSets tested;
    KeptSets reported;
  };
  const KeptSets none(rules.overlap);
  std::map<std::pair<std::size_t, std::size_t>, Kept> by_word;
  KeptSets modules = none;
  std::vector<Subnetwork> selected;
  for (Hit& hit : high_scorers(samples, thresholds.score, runtime)) {
    if (selected.size() == rules.most) break;
    runtime.checkpoint();
    Subnetwork set{std::move(hit), {}, 0.0, 0};
    const Genes& tested = set.tested.genes;
    Kept& kept =
        by_word.try_emplace({set.tested.group, set.tested.code}, Kept{none, none}).first->second;
    if (kept.tested.match(span(tested))) continue;
    if (!study.compares_groups()) {
      set.agreement = study.sweep ? borrowed_agreement(study, courses, tested)
                                  : agreement(courses, span(tested));
      if (set.agreement <= thresholds.agreement) continue;
    }
    kept.tested.add(tested);

    set.genes = tested;
    if (rules.refine) {
      Genes refined = refiner.refine(tested, study.max_size());
      KeptSets origin(kHalf);
      origin.add(tested);
      if (refined.size() >= study.min_size() && origin.match(span(refined))) {
        set.genes = std::move(refined);
      }
    }
    if (kept.reported.match(span(set.genes))) continue;
    kept.reported.add(set.genes);
    const std::optional<std::size_t> known = modules.match(span(set.genes));
    set.module = known ? *known : modules.add(set.genes);
    selected.push_back(std::move(set));
  }
  if (!study.counts_words) {
    WordArrangement words(samples);
    words.as_observed();
    for (Subnetwork& set : selected) words.name(set.tested);
  }
  return selected;
}

}  // namespace pdabc::subnetworks

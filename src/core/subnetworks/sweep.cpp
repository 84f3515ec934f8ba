#include "core/subnetworks/sweep.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "core/subnetworks/shap.h"

namespace pdabc::subnetworks {
namespace {

constexpr std::size_t kWidth = RandomWalk::kWidth;
static_assert(kWidth == Evidence::kBlock);

constexpr std::array<std::size_t, 6> kPercentiles{99, 95, 90, 80, 70, 50};
constexpr std::size_t kLevels = kPercentiles.size();
// Edges in symmetric positions score the same but for rounding, and pass a cut together.
constexpr float kCutTieFactor = 1 - 1e-5F;

// Sorts edges into the levels at which they first pass a percentile of the positive scores.
class EdgeLevels {
 public:
  explicit EdgeLevels(const std::vector<Interactome::Edge>& edges)
      : edges_(edges), scores_(edges.size()), passing_(edges.size() + 1) {}

  void sort(const std::vector<float>& heat) {
    for (std::size_t edge = 0; edge < edges_.size(); ++edge) {
      scores_[edge] = heat[edges_[edge].first] * heat[edges_[edge].second];
    }
    for (auto& level : levels_) level.clear();
    std::array<float, kLevels> cuts{};
    if (!find_cuts(cuts)) return;
    std::size_t n_passing = 0;
    for (std::size_t edge = 0; edge < edges_.size(); ++edge) {
      passing_[n_passing] = edge;
      n_passing += scores_[edge] >= cuts.back() ? 1 : 0;
    }
    for (std::size_t i = 0; i < n_passing; ++i) {
      std::size_t level = 0;
      for (const float cut : cuts) level += scores_[passing_[i]] < cut ? 1 : 0;
      levels_[level].push_back(edges_[passing_[i]]);
    }
  }

  const auto& levels() const { return levels_; }

 private:
  // Positive floats sort as their bits do, so a histogram of the leading bits leaves only one
  // bucket to search for each cut. Bucket 0 holds the scores that are not positive.
  static constexpr std::uint32_t kDroppedBits = 19;
  static constexpr std::size_t kBuckets = std::size_t{1} << (31 - kDroppedBits);

  static std::size_t bucket(float score) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &score, sizeof bits);
    return bits >> kDroppedBits;
  }

  // Passing a type 7 quantile is the same as reaching the order statistic just above it.
  bool find_cuts(std::array<float, kLevels>& cuts) {
    std::array<std::uint32_t, kBuckets> sizes{};
    for (const float score : scores_) ++sizes[bucket(score)];
    const std::size_t n_positive = scores_.size() - sizes[0];
    if (n_positive == 0) return false;

    std::array<std::uint8_t, kBuckets> wanted{};
    std::array<std::size_t, kLevels> places{};
    std::size_t current = kBuckets;
    std::size_t below = n_positive;
    std::size_t n_wanted = 0;
    for (std::size_t level = 0; level < kLevels; ++level) {
      const std::size_t rank = blocks_of((n_positive - 1) * kPercentiles[level], 100);
      while (below > rank) below -= sizes[--current];
      if (wanted[current] == 0) n_wanted += sizes[current];
      wanted[current] = 1;
      places[level] = n_wanted - 1 - (rank - below);
    }
    near_cuts_.resize(n_wanted + 1);
    auto end = near_cuts_.begin();
    for (const float score : scores_) {
      *end = score;
      end += wanted[bucket(score)];
    }
    auto begin = near_cuts_.begin();
    for (std::size_t level = 0; level < kLevels; ++level) {
      const auto place = near_cuts_.begin() + static_cast<std::ptrdiff_t>(places[level]);
      std::nth_element(begin, place, end, std::greater<>());
      cuts[level] = kCutTieFactor * *place;
      begin = place;
    }
    return true;
  }

  const std::vector<Interactome::Edge>& edges_;
  std::vector<float> scores_;
  std::vector<float> near_cuts_;
  std::vector<std::size_t> passing_;
  std::array<std::vector<Interactome::Edge>, kLevels> levels_;
};

// Connected components as edges arrive. Each gene knows its component's leader, and the members
// of a component form a ring.
class Components {
 public:
  explicit Components(std::size_t n_genes)
      : leader_(in_order(n_genes)), next_(leader_), size_(n_genes, 1) {}

  // The leaders of the components that these edges enlarge.
  Genes join(const std::vector<Interactome::Edge>& edges) {
    Genes grown;
    for (const auto& [from, to] : edges) {
      Gene large = leader_[from];
      Gene small = leader_[to];
      if (large == small) continue;
      if (size_[large] < size_[small]) std::swap(large, small);
      visit(small, [&](Gene gene) { leader_[gene] = large; });
      std::swap(next_[large], next_[small]);
      size_[large] += size_[small];
      grown.push_back(large);
    }
    std::vector<bool> listed(leader_.size());
    Genes leaders;
    for (const Gene gene : grown) {
      if (leader_[gene] == gene && !listed[gene]) leaders.push_back(gene);
      listed[gene] = true;
    }
    return leaders;
  }

  std::size_t size(Gene leader) const { return size_[leader]; }

  template <typename Visitor>
  void visit(Gene leader, const Visitor& visitor) const {
    visitor(leader);
    for (Gene gene = next_[leader]; gene != leader; gene = next_[gene]) visitor(gene);
  }

 private:
  Genes leader_;
  Genes next_;
  std::vector<std::uint32_t> size_;
};

}  // namespace

std::vector<float> Sweep::gene_scores(const Evidence& evidence, const Genes& rows,
                                      std::size_t block) const {
  const std::size_t n_genes = rows.size();
  std::vector<float> scores(n_genes * kWidth);
  for (std::size_t gene = 0; gene < n_genes; ++gene) {
    std::copy_n(evidence.row(block, rows[gene]), kWidth, &scores[gene * kWidth]);
  }
  if (score_ == GeneScore::kCount) return scores;

  std::vector<float> holders(n_genes);
  std::vector<float> series(n_genes);
  for (std::size_t gene = 0; gene < n_genes; ++gene) series[gene] = evidence.measured()[rows[gene]];
  for (std::size_t i = 0; i < kWidth; ++i) {
    for (std::size_t gene = 0; gene < n_genes; ++gene) holders[gene] = scores[gene * kWidth + i];
    const std::vector<double> shap = shap_scores(holders, series);
    for (std::size_t gene = 0; gene < n_genes; ++gene) {
      scores[gene * kWidth + i] = static_cast<float>(shap[gene]);
    }
  }
  return scores;
}

void Sweep::scan(const Evidence& evidence, const Genes& rows, Findings& findings) const {
  const std::size_t n_genes = rows.size();
  EdgeLevels edges(network_.edges());
  std::vector<float> diffused;
  std::vector<float> heat(n_genes);
  for (std::size_t word = 0; word < evidence.n_words(); ++word) {
    findings.runtime.checkpoint();
    if (word % kWidth == 0) diffused = walk_.diffuse(gene_scores(evidence, rows, word / kWidth));
    for (std::size_t gene = 0; gene < n_genes; ++gene) {
      const float value = diffused[gene * kWidth + word % kWidth] * walk_.strength(gene);
      heat[gene] = value > 0 ? value : 0.0F;
    }
    edges.sort(heat);
    Components components(n_genes);
    for (const auto& level : edges.levels()) {
      for (const Gene leader : components.join(level)) {
        if (components.size(leader) < min_size_ || components.size(leader) > max_size_) continue;
        Tally sum;
        components.visit(leader, [&](Gene gene) { sum += evidence.tally(word, rows[gene]); });
        findings.offer(sum.score(), evidence.code(word), sum, [&] {
          Genes members;
          components.visit(leader, [&](Gene gene) { members.push_back(gene); });
          return members;
        });
      }
    }
  }
}

}  // namespace pdabc::subnetworks

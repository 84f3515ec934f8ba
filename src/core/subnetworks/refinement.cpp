#include "core/subnetworks/refinement.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "core/stats/eigen_index.h"

namespace pdabc::subnetworks {
namespace {

constexpr std::size_t kMostRounds = 5;

// A set has many loose neighbours, and one of them is apt to resemble it by chance. So a gene with
// most of its links elsewhere counts for less.
void discount_loose_genes(const Interactome& network, const Genes& set,
                          std::vector<float>& amplitude) {
  constexpr float kDiscount = 0.75F;
  std::vector<std::size_t> inside(amplitude.size());
  for (const Gene member : set) {
    for (const Gene other : network.neighbours(member)) ++inside[other];
  }
  for (std::size_t gene = 0; gene < amplitude.size(); ++gene) {
    if (2 * inside[gene] <= network.neighbours(gene).size()) amplitude[gene] *= kDiscount;
  }
}

// The largest connected piece that is left of a set without its bystanders.
Genes largest_piece(const Interactome& network, const Genes& set,
                    const std::vector<float>& amplitude, float least) {
  std::vector<float> unplaced(amplitude.size());
  for (const Gene gene : set) unplaced[gene] = amplitude[gene];
  Genes largest;
  for (const Gene seed : set) {
    if (unplaced[seed] < least) continue;
    Genes piece = grow_connected(network, seed, unplaced, least, set.size());
    for (const Gene gene : piece) unplaced[gene] = 0.0F;
    if (piece.size() > largest.size()) largest = std::move(piece);
  }
  return largest;
}

// Adds adjacent followers, the best linked first. One that has under a quarter of its following
// neighbours in the set belongs to another module with the same course, and stays out.
void recruit(const Interactome& network, Genes& set, const std::vector<float>& amplitude,
             float least, std::size_t size) {
  const auto follows = [&](Gene gene) { return amplitude[gene] >= least; };
  std::map<Gene, std::ptrdiff_t> links;
  for (std::size_t counted = 0; set.size() < size;) {
    for (; counted < set.size(); ++counted) {
      for (const Gene other : network.neighbours(set[counted])) {
        if (follows(other)) ++links[other];
      }
    }
    for (const Gene member : set) links.erase(member);
    std::tuple<std::ptrdiff_t, float, Gene> best{};
    for (const auto& [gene, inside] : links) {
      const std::tuple candidate{inside, amplitude[gene], gene};
      const GeneSpan others = network.neighbours(gene);
      if (candidate > best && 4 * inside >= std::count_if(others.begin(), others.end(), follows)) {
        best = candidate;
      }
    }
    if (std::get<0>(best) == 0) break;
    set.push_back(std::get<Gene>(best));
  }
}

}  // namespace

Refiner::Refiner(const Courses& courses, const std::vector<float>& contrast,
                 const Interactome& network)
    : network_(network), profiles_(courses.n_times(), courses.n_genes()) {
  const auto weights = Eigen::VectorXf::Map(contrast.data(), eigen_index(contrast.size()));
  for (Gene gene = 0; gene < courses.n_genes(); ++gene) {
    profiles_.col(gene) = Eigen::MatrixXf::Map(courses.of(gene), profiles_.rows(), weights.size())
                              .lazyProduct(weights);
  }
}

// Each gene's product with the mean profile of the set's other members.
std::vector<float> Refiner::amplitudes(const Genes& set) const {
  Eigen::VectorXf sum = Eigen::VectorXf::Zero(profiles_.rows());
  for (const Gene gene : set) sum += profiles_.col(gene);
  const auto size = static_cast<float>(set.size());
  std::vector<float> result(network_.n_genes());
  for (Gene gene = 0; gene < result.size(); ++gene)
    result[gene] = profiles_.col(gene).dot(sum) / size;
  for (const Gene gene : set) {
    result[gene] = (result[gene] * size - profiles_.col(gene).squaredNorm()) / (size - 1);
  }
  return result;
}

Genes Refiner::refine(Genes set, std::size_t size) const {
  for (std::size_t round = 0; round < kMostRounds && set.size() > 1; ++round) {
    std::vector<float> amplitude = amplitudes(set);
    // Weighting members by their own amplitude keeps bystanders from lowering the typical one.
    float sum = 0.0F;
    float squares = 0.0F;
    for (const Gene gene : set) {
      const float positive = std::max(amplitude[gene], 0.0F);
      sum += positive;
      squares += positive * positive;
    }
    if (squares <= 0) return {};
    const float least = squares / sum / 2;

    discount_loose_genes(network_, set, amplitude);
    Genes redrawn = largest_piece(network_, set, amplitude, least);
    recruit(network_, redrawn, amplitude, least, size);
    const bool settled =
        std::is_permutation(set.begin(), set.end(), redrawn.begin(), redrawn.end());
    set = std::move(redrawn);
    if (settled) break;
  }
  return set;
}

}  // namespace pdabc::subnetworks

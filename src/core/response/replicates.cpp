#include "core/response/replicates.h"

#include "core/stats/eigen_index.h"

namespace pdabc {
namespace {

// The index of `key` in order of first appearance.
template <typename Key>
std::uint32_t intern_key(std::map<Key, std::uint32_t>& indices, const Key& key) {
  return indices.try_emplace(key, static_cast<std::uint32_t>(indices.size())).first->second;
}

}  // namespace

ReplicateDesign::ReplicateDesign(const SampleStatistics& statistics) : statistics_(statistics) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> replicate_indices;
  for (std::uint32_t sample = 0; sample < statistics.condition.size(); ++sample) {
    const std::uint32_t treatment =
        intern_key(treatment_indices, {statistics.condition[sample], statistics.context[sample]});
    replicates_.push_back(intern_key(replicate_indices, {treatment, statistics.replicate[sample]}));
    if (replicates_.back() < treatments.size()) continue;
    treatments.push_back(treatment);
    first_samples.push_back(sample);
  }
}

ReplicateMeans ReplicateDesign::compute_means(Eigen::Index marker) const {
  const TwoWayModel model(replicates_, statistics_.stratum, statistics_.counts.col(marker));
  const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(eigen_index(treatments.size()));
  ReplicateMeans result{model.fit(statistics_.means.col(marker)).first_effects, zeros, zeros, {}};
  for (std::uint32_t sample = 0; sample < replicates_.size(); ++sample) {
    const double count = statistics_.counts(sample, marker);
    result.counts(replicates_[sample]) += count;
    result.sampling_variances(replicates_[sample]) += count * statistics_.variances(sample, marker);
  }
  result.sampling_variances.array() /= result.counts.array().square().max(1.0);
  std::map<std::uint32_t, std::uint32_t> block_indices;
  for (std::uint32_t replicate = 0; replicate < treatments.size(); ++replicate)
    result.blocks.push_back(intern_key(block_indices, model.get_component(replicate)));
  return result;
}

}  // namespace pdabc

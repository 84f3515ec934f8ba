#pragma once

#include <Eigen/Core>
#include <cmath>

namespace pdabc {

// The mean of the values that are not NaN in each group, or 0 if it has none, and their number.
struct GroupMeans {
  template <typename Group>
  GroupMeans(const Eigen::Ref<const Eigen::VectorXd>& values, const Group* groups,
             Eigen::Index n_groups)
      : means(Eigen::VectorXd::Zero(n_groups)), counts(means) {
    // A group's places mostly come in runs, whose sums can stay in registers.
    for (Eigen::Index place = 0; place < values.size();) {
      const Group group = groups[place];
      double sum = means(group);
      double count = counts(group);
      for (; place < values.size() && groups[place] == group; ++place) {
        if (std::isnan(values(place))) continue;
        sum += values(place);
        count += 1.0;
      }
      means(group) = sum;
      counts(group) = count;
    }
    means.array() /= counts.array().max(1.0);
  }

  Eigen::VectorXd means;
  Eigen::VectorXd counts;
};

}  // namespace pdabc

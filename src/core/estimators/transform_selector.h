#pragma once

#include <optional>

#include "core/data/preprocessing.h"

namespace pdabc {

struct TransformFit {
  Scale scale;
  // How much better linear regressions predict the markers from each other on this scale than on
  // that of ranks, in log likelihood for each cell and marker.
  double log_likelihood_gain;
  // Most markers follow from the others so closely that there can be no noise to speak of.
  bool is_near_deterministic;
};

class TransformSelector {
 public:
  TransformSelector(const Cells& cells, const Rows& rows, Runtime& runtime);

  TransformFit fit(Scale scale) const;
  // Ranks, which every transform shares, unless their rounding error would hide the edges of a
  // nearly deterministic system.
  Scale select_scale() const;

 private:
  double get_gain_threshold() const;
  PreprocessedData preprocess(Scale scale) const;

  Cells cells_;
  Rows rows_;
  Runtime& runtime_;
  bool is_positive_;
  std::optional<PreprocessedData> on_ranks_;
};

PreprocessedData preprocess_on_best_scale(const Cells& cells, const Rows& rows, Runtime& runtime);

}  // namespace pdabc

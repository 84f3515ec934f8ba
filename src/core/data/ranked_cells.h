#pragma once

#include <cstdint>
#include <vector>

#include "core/data/bit_planes.h"
#include "core/data/cells.h"

namespace pdabc {

// Measurements as ranks from which nuisance is gone, so that no monotone transform of the data
// changes anything.
//
// A cell is placed among the control cells of its own stratum and bin of covariates, with ties
// broken at random. Where its condition's shift is nuisance, it is placed among the cells of that
// condition instead. Every marker then has one distribution wherever only nuisance acts, which
// therefore cannot link two markers.
class RankedCells {
 public:
  RankedCells(const Cells& cells, Rows rows, std::size_t levels, std::size_t n_subsamples,
              const Random& random, Runtime& runtime);

  // The cells at `places` in the rows, with each marker cut at this subsample's own quantiles.
  BitPlanes subsample(std::size_t index, const Rows& places, Runtime& runtime) const;

 private:
  using Bin = std::uint16_t;

  struct Ranks {
    std::vector<Bin> in_condition;
    std::vector<Bin> in_control;
  };

  double dial(std::size_t which, std::size_t subsample) const {
    return dials_[which * n_subsamples_ + subsample];
  }

  const Cells& cells_;
  Rows rows_;
  std::size_t levels_;
  std::size_t n_subsamples_;
  std::vector<Ranks> markers_;
  // What each subsample sets its own way, from -0.5 to 0.5: which shifts count, and every cut.
  std::vector<double> dials_;
};

}  // namespace pdabc

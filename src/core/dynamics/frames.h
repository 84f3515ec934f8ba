#pragma once

#include "core/dynamics/matrix.h"
#include "core/runtime/random.h"

// Frames are the columns of a voxel-by-frame matrix. NaN is a voxel without a reading.
namespace pdabc::dynamics {

struct FrameSums {
  Vector voxels;  // each voxel's share of its frame, added over frames
  Vector gaps;    // in how many frames that hold anything the voxel is NaN
  Vector totals;  // each frame's total: zero if it is empty, and NaN if it cannot be normalised
};

FrameSums sum_frames(const MatrixIn& frames);

// Region by frame. Regions count from 1, and 0 is no region.
Matrix sum_regions(const MatrixIn& frames, const IndicesIn& regions, Index count);

// Draws the frames numbered `numbers`, each of total 1: a voxel is its region's level times one of
// the 4096 equally likely factors in `noise`.
void draw_frames(const MatrixIn& levels, const IndicesIn& regions, const IndicesIn& numbers,
                 const VectorIn& noise, const Random& random, MatrixOut frames);

}  // namespace pdabc::dynamics

#pragma once

#include "core/dynamics/matrix.h"

namespace pdabc::dynamics {

// Single cells in rows, with other cells at each time.
struct Snapshots {
  MatrixIn values;
  IndicesIn frames;   // Each cell's series and time, from 0, in the order of series and time.
  IndicesIn samples;  // Each cell's sample, from 0. No sample spans two frames.
  IndicesIn series;   // Each frame's series.
};

struct SnapshotLinks {
  Matrix means;      // Frame by node: the mean normal score.
  Matrix variances;  // The sampling variances of `means`.
  // The rest are node by node.
  Matrix partial;  // The partial correlation of normal scores within samples.
  // The area that the mean courses of two nodes enclose in their plane, per series and in units of
  // their spreads over time. It is positive if the row's node moves first and the other follows in
  // the same sense.
  Matrix lead;
  Matrix lead_error;  // Its standard error from cells or from series.
};

SnapshotLinks link_snapshots(const Snapshots& cells, Runtime& runtime);

}  // namespace pdabc::dynamics

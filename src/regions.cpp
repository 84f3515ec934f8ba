#include <algorithm>

#include "core/dynamics/frames.h"
#include "core/dynamics/kmeans.h"
#include "job.h"
#include "r_values.h"

namespace dynamics = pdabc::dynamics;
using pdabc::to_r;
using pdabc::view;
using Rcpp::Named;

// Some frames, counted from 1, of an integer or double array of any shape. R's own indexing would
// need a copy of the array as a matrix, or an index as long as the result.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_copy_frames(SEXP maps, int size, const Rcpp::IntegerVector& numbers) {
  Rcpp::NumericMatrix frames = Rcpp::no_init(size, static_cast<int>(numbers.size()));
  double* out = frames.begin();
  for (const R_xlen_t number : numbers) {
    const R_xlen_t first = (number - 1) * size;
    if (TYPEOF(maps) == REALSXP) {
      out = std::copy_n(REAL_RO(maps) + first, size, out);
    } else {
      const int* values = INTEGER_RO(maps) + first;
      out = std::transform(values, values + size, out,
                           [](int value) { return value == NA_INTEGER ? NA_REAL : value; });
    }
  }
  return frames;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sum_frames(const Rcpp::NumericMatrix& frames) {
  const dynamics::FrameSums sums = dynamics::sum_frames(view(frames));
  return Rcpp::List::create(Named("voxels") = to_r(sums.voxels), Named("gaps") = to_r(sums.gaps),
                            Named("totals") = to_r(sums.totals));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_sum_regions(const Rcpp::NumericMatrix& frames,
                                    const Rcpp::IntegerVector& regions, int count) {
  return to_r(dynamics::sum_regions(view(frames), view(regions), count));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_draw_frames(const Rcpp::NumericMatrix& levels,
                                    const Rcpp::IntegerVector& regions,
                                    const Rcpp::IntegerVector& numbers,
                                    const Rcpp::NumericVector& noise, int seed) {
  Rcpp::NumericMatrix frames = Rcpp::no_init(static_cast<int>(regions.size()), levels.ncol());
  dynamics::draw_frames(view(levels), view(regions), view(numbers), view(noise),
                        pdabc::seeded(seed), {frames.begin(), frames.nrow(), frames.ncol()});
  return frames;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sweep_kmeans(const Rcpp::NumericMatrix& points, const Rcpp::IntegerVector& counts,
                            int starts, int seed, const Rcpp::List& job) {
  const auto sweep = pdabc::job_result(job, [&, x = view(points), k = view(counts)](auto& runtime) {
    return dynamics::sweep_kmeans(x, k, starts, pdabc::seeded(seed), runtime);
  });
  return Rcpp::List::create(Named("clusters") = to_r(sweep.clusters),
                            Named("within") = to_r(sweep.within), Named("total") = sweep.total);
}

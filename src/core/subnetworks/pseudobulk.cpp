#include "core/subnetworks/pseudobulk.h"

#include <stdexcept>

namespace pdabc::subnetworks {

void sum_cells(const SparseCells& cells, const std::vector<std::vector<std::size_t>>& samples,
               double* sums, Runtime& runtime) {
  runtime.plan(samples.size());
  runtime.parallel_for(samples.size(), [&](std::size_t sample, std::size_t) {
    double* column = sums + sample * cells.n_genes;
    for (const std::size_t cell : samples[sample]) {
      runtime.checkpoint();
      for (int at = cells.starts[cell]; at < cells.starts[cell + 1]; ++at) {
        const auto gene = static_cast<std::size_t>(cells.genes[at]);
        if (gene >= cells.n_genes) throw std::invalid_argument("The sparse matrix is damaged.");
        column[gene] += cells.values[at];
      }
    }
    runtime.advance();
  });
}

}  // namespace pdabc::subnetworks

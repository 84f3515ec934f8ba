#include "core/subnetworks/nulls.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "core/subnetworks/agreement.h"

namespace pdabc::subnetworks {
namespace {

enum Stream : std::uint8_t { kGenes, kSamples, kPatients };

Genes shuffle_within(const std::vector<Genes>& strata, std::size_t n_genes, Random random) {
  Genes rows(n_genes);
  for (const Genes& stratum : strata) {
    Genes shuffled = stratum;
    random.shuffle(shuffled);
    for (std::size_t i = 0; i < stratum.size(); ++i) rows[stratum[i]] = shuffled[i];
  }
  return rows;
}

}  // namespace

std::vector<Maxima> null_maxima(const Study& study, std::size_t n_permutations,
                                const Random& random, Runtime& runtime) {
  const std::optional<Sweep> sweep = study.new_sweep(runtime);
  const Genes unshuffled = in_order(study.network.n_genes());
  std::vector<Maxima> results;
  runtime.plan(n_permutations * study.cell_types.size());
  for (const CellType& type : study.cell_types) {
    const Samples samples(study, sweep, type, runtime);
    const std::unique_ptr<Arrangement> observed = new_arrangement(samples);
    observed->as_observed();
    Maxima maxima;
    maxima.genes.assign(n_permutations + 1, observed->highest(unshuffled, runtime));
    maxima.samples = maxima.genes;
    maxima.steps.resize(n_permutations);
    // A sweep's candidates change from draw to draw, so none can be left out.
    std::optional<StepDown> step_down;
    if (!study.sweep) step_down.emplace(*observed, unshuffled.size(), runtime);

    const Random gene_streams = random.stream(kGenes).stream(results.size());
    std::vector<std::unique_ptr<Arrangement>> scratch(runtime.threads());
    runtime.parallel_for(n_permutations, [&](std::size_t draw, std::size_t worker) {
      const Genes rows = shuffle_within(type.strata, unshuffled.size(), gene_streams.stream(draw));
      maxima.genes[draw + 1] = observed->highest(rows, runtime);
      if (!scratch[worker]) scratch[worker] = new_arrangement(samples);
      scratch[worker]->shuffle(random.stream(kSamples).stream(draw));
      std::vector<NullStep>& steps = maxima.steps[draw];
      steps = step_down
                  ? step_down->steps(*scratch[worker])
                  : std::vector<NullStep>{{0.0, scratch[worker]->highest(unshuffled, runtime)}};
      double highest = 0.0;
      for (const NullStep& step : steps) highest = std::max(highest, step.drawn);
      maxima.samples[draw + 1] = highest;
      runtime.advance();
    });
    if (!study.compares_groups()) {
      maxima.patients = highest_agreements(samples.courses, study.neighbourhoods, n_permutations,
                                           random.stream(kPatients), runtime);
    }
    results.push_back(std::move(maxima));
  }
  return results;
}

}  // namespace pdabc::subnetworks

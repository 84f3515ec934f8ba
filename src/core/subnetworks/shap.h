#pragma once

#include <vector>

namespace pdabc::subnetworks {

// Grows a Gini tree of depth 20 that predicts from a series' gene whether it holds a word. Returns
// each gene's positive TreeSHAP value, averaged over all series. Per gene, `holders` of its
// `series` hold the word.
std::vector<double> shap_scores(const std::vector<float>& holders,
                                const std::vector<float>& series);

}  // namespace pdabc::subnetworks

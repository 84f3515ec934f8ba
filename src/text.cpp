#include <Rcpp.h>

#include <algorithm>
#include <string_view>
#include <vector>

// The positions of the strings that may need cleaning: all but those of printable ASCII with no
// quote and no space at either end. Regular expressions take as long as reading a million barcodes.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_irregular_text(const Rcpp::CharacterVector& strings) {
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"'; };
  std::vector<double> positions;
  for (R_xlen_t i = 0; i < strings.size(); ++i) {
    const std::string_view text(CHAR(STRING_ELT(strings, i)));
    if (text.empty() || text.front() == ' ' || text.back() == ' ' ||
        !std::all_of(text.begin(), text.end(), is_plain)) {
      positions.push_back(static_cast<double>(i + 1));
    }
  }
  return positions;
}

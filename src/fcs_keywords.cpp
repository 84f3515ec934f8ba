// The TEXT segment of an FCS file.
#include <Rcpp/Lighter>
#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace {

// R's strings hold no zero byte, which some writers pad with.
std::string trimmed(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](char letter) { return letter == 0 || letter == 1; }, ' ');
  constexpr std::string_view kSpaces = " \t\r\n";
  text.erase(text.find_last_not_of(kSpaces) + 1);
  return text.erase(0, text.find_first_not_of(kSpaces));
}

std::string in_capitals(std::string text) {
  for (char& letter : text) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return text;
}

}  // namespace

// Keywords in capitals and their values in turn, without those that have no value. They are marked
// as UTF-8, but not checked. The first byte is the delimiter. Doubled within a value it stands for
// itself. Doubled after a keyword it is an empty value, which the standard forbids and CellQuest
// writes.
// [[Rcpp::export(rng = false)]]
Rcpp::CharacterVector cpp_split_keywords(const Rcpp::RawVector& bytes) {
  const std::string text(bytes.begin(), bytes.end());
  const char delimiter = text[0];
  std::vector<std::string> parts;
  std::size_t at = 0;
  while ((at = text.find_first_not_of(delimiter, at)) < text.size()) {
    const std::size_t end = text.find(delimiter, at);
    if (end == std::string::npos) break;
    const std::string keyword = text.substr(at, end - at);
    std::string value;
    for (at = end + 1; at < text.size(); ++at) {
      if (text[at] == delimiter) {
        if (value.empty() || at + 1 == text.size() || text[at + 1] != delimiter) break;
        ++at;
      }
      value += text[at];
    }
    value = trimmed(value);
    if (!value.empty()) parts.insert(parts.end(), {in_capitals(trimmed(keyword)), value});
  }
  Rcpp::CharacterVector result(parts.size());
  R_xlen_t i = 0;
  for (const std::string& part : parts) {
    SET_STRING_ELT(result, i++, Rf_mkCharCE(part.c_str(), CE_UTF8));
  }
  return result;
}

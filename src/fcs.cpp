#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/fcs/events.h"
#include "job.h"
#include "r_values.h"

namespace {

std::vector<pdabc::fcs::Channel> as_channels(const Rcpp::List& table) {
  const Rcpp::LogicalVector is_float = table["is_float"];
  const Rcpp::NumericVector bytes = table["bytes"];
  const Rcpp::NumericVector bits = table["bits"];
  const Rcpp::NumericVector log_slope = table["log_slope"];
  const Rcpp::NumericVector divisor = table["divisor"];
  std::vector<pdabc::fcs::Channel> channels;
  channels.reserve(static_cast<std::size_t>(bytes.size()));
  for (R_xlen_t j = 0; j < bytes.size(); ++j) {
    channels.push_back({is_float[j] != 0, static_cast<std::size_t>(bytes[j]),
                        static_cast<std::size_t>(bits[j]), log_slope[j], divisor[j]});
  }
  return channels;
}

}  // namespace

// One numeric vector per channel. `file` comes from fcs_layout() in R, which has checked it.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_read_fcs_events(const Rcpp::List& file, const Rcpp::List& job) {
  const pdabc::fcs::Layout layout{Rcpp::as<std::string>(file["path"]),
                                  static_cast<std::uint64_t>(Rcpp::as<double>(file["offset"])),
                                  Rcpp::as<std::size_t>(file["n_events"]),
                                  Rcpp::as<bool>(file["big_endian"]),
                                  as_channels(file["channels"]),
                                  Rcpp::as<std::vector<std::size_t>>(file["compensated"]),
                                  Rcpp::as<std::vector<double>>(file["unmixing"])};
  Rcpp::List result(layout.channels.size());
  const auto columns = pdabc::allocate_columns<Rcpp::NumericVector>(result, layout.n_events);
  pdabc::run_job(
      job, [&](pdabc::Runtime& runtime) { pdabc::fcs::read_events(layout, columns, runtime); });
  return result;
}

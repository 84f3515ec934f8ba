#include "job.h"

#include <string>

#include "core/runtime/cpu.h"

void pdabc::run_job(const Rcpp::List& job, const std::function<void(Runtime&)>& work) {
  Runtime runtime(Rcpp::as<std::size_t>(job["threads"]));
  const Rcpp::Function report = job["report"];
  runtime.supervise([&] { work(runtime); },
                    [&](double share) {
                      Rcpp::checkUserInterrupt();
                      report(share);
                    });
}

// [[Rcpp::export(rng = false)]]
std::string cpp_kernel_name() { return pdabc::instruction_set_name(pdabc::instruction_set()); }

#include "core/runtime/cpu.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace pdabc {
namespace {

constexpr std::array<const char*, 4> kNames{"portable", "popcount", "avx2", "avx512"};

InstructionSet supported() {
#ifdef PDABC_AVX
  if (__builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    return InstructionSet::kAvx512;
  }
  if (__builtin_cpu_supports("avx2")) return InstructionSet::kAvx2;
#endif
#ifdef PDABC_X86
  if (__builtin_cpu_supports("popcnt")) return InstructionSet::kPopcount;
#endif
  return InstructionSet::kPortable;
}

}  // namespace

InstructionSet instruction_set() {
  const char* cap = std::getenv("PDABC_KERNEL");
  if (cap == nullptr || *cap == '\0') return supported();
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    if (std::string(cap) == kNames[i]) return std::min(supported(), static_cast<InstructionSet>(i));
  }
  throw std::invalid_argument("PDABC_KERNEL must be portable, popcount, avx2 or avx512.");
}

const char* instruction_set_name(InstructionSet set) {
  return kNames[static_cast<std::size_t>(set)];
}

}  // namespace pdabc

#pragma once

#include <cstdint>

// Vector kernels sit behind these guards and per-function target attributes. Windows gets no AVX
// kernels, because MinGW's GCC misaligns their stack spills.
#if defined(__x86_64__) && defined(__GNUC__)
#define PDABC_X86 1
#if !defined(_WIN32)
#define PDABC_AVX 1
#endif
#endif

namespace pdabc {

// Each includes those before it. kAvx512 means F, BW, VL and VPOPCNTDQ.
enum class InstructionSet : std::uint8_t { kPortable, kPopcount, kAvx2, kAvx512 };

// The best that this CPU has, capped by the environment variable PDABC_KERNEL ("portable",
// "popcount", "avx2" or "avx512"). Ask once per job, not in a loop.
InstructionSet instruction_set();

const char* instruction_set_name(InstructionSet set);

}  // namespace pdabc

// Written by tools/generate-build.R.
#include "../core/runtime/cpu.cpp"
#include "../core/runtime/runtime.cpp"

// Written by tools/generate-build.R.
#include "../core/fcs/events.cpp"

// Include before Highway: it disables the targets that would only add build time.
#pragma once

#include <hwy/detect_compiler_arch.h>

// Sizeless vectors can't be array elements, so Arm's SVE machines run the NEON code.
#ifndef HWY_DISABLED_TARGETS
#if HWY_ARCH_X86
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#else
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif
#endif

// Loops over arrays of vectors must be unrolled for the arrays to stay in registers.
#define UNMIX_UNROLL _Pragma("GCC unroll 16")

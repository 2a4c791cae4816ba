#pragma once

#include "matrices.h"

namespace unmix {

inline constexpr Index kSourceCount = 4;
inline constexpr Index kSampleCount = 5000;

/// Two sub-Gaussian and two super-Gaussian sources, mixed.
struct TestMixture {
  TestMixture() {
    Matrix sources = make_random_matrix(kSourceCount, kSampleCount, 1);
    sources.topRows(2) = sources.topRows(2).array().pow(5).matrix();
    mixing.diagonal().array() += 2;
    channels = multiply_reference(mixing, sources);
  }

  Matrix mixing = make_random_matrix(kSourceCount, kSourceCount, 2);
  Matrix channels;
};

}  // namespace unmix

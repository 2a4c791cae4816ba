// Separates a sine from a sawtooth through the installed headers and library.
#include <unmix/unmix.h>

#include <cmath>
#include <iostream>

int main() {
  constexpr unmix::Index n_samples = 2000;
  unmix::Matrix sources(n_samples, 2);
  for (unmix::Index sample = 0; sample < n_samples; ++sample) {
    const auto time = static_cast<double>(sample);
    sources.row(sample) << std::sin(0.1 * time), std::fmod(0.037 * time, 1.0);
  }
  const unmix::Matrix mixing{{1, 1}, {0.5, 2}};
  const unmix::Matrix data = sources * mixing.transpose();

  const auto layout = unmix::ArrayLayout::interleaved(unmix::ValueType::float64, n_samples, 2);
  const unmix::Result result = unmix::fit(*unmix::array_recording(data.data(), layout));

  // Each component should contain one source, with a gain below 0.1 for the other.
  const unmix::Matrix gains = (result.model.unmixing * mixing).cwiseAbs();
  const double leak = gains.rowwise().minCoeff().maxCoeff();
  std::cout << "unmix " << unmix::get_version() << ": leak " << leak << '\n';
  return result.summary.converged && leak < 0.1 ? 0 : 1;
}

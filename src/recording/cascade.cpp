#include "recording/cascade.h"

#include <algorithm>

#include "kernels/transfer.h"

namespace unmix {

Cascade::Cascade(std::span<const Biquad> sections, std::vector<Lanes> padding)
    : sections_(sections) {
  Lanes level{};
  const std::size_t count = (padding.size() + 7) / 8;
  for (const Lanes& sample : std::span(padding).first(count)) {
    for (Index lane = 0; lane < kFilterLanes; ++lane) level[lane] += sample[lane] / count;
  }
  for (const Biquad& section : sections) {
    auto& [first_delay, second_delay] = states_.emplace_back();
    for (Index lane = 0; lane < kFilterLanes; ++lane) {
      const double output = level[lane] * section.compute_dc_gain();
      first_delay[lane] = output - section.b0 * level[lane];
      second_delay[lane] = section.b2 * level[lane] - section.a2 * output;
      level[lane] = output;
    }
  }
  run(padding);
}

void Cascade::run(std::span<Lanes> samples, const FilterPass& sweep) {
  kernels::apply_biquads(sections_, states_.data(), samples, sweep);
}

void Cascade::run(Rows<double> rows, const FilterPass& sweep) {
  alignas(sizeof(Lanes)) std::array<Lanes, 128> samples{};
  ArrayLayout layout = ArrayLayout::interleaved(ValueType::float64, samples.size(), kFilterLanes);
  layout.n_channels = rows.n_rows;
  for (Index offset = 0; offset < rows.n_columns; offset += std::ssize(samples)) {
    const Index count = std::min(std::ssize(samples), rows.n_columns - offset);
    const Rows<double> part =
        rows.slice_columns(sweep.backwards ? rows.n_columns - offset - count : offset, count);
    kernels::write_samples(part, {samples.front().data(), count, rows.n_rows, kFilterLanes});
    run(std::span(samples).first(count), sweep);
    kernels::read_array(samples.data(), layout, 0, part);
  }
}

}  // namespace unmix

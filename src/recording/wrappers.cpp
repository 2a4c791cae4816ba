#include "recording/wrappers.h"

#include <cmath>
#include <format>
#include <ranges>
#include <span>

#include "recording/read_block.h"
#include "unmix/signals.h"

namespace unmix {
namespace {

class FunctionRecording final : public Recording {
 public:
  FunctionRecording(RecordingInfo info, ReadFunction read, LocateFunction locate)
      : Recording(std::move(info)), read_(std::move(read)), locate_(std::move(locate)) {}

  void read(Index first, Rows<double> out) const override { read_(first, out); }

  [[nodiscard]] std::string describe_location(Index sample) const override {
    if (locate_) return locate_(sample);
    if (info().sampling_rate == 0) return Recording::describe_location(sample);
    return std::format("sample {} (at {:.3f} s)", sample, sample / info().sampling_rate);
  }

 private:
  ReadFunction read_;
  LocateFunction locate_;
};

/// Reads the samples for `out` block by block, and calls `visit` with each block and its columns of
/// `out`.
template <class Visitor>
void read_in_blocks(const Recording& recording, Index first, Rows<double> out, Visitor visit) {
  const Chunks blocks(out.n_columns, compute_block_length(recording.n_channels()));
  for (Index index = 0; index < blocks.size(); ++index) {
    const Range part = blocks[index];
    const ReadBlock block(recording, {first + part.begin, first + part.end});
    visit(block.rows(), out.slice_columns(part.begin, part.size()));
  }
}

void require_same_rate(const std::vector<RecordingPtr>& recordings) {
  if (recordings.empty()) throw OptionError("there are no recordings to concatenate");
  const RecordingInfo& first = recordings.front()->info();
  for (const RecordingPtr& recording : recordings) {
    const RecordingInfo& info = recording->info();
    // A rate that is estimated from rounded timestamps is not exact.
    if (std::abs(info.sampling_rate - first.sampling_rate) > 1e-3 * first.sampling_rate &&
        info.sampling_rate != 0 && first.sampling_rate != 0) {
      throw InputError(std::format("{} is sampled at {:g} Hz, but {} at {:g} Hz", info.source_name,
                                   info.sampling_rate, first.source_name, first.sampling_rate));
    }
  }
}

std::string format_combined_source_name(const std::vector<RecordingPtr>& recordings) {
  const std::string& first = recordings.front()->info().source_name;
  return first.empty() ? first : std::format("{} and {} more", first, recordings.size() - 1);
}

}  // namespace

RecordingPtr make_recording(RecordingInfo info, ReadFunction read, LocateFunction locate) {
  return std::make_shared<FunctionRecording>(std::move(info), std::move(read), std::move(locate));
}

LocateFunction make_locate_function(RecordingPtr recording) {
  return [recording = std::move(recording)](Index sample) {
    return recording->describe_location(sample);
  };
}

RecordingPtr replace_info(const RecordingPtr& recording, RecordingInfo info) {
  const auto read_samples = [recording](Index first, Rows<double> out) {
    recording->read(first, out);
  };
  return make_recording(std::move(info), read_samples, make_locate_function(recording));
}

RecordingPtr apply_channel_gains(const RecordingPtr& recording, std::vector<double> gains) {
  auto read_samples = [recording, gains = std::move(gains)](Index first, Rows<double> out) {
    recording->read(first, out);
    for (Index channel = 0; channel < out.n_rows; ++channel) {
      const double gain = gains[channel];
      for (double& value : std::span(out.row(channel), out.n_columns)) value *= gain;
    }
  };
  return make_recording(recording->info(), std::move(read_samples));
}

RecordingPtr slice_recording(const RecordingPtr& recording, Range samples) {
  RecordingInfo info = recording->info();
  info.n_samples = samples.size();
  std::erase_if(info.breaks, [&](Index break_index) {
    return break_index <= samples.begin || break_index >= samples.end;
  });
  for (Index& break_index : info.breaks) break_index -= samples.begin;
  return make_recording(
      std::move(info),
      [=](Index first, Rows<double> out) { recording->read(samples.begin + first, out); },
      [=](Index sample) { return recording->describe_location(samples.begin + sample); });
}

RecordingPtr replace_channels(const RecordingPtr& recording, const std::vector<Index>& channels,
                              const RecordingPtr& values) {
  RecordingInfo info = recording->info();
  for (const Index channel : channels) info.channels[channel].rounding_step = 0;
  if (channels == make_indices(recording->n_channels()) && values->n_samples() == info.n_samples) {
    return replace_info(values, std::move(info));
  }
  const auto read_samples = [=](Index first, Rows<double> out) {
    recording->read(first, out);
    out.n_columns = std::clamp<Index>(values->n_samples() - first, 0, out.n_columns);
    read_in_blocks(*values, first, out, [&](Rows<double> block, Rows<double> part) {
      for (Index row = 0; row < block.n_rows; ++row) {
        std::copy_n(block.row(row), block.n_columns, part.row(channels[row]));
      }
    });
  };
  return make_recording(std::move(info), read_samples, make_locate_function(recording));
}

std::vector<Index> make_indices(Index count) {
  return std::views::iota(Index{0}, count) | std::ranges::to<std::vector>();
}

RecordingPtr select_channels(const RecordingPtr& recording, const std::vector<Index>& channels) {
  if (channels == make_indices(recording->n_channels())) return recording;
  RecordingInfo info = recording->info();
  info.channels.clear();
  for (const Index channel : channels) {
    if (channel < 0 || channel >= recording->n_channels()) {
      throw OptionError(
          std::format("there is no channel {} among {}", channel, recording->n_channels()));
    }
    Channel& selected = info.channels.emplace_back(recording->info().channels[channel]);
    selected.original_index = selected.original_index.value_or(channel);
  }
  const auto read_samples = [=](Index first, Rows<double> out) {
    read_in_blocks(*recording, first, out, [&](Rows<double> block, Rows<double> part) {
      for (Index row = 0; row < part.n_rows; ++row) {
        std::copy_n(block.row(channels[row]), part.n_columns, part.row(row));
      }
    });
  };
  return make_recording(std::move(info), read_samples, make_locate_function(recording));
}

RecordingPtr concatenate_samples(const std::vector<RecordingPtr>& recordings) {
  require_same_rate(recordings);
  if (recordings.size() == 1) return recordings.front();
  RecordingInfo info{.source_name = format_combined_source_name(recordings),
                     .channels = recordings.front()->info().channels,
                     .sampling_rate = recordings.front()->info().sampling_rate};
  std::vector<Index> ends;
  for (const RecordingPtr& recording : recordings) {
    const RecordingInfo& part = recording->info();
    if (part.channels.size() != info.channels.size()) {
      throw InputError(std::format("{} has {} channels, but {} has {}", part.source_name,
                                   part.channels.size(), recordings.front()->info().source_name,
                                   info.channels.size()));
    }
    for (std::size_t channel = 0; channel < part.channels.size(); ++channel) {
      double& step = info.channels[channel].rounding_step;
      step = std::max(step, part.channels[channel].rounding_step);
    }
    if (info.n_samples > 0 && part.n_samples > 0) info.breaks.push_back(info.n_samples);
    for (const Index break_index : part.breaks) info.breaks.push_back(info.n_samples + break_index);
    ends.push_back(info.n_samples += part.n_samples);
  }
  const auto find_part = [=](Index sample) {
    const auto part = std::upper_bound(ends.begin(), ends.end() - 1, sample) - ends.begin();
    return std::pair(recordings[part].get(), sample - ends[part] + recordings[part]->n_samples());
  };
  const auto read_samples = [find_part](Index first, Rows<double> out) {
    for (Index offset = 0; offset < out.n_columns;) {
      const auto [part, start] = find_part(first + offset);
      const Index count = std::min(out.n_columns - offset, part->n_samples() - start);
      part->read(start, out.slice_columns(offset, count));
      offset += count;
    }
  };
  return make_recording(std::move(info), read_samples, [find_part](Index sample) {
    const auto [part, local_sample] = find_part(sample);
    const std::string& source_name = part->info().source_name;
    return part->describe_location(local_sample) +
           (source_name.empty() ? "" : " of " + source_name.substr(source_name.rfind('/') + 1));
  });
}

RecordingPtr concatenate_channels(const std::vector<RecordingPtr>& recordings) {
  require_same_rate(recordings);
  if (recordings.size() == 1) return recordings.front();
  RecordingInfo info = recordings.front()->info();
  info.source_name = format_combined_source_name(recordings);
  info.channels.clear();
  for (const RecordingPtr& recording : recordings) {
    const RecordingInfo& part = recording->info();
    info.channels.insert(info.channels.end(), part.channels.begin(), part.channels.end());
    info.n_samples = std::min(info.n_samples, part.n_samples);
  }
  for (Channel& channel : info.channels) channel.original_index.reset();
  std::erase_if(info.breaks, [&](Index break_index) { return break_index >= info.n_samples; });
  const auto read_samples = [recordings](Index first, Rows<double> out) {
    Index row = 0;
    for (const RecordingPtr& recording : recordings) {
      recording->read(first, out.rows(row, recording->n_channels()));
      row += recording->n_channels();
    }
  };
  return make_recording(std::move(info), read_samples, make_locate_function(recordings.front()));
}

}  // namespace unmix

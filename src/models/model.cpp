#include "unmix/model.h"

#include <algorithm>
#include <format>

#include "models/linear_recordings.h"
#include "recording/errors.h"

namespace unmix {
namespace {

RecordingInfo make_info_with_channels(const Recording& recording,
                                      const std::vector<std::string>& names) {
  RecordingInfo info = recording.info();
  info.channels.clear();
  for (const std::string& name : names) info.channels.push_back({.name = name});
  return info;
}

void check_channel_count(const Recording& recording, Index expected,
                         std::string_view dimension_name) {
  if (recording.n_channels() == expected) return;
  throw make_input_error(recording, std::format("the data has {} columns, but the model has {} {}",
                                                recording.n_channels(), expected, dimension_name));
}

}  // namespace

RecordingPtr transform(const Model& model, RecordingPtr recording) {
  check_channel_count(*recording, model.n_channels(), "channels");
  std::vector<std::string> names(model.n_components());
  for (std::size_t k = 0; k < names.size(); ++k) names[k] = std::format("IC{}", k);
  RecordingInfo info = make_info_with_channels(*recording, names);
  return make_affine_recording(std::move(info), std::move(recording), model.mean, model.unmixing,
                               Vector::Zero(model.n_components()));
}

RecordingPtr inverse_transform(const Model& model, RecordingPtr sources) {
  check_channel_count(*sources, model.mixing.cols(), "components");
  std::vector<std::string> names = model.channels;
  names.resize(model.mixing.rows());
  RecordingInfo info = make_info_with_channels(*sources, names);
  return make_affine_recording(std::move(info), std::move(sources),
                               Vector::Zero(model.mixing.cols()), model.mixing, model.mean);
}

RecordingPtr remove(const Model& model, RecordingPtr recording,
                    const std::vector<Index>& components) {
  check_channel_count(*recording, model.n_channels(), "channels");
  std::vector<Index> selected = components;
  std::ranges::sort(selected);
  selected.erase(std::unique(selected.begin(), selected.end()), selected.end());
  for (const Index component : selected) {
    if (component < 0 || component >= model.n_components()) {
      throw OptionError(std::format("remove: component index {} is out of range; expected 0 to {}",
                                    component, model.n_components() - 1));
    }
  }
  if (selected.empty()) return recording;
  return make_cleaned_recording(recording, model.mean,
                                model.unmixing(selected, Eigen::indexing::all),
                                model.mixing(Eigen::indexing::all, selected));
}

}  // namespace unmix


#include <algorithm>
#include <format>

#include "command.h"
#include "input_options.h"

namespace unmix::cli {
namespace {

class InfoCommand final : public Command {
 public:
  void declare_arguments(Arguments& arguments) override {
    input_.declare_arguments(arguments);
    input_.declare_channel_selection(arguments);
  }

  ExitCode run(Console& console) override {
    const Dataset dataset = input_.open_dataset(console);
    const std::vector<Index> selected_channels = dataset.select_channels(input_.channel_selection);
    const RecordingInfo info = dataset.get_recording(selected_channels)->info();
    const double rate = info.sampling_rate;
    console.print_line(std::format(
        "{}: {} to fit, {}{}, {}", info.source_name,
        format_count(std::ssize(selected_channels), "channel"),
        format_count(info.n_samples, "sample"),
        rate > 0 ? std::format(" at {:g} Hz ({:g} s)", rate, info.n_samples / rate) : "",
        format_count(std::ssize(info.breaks), "break")));
    Json channels = Json::make_array();
    Index channel_index = 0;
    for (const Channel& channel : dataset.get_channels()) {
      const bool is_fitted = std::ranges::binary_search(selected_channels, channel_index);
      std::string reason = is_fitted ? "" : dataset.explain_exclusion(channel_index);
      if (!is_fitted && reason.empty()) reason = "not chosen";
      console.print_line(std::format("{:5}  {:8}  {:8}  {:6}  {}{}", channel_index++,
                                     is_fitted ? "fitted" : "left out", to_string(channel.type),
                                     channel.unit, channel.name,
                                     is_fitted ? "" : std::format("  ({})", reason)));
      Json entry;
      entry.set("name", channel.name)
          .set("type", to_string(channel.type))
          .set("unit", channel.unit)
          .set("fitted", is_fitted);
      if (!is_fitted) entry.set("reason", reason);
      if (channel.position) entry.set("position", *channel.position);
      channels.push_back(entry);
    }
    console.get_json()
        .set("n_samples", info.n_samples)
        .set("sampling_rate", rate)
        .set("breaks", info.breaks)
        .set("channels", channels);
    return ExitCode::success;
  }

 private:
  InputOptions input_;
};

}  // namespace

std::unique_ptr<Command> make_info_command() { return std::make_unique<InfoCommand>(); }

}  // namespace unmix::cli

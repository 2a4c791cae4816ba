#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "unmix/recording.h"

namespace unmix {

/// Infers the type from a `name` such as "EOG left", "ECG1" or "Status"; `unknown` if no keyword
/// matches.
ChannelType infer_type_from_name(std::string_view name);

/// Parses a BIDS or EEGLAB channel type. An unrecognised `word` gives `other`.
ChannelType parse_stated_type(std::string_view word);

/// Whether `name` denotes a device status channel, such as "Battery" or "CQ_Fp1".
bool is_status_flag_name(std::string_view name);

/// Such as "local_clock". The values must confirm it.
bool is_clock_name(std::string_view name);

/// Infers the type of each `unknown` channel from its name. Unless `is_biosignal_file` is set,
/// names such as "C3" count as electrodes only if most untyped channels have 10-10 names.
void infer_channel_types(std::vector<Channel>& channels, bool is_biosignal_file);

/// The unit vector towards a point, or nullopt if the point is the origin or is not finite.
std::optional<std::array<double, 3>> normalise_position(double right, double front, double up);

}  // namespace unmix

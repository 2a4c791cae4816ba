// Reading and writing recordings and models. docs/formats.md describes each format.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "unmix/dataset.h"
#include "unmix/export.h"
#include "unmix/matrix.h"
#include "unmix/outputs.h"

namespace UNMIX_EXPORT unmix {

struct Result;

/// Reads the signal channels of one file. Use `Dataset` for anything else.
RecordingPtr read_recording(const std::filesystem::path& path, const ReadOptions& options = {});

/// Writes block by block, in the format given by the extension of `path`.
void write_recording(const RecordingPtr& recording, const std::filesystem::path& path,
                     Outputs& outputs, const Execution& execution = {});
void write_recording(const RecordingPtr& recording, const std::filesystem::path& path,
                     const Execution& execution = {});

/// Throws the `OptionError` that writing would: if the extension of `path` is not that of a
/// writable format, or if the format needs a sampling rate and `sampling_rate` is 0.
void check_writable(const std::filesystem::path& path, double sampling_rate);

/// Serialises `result` as model.json. Numbers round-trip exactly. The function of a custom density
/// is not serialised, so the loaded model cannot compute a log-likelihood. If `with_matrices` is
/// false, omits the unmixing and mixing matrices, which are slow to format, for a caller that
/// stores them separately.
std::string model_to_json(const Result& result, bool with_matrices = true);

/// Throws an `InputError` that names `source_name` and the invalid field. `unmixing` and `mixing`
/// are used if `text` lacks those matrices.
Result model_from_json(std::string_view text, std::string_view source_name = "the model",
                       Matrix unmixing = {}, Matrix mixing = {});

void save_model(const Result& result, const std::filesystem::path& path);

/// Reads a model file, or the model.json in a directory.
Result load_model(const std::filesystem::path& path, const Execution& execution = {});

}  // namespace unmix

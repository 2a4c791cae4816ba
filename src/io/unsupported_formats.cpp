#include "io/unsupported_formats.h"

#include <array>

#include "io/text.h"

namespace unmix {
namespace {

struct UnsupportedFormat {
  /// Separated by spaces.
  std::string_view extensions;
  /// The magic bytes, or empty.
  std::string_view signature;
  std::string_view name;
  std::string_view hint;
};

constexpr std::string_view kMneHint =
    "Read it with mne.io.read_raw, then call unmix.mne.fit, or export it as .vhdr or .edf";
constexpr std::string_view kPandasHint = "Read it with pandas, and save it as CSV or NPY";
constexpr std::string_view kExtractHint = "Unpack it first";
constexpr std::string_view kWfdbHint =
    "Convert it with mit2edf or rdsamp, or read it with the Python package wfdb";

using namespace std::string_view_literals;

// Order matters: the first match is used, and spreadsheets and NPZ files are also ZIP archives.
constexpr auto kUnsupportedFormats = std::to_array<UnsupportedFormat>({
    {".fif", "\0\0\0\x64\0\0\0\x1f"sv, "in MNE's FIF format", kMneHint},
    {".ahdr .amrk", "", "in BrainVision's V-Amp format (.ahdr)", kMneHint},
    {".gdf", "GDF ", "in the GDF format", kMneHint},
    {".cnt", "", "in the CNT format of Neuroscan or ANT", kMneHint},
    {".xdf", "XDF:", "in the XDF format of Lab Streaming Layer",
     "Read it with pyxdf, and save the stream as CSV or NPY"},
    {".hea .atr", "", "part of a WFDB record", kWfdbHint},
    {".xlsx .xlsm .xls .ods", "\xD0\xCF\x11\xE0", "a spreadsheet workbook",
     "Save the sheet as CSV"},
    {".npz", "", "a NumPy NPZ archive", "Save the array alone, with numpy.save"},
    {".parquet", "PAR1", "a Parquet file", kPandasHint},
    {".feather .arrow", "ARROW1", "an Arrow (Feather) file", kPandasHint},
    {".h5 .hdf5 .h5ad .nwb", "\x89HDF", "an HDF5 file",
     "Open it with h5py, and pass the dataset to unmix.ICA or save it as NPY"},
    {".gz", "\x1F\x8B", "compressed by gzip", "Unpack it with gunzip, or pipe it in through zcat"},
    {".bz2 .xz .zst .7z",
     "\xFD"
     "7zXZ",
     "a compressed archive", kExtractHint},
    {".zip", "PK\3\4", "a ZIP archive, or a workbook under another name",
     "Unpack it first, or save the sheet as CSV"},
});

[[noreturn]] void reject_format(const UnsupportedFormat& format) {
  throw_input_error("the file is {}, which unmix does not support. {}", format.name, format.hint);
}

}  // namespace

void reject_unsupported_format(const FileSource& source) {
  std::string extension = get_extension(source.path);
  std::error_code missing;
  if (extension == ".dat" &&
      exists(std::filesystem::path(source.path).replace_extension(".hea"), missing)) {
    extension = ".hea";
  }
  for (const UnsupportedFormat& format : kUnsupportedFormats) {
    if (is_one_of(extension, format.extensions)) reject_format(format);
  }
  for (const UnsupportedFormat& format : kUnsupportedFormats) {
    if (!format.signature.empty() && source.bytes.view.starts_with(format.signature)) {
      reject_format(format);
    }
  }
}

}  // namespace unmix

#include "recording/read_ahead.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "recording/read_block.h"

namespace unmix {
namespace {

constexpr Index kMaxWindowLength = 4096;
constexpr Index kMaxWindowValues = 1 << 20;

class ReadAheadRecording final : public Recording {
 public:
  explicit ReadAheadRecording(RecordingPtr input)
      : Recording(input->info()),
        input_(std::move(input)),
        length_(std::min(kMaxWindowLength, kMaxWindowValues / std::max<Index>(n_channels(), 1))) {}

  void read(Index first, Rows<double> out) const override {
    if (2 * out.n_columns > length_) return input_->read(first, out);
    Window& window = get_thread_window();
    const Index end = first + out.n_columns;
    if (first < window.samples.begin || end > window.samples.end) {
      const bool is_sequential =
          first >= window.samples.begin && first < window.samples.end + length_;
      window.samples = {};  // In case the read fails.
      const Range samples{first, is_sequential ? std::min(first + length_, n_samples()) : end};
      input_->read(first, window.values.get_rows().slice_columns(0, samples.size()));
      window.samples = samples;
    }
    copy_rows(window.values.get_rows().slice_columns(first - window.samples.begin, out.n_columns),
              out);
  }

  [[nodiscard]] std::string describe_location(Index sample) const override {
    return input_->describe_location(sample);
  }

 private:
  struct Window {
    Index recording_id = 0;
    Buffer<double> values;
    Range samples{};
  };

  /// Each thread caches the windows of its latest recordings only, so that memory does not grow
  /// with the number of files.
  [[nodiscard]] Window& get_thread_window() const {
    thread_local std::array<Window, 4> windows;
    auto window = std::ranges::find(windows, id_, &Window::recording_id);
    if (window == windows.end()) {
      const Rows<double> rows = (--window)->values.get_rows();
      if (rows.n_rows != n_channels())
        window->values = Buffer<double>::make_tile(n_channels(), length_);
      window->recording_id = id_;
      window->samples = {};
    }
    std::rotate(windows.begin(), window, window + 1);
    return windows.front();
  }

  static inline std::atomic<Index> last_id = 0;

  RecordingPtr input_;
  Index length_;
  Index id_ = ++last_id;
};

}  // namespace

RecordingPtr add_read_ahead(const RecordingPtr& recording) {
  return std::make_shared<ReadAheadRecording>(recording);
}

}  // namespace unmix

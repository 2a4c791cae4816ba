#include "models/linear_recordings.h"

#include <mutex>
#include <type_traits>

#include "kernels/products.h"
#include "kernels/transfer.h"
#include "recording/tiles.h"

namespace unmix {
namespace {

/// weights (x - centre) + offset, for each column x of a tile, in the precision T.
template <class T>
struct AffineMap {
  /// The weights, with the offset as the last column, which multiplies a row of ones.
  Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Matrix::Options> matrix;
  Eigen::Matrix<T, Eigen::Dynamic, 1, Vector::Options> minus_centre;

  /// `buffer` is a tile with one row per input plus one. `in` may alias its first rows.
  void apply(Rows<const T> in, Rows<T> buffer, Rows<T> out) const {
    kernels::add_offsets(in, minus_centre.data(), buffer);
    std::fill_n(buffer.row(in.n_rows), buffer.n_columns, T{1});
    const Rows<const T> weights{matrix.data(), matrix.rows(), matrix.cols(), matrix.cols()};
    const Index n_aligned = out.n_columns / kPanel * kPanel;
    kernels::multiply_matrices(weights, to_panels(buffer.slice_columns(0, n_aligned)),
                               to_panels(out));

    // The kernel writes complete vectors, which would overrun the end of `out`.
    const Index n_remaining = out.n_columns - n_aligned;
    if (n_remaining == 0) return;
    const auto remainder_tile = Buffer<T>::make_tile(out.n_rows, n_remaining);
    kernels::multiply_matrices(weights, to_panels(buffer.slice_columns(n_aligned, n_remaining)),
                               to_panels(remainder_tile.get_rows()), kernels::MatrixStructure::full,
                               n_remaining);
    for (Index row = 0; row < out.n_rows; ++row) {
      std::copy_n(remainder_tile.get_rows().row(row), n_remaining, out.row(row) + n_aligned);
    }
  }
};

/// An affine map in float64, with a lazily computed float32 copy.
class DualPrecisionMap {
 public:
  DualPrecisionMap(const Vector& centre, const Matrix& weights, const Vector& offset)
      : exact_{Matrix(weights.rows(), weights.cols() + 1), -centre} {
    exact_.matrix << weights, offset;
    fits_float32_ = !(exact_.matrix.array().abs() > kMaxFloatWeight).any();
  }

  [[nodiscard]] Index get_input_count() const { return exact_.minus_centre.size(); }
  [[nodiscard]] Index size() const { return exact_.matrix.size(); }

  /// False for the weights of data near the smallest float32, which would overflow.
  [[nodiscard]] bool fits_float32() const { return fits_float32_; }

  template <class T>
  [[nodiscard]] const AffineMap<T>& get_map() const {
    if constexpr (std::is_same_v<T, double>) {
      return exact_;
    } else {
      std::call_once(is_rounded_, [this] { round_to_float(); });
      return rounded_;
    }
  }

 private:
  /// The offset compensates for the rounding error of the centre, which can be far from zero.
  void round_to_float() const {
    rounded_ = {exact_.matrix.cast<float>(), exact_.minus_centre.cast<float>()};
    const Eigen::VectorXf rounding_error =
        (exact_.minus_centre - rounded_.minus_centre.cast<double>()).cast<float>();
    for (auto row : rounded_.matrix.rowwise())
      row[get_input_count()] += row.head(get_input_count()).dot(rounding_error);
  }

  static constexpr double kMaxFloatWeight = 1e30;

  AffineMap<double> exact_;
  bool fits_float32_ = true;
  mutable AffineMap<float> rounded_;
  mutable std::once_flag is_rounded_;
};

/// `Derived::compute_samples` implements both precisions. Float32 is used only if it represents the
/// input exactly, and holds the weights.
template <class Derived>
class ComputedRecording : public Recording {
 public:
  void read(Index first, Rows<double> out) const final {
    get_derived().compute_samples(first, out);
  }

  void read_floats(Index first, Rows<float> out) const final {
    if (!input_->is_float32() || !get_derived().fits_float32())
      return Recording::read_floats(first, out);
    get_derived().compute_samples(first, out);
  }

  [[nodiscard]] Index get_cost_per_sample() const final {
    return input_->get_cost_per_sample() + get_derived().get_weight_count() +
           kCopyCost * n_channels();
  }

  [[nodiscard]] std::string describe_location(Index sample) const final {
    return input_->describe_location(sample);
  }

 private:
  friend Derived;

  ComputedRecording(RecordingInfo info, RecordingPtr input)
      : Recording(std::move(info)), input_(std::move(input)) {}

  [[nodiscard]] const Derived& get_derived() const { return static_cast<const Derived&>(*this); }

  RecordingPtr input_;
};

class AffineRecording : public ComputedRecording<AffineRecording> {
 public:
  AffineRecording(RecordingInfo info, RecordingPtr input, const Vector& centre,
                  const Matrix& weights, const Vector& offset)
      : ComputedRecording(std::move(info), std::move(input)), map_(centre, weights, offset) {}

  [[nodiscard]] Index get_weight_count() const { return map_.size(); }
  [[nodiscard]] bool fits_float32() const { return map_.fits_float32(); }

  template <class T>
  void compute_samples(Index first, Rows<T> out) const {
    for_each_tile<T>(
        map_.get_input_count() + 1, out.n_columns, [&](Index tile_offset, Rows<T> buffer) {
          const Rows<T> in = buffer.rows(0, map_.get_input_count());
          read_recording_tile(*input_, first + tile_offset, in);
          map_.get_map<T>().apply(in, buffer, out.slice_columns(tile_offset, buffer.n_columns));
        });
  }

 private:
  DualPrecisionMap map_;
};

class CleanedRecording : public ComputedRecording<CleanedRecording> {
 public:
  CleanedRecording(const RecordingPtr& input, const Vector& mean, const Matrix& unmixing,
                   const Matrix& mixing)
      : ComputedRecording(input->info(), input),
        unmix_(mean, unmixing, Vector::Zero(unmixing.rows())),
        mix_(Vector::Zero(unmixing.rows()), mixing, Vector::Zero(mixing.rows())) {}

  [[nodiscard]] Index get_weight_count() const { return unmix_.size() + mix_.size(); }
  [[nodiscard]] bool fits_float32() const { return unmix_.fits_float32() && mix_.fits_float32(); }

  template <class T>
  void compute_samples(Index first, Rows<T> out) const {
    const Index n_removed = mix_.get_input_count();
    for_each_tile<T>(out.n_rows + n_removed + 2, out.n_columns,
                     [&](Index tile_offset, Rows<T> buffer) {
                       const Rows<T> values = out.slice_columns(tile_offset, buffer.n_columns);
                       const Rows<T> channels = buffer.rows(0, out.n_rows + 1);
                       const Rows<T> sources = buffer.rows(channels.n_rows, n_removed + 1);
                       read_recording_tile(*input_, first + tile_offset, values);
                       unmix_.get_map<T>().apply(values, channels, sources.rows(0, n_removed));
                       mix_.get_map<T>().apply(sources.rows(0, n_removed), sources,
                                               channels.rows(0, out.n_rows));
                       kernels::subtract_values(values, channels);
                     });
  }

 private:
  DualPrecisionMap unmix_;
  DualPrecisionMap mix_;
};

}  // namespace

RecordingPtr make_affine_recording(RecordingInfo info, RecordingPtr input, const Vector& centre,
                                   const Matrix& weights, const Vector& offset) {
  return std::make_shared<AffineRecording>(std::move(info), std::move(input), centre, weights,
                                           offset);
}

RecordingPtr make_cleaned_recording(const RecordingPtr& input, const Vector& mean,
                                    const Matrix& unmixing, const Matrix& mixing) {
  return std::make_shared<CleanedRecording>(input, mean, unmixing, mixing);
}

}  // namespace unmix

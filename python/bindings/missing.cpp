// Rejects NaN and infinity in a model's input without a separate pass over the data.
#include <cmath>

#include "bindings.h"

namespace unmix::python {
namespace {

/// Forwards the values of `result`, which a model computes from `data`. A non-finite input
/// propagates to every output channel of its sample, so only the first channel is checked.
class CheckedRecording : public Recording {
 public:
  CheckedRecording(RecordingPtr result, RecordingPtr data, std::string hint)
      : Recording(result->info()),
        result_(std::move(result)),
        data_(std::move(data)),
        hint_(std::move(hint)) {}

  void read(Index first, Rows<double> out) const override {
    result_->read(first, out);
    check_finite(first, out);
  }

  void read_floats(Index first, Rows<float> out) const override {
    result_->read_floats(first, out);
    check_finite(first, out);
  }

  [[nodiscard]] Index get_cost_per_sample() const override {
    return result_->get_cost_per_sample();
  }

 private:
  template <class T>
  void check_finite(Index first, Rows<T> out) const {
    if (std::isfinite(Eigen::VectorX<T>::Map(out.data, out.n_columns).sum())) return;
    Matrix values(data_->n_channels(), out.n_columns);
    data_->read(first, view_rows(values));
    for (Index sample = 0; sample < values.cols(); ++sample) {
      for (Index channel = 0; channel < values.rows(); ++channel) {
        if (std::isfinite(values(channel, sample))) continue;
        throw InputError("row " + std::to_string(first + sample) + ", column " +
                         std::to_string(channel) + " is NaN or infinite" + hint_);
      }
    }
  }

  RecordingPtr result_;
  RecordingPtr data_;
  std::string hint_;
};

}  // namespace

void bind_missing(nb::module_& module) {
  module.def(
      "reject_missing",
      [](RecordingPtr result, RecordingPtr data, std::string hint) -> RecordingPtr {
        return std::make_shared<CheckedRecording>(std::move(result), std::move(data),
                                                  std::move(hint));
      },
      "result"_a, "data"_a, "hint"_a);
}

}  // namespace unmix::python

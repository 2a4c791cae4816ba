// Requests to a node. A message consists of the version, a job, and the job's arguments.
#pragma once

#include "backends/backend.h"
#include "backends/cluster/wire.h"
#include "backends/samples.h"

namespace unmix::cluster {

enum class Job : std::uint8_t {
  // Jobs on chunks. The first argument is the sample ranges to process, in recording indices.
  read,                ///< -> Matrix
  channel_statistics,  ///< MomentRequest -> MomentSums
  covariance_product,  ///< mean, rows -> Matrix
  distances,           ///< DistanceMetric -> VectorXf
  store,               ///< mean, weights, Precision -> a shard: its panels, then its peaks
  // Jobs on a shard. The first arguments are its StoreShape and the selections to process.
  peaks,       ///< -> vector<double>
  reduce,      ///< Request -> Sums
  covariance,  ///< -> Matrix
  copy,        ///< -> the panels of the selected samples, as a response or as a shard
};

template <class... T>
std::string make_message(Job job, const T&... values) {
  return Writer::to_bytes(std::string(get_version()), job, values...);
}

// The members of each serialized struct. Adding a member to a struct makes its line here fail to
// compile, so the member cannot be omitted from messages.
#define UNMIX_MEMBERS(Type, ...)           \
  template <>                              \
  struct Members<Type> {                   \
    static auto tie_members(auto& value) { \
      auto& [__VA_ARGS__] = value;         \
      return std::tie(__VA_ARGS__);        \
    }                                      \
  }

UNMIX_MEMBERS(Selection, kind, size, seed, runs);
UNMIX_MEMBERS(PassRequest, unmixing, nonlinearities, cross, curvature, warps, extremes, precision);
UNMIX_MEMBERS(PassStatistics, loss, slope, squared_score, cross, curvature, counts, minimum,
              maximum);
UNMIX_MEMBERS(DistanceMetric, centre, scales, whitening);
UNMIX_MEMBERS(MomentRequest, shift, sampled, with_covariance, skips_missing, shortest_zero_run);
UNMIX_MEMBERS(MomentSums, sums, sample, missing, zero_runs, n_zero_rows);

#undef UNMIX_MEMBERS

template <>
struct Members<Nonlinearity> {
  static auto tie_members(auto& value) {
    auto& [kind, a, pieces, function] = value;
    if (function) {
      throw OptionError(
          "a user-defined function can't run on a cluster; choose a built-in contrast or density");
    }
    return std::tie(kind, a, pieces);
  }
};

}  // namespace unmix::cluster

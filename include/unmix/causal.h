// Causal discovery by LiNGAM: x = effects x + intercepts + noise, where the graph is acyclic and
// the noise terms are independent and non-Gaussian. Each channel of a recording is a variable. In
// every matrix here, entry (i, j) refers to the effect of j on i.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "unmix/export.h"
#include "unmix/fit.h"

namespace UNMIX_EXPORT unmix {

/// Size limits of the input table. Larger tables are rejected.
inline constexpr Index kMaxCausalVariables = 2000;
inline constexpr Index kMaxCausalValues = Index{1} << 29;

enum class CausalMethod : std::uint8_t {
  search,  ///< Improves the order of `direct`, and tests edges with learned noise densities.
  direct,  ///< DirectLiNGAM: iteratively removes the most exogenous variable.
  kernel,  ///< DirectLiNGAM with kernel mutual information; much slower.
  ica,     ///< ICA-LiNGAM: derives the order from an unmixing matrix. Depends on the units.
};
template <>
inline constexpr EnumNames kEnumNames<CausalMethod>{"method",
                                                    {"search", "direct", "kernel", "ica"}};

/// An ordered pair of variables.
struct VariablePair {
  Index cause = 0;
  Index effect = 0;

  bool operator==(const VariablePair&) const = default;
};

/// `search` returns a graph that satisfies all constraints. `direct` and `kernel` use them as the
/// lingam package does, to restrict the order and the direct edges. `ica` accepts none.
struct PriorKnowledge {
  std::vector<VariablePair> required_paths{};
  std::vector<VariablePair> forbidden_paths{};
  std::vector<Index> without_causes{};
  std::vector<Index> without_effects{};
  /// For `direct` and `kernel`: only restrict the candidates of each step, without fixing any
  /// order.
  bool soft = false;
};

struct CausalOptions {
  CausalMethod method = CausalMethod::search;
  PriorKnowledge prior{};

  /// The number of bootstrap resamples of the rows, for each edge's probability and interval.
  int n_resamples = 0;
  /// The fraction of the resampled effects that an interval covers.
  double confidence = 0.95;
  /// Return the graph and the rows of each resample.
  bool keep_resamples = false;
  /// Seeds the resampling and the initial matrix of `ica`.
  std::uint64_t seed = 0;

  /// Test whether the residuals are non-Gaussian and independent.
  bool check_assumptions = true;
  /// Exclude rows that contain NaN or infinity, instead of throwing an error.
  bool skip_missing = false;

  /// `ica`: the iteration limit of FastICA.
  int max_iterations = 1000;
  /// `ica`: a precomputed unmixing matrix of the data, used instead of running FastICA.
  Matrix unmixing{};

  Execution execution{};
  /// Called periodically during the bootstrap, from the calling thread.
  std::function<void(int n_done)> on_resample{};
};

struct CausalGraph {
  /// No variable affects an earlier one.
  std::vector<Index> order{};
  /// In the units of the data. Zero where there is no edge.
  Matrix effects{};
};

struct Resample {
  CausalGraph graph{};
  std::vector<Index> rows{};
};

struct Bootstrap {
  int n_resamples = 0;
  double confidence = 0;
  /// The fraction of the resamples that contain each edge.
  Matrix probability{};
  /// The interval of each effect over the resamples that have the edge. NaN if none does.
  Matrix low{};
  Matrix high{};
  std::vector<Resample> resamples{};
};

struct AssumptionChecks {
  /// The negentropy of each variable's residual, in nats.
  Vector negentropy{};
  /// The variables whose residuals are indistinguishable from Gaussian.
  std::vector<Index> gaussian_variables{};
  /// For each pair of residuals, the p-value of a test that they are independent.
  Matrix independence{};
  /// The pairs that fail that test after correction for multiple comparisons: most significant
  /// first, each in causal order.
  std::vector<VariablePair> dependent_pairs{};
};

struct Edge {
  Index cause = 0;
  Index effect = 0;
  /// The change in `effect` per unit increase of `cause`, with its other causes constant.
  double weight = 0;
  /// `weight` in standard deviations of both variables.
  double standardised_weight = 0;
  /// The sum over this edge and every indirect path.
  double total_effect = 0;
  /// False if the direction may be arbitrary: the residuals of both variables are indistinguishable
  /// from Gaussian, or the reversed edge fits about equally well.
  bool identified = true;
};

struct CausalResult {
  /// The name of each variable; "x0", "x1" and so on if the input has none.
  std::vector<std::string> variables{};
  CausalMethod method = CausalMethod::search;
  Index n_samples = 0;
  CausalGraph graph{};
  /// Sorted by the causal order of `effect`, then of `cause`.
  std::vector<Edge> edges{};
  Matrix total_effects{};
  Vector intercepts{};
  /// Empty without `n_resamples`.
  Bootstrap bootstrap{};
  /// Empty without `check_assumptions`.
  AssumptionChecks checks{};
  /// `Finding::channels` holds variable indices here.
  std::vector<Finding> findings{};
};

/// Throws `InputError`, `OptionError` or `Interrupted`.
CausalResult find_causes(const Recording& recording, const CausalOptions& options = {});

/// The effect of each variable on each other, summed over all paths.
Matrix compute_total_effects(const CausalGraph& graph);

/// Re-estimates one total effect by a regression that adjusts for the parents of the cause.
double regress_total_effect(const CausalGraph& graph, const Recording& recording,
                            VariablePair variable_pair);

/// For each pair of residuals, the p-value of Gretton's HSIC test, with zeros on the diagonal. Its
/// run time is quadratic in the sample count.
Matrix compute_hsic_p_values(const CausalGraph& graph, const Recording& recording,
                             const Execution& execution = {});

/// Serialise `result`. docs/causal.md describes each format. A variable name stays plain text in
/// all of them.
std::string causal_to_json(const CausalResult& result);
std::string causal_to_csv(const CausalResult& result);
std::string causal_to_dot(const CausalResult& result);

/// A self-contained HTML page that draws the graph.
std::string render_causal_report(const CausalResult& result, const std::string& title = {});

}  // namespace unmix

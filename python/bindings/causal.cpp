// Causal discovery. An edge is passed to and from Python as a (cause, effect) pair.
#include "unmix/causal.h"

#include <nanobind/stl/pair.h>

#include "bindings.h"

namespace unmix::python {
namespace {

using EdgePairs = std::vector<std::pair<Index, Index>>;

std::vector<VariablePair> to_edges(const EdgePairs& pairs) {
  std::vector<VariablePair> links;
  links.reserve(pairs.size());
  for (const auto& [cause, effect] : pairs) links.push_back({cause, effect});
  return links;
}

EdgePairs get_dependent_pairs(const AssumptionChecks& checks) {
  EdgePairs pairs;
  pairs.reserve(checks.dependent_pairs.size());
  for (const VariablePair edge : checks.dependent_pairs)
    pairs.emplace_back(edge.cause, edge.effect);
  return pairs;
}

void set_prior(CausalOptions& options, const EdgePairs& required, const EdgePairs& forbidden,
               std::vector<Index> without_causes, std::vector<Index> without_effects, bool soft) {
  options.prior = {to_edges(required), to_edges(forbidden), std::move(without_causes),
                   std::move(without_effects), soft};
}

void bind_causal_options(nb::module_& module) {
  nb::class_<CausalOptions> type(module, "CausalOptions");
  bind_enum_property(type, "method", &CausalOptions::method);
  type.def(
          "__init__",
          [](CausalOptions* self, const Options& fit_options) {
            new (self) CausalOptions{.execution = fit_options.execution};
          },
          "execution_of"_a)
      .def_rw("n_resamples", &CausalOptions::n_resamples)
      .def_rw("confidence", &CausalOptions::confidence)
      .def_rw("keep_resamples", &CausalOptions::keep_resamples)
      .def_rw("seed", &CausalOptions::seed)
      .def_rw("check_assumptions", &CausalOptions::check_assumptions)
      .def_rw("skip_missing", &CausalOptions::skip_missing)
      .def_rw("max_iterations", &CausalOptions::max_iterations)
      .def("set_prior", set_prior, "required"_a, "forbidden"_a, "without_causes"_a,
           "without_effects"_a, "soft"_a)
      .def("set_unmixing", [](CausalOptions& options, const MatrixArgument& unmixing) {
        options.unmixing = to_matrix(unmixing);
      });
}

void bind_causal_graph(nb::module_& module) {
  nb::class_<CausalGraph>(module, "CausalGraph")
      .def(
          "__init__",
          [](CausalGraph* self, std::vector<Index> order, const MatrixArgument& effects) {
            new (self) CausalGraph{std::move(order), to_matrix(effects)};
          },
          "order"_a, "effects"_a)
      .def_ro("order", &CausalGraph::order)
      .def_prop_ro("effects", make_array_getter(&CausalGraph::effects), kOwnedArray)
      .def("total_effects",
           [](const CausalGraph& graph) { return to_array(compute_total_effects(graph)); })
      .def(
          "regress_total_effect",
          [](const CausalGraph& graph, const Recording& recording, Index cause, Index effect) {
            return regress_total_effect(graph, recording, {cause, effect});
          },
          "recording"_a, "cause"_a, "effect"_a, ReleaseGil())
      .def("hsic_p_values", [](const CausalGraph& graph, const Recording& recording) {
        const Matrix p_values = [&] {
          const nb::gil_scoped_release release;
          return compute_hsic_p_values(graph, recording, make_interruptible_execution(0));
        }();
        return to_array(p_values);
      });
}

void bind_causal_result(nb::module_& module) {
  nb::class_<Resample>(module, "Resample")
      .def_ro("graph", &Resample::graph)
      .def_ro("rows", &Resample::rows);

  nb::class_<Bootstrap>(module, "Bootstrap")
      .def_prop_ro("probability", make_array_getter(&Bootstrap::probability), kOwnedArray)
      .def_prop_ro("low", make_array_getter(&Bootstrap::low), kOwnedArray)
      .def_prop_ro("high", make_array_getter(&Bootstrap::high), kOwnedArray)
      .def_ro("resamples", &Bootstrap::resamples);

  nb::class_<AssumptionChecks>(module, "AssumptionChecks")
      .def_prop_ro("independence", make_array_getter(&AssumptionChecks::independence), kOwnedArray)
      .def_ro("gaussian_variables", &AssumptionChecks::gaussian_variables)
      .def_prop_ro("dependent_pairs", get_dependent_pairs);

  nb::class_<Edge>(module, "Edge")
      .def_ro("cause", &Edge::cause)
      .def_ro("effect", &Edge::effect)
      .def_ro("weight", &Edge::weight)
      .def_ro("standardised_weight", &Edge::standardised_weight)
      .def_ro("total_effect", &Edge::total_effect)
      .def_ro("identified", &Edge::identified);

  nb::class_<CausalResult>(module, "CausalResult")
      .def_ro("variables", &CausalResult::variables)
      .def_ro("n_samples", &CausalResult::n_samples)
      .def_ro("graph", &CausalResult::graph)
      .def_ro("edges", &CausalResult::edges)
      .def_prop_ro("total_effects", make_array_getter(&CausalResult::total_effects), kOwnedArray)
      .def_prop_ro("intercepts", make_array_getter(&CausalResult::intercepts), kOwnedArray)
      .def_ro("bootstrap", &CausalResult::bootstrap)
      .def_ro("checks", &CausalResult::checks)
      .def_ro("findings", &CausalResult::findings)
      .def("json", causal_to_json)
      .def("csv", causal_to_csv)
      .def("dot", causal_to_dot)
      .def("html", [](const CausalResult& result) { return render_causal_report(result); });
}

}  // namespace

void bind_causal(nb::module_& module) {
  bind_causal_options(module);
  bind_causal_graph(module);
  bind_causal_result(module);
  module.def("find_causes", find_causes, "recording"_a, "options"_a, ReleaseGil());
}

}  // namespace unmix::python

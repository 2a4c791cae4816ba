#include "fit_arguments.h"

#include <format>
#include "unmix/io.h"

namespace unmix::cli {
namespace {

/// Parses an increasing pair such as "1-40", "1:40" or "1,40".
template <class T>
std::pair<T, T> parse_pair(std::string_view text) {
  const std::size_t separator_index =
      text.find_first_of(text.find_first_of(":,") < text.size() ? ":," : "-");
  if (separator_index == std::string_view::npos)
    throw OptionError("expected two numbers, such as 1-40");
  std::pair<T, T> pair{};
  parse_value(text.substr(0, separator_index), pair.first);
  parse_value(text.substr(separator_index + 1), pair.second);
  if (pair.first >= pair.second) throw OptionError("the first number must be less than the second");
  return pair;
}

template <class Ranges>
Arguments::ValueParser make_range_list_parser(Ranges& ranges) {
  return [&ranges](const std::string& text) {
    for (const std::string& part : split_list(text)) {
      const auto [begin, end] = parse_pair<decltype(ranges.front().begin)>(part);
      ranges.push_back({begin, end});
    }
  };
}

/// Parses a component count, a variance fraction, or "auto".
void parse_components(const std::string& text, Preparation& preparation) {
  preparation.n_components.reset();
  preparation.variance_share.reset();
  preparation.auto_components = text == "auto";
  if (preparation.auto_components) return;
  if (!text.contains('.')) return parse_value(text, preparation.n_components);
  parse_value(text, preparation.variance_share);
}

}  // namespace

void FitArguments::declare_arguments(Arguments& arguments) {
  declare_method(arguments);
  declare_stability(arguments);
  declare_filters(arguments);
  declare_samples(arguments);
  declare_whitening(arguments);
  declare_solver(arguments);
}

void FitArguments::declare_method(Arguments& arguments) {
  arguments.begin_group("Method");
  arguments.add_enum_option("--method", "M", "ICA algorithm", options.method);
  arguments.add_custom_option(
      "--components", "N",
      "Component count, auto, or a variance fraction such as 0.99 (default: the rank)",
      [this](const std::string& text) { parse_components(text, options.preparation); });
  arguments.add_option("--seed", "S", "Random seed of the initial rotation (default: 0)",
                       options.seed);
  arguments.add_enum_option("--contrast", "C", "Contrast function of methods other than adaptive",
                            options.contrast);
  arguments.add_option("--contrast-parameter", "A",
                       "The constant a in logcosh, gauss and skew (default: 1)",
                       options.contrast_parameter);
  arguments.add_flag("--no-extended", "Assume that all sources are super-Gaussian",
                     options.extended, false);
  arguments.add_custom_option(
      "--density", "LIST",
      "Known densities for picard or gradient, one shared or one per component: logistic, "
      "sech, laplace, t:5, gengauss:1.5",
      [this](const std::string& text) {
        for (const std::string& name : split_list(text))
          options.densities.push_back(parse_density(name));
      });
  arguments.add_enum_option("--sign", "RULE", "Sign convention of the sources", options.sign);
  arguments.add_flag("--no-canonical", "Keep the solver's own order, signs and scales",
                     options.canonical, false);
}

void FitArguments::declare_stability(Arguments& arguments) {
  arguments.begin_group("Component stability");
  arguments.add_option("--runs", "R", "Fit R times and compute each component's stability index",
                       options.n_runs);
  arguments.add_enum_option("--resample", "HOW",
                            "Resampling scheme that selects half of the data per run",
                            options.resampling);
  arguments.add_option("--sweep", "LIST", "Count the stable components at these component counts",
                       options.sweep);
  arguments.add_flag("--interference", "Print the expected interference in each component",
                     prints_interference);
}

void FitArguments::declare_filters(Arguments& arguments) {
  arguments.begin_group("Filters and references");
  arguments.add_option("--highpass", "HZ",
                       "High-pass cutoff for the fit (default: 1 for EEG; 0 disables it)",
                       plan.highpass);
  arguments.add_option("--lowpass", "HZ", "Low-pass cutoff for the fit", plan.lowpass);
  arguments.add_custom_option("--bandpass", "LOW-HIGH", "Band-pass cutoffs for the fit",
                              [this](const std::string& text) {
                                std::tie(plan.highpass, plan.lowpass) = parse_pair<double>(text);
                              });
  arguments.add_option("--notch", "LIST", "Notch filter frequencies for the fit", plan.notches);
  arguments.add_option("--eog", "CHANNEL",
                       "Suggest the components that correlate with this EOG channel", plan.eog);
  arguments.add_option("--ecg", "CHANNEL",
                       "Suggest the components that correlate with this ECG channel", plan.ecg);
}

void FitArguments::declare_samples(Arguments& arguments) {
  Preparation& preparation = options.preparation;
  arguments.begin_group("Excluding samples from the fit");
  arguments.add_custom_option("--leave-out", "LIST", "Ranges in seconds, such as 0-5,61.5-70",
                              make_range_list_parser(plan.leave_out));
  arguments.add_custom_option("--leave-out-samples", "LIST",
                              "Ranges in samples; 0-100 is the first 100 samples",
                              make_range_list_parser(preparation.leave_out));
  arguments.add_option("--mask", "FILE", "One value per sample: 1 excludes it, 0 includes it",
                       mask_path);
  arguments.add_flag("--skip-missing", "Exclude rows with NaN or infinity",
                     preparation.skip_missing);
  arguments.add_flag("--keep-bad", "Include the intervals that the file marks as bad",
                     plan.keeps_bad_intervals);
  arguments.add_flag("--keep-glitches", "Include glitches and zero-filled gaps",
                     preparation.screen_glitches, false);
}

void FitArguments::declare_whitening(Arguments& arguments) {
  Preparation& preparation = options.preparation;
  arguments.begin_group("Whitening");
  arguments.add_enum_option("--whitening", "BASIS", "Basis of the whitened data",
                            preparation.basis);
  arguments.add_enum_option("--precision", "TYPE", "Numeric type of the whitened data",
                            preparation.precision);
  arguments.add_custom_option(
      "--memory", "SIZE",
      "Memory limit, such as 512M; larger data is streamed from a temporary file in TMPDIR "
      "(default: half of the system limit)",
      [&](const std::string& text) { preparation.memory = parse_memory(text); });
  arguments.add_enum_option("--device", "D", "Compute device for the data passes",
                            preparation.device);
  arguments.add_flag("--no-centre", "Don't subtract the mean", preparation.centre, false);
  arguments.add_flag("--keep-rounding", "Keep directions that contain only rounding noise",
                     preparation.screen_rounding, false);
}

void FitArguments::declare_solver(Arguments& arguments) {
  arguments.begin_group("Solver");
  arguments.add_option("--tol", "X",
                       "Convergence tolerance (default: 1e-7; adaptive: 0.1 standard errors)",
                       options.tolerance);
  arguments.add_enum_option("--stop-rule", "RULE", "Convergence criterion", options.stop_rule);
  arguments.add_option("--max-iter,--max-iterations", "N",
                       std::format("Maximum iteration count (default: {})", options.max_iterations),
                       options.max_iterations);
  arguments.add_option("--start", "FILE",
                       "Initial unmixing matrix, components x channels, or a model.json",
                       start_path);
  arguments.add_flag("--no-subsample", "Use every sample in every iteration", options.subsample,
                     false);
  arguments.add_flag("--no-saddle-test", "Skip the pairwise saddle-point test after convergence",
                     options.saddle_test, false);
  arguments.add_flag("--deflation", "fastica: estimate the components sequentially",
                     options.deflation);
  arguments.add_flag("--no-stabilise", "fastica: use only unmodified fixed-point steps",
                     options.stabilise, false);
  arguments.add_option("--learning-rate", "X", "gradient: fixed step size instead of a line search",
                       options.learning_rate);
}

void FitArguments::load_files(const Execution& execution) {
  validate_options(options);
  if (!start_path.empty()) {
    options.start = start_path.extension() == ".json"
                        ? load_model(start_path, execution).model.unmixing
                        : read_matrix(start_path, execution);
  }
  if (!mask_path.empty()) plan.mask = read_recording(mask_path, {.execution = execution});
}

}  // namespace unmix::cli

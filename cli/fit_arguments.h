// The arguments that fill `Options` and `FitPlan`.
#pragma once

#include <filesystem>

#include "arguments.h"
#include "unmix/workflow.h"

namespace unmix::cli {

struct FitArguments {
  Options options;
  FitPlan plan;
  std::filesystem::path start_path;
  std::filesystem::path mask_path;
  bool prints_interference = false;

  void declare_arguments(Arguments& arguments);

  /// Validates `options`, then reads `start_path` and `mask_path` if they are set.
  void load_files(const Execution& execution);

 private:
  void declare_method(Arguments& arguments);
  void declare_stability(Arguments& arguments);
  void declare_solver(Arguments& arguments);
  void declare_whitening(Arguments& arguments);
  void declare_samples(Arguments& arguments);
  void declare_filters(Arguments& arguments);
};

}  // namespace unmix::cli

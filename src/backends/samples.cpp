#include "backends/samples.h"

#include <format>

namespace unmix {

std::vector<double> Samples::sum_tiles(const TileRequest& request,
                                       ThreadPool& /*thread_pool*/) const {
  throw OptionError(std::format(
      "{} can be computed only on the local CPU, not on a cluster or a GPU", request.get_name()));
}

}  // namespace unmix

#include "unmix/types.h"

namespace unmix {

std::string_view get_version() { return UNMIX_VERSION; }

}  // namespace unmix

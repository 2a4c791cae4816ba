#pragma once

#include <span>

#include "backends/backend.h"

namespace unmix {

/// Reads the rows at `indices`, one per column, in one round trip to `backend`.
Matrix gather_rows(const Backend& backend, std::span<const Index> indices);

}  // namespace unmix

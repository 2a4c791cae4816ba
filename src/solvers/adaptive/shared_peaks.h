#pragma once

#include "optimization/problem.h"

namespace unmix {

/// If the single extreme value of one source coincides with a peak of another, the likelihood has a
/// spurious optimum, at a mixture of the two that cancels that peak. The source's next largest
/// peaks reveal the mixing coefficient. Removes such mixtures from the unit rows of `unmixing`, and
/// returns whether any was found.
bool undo_cancelled_peaks(Subsample& subsample, Matrix& unmixing);

}  // namespace unmix

// The complete public API.
#pragma once

#include "unmix/algebra.h"
#include "unmix/causal.h"
#include "unmix/cluster.h"
#include "unmix/fit.h"
#include "unmix/io.h"
#include "unmix/measures.h"
#include "unmix/mix.h"
#include "unmix/report.h"
#include "unmix/signals.h"
#include "unmix/stability.h"
#include "unmix/workflow.h"

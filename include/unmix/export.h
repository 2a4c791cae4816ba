#pragma once

/// The library exports only what the namespace blocks of its public headers declare.
#define UNMIX_EXPORT __attribute__((visibility("default")))

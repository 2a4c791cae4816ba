"""Benchmarks of unmix against its baselines. Run them with `make bench`."""

"""Worked examples. Each is a script that stands alone; run it with --help."""

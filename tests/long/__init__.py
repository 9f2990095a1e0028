"""Tests that are too slow for CI. `tests/run long` runs them."""

"""Tests of the real binary on this host."""

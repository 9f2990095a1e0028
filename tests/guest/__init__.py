"""Tests of the real binary in the lab and in QEMU guests."""

from harness.privileges import public_binary  # noqa: F401

from harness.privileges import public_binary, public_directory  # noqa: F401
from harness.web import certificates, home, serve  # noqa: F401

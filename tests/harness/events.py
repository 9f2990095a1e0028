"""`pmustatd encode`, as a dictionary."""
from .process import pmustatd


def encode(cpu, specs, *catalogs, status=0):
    """Maps each spec to its config and config1."""
    options = [word for catalog in catalogs for word in ("--catalog", catalog)]
    lines = pmustatd("encode", "--cpu", cpu, *options, *specs, status=status).stdout.splitlines()
    return {spec: (int(config, 16), int(config1, 16))
            for spec, config, config1 in (line.split("\t") for line in lines)}


def encode_some(cpu, specs):
    """Likewise, but leaves out those that are refused."""
    return encode(cpu, specs, status=None)

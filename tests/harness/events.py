"""`pmustatd encode`, as a dictionary."""
from .process import pmustatd


def encode(cpu, specs, *catalogs):
    """Maps each spec to its config and config1."""
    options = [word for catalog in catalogs for word in ("--catalog", catalog)]
    lines = pmustatd("encode", "--cpu", cpu, *options, *specs).stdout.splitlines()
    return {spec: (int(config, 16), int(config1, 16))
            for spec, config, config1 in (line.split("\t") for line in lines)}

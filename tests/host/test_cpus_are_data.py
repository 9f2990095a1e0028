"""What is known of a CPU stands in conf/, and never in C."""
import re

from harness.paths import ROOT

CORES = "cove|gracemont|crestmont|skymont|tremont|nehalem|westmere|raptorlake|arrowlake|neoverse|cortex|zen[0-9]"


def test_no_c_names_a_microarchitecture():
    cpus = [re.sub(r"[^a-z0-9]", "", path.stem) for path in (ROOT / "conf/cpus").glob("*.yaml")]
    sources = [path for top in ("daemon", "include") for path in (ROOT / top).rglob("*.[ch]")]
    assert "icelake" in cpus and len(sources) > 100
    # Also as "Ice Lake" and ICE_LAKE.
    names = "|".join("[ _-]?".join(re.findall(r"\[0-9\]|.", name)) for name in cpus + CORES.split("|"))
    pattern = re.compile(f"(?<![a-z])({names})(?![a-z])", re.IGNORECASE)
    assert pattern.search("an Ice Lake core") and pattern.search("IS_ZEN_4")
    assert [(path.name, name) for path in sources for name in pattern.findall(path.read_text())] == []

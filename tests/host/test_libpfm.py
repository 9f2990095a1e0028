"""libpfm's spellings, against Debian's libpfm4 itself."""
import random
import re
import runpy

import pytest

from harness import pmustatd
from harness.events import encode, encode_some
from harness.paths import ROOT

Pmu = runpy.run_path(str(ROOT / "contrib/event-names/libpfm.py"))["Pmu"]

CPUS = {
    "bonnell": "atom", "silvermont": "slm", "goldmont": "glm", "snowridgex": "tmt", "knightslanding": "knl",
    "nehalemep": "nhm", "nehalemex": "nhm_ex", "westmereep-sp": "wsm", "westmereep-dp": "wsm_dp", "sandybridge": "snb",
    "jaketown": "snb_ep", "ivybridge": "ivb", "ivytown": "ivb_ep", "haswell": "hsw", "haswellx": "hsw_ep",
    "broadwell": "bdw", "broadwellx": "bdw_ep", "skylake": "skl", "skylakex": "skx", "cascadelakex": "clx",
    "icelake": "icl", "icelakex": "icx", "sapphirerapids": "spr", "amdzen1": "amd64_fam17h_zen1",
    "amdzen2": "amd64_fam17h_zen2", "amdzen3": "amd64_fam19h_zen3", "amdzen4": "amd64_fam19h_zen4",
}


def library(cpu):
    pmu = Pmu("libpfm.so.4", CPUS[cpu])
    events = list(pmu.events())
    if not events:
        pytest.skip("libpfm4 has only the PMUs of the architecture that it was built for")
    return pmu, events


def code_of(pmu, spec):
    """On Skylake's client parts, the library's default request also sets bit 16, which counts every response."""
    code = pmu.encode(spec)
    if pmu.name == "skl" and spec.startswith("OFFCORE_RESPONSE_") and code and code[1] & 0x7ffe0000:
        return code[0], code[1] & ~0x10000
    return code


def plain(name):
    return re.sub(r"^OFFCORE_RESPONSE(_[01])?_", "OCR_", re.sub(r"[.:]", "_", name.upper()))


@pytest.mark.parametrize("cpu", CPUS)
def test_names_have_the_librarys_code_or_the_vendors(cpu):
    pmu, events = library(cpu)
    names = [name for event in events for name in [event.name, *(f"{event.name}:{mask}" for mask in event.masks)]
             if pmu.encode(name)]
    ours = encode_some(cpu, [f"{pmu.name}::{name}" for name in names])
    assert len(ours) >= 0.95 * len(names)

    vendors = {plain(name): code for name, code in encode(cpu, pmustatd("list", "--cpu", cpu).stdout.split()).items()}
    wrong = {}
    for spec, code in ours.items():
        name = spec.partition("::")[2]
        theirs, in_full = code_of(pmu, name), pmu.explain(name)[1]
        rights = [vendors[key] for key in (plain(name), plain(in_full)) if key in vendors]
        rights += [(theirs[0], config1) for _, config1 in rights if config1 and theirs[1]]  # on either register
        if code not in (theirs, *rights):
            wrong[name] = (hex(code[0]), hex(code[1]), hex(theirs[0]), hex(theirs[1]))
    assert wrong == {}


@pytest.mark.parametrize("cpu", CPUS)
def test_masks_go_together_as_in_the_library(cpu):
    pmu, events = library(cpu)
    choose = random.Random(cpu)
    masks = {event.name: [mask for mask in event.masks if pmu.encode(f"{event.name}:{mask}")] for event in events}
    specs = {":".join([event, *choose.sample(own, choose.randint(2, min(3, len(own))))])
             for event, own in masks.items() if len(own) > 1 for _ in range(len(own))}
    alone = encode_some(cpu, [f"{event}:{mask}" for event, own in masks.items() for mask in own])
    # Where the vendor has another code for a mask, the library is no judge of its combinations.
    specs = [spec for spec in specs for event, *own in [spec.split(":")]
             if all(alone.get(f"{event}:{mask}") == code_of(pmu, f"{event}:{mask}") for mask in own)]
    ours, theirs = encode_some(cpu, specs), {spec: code_of(pmu, spec) for spec in specs}

    assert {spec: code for spec, code in ours.items() if theirs[spec] not in (None, code)} == {}
    # We refuse to join a mask that brings a cmask, inv or edge, and the masks of Bonnell's several groups.
    taken = [spec for spec, code in theirs.items() if code and not code[0] & 0xffff0000]
    assert sum(spec in ours for spec in taken) >= 0.95 * len(taken) or cpu == "bonnell"
    assert [spec for spec in ours if not theirs[spec]] == []


@pytest.mark.parametrize("cpu", CPUS)
def test_numeric_responses_and_thresholds_are_the_librarys(cpu):
    pmu, events = library(cpu)
    specs = [f"{event.name}:0x4001" for event in events if re.fullmatch("OFFCORE_RESPONSE_[01]|OCR", event.name)]
    specs += [f"FRONTEND_RETIRED:{mask}:fe_thres=300" for mask in ("IDQ_1_BUBBLE", "IDQ_4_BUBBLES")]
    theirs = {spec: code for spec in specs if (code := pmu.encode(spec))}
    assert encode(cpu, ["r10e", *theirs]) == {"r10e": (0x10e, 0), **theirs}

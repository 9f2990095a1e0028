"""The names of CPUs that Linux 6.12 lacks or has stale. The codes are from the vendors' own lists."""
import pytest

from harness import pmustatd


@pytest.mark.parametrize("cpu, name, config, config1", [
    ("arrowlake/cpu_core", "TOPDOWN.MEMORY_BOUND_SLOTS", 0x10a4, 0),
    ("arrowlake/cpu_atom", "TOPDOWN_RETIRING.ALL_P", 0x2c2, 0),
    ("arrowlake/cpu_lowpower", "TOPDOWN_RETIRING.ALL_P", 0x72, 0),
    ("pantherlake/cpu_core", "FP_ARITH_OPS_RETIRED.256B_PACKED_SINGLE", 0x20c7, 0),
    ("pantherlake/cpu_atom", "FP_FLOPS_RETIRED.FP32", 0x2c8, 0),
    ("clearwaterforest", "TOPDOWN_BE_BOUND.ALL_P", 0x2a4, 0),
    ("lunarlake/cpu_core", "FP_ARITH_OPS_RETIRED.SCALAR_DOUBLE", 0x1c7, 0),
    ("lunarlake/cpu_atom", "FP_FLOPS_RETIRED.FP64", 0x1c8, 0),
    ("graniterapids", "FRONTEND_RETIRED.LATE_SWPF", 0x3c6, 0xa),
    ("amdzen6", "de_no_dispatch_per_slot.smt_contention", 0x1000060a0, 0),
    ("amdzen6", "fp_ret_sse_avx_ops.packed_double_flops", 0xaf03, 0),
    ("neoverse-n3", "STALL_FRONTEND_FLUSH", 0x8162, 0),
    ("neoverse-v3", "FP_SCALE_OPS_SPEC", 0x80c0, 0),
])
def test_a_name_has_its_code(cpu, name, config, config1):
    assert pmustatd("encode", "--cpu", cpu, name).stdout == f"{name}\t{config:#x}\t{config1:#x}\n"


def test_a_name_with_the_code_of_another_event_is_not_taken():
    pmustatd("encode", "--cpu", "amdzen6", "fp_ret_sse_avx_ops.packed_half_flops", status=1)

"""Asks a libpfm4 shared library for the names and codes of one of its PMUs, on any host."""
import ctypes
import os
from collections.abc import Iterator
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint64
from dataclasses import dataclass

OS_NONE = 0
ALL_LEVELS = 0xF
UNIT_MASK = 1
MAX_PMUS = 2000
X86_CONTROL_BITS = 0x530000  # USR, OS, INT and EN, which the kernel sets

Code = tuple[int, int]  # config and config1


class PmuInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("desc", c_char_p), ("size", c_size_t), ("pmu", c_int), ("type", c_int),
                ("nevents", c_int), ("first_event", c_int), ("rest", c_int * 4)]


class EventInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("desc", c_char_p), ("equiv", c_char_p), ("size", c_size_t), ("code", c_uint64),
                ("pmu", c_int), ("dtype", c_int), ("idx", c_int), ("nattrs", c_int), ("rest", c_int * 2)]


class AttributeInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("desc", c_char_p), ("equiv", c_char_p), ("size", c_size_t), ("code", c_uint64),
                ("type", c_int), ("rest", c_int * 3), ("default", c_uint64)]


class Encoding(ctypes.Structure):
    _fields_ = [("codes", POINTER(c_uint64)), ("fstr", POINTER(c_char_p)), ("size", c_size_t), ("count", c_int),
                ("idx", c_int)]


@dataclass(frozen=True)
class Event:
    name: str
    masks: dict[str, int]  # each with the bits that it sets by itself


class Pmu:
    """A library has one PMU at a time, so making another ends this one."""

    def __init__(self, library: str, name: str) -> None:
        self.name = name
        self.library = ctypes.CDLL(library)
        self.library.pfm_terminate()
        os.environ["LIBPFM_FORCE_PMU"] = name
        self.library.pfm_initialize()
        del os.environ["LIBPFM_FORCE_PMU"]

    def first_event(self) -> int:
        for index in range(MAX_PMUS):
            info = PmuInfo()
            if self.library.pfm_get_pmu_info(index, byref(info)) == 0 and info.name.decode() == self.name:
                return int(info.first_event)
        return -1

    def events(self) -> Iterator[Event]:
        """There are none if the library lacks this PMU."""
        index = self.first_event()
        while index >= 0:
            info, masks = EventInfo(), {}
            assert self.library.pfm_get_event_info(index, OS_NONE, byref(info)) == 0
            for i in range(info.nattrs):
                attribute = AttributeInfo()
                assert self.library.pfm_get_event_attr_info(index, i, OS_NONE, byref(attribute)) == 0
                if attribute.type == UNIT_MASK:
                    masks[attribute.name.decode()] = attribute.code
            yield Event(info.name.decode(), masks)
            index = self.library.pfm_get_event_next(index)

    def explain(self, spec: str) -> tuple[Code, str] | None:
        """The code, and the name with its aliases and default masks written out. None if it is refused."""
        codes, text = (c_uint64 * 8)(), c_char_p()
        encoding = Encoding(codes, ctypes.pointer(text), 0, len(codes), 0)
        if self.library.pfm_get_os_event_encoding(f"{self.name}::{spec}".encode(), ALL_LEVELS, OS_NONE,
                                                  byref(encoding)) != 0:
            return None
        words = (text.value or b"").decode().partition("::")[2].split(":")
        name = ":".join(word for word in words if "=" not in word)
        if self.name.startswith("arm_"):
            return (codes[0] & 0xFFFF, 0), name
        if self.name.startswith("power"):
            return (codes[0], 0), name
        return (codes[0] & ~X86_CONTROL_BITS, codes[1] if encoding.count > 1 else 0), name

    def encode(self, spec: str) -> Code | None:
        explained = self.explain(spec)
        return explained[0] if explained else None

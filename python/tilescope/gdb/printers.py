"""GDB's side of the pretty-printers, and those for containers, whose elements GDB lays out."""

from __future__ import annotations

from typing import Callable, Iterator, Tuple, Union

import gdb

from tilescope import _core, printers
from tilescope.gdb.values import bytes_of

Children = Iterator[Tuple[str, Union[gdb.Value, str]]]

_BYTES_PER_READ = 4096


def _is_struct(value: gdb.Value) -> bool:
    return bool(value.type.strip_typedefs().code == gdb.TYPE_CODE_STRUCT)


def _members(value: gdb.Value) -> list[gdb.Field]:
    fields = value.type.strip_typedefs().fields()
    return [each for each in fields if hasattr(each, "bitpos") and not each.is_base_class]


def _has_format() -> bool:
    return "format" in gdb.print_options()


class _Value:
    def __init__(self, value: gdb.Value) -> None:
        self._value = value

    def type_name(self) -> str:
        return str(self._value.type.strip_typedefs().name)

    def members(self) -> list[_Value]:
        fields = _members(self._value) if _is_struct(self._value) else []
        return [_Value(self._value[each]) for each in fields]

    def contents(self) -> bytes:
        return bytes_of(self._value)

    def number(self) -> int:
        return int(self._value)

    def text(self) -> str:
        # An enum's printer may be the one that is asking.
        is_enum = self._value.type.strip_typedefs().code == gdb.TYPE_CODE_ENUM
        return str(self._value.format_string(raw=is_enum))


class _Text:
    """One of the shared printers. A format such as /x asks for the bits of a number instead."""

    def __init__(self, value: gdb.Value, family: str) -> None:
        self._value, self._family = value, family
        self._text = printers.TEXTS[family](_Value(value))

    def to_string(self) -> str:
        if _has_format() and self._family != "complex":
            return str(self._value.format_string(raw=True))
        if self._family == "error":
            return f"{_Value(self._value).text()} {self._text}".rstrip()
        return self._text


class _Vector:
    def __init__(self, value: gdb.Value) -> None:
        self._lanes = [(each.name, value[each]) for each in _members(value)]
        if not printers.are_lanes(name for name, _ in self._lanes):
            raise ValueError("another type of the same name")
        if any(each.bitsize for each in _members(value)):
            raise ValueError("one of cuda-gdb's own, such as threadIdx")

    def display_hint(self) -> str:
        return "array"

    def children(self) -> Children:
        for name, lane in self._lanes:
            is_character = lane.type.sizeof == 1 and not _has_format()
            yield name, gdb.Value(int(lane)) if is_character else lane


class _DeviceMemory:
    """What one of Thrust's wrapped pointers points at, read with no call into the program."""

    def __init__(self, wrapper: gdb.Value) -> None:
        while _is_struct(inner := wrapper["m_iterator"]):
            wrapper = inner
        self.address = int(inner)
        self.element = inner.type.strip_typedefs().target()
        # With the OpenMP, TBB and C++ back ends, "device" memory is the host's.
        base = wrapper.type.strip_typedefs().fields()[0]
        self._is_on_gpu = "cuda_cub::tag" in f"{wrapper.type.strip_typedefs()}{base.type}"

    def _read(self, offset: int, size: int) -> bytes:
        if self.address + offset + size >= 1 << 64:  # cuda-gdb crashes on a range that wraps.
            raise RuntimeError("cannot access memory")
        if not self._is_on_gpu:
            return bytes(gdb.selected_inferior().read_memory(self.address + offset, size))
        # Before CUDA has started, cuda-gdb reports success and returns whatever was in its buffer.
        if not hasattr(gdb, "cuda") or not gdb.cuda.devices():
            raise RuntimeError("the debugger sees no GPU")
        return bytes(gdb.cuda.read_global_memory(self.address + offset, size))

    def elements(self, count: int) -> Children:
        size = self.element.sizeof
        if not size or self.element.strip_typedefs().code == gdb.TYPE_CODE_VOID:
            return
        per_read = max(_BYTES_PER_READ // size, 1)
        for first in range(0, count, per_read):
            try:
                block = self._read(first * size, min(per_read, count - first) * size)
            except RuntimeError as error:  # gdb.error is one too.
                reason = str(error).split(", error=")[0].split("(): ")[-1].strip()
                yield f"[{first}]", f"<unavailable: {reason}>"
                return
            for index, at in enumerate(range(0, len(block), size), first):
                yield f"[{index}]", gdb.Value(block[at : at + size], self.element)


class _DeviceVector:
    def __init__(self, value: gdb.Value) -> None:
        self._memory = _DeviceMemory(value["m_storage"]["m_begin"])
        self._length, self._capacity = int(value["m_size"]), int(value["m_storage"]["m_size"])

    def display_hint(self) -> str:
        return "array"

    def to_string(self) -> str:
        text = f"thrust::device_vector of length {self._length}, capacity {self._capacity}"
        return text if self._length <= self._capacity else f"{text} <not constructed>"

    def children(self) -> Children:
        return self._memory.elements(self._length if self._length <= self._capacity else 0)


class _DevicePointer:
    def __init__(self, value: gdb.Value) -> None:
        self._memory = _DeviceMemory(value)

    def to_string(self) -> str:
        return f"thrust::device_ptr {self._memory.address:#x}"

    def children(self) -> Children:
        return self._memory.elements(1 if self._memory.address else 0)


_CONTAINERS: dict[str, Callable[[gdb.Value], object]] = {
    "vector": _Vector,
    "device_vector": _DeviceVector,
    "device_ptr": _DevicePointer,
}


def _names(type_: gdb.Type) -> Iterator[str]:
    yield type_.name or ""
    if type_.code == gdb.TYPE_CODE_TYPEDEF:
        yield from _names(type_.target())


class Lookup:
    """`disable pretty-printer global tilescope` turns it off."""

    def __init__(self) -> None:
        self.name = "tilescope"
        self.enabled = True

    def __call__(self, value: gdb.Value) -> object:
        # cuda-gdb presents the scalar narrow floats as floats, and so keeps them.
        if value.type.strip_typedefs().code not in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_ENUM):
            return None
        family = printers.family_of(_names(value.type))
        if not family:
            return None
        # Printers that were appended after this one come first all the same.
        for other in gdb.pretty_printers[gdb.pretty_printers.index(self) + 1 :]:
            if getattr(other, "enabled", True) and (theirs := other(value)) is not None:
                return theirs
        try:
            if value.is_optimized_out:
                return None
            return _CONTAINERS[family](value) if family in _CONTAINERS else _Text(value, family)
        except (RuntimeError, ValueError, _core.Error):  # GDB's own account is then the best one.
            return None

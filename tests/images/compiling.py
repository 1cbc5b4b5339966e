"""Compiles as CuPy and Numba do, and prints what the debugger would be shown for each cubin."""

import ctypes
import json
import struct
import sys
from pathlib import Path

nvrtc, linker = (ctypes.CDLL(f"{sys.argv[1]}/lib{name}.so") for name in ("nvrtc", "nvJitLink"))
SOURCE = (Path(__file__).parent / "scale.cu").read_bytes()
CALLER = b"extern __device__ int f(int); __global__ void k(int *p) { *p = f(*p); }"
CALLEE = b"__device__ int f(int x) { return x * 12345; }"
PTX, LTO_IR = 2, 3


def words(options):
    return len(options), (ctypes.c_char_p * len(options))(*map(str.encode, options))


def result(library, name, handle):
    size = ctypes.c_size_t()
    assert not library[name + "Size"](handle, ctypes.byref(size))
    room = ctypes.create_string_buffer(size.value)
    assert not library[name](handle, room)
    return room.raw


def compiled(source, kind, *options):
    program = ctypes.c_void_p()
    assert not nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"k.cu", 0, None, None)
    assert not nvrtc.nvrtcCompileProgram(program, *words(["-arch=sm_90", *options]))
    return result(nvrtc, "nvrtcGet" + kind, program)


def linked(kind, inputs, *options):
    link = ctypes.c_void_p()
    assert not linker.nvJitLinkCreate(ctypes.byref(link), *words(["-arch=sm_90", *options]))
    for each in inputs:
        assert not linker.nvJitLinkAddData(link, kind, each, ctypes.c_size_t(len(each)), b"input")
    assert not linker.nvJitLinkComplete(link)
    cubin = result(linker, "nvJitLinkGetLinkedCubin", link)
    assert not linker.nvJitLinkDestroy(ctypes.byref(link))
    return cubin


def shown(cubin):
    start = ctypes.c_void_p()
    size = ctypes.CDLL(None).shown_for(cubin, ctypes.byref(start))
    image = ctypes.string_at(start, size)
    if image.startswith(b"\x7fELF"):
        return None
    (length,) = struct.unpack_from("<Q", image, 8)
    assert cubin.startswith(image[16 : 16 + length])
    options, ptx = image[16 + length :].decode().split("\0")[:2]
    return {"options": options.split(), "ptx": ptx}


def parts(kind, option):
    return [compiled(source, kind, option) for source in (CALLER, CALLEE)]


cubins = {
    "nvrtc": compiled(SOURCE, "CUBIN", "-G", "-Xptxas", "-dlcm=cg"),
    "one": linked(PTX, [compiled(SOURCE, "PTX")], "-Xptxas=-O1"),
    "lto": linked(LTO_IR, parts("LTOIR", "-dlto"), "-lto"),
    "several": linked(PTX, parts("PTX", "-rdc=true")),
    "other": (Path(__file__).parent / "bare.cubin").read_bytes(),
}
print(json.dumps({name: shown(cubin) for name, cubin in cubins.items()}))

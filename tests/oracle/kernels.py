"""Makes a kernel of each form, runs it through the driver's API, and stores the results."""

import ctypes
import json
import lzma
import zlib

from oracle.forms import OPERANDS, RESULTS, width_of
from oracle.operands import packed_rows, rows_of

TILE = 64
MOST_BYTES = 1 << 16
HEADER = ".version 8.3\n.target sm_90\n.address_size 64\n"
PROLOGUE = """
.visible .entry form{index}(.param .u64 rows, .param .u64 results)
{{
.reg .b32 %t, %row;
.reg .b64 %in, %out, %at, %global, %shared;
mov.u32 %t, %tid.x;
mov.u32 %row, %ctaid.x;
mad.lo.u32 %row, %row, {tile}, %t;
ld.param.u64 %in, [rows];
ld.param.u64 %out, [results];
mad.wide.u32 %in, %row, {stride}, %in;"""
# Each thread has 8 bytes of each kind of memory for atomic operations. Its row serves as one.
MEMORY = f""".shared .align 8 .b8 words[{8 * TILE}];
mov.u64 %global, %in;
mov.u64 %shared, words;
mad.wide.u32 %shared, %t, 8, %shared;"""


def columns_of(form):
    """The offset and the size of each result's values, which are stored one after another."""
    offset, count = 0, len(rows_of(form.operands))
    for kind in form.results:
        size = width_of(kind) // 8
        yield offset, size
        offset += size * count


def kernel_of(index, form):
    lines = [PROLOGUE.format(index=index, tile=TILE, stride=8 * len(form.operands))]
    if "[" in form.code:
        lines.append(MEMORY)
    for name, kind in [*zip(RESULTS, form.results), *zip(OPERANDS, form.operands)]:
        lines.append(f".reg .{kind if kind == 'pred' else f'b{width_of(kind)}'} {name};")
    for position, (name, kind) in enumerate(zip(OPERANDS, form.operands)):
        if kind == "pred":
            lines.append(f"ld.global.b32 %t, [%in+{8 * position}]; setp.ne.u32 {name}, %t, 0;")
        else:
            lines.append(f"ld.global.b{width_of(kind)} {name}, [%in+{8 * position}];")
    lines.append(form.code + ";")
    for name, kind, (offset, size) in zip(RESULTS, form.results, columns_of(form)):
        if kind == "pred":
            lines.append(f"selp.u32 %t, 1, 0, {name};")
        lines.append(f"mad.wide.u32 %at, %row, {size}, %out;")
        lines.append(f"st.global.b{8 * size} [%at+{offset}], {'%t' if kind == 'pred' else name};")
    return "\n".join(lines) + "\nret;\n}\n"


def module_of(forms):
    return HEADER + "".join(kernel_of(index, form) for index, form in enumerate(forms))


def key_of(form):
    """It changes with the operands, so that results for other operands are never compared."""
    return f"{form.code} #{zlib.crc32(packed_rows(form.operands)):08x}"


class Driver:
    def __init__(self, library):
        self.library = ctypes.CDLL(library)
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.rows, self.results = ctypes.c_uint64(), ctypes.c_uint64()
        for memory in (self.rows, self.results):
            self.call("cuMemAlloc_v2", ctypes.byref(memory), ctypes.c_size_t(MOST_BYTES))

    def call(self, name, *arguments):
        error = getattr(self.library, name)(*arguments)
        if error:
            raise RuntimeError(f"{name} failed with error {error}")

    def load(self, image):
        module = ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), image)
        return module

    def run(self, module, index, form):
        kernel, rows = ctypes.c_void_p(), packed_rows(form.operands)
        count = len(rows_of(form.operands))
        results = ctypes.create_string_buffer(count * sum(size for _, size in columns_of(form)))
        parameters = (ctypes.c_void_p * 2)(*map(ctypes.addressof, (self.rows, self.results)))
        self.call("cuModuleGetFunction", ctypes.byref(kernel), module, b"form%d" % index)
        self.call("cuMemcpyHtoD_v2", self.rows, rows, ctypes.c_size_t(len(rows)))
        shape = count // TILE, 1, 1, TILE, 1, 1
        self.call("cuLaunchKernel", kernel, *shape, 0, None, parameters, None)
        self.call("cuMemcpyDtoH_v2", results, self.results, ctypes.c_size_t(len(results)))
        return results.raw


def save(path, results, preset=9):
    """The file has a line of JSON with each key's size, and then the bytes of each."""
    sizes = json.dumps({key: len(value) for key, value in results.items()})
    with lzma.open(path, "wb", preset=preset) as file:
        file.write(sizes.encode() + b"\n" + b"".join(results.values()))


def load(path):
    with lzma.open(path) as file:
        return {key: file.read(size) for key, size in json.loads(file.readline()).items()}

"""Compiles expressions into PTX with probe_conditions.c, and runs the result with no debugger."""

import ctypes
import json
import re
import struct
import subprocess
import tarfile

from harness import ROOT, line_of, source_path

BREAK, TRACE, WRITE = range(3)
UNDECIDED = 1 << 31
MOST_THREADS = 64

# In place of a gated module's own: one allocation, and the tile's shared memory.
PRELUDE = """
.visible .global .align 8 .b64 results[{cells}];
.visible .global .align 8 .b64 allocation[2];
.func (.param .b32 ok) __tilescope_readable(.param .b64 address, .param .b32 size) {{
.reg .b64 %a, %low, %size; .reg .b32 %ok; .reg .pred %p, %q;
ld.param.b64 %a, [address]; ld.global.b64 %low, [allocation]; ld.global.b64 %size, [allocation+8];
isspacep.shared %q, %a; sub.u64 %a, %a, %low; setp.lt.or.u64 %p, %a, %size, %q;
selp.b32 %ok, 1, 0, %p; st.param.b32 [ok], %ok; ret;
}}
"""
RECORD = """{{
.reg .b64 %ts_value0, %ts_stored, %ts_at, %ts_base; .reg .pred %ts_match;
.reg .b32 %ts_missing, %ts_t, %ts_a, %ts_b;
mov.b64 %ts_stored, 0x40200000; mov.pred %ts_match, 1; mov.b64 %ts_value0, 0;
mov.b32 %ts_missing, 0;
{code}
mov.u32 %ts_t, %tid.z; mov.u32 %ts_a, %ntid.y; mov.u32 %ts_b, %tid.y;
mad.lo.u32 %ts_t, %ts_t, %ts_a, %ts_b; mov.u32 %ts_a, %ntid.x; mov.u32 %ts_b, %tid.x;
mad.lo.u32 %ts_t, %ts_t, %ts_a, %ts_b;
mov.u64 %ts_base, results; mad.wide.u32 %ts_at, %ts_t, 16, %ts_base;
selp.b32 %ts_a, 1, 0, %ts_match;
st.global.b64 [%ts_at+{at}], %ts_value0; st.global.v2.b32 [%ts_at+{flags}], {{%ts_missing, %ts_a}};
}}
"""


def stored_ptx(build, folder):
    """Of kernels/conditions.cu: "debug" or "optimised"."""
    with tarfile.open(ROOT / "tests/cubins/conditions.tar.xz") as files:
        text = files.extractfile(f"./{build}.ptx").read().decode()
    path = folder / f"{build}.ptx"
    path.write_text(text.replace("/tmp/src/conditions", str(source_path("conditions.cu").parent)))
    return path


def request(place, condition="-", column=None, kind=None, function="-"):
    line = line_of("conditions.cu", place) if isinstance(place, str) else place
    kind = (TRACE if column else BREAK) if kind is None else kind
    return "\t".join([str(kind), str(line), function, condition, column or ""])


def compile_all(probe, ptx, requests):
    output = subprocess.check_output([probe, ptx], input="\n".join(requests) + "\n", text=True)
    return [json.loads(line) for line in output.splitlines()]


def assemble(ptx, answers, architecture, is_debug):
    """A cubin in which each answer's code stores a value, a mask and a match for each thread."""
    text = ptx.read_text()
    for index, answer in sorted(enumerate(answers), key=lambda each: -each[1]["offset"]):
        at = 16 * MOST_THREADS * index
        code = (answer["condition"] or "") + (answer["columns"] or "")
        record = RECORD.format(code=code, at=at, flags=at + 8)
        text = text[: answer["offset"]] + record + text[answer["offset"] :]
    prelude = PRELUDE.format(cells=2 * MOST_THREADS * len(answers))
    text = text.replace(".address_size 64", ".address_size 64" + prelude, 1)
    if not is_debug and ", debug" in text:
        text = re.sub(r"\.section.*", "", text.replace(", debug", "", 1), flags=re.S)
    gated = ptx.with_suffix(".gated")
    gated.write_text(text)
    options = [f"-arch={architecture}", "-g" if is_debug else "-O3", "-o", f"{gated}.cubin"]
    subprocess.run(["ptxas", *options, gated], check=True)
    return ptx.with_suffix(".gated.cubin").read_bytes()


def launch(cubin, kernel, block, buffer_size, arguments=()):
    """The first argument is a buffer. Gives its bytes, and each answer's records by thread."""
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name, *values):
        assert getattr(driver, name)(*values) == 0, name

    def made(name, *values):
        result = ctypes.c_void_p()
        call(name, ctypes.byref(result), *values)
        return result

    def variable(name):
        size = ctypes.c_size_t()
        return made("cuModuleGetGlobal_v2", ctypes.byref(size), module, name), size.value

    def read(address, size):
        into = ctypes.create_string_buffer(size)
        call("cuMemcpyDtoH_v2", into, address, ctypes.c_size_t(size))
        return into.raw

    call("cuInit", 0)
    call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
    module = made("cuModuleLoadData", cubin)
    buffer = made("cuMemAlloc_v2", ctypes.c_size_t(buffer_size))
    span = struct.pack("QQ", buffer.value, buffer_size)
    call("cuMemcpyHtoD_v2", variable(b"allocation")[0], span, ctypes.c_size_t(len(span)))
    parameters = (ctypes.c_char_p * (1 + len(arguments)))(span, *arguments)
    function = made("cuModuleGetFunction", module, kernel.encode())
    call("cuLaunchKernel", function, 1, 1, 1, *block, 128, None, parameters, None)
    records = list(struct.iter_unpack("QII", read(*variable(b"results"))))
    by_answer = [records[at : at + MOST_THREADS] for at in range(0, len(records), MOST_THREADS)]
    return read(buffer, buffer_size), by_answer


def number(answer, bits):
    """A recorded value, or a kernel's own of the same type."""
    if not answer["is_float"]:
        return (bits + 2**63) % 2**64 - 2**63
    return struct.unpack_from({2: "e", 4: "f", 8: "d"}[answer["size"]], struct.pack("Q", bits))[0]


# Marks in conditions.cu, expressions, and their values in thread t. None is a missing one.
ARGUMENTS = [struct.pack("f", 0.5), struct.pack("4hd", 1, -2, 3, -4, 0.25), struct.pack("I", 7)]
PARAMETERS = [
    ("READY", "count + scale", lambda t: 7.5),
    ("READY", "$arg1 * $arg3", lambda t: 3.5),
    ("READY", "out[threadIdx.x]", lambda t: 1000 + t),
    (
        "READY",
        "((short *)&$arg2)[threadIdx.x]",
        lambda t: [1, -2, 3, -4, 0, 0, 0, 0x3FD0][t] if t < 8 else None,
    ),
    ("READY", "blockDim.x + gridDim.y + blockIdx.z + warpSize", lambda t: 65),
    ("READY", "$value * 2", lambda t: 5),
]
VARIABLES = [
    ("READY", "row", lambda t: 3 * t),
    ("READY", "slot", lambda t: 100 if t == 3 else 3 * t),
    ("READY", "later", lambda t: None),
    ("READY", "local[t - 1]", lambda t: [1, 3, 5, 2][t - 1] if 1 <= t <= 4 else None),
    ("READY", "primes[t]", lambda t: [2, 3, 5, 7][t] if t < 4 else None),
    ("READY", "spill[t + 8]", lambda t: -t - 8 if t < 24 else None),
    ("READY", "grid[1][t]", lambda t: (t + 8) / 2 if t < 24 else None),
    ("READY", "&grid[1][t] - &grid[0][0]", lambda t: 8 + t),
    ("READY", "*in_shared + *in_local + *mine", lambda t: 2.5 * t + 1001),
    ("READY", "mine[16]", lambda t: 1016 + t if t < 16 else None),
    ("READY", "*(int *)((char *)out + t)", lambda t: None if t % 4 else 1000 + t // 4),
    ("READY", "t & 1 ? *nowhere : t", lambda t: None if t & 1 else t),
    ("READY", "in_local[-(1 << 20)]", lambda t: None),
    ("READY", "100 / (t & 3)", lambda t: 100 // (t & 3) if t & 3 else None),
    ("READY", "side == Side::LEFT", lambda t: t & 1),
    ("READY", "limits::most * WIDTH", lambda t: -72),
    ("READY", "pair.y", lambda t: -t),
    ("READY", "sizes.rows[t & 3] * sizes.scale", lambda t: [1, -2, 3, -4][t & 3] / 4),
    ("READY", "counter.low + counter.across", lambda t: (t & 7) - t),
    ("READY", "counter.next->number + counter.number", lambda t: 70 + 5 * t),
    ("READY", "counter.next->next->number", lambda t: None),
    ("IN_METHOD", "sum + step + x", lambda t: 7 * t + 4.5),
    ("IN_METHOD", "across + next->number + this->low", lambda t: 70 - t + (t & 7)),
    ("INLINED", "doubled + t", lambda t: 3 * (t + 10)),
    ("INLINED", "row + i + t", lambda t: 4 * t + 1),
]
# Conditions that compile only in part, and the threads that they let through.
NARROWED = [
    ("t < 4 && sin(scale) > 0", lambda t: t < 4),
    ("(t == 1 && $limit) || (row == 9 && later)", lambda t: t in (1, 3)),
    ("!(t > 2 || sin(scale))", lambda t: t <= 2),
    ("t == 5 || !(t != 7 && $limit)", lambda t: True),
    ("$limit && t == 1 ? t == 2 : t == 3 && t == 4", lambda t: True),
]

import hashlib
import math
import os
import random
import re
import struct
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, Debugger, at, source_path, turn_at, unpacked

INCLUDE = Path(os.environ.get("CUDA_INCLUDE", "/usr/local/cuda/include"))

SIZES = {"__half": 2, "__half2": 4, "__nv_bfloat16": 2, "__nv_bfloat162": 4}
for bits, formats in [(8, "e4m3 e5m2 e8m0"), (6, "e2m3 e3m2"), (4, "e2m1")]:
    for name in formats.split():
        for pack, lanes in [("", 1), ("x2", 2), ("x4", 4)]:
            SIZES[f"__nv_fp{bits}{pack}_{name}"] = max(lanes // 2, 1) if bits == 4 else lanes
PACKS = [
    name for name in SIZES if re.search(r"x\d_|2$", name) and not re.match(r"__nv_fp\d_", name)
]


def host_program(name, *flags):
    if not (INCLUDE / "cuda_fp4.h").exists():
        pytest.skip("CUDA's headers are missing: run scripts/test, or set CUDA_INCLUDE")
    source = source_path(name)
    digest = hashlib.sha256(source.read_bytes() + repr((flags, INCLUDE)).encode()).hexdigest()[:8]
    program = BUILD / "programs" / f"{source.stem}-{digest}"
    includes = [f"-I{INCLUDE}", f"-I{INCLUDE / 'cccl'}"]
    with turn_at(program):
        if not program.exists():
            subprocess.run(["g++", "-g", *includes, *flags, source, "-o", program], check=True)
    return program


def patterns_of(size):
    """All of them up to 16 bits, and a sample above that."""
    sample = random.Random(size)
    numbers = range(256**size) if size <= 2 else [sample.getrandbits(32) for _ in range(4096)]
    return b"".join(number.to_bytes(size, "little") for number in numbers)


def converted_by_cuda(name):
    command = [host_program("conversions.cpp"), name]
    floats = subprocess.check_output(command, input=patterns_of(SIZES[name]))
    return [number for (number,) in struct.iter_unpack("f", floats)]


def assert_same(ours, theirs):
    assert len(ours) == len(theirs) >= 256
    assert [(index, a, b) for index, (a, b) in enumerate(zip(ours, theirs)) if a != b][:5] == []


@pytest.fixture(scope="module")
def patterns_in_a_dump(tmp_path_factory):
    """The dump `data`, with every pattern of 1, 2 and 4 bytes laid out from field[0]."""
    core = bytearray(unpacked("data").read_bytes())
    start = core.index(struct.pack("64f", *range(0, -64, -1)))
    patterns = b"".join(patterns_of(size) for size in (1, 2, 4))
    core[start : start + len(patterns)] = patterns
    path = tmp_path_factory.mktemp("patterns") / "patterns.core"
    path.write_bytes(core)
    with Debugger() as debugger:
        debugger(f"target cudacore {path}")
        yield debugger


@pytest.mark.parametrize("name", SIZES)
def test_json_equals_cudas_conversion(patterns_in_a_dump, name):
    expected, size = converted_by_cuda(name), SIZES[name]
    skipped = sum(len(patterns_of(smaller)) for smaller in (1, 2) if smaller < size)
    shape = len(patterns_of(size)) // size
    # As text, because JSON's -0 is an integer to Python.
    output = patterns_in_a_dump(
        f"tile array --json --type {name} --shape {shape} field+{skipped // 4}"
    )
    numbers = re.findall(r"-?(?:inf|nan|\d[\d.e+-]*)", output.split('"values"')[1])
    assert_same([float(each).hex() for each in numbers], [each.hex() for each in expected])


@pytest.mark.parametrize("name", PACKS)
def test_print_equals_cudas_conversion(name, tmp_path):
    digits = {"__half2": 5, "__nv_bfloat162": 4}.get(name, 9)
    expected = [
        "nan" if math.isnan(number) else f"{number:.{digits}g}"
        for number in converted_by_cuda(name)
    ]
    (tmp_path / "patterns").write_bytes(patterns_of(SIZES[name]))
    with Debugger(host_program("conversions.cpp")) as debugger:
        text = debugger.python(
            f"type_, data = gdb.lookup_type({name!r}), open({str(tmp_path / 'patterns')!r}, 'rb')\n"
            "chunks = iter(lambda: data.read(type_.sizeof), b'')\n"
            "result = ' '.join(str(gdb.Value(chunk, type_)) for chunk in chunks)"
        )
    assert_same(re.findall(r"[^{}, ]+", text), expected)


def test_device_variables(dump):
    debugger = dump("data")
    debugger("tile focus --thread 3")
    expected = {
        "quad": "{3, 1.5, -2, 0.25}",
        "extent": "{3, 2, 3}",
        "pair": "{3, 200}",
        "halves": "{3, -0.5}",
        "brains": "{3, 3}",
        "tiny": "1.5",
        "tiny_pair": "{1.5, -4}",
        "tiny_quad": "{1, 2, -0.5, 448}",
        "nibbles": "{1.5, -6}",
        "wave": "3 - 1i",
    }
    assert {name: debugger.value(name) for name in expected} == expected


def test_tables_share_the_decoding(dump):
    debugger = dump("data")
    report = debugger.json("watch --thread 3 tiny, tiny_quad, nibbles, halves.y")
    quad, nibbles = {"x": 1, "y": 2, "z": -0.5, "w": 448}, {"x": 1.5, "y": -6}
    assert report["rows"][0]["values"] == [1.5, quad, nibbles, -0.5]
    assert report["by_debugger"] == [0, 0, 0, 0]
    assert "{x = 1, y = 2, z = -0.5, w = 448}" in debugger("tile watch tiny_quad")
    assert debugger.column("--thread 0 tiny_quad.__x") == [0x7EB04038]


def test_formats(dump):
    debugger = dump("data")
    assert debugger.value("/x tiny_quad") == "{__x = 0x7eb04038}"
    assert debugger.value("/x pair") == "{0x0, 0xc8}"
    assert debugger("print -raw-values on -- extent").endswith("= {x = 0, y = 2, z = 3}\n")
    debugger("disable pretty-printer global tilescope")
    assert debugger.value("tiny_pair") == "{__x = 50238}"


@pytest.mark.parametrize(
    "registration",
    ["gdb.pretty_printers.append(find)", "gdb.current_progspace().pretty_printers.append(find)"],
)
def test_other_printers_come_first(dump, registration):
    debugger = dump("data")
    debugger.python(
        "class Theirs:\n def to_string(self): return 'theirs'\n"
        "def find(value): return Theirs() if value.type.name == 'float4' else None\n"
        f"result = {registration}"
    )
    assert (debugger.value("quad"), debugger.value("extent")) == ("theirs", "{0, 2, 3}")


def test_unreadable_and_optimised_out_values(dump):
    assert "not available in this corefile" in dump("values_no_memory")("print position")
    texts = dump("data").python(
        "types = [gdb.parse_and_eval(name).type for name in ['tiny_quad', 'quad', 'wave']]\n"
        "result = [str(each.optimized_out()) for each in types]"
    )
    assert all("= <optimized out>}" in text for text in texts) and len(texts) == 3


def stopped_on_the_host(*flags):
    debugger = Debugger(host_program("host_values.cpp", *flags))
    debugger(f"break {at('host_values.cpp', 'READY')}")
    assert "Breakpoint 1, main" in debugger("run")
    debugger("set may-call-functions off")
    debugger("set width 0")
    return debugger


def test_host_variables():
    expected = {
        "extent": "{4, 2, 1}",
        "letters": "{65, -1, 0}",
        "wave": "1.5 - 2i",
        "plain": "{1.5, -2}",
        "thrust_wave": "0.5 + 2i",
        "std_wave": "-1 - 0.25i",
        "halves": "{1.5, -3}",
        "fine": "cudaSuccess (0)",
        "fault": "cudaErrorIllegalAddress (700, sticky)",
        "/d fault": "700",
        "odd": "11",
        "other_extent": "{width = 1, height = 2}",
        "other_pair": "{low = 1 '\\001', high = 2 '\\002'}",
        "nowhere": "thrust::device_ptr 0x0",
    }
    with stopped_on_the_host() as debugger:
        assert {name: debugger.value(name) for name in expected} == expected
        assert debugger.value("alias").endswith(": 3 + 4i")


def test_a_vector_whose_back_end_is_the_host():
    with stopped_on_the_host("-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP") as debugger:
        heading = "thrust::device_vector of length 2500, capacity 3000"
        assert debugger("print -elements 3 -- numbers").endswith(f"{heading} = {{0, 1, 4...}}\n")
        assert "= {0x0, 0x1, 0x4, 0x9, 0x10, " in debugger.value("/x numbers")
        debugger("set print elements unlimited")
        assert debugger.value("numbers").endswith(", ".join(str(i * i) for i in range(2500)) + "}")
        assert debugger.value("pairs").endswith("= {{1, -2}, {1, -2}}")
        assert debugger.value("empty") == "thrust::device_vector of length 0, capacity 0"
        assert debugger.value("third").endswith("= {[0] = 9}")


def vector_at(debugger, address, length, capacity):
    """Prints a device_vector<float> of CUDA's back end that has those members."""
    return debugger.python(
        "type_ = gdb.lookup_global_symbol('vector_type').type.target()\n"
        f"import struct\nmembers = struct.pack('3Q', {address}, {capacity}, {length})\n"
        "result = str(gdb.Value(members.rjust(type_.sizeof, b'\\0'), type_))"
    )


def test_a_vector_in_gpu_memory():
    with Debugger(host_program("host_values.cpp")) as debugger:
        assert vector_at(debugger, 4096, 2, 2).endswith("{<unavailable: the debugger sees no GPU>}")
        debugger(f"target cudacore {unpacked('data')}")
        field = debugger.column("--thread 0 field")[0]
        assert vector_at(debugger, field, 3, 8).endswith("length 3, capacity 8 = {0, -1, -2}")
        assert "<unavailable: Global memory" in vector_at(debugger, 4096, 2, 2)
        assert "<unavailable: cannot access" in vector_at(debugger, 2**64 - 4, 1, 1)
        assert vector_at(debugger, field, 2**60, 8).endswith("<not constructed>")

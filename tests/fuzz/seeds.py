"""Writes each fuzz target's seeds and dictionary into a folder, from the project's own files."""

import ctypes
import gzip
import json
import lzma
import re
import struct
import subprocess
import sys
import tarfile
from collections import namedtuple
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import dump_files  # noqa: E402

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs/reference/commands.md"
DUMPS = ["deep_inline", "deep_inline_lineinfo", "named_barrier", "pipeline2", "two_spins_lineinfo"]
SMALL_DUMPS = ["deep_inline", "misaligned", "pipeline2", "pipeline5", "two_spins_lineinfo"]
KERNELS = [ROOT / "examples/ring_sum.cu", *sorted(ROOT.glob("tests/kernels/cc/*.cu"))]
LARGEST_CUBIN = 64 * 1024
PTX, CUBIN, LZ4, ZSTANDARD = 1, 2, 0x2000, 0x8000

# Over the variables in expressions.c.
EXPRESSIONS = [
    "i + u * 2 - l / 3 % s, (c << 2 | e >> 1) ^ ~I & 0x7fu, -f * 1.5f + d / 1e3",
    "b && !B || h < 1 ? (f_t)l : F, (i_t)d <= 'a', (b_t)t != true, +k >= $R1",
    "p->p->m[i][1], N.z + N.w + q.z + N.r, *&M[1], &N.x - &Q.x, N, G[l] == r, (l_t)(p + 1)",
    "threadIdx.x + blockIdx.y * blockDim.z > gridDim.x, *v, o, 1 + P < p",
    "isnan(h), std::min(i, u), fmaf(f, d, l), sizeof(n_t), sizeof M, M[0][0]@2, a[i], h.__x",
    "*(const unsigned char *)p, ((float (*)[3])v)[1], static_cast<q_t &>(N), (@shared int *)4 == v",
    "{int}p, half(i) * h, e_t::RED, T<1>::x, $_strlen(i), b ? N : n, n.m[i][1], N.o, nullptr",
]

TENSORS = [
    "Tensor<ViewEngine<gmem_ptr<float*>>, Layout<tuple<int, C<3>>, tuple<C<1>, int>>>",
    "Tensor<ViewEngine<swizzle_ptr<Swizzle<3, 4, 3>, smem_ptr<half*>>>, Layout<C<64>, C<-2>>>",
    "Tensor<ViewEngine<int*>, ComposedLayout<Swizzle<2, 0, -3>, MixedBits<8u, 7u>,"
    " Layout<tuple<tuple<C<2>, long>, C<4>>, tuple<tuple<C<1>, C<8>>, C<(int)2>>>>>",
]

Section = namedtuple("Section", "name address data")


def literals(*patterns):
    paths = [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]
    code = "\n".join(re.sub(r"#include.*", "", path.read_text()) for path in paths)
    quoted = re.findall(r"'(?:\\.|[^'\\\n])'|\"((?:\\.|[^\"\\\n])*)\"", code)
    return [text.encode().decode("unicode_escape") for text in quoted]


def words(*patterns):
    """Those of the strings in these sources, but for messages."""
    texts = [text for text in literals(*patterns) if not re.search(r"[a-z][.,]( |$)", text)]
    return [word for text in texts for word in text.split()]


def sections(elf):
    (table,) = struct.unpack_from("<Q", elf, 40)
    count, names = struct.unpack_from("<HH", elf, 60)
    headers = [struct.unpack_from("<I12xQQQ", elf, table + 64 * index) for index in range(count)]
    for name, address, offset, size in headers:
        start = headers[names][2] + name
        yield Section(
            elf[start : elf.index(0, start)].decode(), address, elf[offset : offset + size]
        )


def cubins(kind):
    found = set()
    for name in DUMPS:
        dump = lzma.decompress((ROOT / f"tests/cores/{name}.core.xz").read_bytes())
        found |= {each.data for each in sections(dump) if f".{kind}." in each.name}
    return sorted(cubin for cubin in found if b".text." in cubin)


def stored_conditions():
    with tarfile.open(ROOT / "tests/cubins/conditions.tar.xz") as files:
        return [files.extractfile(each).read() for each in files]


def functions(cubin):
    return [each for each in sections(cubin) if each.name.startswith(".text.") and each.address]


def with_functions(loaded, name):
    for cubin in loaded:
        for section in sections(cubin):
            for function in functions(cubin)[:3] if section.name == name else []:
                symbol = function.name[len(".text.") :].encode()
                yield struct.pack("<Q", function.address) + symbol + b"\0" + section.data


def ptx_module():
    """The first of the unit test's."""
    parts = literals("tests/unit/test_ptx.c")
    return "".join(parts[: 1 + next(n for n, part in enumerate(parts) if ".section" in part)])


def gated_functions():
    """They are not loaded, so each function is at 0."""
    with tarfile.open(ROOT / "tests/cubins/gated.tar.xz") as stored:
        named = {
            each.name: each.data for each in sections(stored.extractfile("./gated-O3.cubin").read())
        }
    for name in ("works", "traps"):
        parts = [
            named[f".text.{name}"],
            named[".nv_debug_ptx_txt"][:40000],
            named[".nv_debug_line_sass"],
        ]
        yield bytes(8) + b"".join(struct.pack("<H", len(part)) + part for part in parts)


def packed(code, packing):
    room = ctypes.create_string_buffer(2 * len(code))
    if packing == LZ4:
        size = ctypes.CDLL("liblz4.so.1").LZ4_compress_default(code, room, len(code), len(room))
    else:
        sizes = ctypes.c_size_t(len(room)), ctypes.c_size_t(len(code))
        size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(room, sizes[0], code, sizes[1], 1)
    return room.raw[:size]


def fatbin(*images):
    body = b""
    for kind, architecture, packing, code in images:
        payload = packed(code, packing) if packing else code
        body += struct.pack("<HHIQI4xHH", kind, 0x101, 64, len(payload), len(payload), 7, 8)
        body += struct.pack("<I8xQ8xQ", architecture, packing, len(code)) + payload
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def object_file(fatbins, folder):
    (folder / "fatbins").write_bytes(fatbins)
    source = b'.section .nv_fatbin,"a"\n.incbin "fatbins"\n'
    subprocess.run(["as", "-o", "fatbins.o"], input=source, cwd=folder, check=True)
    return (folder / "fatbins.o").read_bytes()


def pieces(text):
    return re.split(r"(?<=\n}\n)|(?<=\n};\n)", text)


def reports():
    for path in sorted(ROOT.glob("tests/reports/*.json")):
        report = json.loads(path.read_text())
        yield path.read_text()
        report = {key: [] if len(str(value)) > 700 else value for key, value in report.items()}
        callers = [{**root, "function": "caller", "children": [root]} for root in report["roots"]]
        changes = [{}, {}, {"findings": []}, {"roots": callers}]
        ranks = [
            json.dumps({**report, **change, "origin": {**report["origin"], "rank": rank}})
            for rank, change in enumerate(changes)
        ]
        yield from ("\n".join(ranks[:count]) for count in range(1, len(ranks) + 1))


def command_lines():
    paths = [REFERENCE, *sorted(ROOT.glob("tests/saved/*"))]
    return [line for path in paths for line in re.findall(r"(?m)^tile (.*)", path.read_text())]


def small_dump(name):
    """Its own cubin and one tile, with two lanes in each warp and little memory."""
    dump = dump_files.Dump(lzma.decompress((ROOT / f"tests/cores/{name}.core.xz").read_bytes()))
    code = dump.all(dump_files.LOADED_CUBIN)[-1]
    dump.drop(
        lambda each: each.kind in (dump_files.CUBIN, dump_files.LOADED_CUBIN) and each != code
    )
    (devices,), (sms,) = dump.all(dump_files.DEVICES), dump.all(dump_files.SMS)
    busy = [each for each in sms.children if each.data]
    tiles = max(
        reversed(busy), key=lambda each: sms.data[each.row * sms.row_size + 8]
    )  # Its exception.
    record = sms.data[tiles.row * sms.row_size :][4 : sms.row_size]
    dump.keep_rows(sms, 4)
    sms.data[4 : sms.row_size], sms.children, tiles.row = record, [tiles], 0
    struct.pack_into("<I", devices.data, 36, 4)
    dump.keep_rows(tiles, 1)
    (warps,) = dump.all(dump_files.WARPS)
    for at in warps.rows():
        for mask in (at + 12, at + 16):
            warps.data[mask : mask + 4] = bytes([warps.data[mask] & 3, 0, 0, 0])
    for lanes in dump.all(dump_files.LANES):
        dump.keep_rows(lanes, 2)
    for each in dump.root.walk():
        if each.kind in (dump_files.GLOBAL, dump_files.LOCAL) or each.kind < 0:
            del each.data[16:]
    content = dump.encode()
    return [content, content[: dump.table]]


def packed_dumps(dump):
    zstd = subprocess.check_output(["zstd"], input=dump)
    return [gzip.compress(dump, mtime=0), lzma.compress(dump, preset=0), zstd]


def corpora(folder):
    """Each target's seeds, and the words for its dictionary."""
    typed, lines = literals("tests/unit/test_model.c"), command_lines()
    shapes = re.findall(r"--shape (\S+)", "\n".join(lines))
    options = [f" {option} " for option in re.findall(r"--[a-z-]+", REFERENCE.read_text())]
    loaded = cubins("relfimg")
    dumps = [seed for name in SMALL_DUMPS for seed in small_dump(name)]
    small = [cubin for cubin in cubins("elfimg") if len(cubin) < LARGEST_CUBIN]
    texts = [each.data for cubin in loaded for each in sections(cubin) if "ptx_txt" in each.name]
    ptx = [text.replace(b"\0", b"\n") for text in texts]
    ptx = [text[:3000] + b'\n.loc 1 5 1\n.file 1 "/caf\\303\\251/hangs.cu"\n' for text in ptx]
    fatbins = [
        fatbin((PTX, 80, packing, ptx[0]), (CUBIN, architecture, packing, min(small, key=len)))
        for packing in (0, LZ4, ZSTANDARD)
        for architecture in (90, 100)
    ]
    sources = [piece for path in KERNELS for piece in pieces(path.read_text())]
    values = (ROOT / "tests/kernels/values.cu").read_text()
    return {
        "sets": (typed + ["1;3-9:2;*,1"], words("common/model/set.c") + [str(2**63 - 1)]),
        "shapes": (shapes + [f"{shape};0-1,*" for shape in shapes], [str(2**63 - 1), ":", "x"]),
        "suppressions": (["# A note\r\nraw,war f*\n* src/a.cu:3-9 # Why\n"], ["::", "*", "same"]),
        "formats": (
            [text.partition('"')[2] for text in typed + lines],
            words("common/model/format.c"),
        ),
        "arguments": (lines, options + [" -- "]),
        "expressions": (", ".join(EXPRESSIONS).split(", "), words("plugin/expr/[flpt]*.c")),
        "declarations": (
            [f"{name}\n{values}" for name in ("values<float, 9>(int)", "grid", "primes", "limit")],
            words("plugin/expr/declarations.c"),
        ),
        "tensors": (TENSORS, words("common/model/tensor.c") + ["<", ">", ",", "-1", "int"]),
        "lines": (with_functions(loaded, ".debug_line"), []),
        "call_frames": (with_functions(loaded, ".debug_frame"), []),
        "register_map": (with_functions(loaded, ".nv_debug_info_reg_sass"), ["%r1"]),
        "code": ([each.data for cubin in loaded for each in functions(cubin)], []),
        "cubin": (
            [
                cubin + struct.pack("<Q", function.address)
                for cubin in loaded
                for function in functions(cubin)[:1]
                if len(cubin) < LARGEST_CUBIN
            ],
            words("plugin/targets/cuda/cubin.c"),
        ),
        "program": (
            [*small, *fatbins, object_file(b"".join(fatbins), folder)],
            words("plugin/doctor/image.c"),
        ),
        "ptx": ([*ptx, ptx_module()], words("common/ptx/parser.c")),
        "ptx_parser": (
            [ptx_module(), *(text.replace(b"\0", b"\n") for text in texts if len(text) < 4000)],
            words("common/ptx/parser.c", "common/ptx/operands.c", "tests/unit/test_ptx.c"),
        ),
        "translator": (
            [ptx_module(), *(text.replace(b"\0", b"\n") for text in texts if len(text) < 4000)],
            words("tools/translate/[acfikmov]*.c"),
        ),
        "gate_map": (gated_functions(), ["$ts_begin_1l", "$ts_end_1", ".func __tilescope_"]),
        "conditions": (stored_conditions(), [".b8 ", ".b32 ", ".b64 ", "$L__tmp1", ","]),
        "image": (
            [path.read_bytes() for path in ROOT.glob("tests/images/*bin")] + ptx,
            words("common/gates/source.c", "common/gates/options.c"),
        ),
        "outline": (sources, words("plugin/doctor/outline.c")),
        "dump": (dumps, []),
        "packed_dump": (packed_dumps(dumps[0][:2000]), []),
        "reports": (reports(), [f'"{word}"' for word in words("tools/report/saved.c")]),
    }


def main(folder):
    folder.mkdir(parents=True)
    for target, (seeds, dictionary) in corpora(folder).items():
        (folder / target).mkdir()
        seeds = sorted({seed.encode() if isinstance(seed, str) else seed for seed in seeds})
        assert seeds, f"{target} has no seeds"
        paths = [folder / target / str(index) for index in range(len(seeds))]
        for path, seed in zip(paths, seeds):
            path.write_bytes(seed)
        # A list keeps them in one order on every file system.
        (folder / f"{target}.list").write_text(",".join(map(str, paths)))
        entries = {word.encode()[:60] for word in ["\n", *dictionary]}
        escaped = ("".join(f"\\x{byte:02x}" for byte in entry) for entry in sorted(entries))
        (folder / f"{target}.dict").write_text("".join(f'"{entry}"\n' for entry in escaped))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

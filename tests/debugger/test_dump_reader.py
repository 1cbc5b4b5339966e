"""`tilescope report` reads dumps by itself: as cuda-gdb does, compressed, cut and damaged."""

import copy
import gzip
import json
import lzma
import os
import resource
import struct
import subprocess
from pathlib import Path

import pytest

import dump_files as parts
from dump_files import Dump
from harness import BUILD, ROOT, SOURCES, Debugger, report_in, unpacked

NAMES = sorted(path.name.split(".")[0] for path in ROOT.glob("tests/cores/*.core.xz"))
FOLDERS = [word for folder in SOURCES for word in ("--directory", folder)]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0, environment=(), **options):
    """With no PATH, so with no debugger, toolkit or Python."""
    done = subprocess.run(
        [BUILD / "tilescope", "report", *arguments],
        env={**os.environ, "PATH": "", "CUDA_GDB": "", "TMPDIR": ".", **dict(environment)},
        capture_output=True,
        text=True,
        timeout=120,
        **options,
    )
    assert done.returncode == status, done.stderr
    return done


def written(content, name="gpu.core"):
    Path(name).write_bytes(content)
    return name


def without_values(report):
    assert report["origin"].pop("written")
    left_out = [each for each in report["left_out"] if each.startswith("Source")]
    return {**report, "tables": [], "arrays": [], "left_out": left_out}


def own_report(dump, status=0):
    file = dump if isinstance(dump, Path) else written(dump)
    run("--html", "page.html", *FOLDERS, file, status=status)
    report = report_in(Path("page.html"))
    assert report["left_out"][0].startswith("Tables and arrays: They need cuda-gdb.")
    return without_values(report)


def debuggers_report(content):
    with Debugger() as debugger:
        assert "Current focus" in debugger(f"target cudacore {Path(written(content)).resolve()}")
        return without_values(debugger.json("report"))


def opened(name):
    return Dump(unpacked(name).read_bytes())


def without_table(content):
    return content[: struct.unpack_from("<Q", content, 40)[0]]


def recovered_report(content):
    report = own_report(without_table(content))
    assert (
        "cut short" in report["notes"][-1] and "Every tile was recovered" in report["notes"].pop()
    )
    return report


@pytest.mark.parametrize("name", NAMES)
def test_it_equals_the_debuggers_report_even_without_the_table_of_sections(dump, name):
    theirs = without_values(dump(name).json("report"))
    assert theirs["roots"] and own_report(unpacked(name)) == theirs
    if name == "misaligned":  # Only the lost table says that its generic address is a global one.
        theirs["findings"][0]["space"] = None
    if name == "causes_counts":  # Only the lost memory shows that the other addresses are good.
        fault = theirs["findings"][0]
        fault.update(guilt_known=False, message=fault["message"].replace(" by ", " probably by "))
    assert recovered_report(unpacked(name).read_bytes()) == theirs


def test_threads_on_every_line_are_named_as_the_debugger_names_them():
    dump = opened("values")
    lanes = [(table, at) for table in dump.all(parts.LANES) for at in table.rows()]
    cubin = Dump(dump.all(parts.LOADED_CUBIN)[-1].data)
    code = [
        each for each in cubin.root.walk() if each.kind + parts.FIRST_TYPE == 1 and each.address
    ]
    kernel = struct.unpack_from("<Q", dump.all(parts.GRIDS)[0].data, 24)[0]
    code = [each for each in code if abs(each.address - kernel) < 1 << 20]
    pcs = [each.address + at for each in code for at in range(0, len(each.data), 16)]
    for table in dump.all(parts.WARPS):
        for at in table.rows():  # Only one lane is active, so that each has its own PC.
            struct.pack_into("<I", table.data, at + 16, 1)
    for index, (table, at) in enumerate(lanes):
        struct.pack_into("<Q", table.data, at, pcs[index * len(pcs) // len(lanes)])
    ours = own_report(dump.encode())
    assert len(ours["threads"]["rows"]) > 50 and ours == debuggers_report(dump.encode())


def fault_in_last_warp(dump):
    lanes, sms = dump.all(parts.LANES)[-1], dump.all(parts.SMS)[0]
    for at in lanes.rows()[3:]:
        struct.pack_into("<I", lanes.data, at + 32, 14)
    sm = [each for each in dump.all(parts.TILES) if each.data][-1].row
    struct.pack_into("<I", sms.data, sm * sms.row_size + 8, 14)


def fault_far_from_any_code(dump):
    fault_in_last_warp(dump)
    lanes = dump.all(parts.LANES)[-1]
    for at in lanes.rows():
        struct.pack_into("<Q", lanes.data, at, 0x1230)


def trap_in_last_tile(dump):
    struct.pack_into("<I", dump.all(parts.WARPS)[-1].data, 20, 1)


@pytest.mark.parametrize("change", [fault_far_from_any_code, trap_in_last_tile])
def test_the_kernel_that_stopped_is_number_0_as_in_the_debugger(change):
    dump = opened("two_kernels")
    change(dump)
    ours = own_report(dump.encode())
    assert [(each["kernel"], "focus" in each) for each in ours["kernels"]] == [
        (1, False),
        (0, True),
    ]
    assert ours == debuggers_report(dump.encode())


@pytest.mark.parametrize("skipped", [parts.GLOBAL, parts.SHARED, parts.LOCAL, parts.CUBIN])
def test_each_kind_of_memory_may_be_skipped(skipped):
    content = opened("short_mbarrier").drop(lambda each: each.kind == skipped).encode()
    ours = own_report(content)
    assert ours["findings"][0]["kind"] == "mbarrier-wait" and recovered_report(content) == ours
    if skipped == parts.SHARED:  # Only that bears on the finding.
        assert ours == debuggers_report(content)
    else:
        assert ours == own_report(unpacked("short_mbarrier"))


@pytest.mark.parametrize(
    "sizes",
    [
        {parts.WARPS: 80},
        {parts.SMS: 40},
        {parts.DEVICES: 80, parts.SMS: 40, parts.WARPS: 48, parts.LANES: 48},
    ],
    ids=["590", "575", "570"],
)
def test_rows_of_other_drivers_sizes_read_the_same(sizes):
    dump = opened("pipeline5")
    for kind, size in sizes.items():
        dump.resize_rows(kind, size)
    dump.drop(lambda each: each.kind == parts.BARRIERS and parts.DEVICES in sizes)
    content = dump.encode()
    assert own_report(content) == recovered_report(content) == own_report(unpacked("pipeline5"))


def test_the_kernel_may_be_on_a_later_device():
    dump = opened("two_spins")
    (devices,) = dump.all(parts.DEVICES)
    idle = copy.deepcopy(devices.children)
    for table in idle:
        for emptied in table.children if table.kind == parts.SMS else [table]:
            dump.keep_rows(emptied, 0)
    for table in devices.children:
        table.row = 1
    devices.data *= 2
    struct.pack_into("<I", devices.data, devices.row_size + 24, 1)
    struct.pack_into("<I", dump.all(parts.CONTEXTS)[0].data, 32, 1)
    devices.children[:0] = idle
    ours = own_report(dump.encode())
    assert ours["kernels"][0]["device"] == 1 and ours == debuggers_report(dump.encode())
    assert recovered_report(dump.encode()) == ours


def zstd(content, *options):
    return subprocess.check_output(["zstd", "-1", *options], input=content)


PACKERS = {
    "gzip": lambda content: gzip.compress(content, 1),
    "xz": lambda content: lzma.compress(content, preset=0),
    "zstd": zstd,
}


@pytest.mark.parametrize("packer", PACKERS)
def test_a_compressed_dump_is_known_by_its_content(packer):
    content, pack = unpacked("deep_inline_no_memory").read_bytes(), PACKERS[packer]
    whole, packed = own_report(content), pack(content)
    assert own_report(packed) == own_report(pack(content[:999]) + pack(content[999:])) == whole
    cut = own_report(packed[: len(packed) * 97 // 100])
    assert cut["findings"] == whole["findings"] and "cut short" in cut["notes"][-1]
    spoiled = bytearray(packed)
    spoiled[-6 if packer == "gzip" else -2] ^= 1
    unmade, *findings = own_report(bytes(spoiled), status=1)["findings"]
    assert f"{packer} data are damaged" in unmade["message"] and findings == whole["findings"]
    assert sorted(path.name for path in Path().iterdir()) == ["gpu.core", "page.html"]


def test_no_room_to_unpack_names_the_remedy():
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))

    packed = ROOT / "tests/cores/data.core.xz"
    assert "Set TMPDIR" in run(packed, status=2, preexec_fn=small_disk).stderr
    assert (
        "in /nowhere: No such" in run(packed, status=2, environment={"TMPDIR": "/nowhere"}).stderr
    )


def test_a_dump_that_takes_too_long_costs_only_itself():
    endless = zstd(unpacked("data").read_bytes()[:64]) + zstd(bytes(16 << 20)) * 20000
    done = run("--json", "--timeout", "1", written(endless), unpacked("data"), status=1)
    job = json.loads(done.stdout)
    assert "raise --timeout" in job["failures"][0]["error"] and len(job["inputs"]) == 1


def test_a_cut_keeps_whole_tiles_and_calls_no_other_exited():
    dump = opened("missing_warps")
    content, whole = dump.encode(), own_report(unpacked("missing_warps"))
    last_warp = dump.all(parts.LANES)[-1]
    for end in (dump.all(parts.WARPS)[-1].offset + 100, last_warp.offset, last_warp.offset + 9000):
        report = own_report(content[:end], status=1)
        unmade, *findings = report["findings"]
        assert unmade["kind"] == "not-checked" and "Only 1 tile could be read" in unmade["message"]
        assert [each["message"] for each in findings] == [
            each["message"] for each in whole["findings"]
        ]
        assert (report["exited"], report["not_resident"]) == (whole["exited"] // 2, 256)


def test_a_tile_that_is_damaged_is_left_out():
    dump = opened("ring_sum_divergent")
    first = next(each for each in dump.all(parts.TILES) if each.data and not each.data[8])
    lanes = [each for each in first.walk() if each.kind == parts.LANES][1]
    lanes.data[:] = bytes(len(lanes.data))
    report = own_report(dump.encode(), status=1)
    assert "is damaged" in report["findings"][0]["message"] and report["summary"] is None
    assert (report["roots"][0]["count"], report["exited"], report["not_resident"]) == (896, 0, 128)


def test_a_cut_before_any_tile_still_names_the_kernel_and_the_fault():
    dump = opened("two_kernels")
    refusal = run(written(dump.encode()[: dump.all(parts.WARPS)[0].offset]), status=2).stderr
    assert "No tile of it can be read. The GPU was running missing_warps, two_spins." in refusal
    dump = opened("deep_inline")
    report = own_report(dump.encode()[: dump.all(parts.WARPS)[0].offset], status=1)
    unmade, fault = report["findings"]
    assert fault["frames"] == own_report(unpacked("deep_inline"))["findings"][0]["frames"]
    assert "exited" not in fault["message"] and "No kernel" not in "".join(report["notes"])


def test_a_table_that_is_damaged_or_cut_is_rebuilt():
    content, whole = unpacked("split_sync").read_bytes(), own_report(unpacked("split_sync"))
    unwritten = content[:40] + bytes(8) + without_table(content)[48:]
    for harmed in (content[:-2000] + b"\xff" * 2000, content[:-2000], unwritten):
        report = own_report(harmed)
        assert ("global memory" in report["notes"].pop()) == (harmed == unwritten)
        assert report == whole


def test_threads_whose_code_is_damaged_are_not_called_healthy():
    dump = opened("two_spins")
    dump.all(parts.LOADED_CUBIN)[-1].data[:64] = bytes(64)
    report = own_report(dump.encode(), status=1)
    assert "The code of 1024 threads is missing" in report["findings"][0]["message"]
    assert report["summary"] is None and report["roots"][0]["count"] == 1024


def test_a_kernel_with_a_very_long_symbol_is_demangled():
    dump, symbol = opened("missing_warps_bare"), b"_Z13missing_warpsPi"
    long = b"_Z4gemmI" + b"N4cute5tupleE" * 100 + b"EvPi"
    section = dump.all(parts.LOADED_CUBIN)[-1]
    image = section.data
    (table,), (count,) = struct.unpack_from("<Q", image, 40), struct.unpack_from("<H", image, 60)
    headers = list(parts.HEADER.iter_unpack(image[table : table + 64 * count]))
    symbols = next(each for each in headers if each[1] == 2)
    start, size = headers[symbols[6]][4:6]
    names = image[start : start + size]
    for at in range(symbols[4], symbols[4] + symbols[5], 24):
        if names.startswith(symbol + b"\0", struct.unpack_from("<I", image, at)[0]):
            struct.pack_into("<I", image, at, size)
    struct.pack_into("<QQ", image, table + 64 * symbols[6] + 24, len(image), size + len(long) + 1)
    image += names + long + b"\0"
    ours = own_report(dump.encode())
    assert ours["roots"][0]["function"].startswith("gemm<cute::tuple, cute::tuple, ")
    assert ours == debuggers_report(dump.encode())

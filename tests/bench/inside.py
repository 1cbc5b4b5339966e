"""The baselines. The benchmark sources this file inside cuda-gdb."""

import ctypes
import os
import re
import resource
import subprocess
import time

import gdb

SUSPEND_DEVICE, RESUME_DEVICE, GET_NUM_SMS, SET_BREAKPOINT = 2, 3, 36, 60
RESUME_WARPS_UNTIL_PC, READ_REGISTER_RANGE = 96, 98
ALREADY_SUSPENDED = 15
TILES_PER_SM = 2


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _lanes(listing, block=None):
    lanes, sm = [], None
    for line in gdb.execute(listing, to_string=True).splitlines():
        sm = int(found[1]) if (found := re.match(r"Device 0 SM (\d+)", line)) else sm
        warp = re.match(r"\W+(\d+) +0x.*?(\(.*?\))", line)
        if warp and block in (None, warp[2]):
            lanes += [(0, sm, int(warp[1]), lane) for lane in range(32)]
    return lanes


def focused_tile():
    block = gdb.execute("cuda block", to_string=True).split()[1]
    return _lanes(f"info cuda warps sm {gdb.cuda.get_focus_physical().sm_id}", block)


def all_lanes():
    return _lanes("info cuda warps sm all")


def _visit(lanes):
    for lane in lanes:
        gdb.cuda.set_focus_physical(gdb.cuda.lane(*lane).physical())
        yield


def value_loop(lanes, expressions):
    for _ in _visit(lanes):
        for expression in expressions.split(", "):
            gdb.parse_and_eval(expression).fetch_lazy()


def stack_loop(lanes):
    for _ in _visit(lanes):
        frame = gdb.newest_frame()
        while frame:
            frame.name()
            frame = frame.older()


def _api(position, table_name="_ZL15cudbgCurrentApi"):
    program = f"/proc/{os.getpid()}"
    symbols = subprocess.check_output(["nm", f"{program}/exe"], text=True)
    offset = int(re.search(rf"(\w+) \w {table_name}\n", symbols)[1], 16)
    with open(f"{program}/maps") as maps:
        base = int(maps.readline().split("-")[0], 16)
    table = ctypes.cast(offset if offset > base else base + offset, ctypes.POINTER(ctypes.c_void_p))
    return ctypes.PYFUNCTYPE(ctypes.c_int)(table[position])


def register_read_seconds(lanes, *table_name):
    """The API's own cost: one readRegisterRange for each lane, and nothing else."""
    read = _api(READ_REGISTER_RANGE, *table_name)
    into = (ctypes.c_uint32 * 16)()
    results = []
    taken = seconds(lambda: results.extend([read(*lane, 0, 16, into) for lane in lanes]))
    assert len(results) == 1024 and not any(results)
    return taken


def _sm_count():
    count = ctypes.c_uint32()
    assert not _api(GET_NUM_SMS)(0, ctypes.byref(count))
    return count.value


# These two move warps unknown to cuda-gdb, so the program can only be killed afterwards.


def sm_run_seconds():
    """Runs each full SM by one instruction."""
    run, results = _api(RESUME_WARPS_UNTIL_PC), []
    every_warp, goal = ctypes.c_uint64(-1), ctypes.c_uint64(gdb.selected_frame().pc() + 16)
    sms = range(_sm_count())
    taken = seconds(lambda: results.extend([run(0, sm, every_warp, goal) for sm in sms]))
    assert not any(results)
    return taken


def wave_seconds(tile):
    """Lets waves of tiles begin, each up to the kernel's entry, until that tile's has."""
    plant, resume, suspend = map(_api, (SET_BREAKPOINT, RESUME_DEVICE, SUSPEND_DEVICE))
    waves, results = tile // (TILES_PER_SM * _sm_count()), []
    kernel = gdb.selected_frame().block()
    while not kernel.function:
        kernel = kernel.superblock
    assert not plant(0, ctypes.c_uint64(kernel.start))
    taken = seconds(lambda: results.extend([resume(0) or suspend(0) for _ in range(waves)]))
    assert set(results) <= {0, ALREADY_SUSPENDED}
    return taken

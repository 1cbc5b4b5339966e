"""The baselines. The benchmark sources this file inside cuda-gdb."""

import ctypes
import os
import re
import resource
import subprocess
import time

import gdb

READ_REGISTER_RANGE = 98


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


def register_read_seconds(lanes, table_name="_ZL15cudbgCurrentApi"):
    """The API's own cost: one readRegisterRange for each lane, and nothing else."""
    program = f"/proc/{os.getpid()}"
    symbols = subprocess.check_output(["nm", f"{program}/exe"], text=True)
    offset = int(re.search(rf"(\w+) \w {table_name}\n", symbols)[1], 16)
    with open(f"{program}/maps") as maps:
        base = int(maps.readline().split("-")[0], 16)
    table = ctypes.cast(offset if offset > base else base + offset, ctypes.POINTER(ctypes.c_void_p))
    read = ctypes.PYFUNCTYPE(ctypes.c_int)(table[READ_REGISTER_RANGE])
    into = (ctypes.c_uint32 * 16)()
    results = []
    taken = seconds(lambda: results.extend([read(*lane, 0, 16, into) for lane in lanes]))
    assert len(results) == 1024 and not any(results)
    return taken

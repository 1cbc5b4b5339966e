"""Runs inside cuda-gdb for `record`. It calls the driver through Tilescope's own table, which logs
each call, and so asks the driver what no command would."""

import ctypes
import os
import re
import struct
import subprocess
import time
from pathlib import Path

import gdb

ROOT = Path(__file__).resolve().parents[2]
NAMES = re.findall(r"X\(\d+, (\w+)", (ROOT / "plugin/targets/cuda/driver/api.h").read_text())
MAPS = Path("/proc/self/maps").read_text()
BASE, LIBRARY = re.search(r"(?m)^(\w+)-[^/\n]*(/.*/_core\.abi3\.so)$", MAPS).groups()
SYMBOLS = subprocess.check_output(["nm", LIBRARY], text=True)
SIZE, EXECUTABLE = 16, 4
BAR, BRA, STG = 0xB1D, 0x947, 0x986


def address_of(name):
    return int(BASE, 16) + int(re.search(rf"(?m)^(\w+) \w {name}$", SYMBOLS)[1], 16)


def note(text):
    gdb.flush()
    os.write(2, f"\n[note] {text}\n".encode())


def start_logging():
    ctypes.c_bool.from_address(address_of("ts_is_logging")).value = True


def call(name, *arguments):
    """Returns the start of the answer, which is the last argument of every call that has one."""
    table = (ctypes.c_void_p * len(NAMES)).from_address(address_of("cuda"))
    answer = (ctypes.c_uint64 * 1024)()
    function = ctypes.CFUNCTYPE(ctypes.c_int)(table[NAMES.index(name)])
    return None if function(*map(ctypes.c_uint64, arguments), answer) else answer


def look(sm):
    """The PC of each warp, by its slot."""
    valid = call("valid_warps", 0, sm)[0]
    slots = [slot for slot in range(64) if valid >> slot & 1]
    # The PC of lane 0 is at byte 40.
    places = {slot: call("warp_state", 0, sm, slot)[5] for slot in slots}
    if valid:
        call("broken_warps", 0, sm)
    return places


def busy_sms():
    return [sm for sm in range(call("sm_count", 0)[0]) if look(sm)]


def kernel_bytes():
    """From the cubin in the program's file, since a disassembler may not be installed."""
    program = Path(gdb.current_progspace().filename).read_bytes()
    for header in re.finditer(rb"(?s)\x7fELF.{14}\xbe\x00", program):
        cubin = program[header.start() :]
        table, count = struct.unpack_from("<40xQ12xH", cubin)
        for index in range(count):
            flags, offset, size = struct.unpack_from("<8xQ8xQQ", cubin, table + 64 * index)
            if flags & EXECUTABLE:
                return cubin[offset : offset + size]
    raise ValueError("the program has no uncompressed cubin")


def code():
    """Notes the kernel's instructions, and returns their opcodes by address."""
    sm = busy_sms()[0]
    grid = call("grid_id", 0, sm, min(look(sm)))[0]
    entry = call("grid_info", 0, grid)[5]
    found = {}
    for index, (low, high) in enumerate(struct.iter_unpack("<QQ", kernel_bytes())):
        found[entry + index * SIZE] = low & 0xFFF
        note(f"code {entry + index * SIZE:#x} {low:#x} {high:#x}")
    return found


class Places:
    def __init__(self):
        found = code()
        self.entry = min(found)
        self.barrier, self.loop_barrier = (a for a in found if found[a] == BAR)
        self.loop_end, self.plain_end, self.dead_end = (a for a in found if found[a] == BRA)
        self.exit = self.dead_end - SIZE
        self.store = next(a for a in found if found[a] == STG)


def until(sm, slots, pc):
    if slots:
        call("resume_until", 0, sm, sum(1 << slot for slot in slots), pc)
    return look(sm)


def bring(sm, pc):
    """Runs all the SM's warps to an address that is ahead of them, and returns their slots."""
    places = look(sm)
    for _ in range(6):
        if behind := [slot for slot in places if places[slot] != pc]:
            places = until(sm, behind, pc)
    return list(places)


def events():
    for _ in range(4):
        if call("next_event", 0):
            call("acknowledge_events")


def wait_at_barrier(sm, at):
    first, second = bring(sm, at.barrier)
    until(sm, [first], at.loop_barrier)
    until(sm, [first], at.loop_barrier)
    until(sm, [second], at.loop_barrier)
    until(sm, [first], at.loop_barrier)


def release_together(sm, at):
    first, _ = bring(sm, at.barrier)
    until(sm, [first], at.store)
    bring(sm, at.store)


def hit_in_loop(sm, at):
    first, _ = bring(sm, at.loop_end + SIZE)
    call("set_breakpoint", 0, at.plain_end)
    for _ in range(4):
        until(sm, [first], at.store)
    call("unset_breakpoint", 0, at.plain_end)


def stand_on_goal(sm, at):
    first, second = bring(sm, at.store)
    until(sm, [first], at.store)
    call("set_breakpoint", 0, at.store)
    for slot in (second, second, first):
        until(sm, [slot], at.exit)
    call("unset_breakpoint", 0, at.store)


def step_over_barrier(sm, at):
    first, _ = bring(sm, at.barrier - SIZE)
    for _ in range(5):
        step(sm, first)


def run_to_end(sm, at):
    until(sm, bring(sm, at.store), at.dead_end)


def try_each(*trials):
    """Each has an SM to itself."""
    at = Places()
    for sm, trial in zip(busy_sms(), trials, strict=False):
        note(f"trial {trial.__name__}")
        try:
            trial(sm, at)
        except (TypeError, ValueError) as error:
            note(f"failed {error}")


def warp_calls():
    try_each(
        wait_at_barrier, release_together, hit_in_loop, stand_on_goal, step_over_barrier, run_to_end
    )


def step(sm, slot):
    call("step_warp", 0, sm, slot, 0, 1, 0)
    look(sm)


def after_waiting(name, *moves):
    """A trial in which the first warp waits at the first barrier, and the second is far behind.
    Then it runs warps to the instruction so many past that barrier, or steps one for None."""

    def trial(sm, at):
        slots = list(look(sm))
        until(sm, slots[:1], at.store)
        for warps, distance in moves:
            if distance is None:
                step(sm, slots[warps[0]])
            else:
                until(sm, [slots[warp] for warp in warps], at.barrier + distance * SIZE)

    trial.__name__ = name
    return trial


def waiting_warps():
    first, second, both, store = [0], [1], [0, 1], 20
    try_each(
        after_waiting("both_at_once", (both, 4), (both, store)),
        after_waiting("released_alone", (second, 4), (first, 4), (first, 5), (both, store)),
        after_waiting("released_with_the_other", (second, 4), (both, 5), (both, store)),
        after_waiting("released_and_stepped", (second, 4), (first, None), (both, 5), (both, store)),
        after_waiting("released_by_the_least", (second, 1), (first, 4), (both, 4)),
        after_waiting("the_other_waits_too", (second, store), (both, store), (first, store)),
        after_waiting(
            "stepped_while_the_other_waits",
            *[(second, store), (first, None), (first, store), (second, store), (both, store)],
            *[(second, None), (second, store), (first, None), (both, store)],
        ),
        after_waiting("stepped_while_shut", (first, None), (both, store)),
    )


def resume(seconds):
    call("resume_device", 0)
    time.sleep(seconds)
    call("suspend_device", 0)
    time.sleep(0.1)
    events()
    return busy_sms()


def device_calls():
    at = Places()
    note("trial queued_tile_is_stopped")
    sm = busy_sms()[0]
    slots = bring(sm, at.store)
    call("set_breakpoint", 0, at.entry)
    until(sm, slots, at.dead_end)
    call("unset_breakpoint", 0, at.entry)
    note("trial queued_tile_runs")
    sm = busy_sms()[1]
    until(sm, bring(sm, at.exit), at.store)
    note("trial events")
    call("set_breakpoint", 0, at.store)
    for seconds in (0.2, 0.2, 0, 0):
        resume(seconds)
    call("unset_breakpoint", 0, at.store)

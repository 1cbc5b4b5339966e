"""LLDB's part in the emulator. include/tilescope/process.h says what each method must do."""

from __future__ import annotations

import struct

import lldb

from tilescope import _core
from tilescope.lldb import emulation, session

_GENERAL = [
    "rax",
    "rbx",
    "rcx",
    "rdx",
    "rsi",
    "rdi",
    "rbp",
    "rsp",
    "r8",
    "r9",
    "r10",
    "r11",
    "r12",
    "r13",
    "r14",
    "r15",
    "rip",
    "rflags",
]
_SIZES = {**dict.fromkeys(_GENERAL, 8), **{f"xmm{number}": 16 for number in range(16)}}
_CONTEXT = struct.Struct("".join(f"{size}s" for size in _SIZES.values()))
_RESTART_ERRORS = range(-516, -511)


def symbol_address(name: str) -> int | None:
    target = session.target()
    place = target.GetModuleAtIndex(0).FindSymbol(name).GetStartAddress()
    if place.IsValid():  # A weak symbol may be known, and yet be nowhere.
        address: int = place.GetLoadAddress(target)
        return place.GetFileAddress() if address == lldb.LLDB_INVALID_ADDRESS else address
    library = target.FindModule(lldb.SBFileSpec(emulation.LIBRARY, False))
    address = library.FindSymbol(name).GetStartAddress().GetLoadAddress(target)
    return None if address == lldb.LLDB_INVALID_ADDRESS else address


def _thread(os_id: int) -> lldb.SBThread:
    thread = session.process().GetThreadByID(os_id)
    if not thread.IsValid():
        raise ValueError("The host thread that ran the device has ended.")
    return thread


def _read(register: lldb.SBValue) -> bytes:
    data, error = register.GetData(), lldb.SBError()
    contents: bytes = data.ReadRawData(error, 0, data.GetByteSize())
    session.require(error)
    return contents


def _write(register: lldb.SBValue, contents: bytes) -> None:
    data, error = lldb.SBData(), lldb.SBError()
    data.SetDataWithOwnership(error, contents, lldb.eByteOrderLittle, 8)
    register.SetData(data, error)
    session.require(error)


def _system_call(os_id: int, rax: bytes) -> int:
    """LLDB does not show orig_rax."""
    if int.from_bytes(rax, "little", signed=True) not in _RESTART_ERRORS:
        return -1
    with open(f"/proc/{session.process().GetProcessID()}/task/{os_id}/syscall") as file:
        return int(file.read().split()[0])


def _ask_server(*packets: str) -> None:
    for packet in packets:
        if "response: OK" not in session.run(f"process plugin packet send {packet}"):
            raise ValueError("LLDB's server cannot hold a frozen thread here. Move the focus.")


class Cpu:
    _skipped: tuple[tuple[lldb.SBBreakpointLocation, int], ...] = ()
    # What get_registers last read, until the core gives the focus back.
    _known: tuple[int, int, tuple[bytes, ...]] | None = None

    def is_emulated(self) -> bool:
        return symbol_address("tilescope_emulator") is not None or emulation.is_chosen()

    def set_variable(self, name: str, value: str) -> None:
        emulation.set_variable(name, value)

    def symbol(self, name: str) -> int | None:
        return symbol_address(name)

    def read_memory(self, address: int, size: int) -> bytes:
        contents: bytes = (
            size and session.process().ReadMemory(address, size, lldb.SBError()) or b""
        )
        if len(contents) != size:
            raise _core.Unreadable(f"Cannot access memory at address {address:#x}")
        return contents

    def write_memory(self, address: int, contents: bytes) -> None:
        error = lldb.SBError()
        session.process().WriteMemory(address, contents, error)
        session.require(error)

    def selected_thread(self) -> int:
        return int(session.process().GetSelectedThread().GetThreadID())

    def select_thread(self, os_id: int) -> None:
        session.process().SetSelectedThread(_thread(os_id))

    def forget_registers(self) -> None:
        self._known = None

    def _registers(self, os_id: int) -> tuple[bytes, ...]:
        stop = session.process().GetStopID(True)
        if not self._known or self._known[:2] != (os_id, stop):
            frame = _thread(os_id).GetFrameAtIndex(0)
            self._known = os_id, stop, tuple(_read(frame.FindRegister(name)) for name in _SIZES)
        return self._known[2]

    def get_registers(self, os_id: int) -> tuple[bytes, int]:
        registers = self._registers(os_id)
        return b"".join(registers), _system_call(os_id, registers[0])

    def set_registers(self, context: bytes) -> None:
        os_id, wanted = self.selected_thread(), _CONTEXT.unpack(context)
        frame = _thread(os_id).GetFrameAtIndex(0)
        changes = [
            (frame.FindRegister(name), new)
            for name, new, old in zip(_SIZES, wanted, self._registers(os_id))
            if new != old and name != "rip"
        ]
        self._known = None
        for register, contents in changes:
            _write(register, contents)
        # Only this makes LLDB forget the frames that it has unwound.
        if not frame.SetPC(int.from_bytes(wanted[_GENERAL.index("rip")], "little")):
            raise ValueError("LLDB could not set the program counter.")
        self._known = os_id, session.process().GetStopID(True), wanted

    def skip_next_hit(self, pc: int) -> None:
        for place, hits in self._skipped:
            if place.IsValid() and place.GetHitCount() == hits:
                place.SetIgnoreCount(max(place.GetIgnoreCount() - 1, 0))
        places = (each.FindLocationByAddress(pc) for each in session.target().breakpoint_iter())
        self._skipped = tuple(
            (each, each.GetHitCount()) for each in places if pc and each.IsValid()
        )
        for place, _ in self._skipped:
            place.SetIgnoreCount(place.GetIgnoreCount() + 1)

    def hold_at(self, pc: int) -> None:
        """LLDB tells nobody before it resumes, and steps over any breakpoint that it knows. So only
        its server is given one, which it hides from all reads. That is then made an illegal
        instruction (06), because LLDB takes an unknown int3 (cc) for the end of a step."""
        known = session.inferior()
        if old := known.trap:
            known.trap = 0
            _ask_server(f"M{old:x},1:cc", f"z0,{old:x},1")
        if pc:
            _ask_server(f"Z0,{pc:x},1", f"M{pc:x},1:06")
            known.trap = pc

    def instructions(self, start: int, end: int) -> list[tuple[int, str]]:
        target = session.target()
        code = target.ResolveLoadAddress(start).GetSymbol().GetInstructions(target)
        listing = ((each.GetAddress().GetLoadAddress(target), each) for each in code)
        return [(address, _text_of(each)) for address, each in listing if start <= address < end]


def _text_of(instruction: lldb.SBInstruction) -> str:
    target = session.target()
    text = f"{instruction.GetMnemonic(target):6} {instruction.GetOperands(target)}".rstrip()
    comment = instruction.GetComment(target)
    return f"{text} # {comment}" if comment else text

"""cuda-gdb's part in preloading the agent, and in serving its calls."""

from __future__ import annotations

import os

import gdb

from tilescope import _core
from tilescope.gdb import breakpoints as gdb_breakpoints
from tilescope.gdb.emulator import is_emulated
from tilescope.gdb.parameters import temporarily

_NAME = "libtilescope-agent.so"
_LIBRARY = os.path.join(os.path.dirname(os.path.abspath(_core.__file__)), _NAME)


class _AgentCall(gdb_breakpoints.Deciding):
    # No list of breakpoints on code has it then, so nothing disables it.
    type = gdb.BP_NONE

    def __init__(self) -> None:
        super().__init__(function="tilescope_call_debugger", qualified=True, internal=True)
        self.silent = True

    def decide(self) -> bool:
        with gdb_breakpoints._deciding():
            _core.unshielded(_core.serve_agent)
        return False


_call: _AgentCall | None = None


def _inject() -> None:
    inferior, thread = gdb.selected_inferior(), gdb.selected_thread()
    if not thread or "native" not in inferior.connection.type:
        return
    try:
        gdb.invalidate_cached_frames()  # Some may be left from the last run.
        frame = gdb.newest_frame()
        pc, stack = frame.pc(), int(frame.read_register("sp"))
    except gdb.error:
        return
    moved = _core.inject_agent(inferior.pid, pc, stack, _LIBRARY)
    if moved != stack:
        with temporarily("language", "c"):
            gdb.parse_and_eval(f"$sp = {moved}")


def notice_code(objfile: gdb.Objfile) -> None:
    global _call
    name = os.path.basename(objfile.username or "")
    if name == _NAME:
        _call = _call if _call and _call.is_valid() else _AgentCall()
    elif name.startswith("ld-") and not is_emulated():
        _inject()


def notice_resumption(_: object) -> None:
    _core.update_agent()

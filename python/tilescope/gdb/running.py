"""Follows the host into a launch, for `tile enter`."""

from __future__ import annotations

import contextlib
import re

import gdb

from tilescope.gdb.parameters import temporarily

_LAUNCHERS = (
    "__cudaLaunchKernel cudaLaunchKernel cudaLaunchKernelExC cudaLaunchCooperativeKernel "
    "cudaGraphLaunch cuLaunchKernel cuLaunchKernelEx cuLaunchCooperativeKernel"
)


def _on_gpu() -> bool:
    return gdb.selected_thread() is not None and gdb.cuda.get_focus_physical() is not None


def _kernels() -> set[int]:
    listing = gdb.execute("info cuda kernels", to_string=True)
    return {int(number) for number in re.findall(r"(?m)^\W+(\d+) .* Active ", listing)}


def _in_launcher() -> bool:
    name = gdb.selected_frame().name() if gdb.selected_thread() else None
    return (name or "").split("_pts")[0] in _LAUNCHERS.split()


def _launch_result() -> gdb.Value:
    register = "w0" if "aarch64" in gdb.selected_frame().architecture().name() else "eax"
    result = gdb.selected_frame().read_register(register)
    with contextlib.suppress(gdb.error):  # Without debug info, there is only the number.
        return result.cast(gdb.lookup_type("enum cudaError"))
    return result


def run_into_launch() -> str | None:
    caller = gdb.selected_frame()
    with contextlib.ExitStack() as undo:
        undo.enter_context(temporarily("suppress-cli-notifications", True))
        undo.enter_context(temporarily("cuda break_on_launch", "application"))
        with contextlib.ExitStack() as probes:
            for name in (base + suffix for base in _LAUNCHERS.split() for suffix in ("", "_ptsz")):
                with contextlib.suppress(gdb.error):
                    address = int(gdb.parse_and_eval(f"(long)&{name}"))
                    probes.callback(gdb.Breakpoint(f"*{address}", internal=True).delete)
            gdb.execute("next", to_string=True)
        if not _in_launcher():
            return None
        earlier = _kernels()
        gdb.execute("finish", to_string=True)
        if _on_gpu():
            return None
        result = _launch_result()
        if not int(result):
            # If the kernel began just as the host stopped, cuda-gdb would run it on unannounced.
            begun = _kernels() - earlier
            gdb.execute(f"cuda kernel {min(begun)}" if begun else "continue", to_string=True)
            return None
        if caller.is_valid() and caller.newer():
            caller.newer().select()
            gdb.execute("finish", to_string=True)
    return f"{result} ({int(result)})"

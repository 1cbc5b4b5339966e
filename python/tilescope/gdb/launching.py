"""cuda-gdb's part in `tile enter`. plugin/targets/launch.h says what each method must do."""

from __future__ import annotations

import contextlib
import re

import gdb

from tilescope.gdb.parameters import temporarily


class Launching:
    def __init__(self) -> None:
        self._caller: gdb.Frame = None
        self._launch_settings = contextlib.ExitStack()

    def stop_at_launches(self) -> None:
        self._caller = gdb.selected_frame()
        self._launch_settings.enter_context(temporarily("suppress-cli-notifications", True))
        self._launch_settings.enter_context(temporarily("cuda break_on_launch", "application"))

    def pass_launches(self) -> None:
        self._launch_settings.close()

    def next_until(self, functions: list[str]) -> None:
        with contextlib.ExitStack() as probes:
            for name in functions:
                with contextlib.suppress(gdb.error):
                    address = int(gdb.parse_and_eval(f"(long)&{name}"))
                    probes.callback(gdb.Breakpoint(f"*{address}", internal=True).delete)
            gdb.execute("next", to_string=True)

    def finish(self) -> None:
        gdb.execute("finish", to_string=True)

    def resume_all(self) -> None:
        gdb.execute("continue", to_string=True)

    def frame_name(self) -> str | None:
        return gdb.selected_frame().name() if gdb.selected_thread() else None

    def is_on_gpu(self) -> bool:
        return gdb.selected_thread() is not None and gdb.cuda.get_focus_physical() is not None

    def returned_error(self) -> tuple[int, str]:
        register = "w0" if "aarch64" in gdb.selected_frame().architecture().name() else "eax"
        result = gdb.selected_frame().read_register(register)
        with contextlib.suppress(gdb.error):  # Without debug info, there is only the number.
            result = result.cast(gdb.lookup_type("enum cudaError"))
        return int(result), str(result)

    def active_kernels(self) -> list[int]:
        listing = gdb.execute("info cuda kernels", to_string=True)
        return [int(number) for number in re.findall(r"(?m)^\W+(\d+) .* Active ", listing)]

    def focus_kernel(self, number: int) -> None:
        gdb.execute(f"cuda kernel {number}", to_string=True)

    def select_callee(self) -> bool:
        callee = self._caller.newer() if self._caller.is_valid() else None
        if callee:
            callee.select()
        return bool(callee)

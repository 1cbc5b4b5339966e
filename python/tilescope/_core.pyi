from typing import Callable, TypeVar

_Result = TypeVar("_Result")

class Error(Exception): ...

# One for each kind of include/tilescope/error.h. A host's method raises them too.
class NotFound(Error): ...
class OptimisedOut(Error): ...
class Unreadable(Error): ...
class NoGpuYet(Error): ...
class Unsupported(Error): ...

def attach(host: object) -> None:
    """Makes this object the host. include/tilescope/host.h and
    include/tilescope/scripting.h describe its methods."""

def commands() -> tuple[str, list[str], list[str]]:
    """The help of `tile`, the names of its commands, and the help of each."""

def run(command: str, arguments: str) -> None: ...
def query(command: str, arguments: str) -> tuple[str, str]:
    """Runs it without printing. Gives its JSON, and why it failed all the same, if it did."""

def settings() -> list[tuple[str, str, str | None, str, str]]:
    """Of each: name, value, its words if it takes nothing else, summary and details."""

def complete(command: str, line: str) -> tuple[str, str, list[str]]:
    """What to complete (words, symbol, location or file), the line's last word, and the words."""

def notify(event: str, source: object = None) -> None:
    """One of the events of plugin/commands/news.h, as plugin/hosts/module.c names them. It
    concerns the selected inferior, unless `source` is the number of another."""

def end_session(inferior: int) -> None:
    """The inferior has been removed."""

def compile_at(expression: str, pc: int) -> tuple[str, str, bool, object, list[object]]:
    """The typed tree at an address, with no thread. A node is its operation, its type, whether it
    computes the address of its value, a detail, and its operands. The detail is a constant's bits,
    or a variable's name and homes."""

def parse_linespec(location: str) -> tuple[str, str, int, str]:
    """Its kind (line, offset, function or address), file, line, and function or expression."""

def family(type_name: str) -> str | None:
    """Which pretty-printer suits the type. common/model/families.h lists them."""

def decode(type_name: str, contents: bytes) -> str:
    """The numbers in one of CUDA's narrow floats or packs."""

def complex_text(real: str, imaginary: str) -> str: ...
def error_note(name: str, code: int) -> str: ...
def is_cuda_header(path: str) -> bool: ...
def pick(json: str, path: str) -> int | float | str:
    """One number or string of a command's report, such as "summary[0].max" or "rows.length"."""

def should_stop(breakpoint: int) -> bool: ...
def should_proxy_stop() -> list[int] | None:
    """The breakpoints that it stops for, or None if it should not stop."""

def reach_location(location: str) -> None:
    """The program is at the proxy that was set at this location."""

def note_process(inferior: int, pid: int, breakpoints: list[int]) -> None: ...
def note_addresses(breakpoint: int, addresses: list[int]) -> None: ...
def inject_agent(pid: int, pc: int, stack: int, library: str) -> int:
    """Preloads the agent if the program is at its first instruction. Gives the stack pointer."""

def serve_agent() -> None:
    """The agent has called tilescope_call_debugger."""

def update_agent() -> None:
    """The program is about to run, and the user may have changed what the agent is to do."""

def emulator_variables(folder: str) -> tuple[tuple[str, str, bool], ...]:
    """Of each list in the environment: its name, what to add, and whether that comes first. The
    folder has the `tilescope` program."""

def is_launch_stub(function: str, disassembly: str) -> bool: ...
def runtime_stopped() -> bool:
    """The emulator has called tilescope_stop. Says whether the program should stay stopped."""

def stop_words() -> str:
    """Why it should, as a debugger's stop reason."""

def tile_condition(address: int) -> str | None:
    """For an address in shared memory, C that holds while the tile that is now in place runs."""

def hold() -> None:
    """If a frozen thread has the CPU at the address of `hold_at`, the scheduler takes it."""

def notice_write(address: int, size: int) -> None:
    """The user has changed this memory, which may be the host's copy of a device variable."""

def accept_stop(only_catches: bool) -> str | None:
    """Gives that stop's thread the CPU at once, unless a command waits for the stop. It then says
    "catch" or "other". For a catch, `should_proxy_stop` says whether any matches."""

def current_fiber() -> tuple[int, int, int, int] | None:
    """The slot of the emulated thread that has the CPU, or None for the host."""

def switch_fiber(*slot: int) -> None:
    """Gives the CPU to that emulated thread, or with no slot to the host."""

def shielded(function: Callable[..., object], *arguments: object) -> object:
    """Calls it, and holds Ctrl-C back until it has returned."""

def unshielded(function: Callable[..., _Result], *arguments: object) -> _Result:
    """Inside `shielded`, calls a function of this module, and lets it hear Ctrl-C."""

def listening(function: Callable[..., object], *arguments: object) -> object:
    """Calls it. Meanwhile Ctrl-C is kept from the debugger, unless it is pressed twice unheard."""

def heard_ctrl_c() -> bool:
    """Whether `listening` has kept one since this was last asked."""

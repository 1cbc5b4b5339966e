"""Where a variable lives: GDB's account of its DWARF, as the ts_home tuples that the core reads."""

from __future__ import annotations

import functools
import re
from typing import Tuple

import gdb

Home = Tuple[int, int, str, str, int]

_EVERYWHERE = (0, (1 << 64) - 1)
_RAW_DWARF = "maintenance with dwarf always-disassemble on --"

UNKNOWN: list[Home] = [(*_EVERYWHERE, "computed", "", 0)]


@functools.lru_cache(maxsize=None)
def is_before_13_1() -> bool:
    banner: str = gdb.execute("show version", to_string=True)
    return banner.partition("cuda-gdb ")[2].startswith(("12.", "13.0"))


def _step(text: str) -> tuple[str, str]:
    """An operation, and its first operand if that is a number."""
    operation, operand, *_ = [*text.split("\n")[0].split(), ""]
    return operation, operand if operand.lstrip("-").isdigit() else ""


# Compiling regular expressions for these would add a tenth to the first table's time.
def _home(account: str) -> tuple[str, str, int]:
    steps = [_step(each) for each in account.split("DW_OP_")[1:]]
    operations = [operation for operation, _ in steps]
    if operations == ["regx"]:
        # A PTX register's number is the bytes of its name. Before 13.1, cuda-gdb cannot name it.
        name = (int(steps[0][1]) % (1 << 64)).to_bytes(8, "big").lstrip(b"\0").decode("latin-1")
        if name.startswith("%"):
            return "register", name, 0
    if "regx" in operations:
        return "pieces", account, 0
    # The emulator's dynamic shared memory lies at an offset that is the same in each thread.
    if "deref_size" in operations and "breg12" in operations:
        return "computed", account, 0
    if operations == ["fbreg", "deref"]:
        return "indirect", account, int(steps[0][1])
    if any(operation.startswith("deref") for operation in operations):
        return "indirect", account, 0
    if "optimized out" in account:
        return "none", account, 0
    if static := account.partition("static storage at address ")[2]:
        return "address", account, int(static.split()[0].rstrip(".,"), 16)
    if "fbreg" in operations and set(operations) <= {"fbreg", "nop", "plus_uconst"}:
        return "frame", account, sum(int(operand or 0) for _, operand in steps)
    return "computed", account, 0


def _homes(account: str) -> list[Home]:
    if not account.startswith("multi-location"):
        return [(*_EVERYWHERE, *_home(account.rstrip(" .\n")))]
    homes = []
    for part in account.split("Range ")[1:]:
        bounds, _, text = part.partition(": ")
        first, past = bounds.split("-")
        homes.append((int(first, 16), int(past, 16), *_home(text.rstrip(" .\n"))))
    return homes


def in_selected_frame(name: str) -> list[Home]:
    account = gdb.execute(f"{_RAW_DWARF} info address {name}", to_string=True)
    return _homes(account.partition('" is ')[2])


def at_address(pc: int, symbol: gdb.Symbol, index: int = 0) -> list[Home]:
    """The index is the symbol's among those of its name."""
    if symbol.addr_class == gdb.SYMBOL_LOC_STATIC:
        return [(*_EVERYWHERE, "address", "", int(symbol.value().address))]
    if symbol.addr_class == gdb.SYMBOL_LOC_OPTIMIZED_OUT:
        return []
    if not symbol.needs_frame:
        return UNKNOWN
    scope = gdb.execute(f"{_RAW_DWARF} info scope *{pc:#x}", to_string=True)
    accounts = re.split(r"(?m)^Symbol ", scope)
    own = [each for each in accounts if each.startswith(f"{symbol.name} is ")][index:]
    found = re.match(r"(?ms).*? is (.*?), length \d+\.$", own[0]) if own else None
    return _homes(found[1]) if found else UNKNOWN

"""Fails the build when a file uses a higher layer, or when files use each other in a circle.

Usage: check_layers.py SOURCE_ROOT STAMP LAYER... -- ARCHIVE...

The layers come from the bottom up, each with its archive. The linker cannot tell, because meson
puts all static libraries into one group.
"""

from __future__ import annotations

import graphlib
import os
import re
import subprocess
import sys
from pathlib import Path

# Targets see only the contracts, and not each other.
SIBLINGS = {"plugin/targets/cuda", "plugin/targets/emulator", "plugin/symbols"}


def may_use(layers: list[str], user: str, used: str) -> bool:
    if user != used and {user, used} <= SIBLINGS:
        return False
    return layers.index(used) <= layers.index(user)


def layer_of(layers: list[str], path: str) -> str | None:
    return max((each for each in layers if path.startswith(f"{each}/")), key=len, default=None)


def check_includes(root: Path, layers: list[str]) -> list[str]:
    faults = []
    for top in ("common", "plugin", "emulator", "agent"):
        for path in sorted((root / top).rglob("*.[ch]")):
            name = str(path.relative_to(root))
            user = layer_of(layers, name)
            for header in re.findall(r'(?m)^#include "(.*)"', path.read_text("utf-8")):
                places = [header, f"common/{header}", f"plugin/{header}"]
                found = next((each for each in places if (root / each).exists()), None)
                if found is None:
                    continue  # A contract in include/.
                used = layer_of(layers, found)
                if top == "emulator":
                    is_allowed = found.startswith(("common/", "emulator/"))
                elif top == "agent":  # It links with nothing else.
                    is_allowed = found.startswith("agent/")
                elif user is None:  # Above all layers.
                    is_allowed = found.startswith(("common/", "plugin/"))
                else:
                    is_allowed = used is not None and may_use(layers, user, used)
                if not is_allowed:
                    faults.append(f"{name} includes {found}, which is not below it.")
    return faults


def check_calls(layers: list[str], archives: list[str]) -> list[str]:
    definers, wanted = {}, []
    for layer, archive in zip(layers, archives):
        listing = subprocess.check_output(["nm", "-APg", archive], text=True)
        for member, symbol, kind in re.findall(r"(?m)^.*?([^/\[]+)\.o\]?: (\S+) (\w)", listing):
            if kind == "U":
                wanted.append(((layer, member), symbol))
            else:
                definers[symbol] = layer, member
    faults = []
    graph: dict[str, set[str]] = {}
    for user, symbol in wanted:
        if used := definers.get(symbol):
            graph.setdefault(os.path.join(*user), set()).add(os.path.join(*used))
            if not may_use(layers, user[0], used[0]):
                faults.append(
                    f"{'/'.join(user)} uses {symbol} of {used[0]}, which is not below it."
                )
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as circle:
        faults.append("These files use each other in a circle: " + ", ".join(circle.args[1][:0:-1]))
    return faults


def main() -> None:
    root, stamp, *rest = sys.argv[1:]
    layers, archives = rest[: rest.index("--")], rest[rest.index("--") + 1 :]
    faults = check_includes(Path(root), layers) + check_calls(layers, archives)
    if faults:
        sys.exit("\n".join(faults))
    Path(stamp).touch()


main()

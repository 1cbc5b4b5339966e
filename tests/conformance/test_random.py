"""Seeded random commands, with Ctrl-C at random moments. TILESCOPE_STEPS makes the run longer."""

import json
import os
import random
import re
from pathlib import Path

from harness import at

TILES, THREADS = 5, 96
STEPS = int(os.environ.get("TILESCOPE_STEPS", 150))
SEED = int(os.environ.get("TILESCOPE_STEPS_SEED", 1))
INTERRUPTED = float(os.environ.get("TILESCOPE_STEPS_INTERRUPTED", 0.1))
MARKS = ["START", "AFTERBAR", "LOOP", "ODD", "EVEN", "HELPER", "STORE"]
VIEWS = ["threads", "stacks", "source", "triage", "list", "autos", "array s", "disassemble"]


class Walk:
    def __init__(self, debugger):
        self.debugger, self.random = debugger, random.Random(SEED)
        self.settings = debugger.borrowed_settings()
        self.frozen = {}
        self.is_running = False
        self.results = 0

    def command(self):
        pick = self.random.choice
        tile, place = self.random.randrange(TILES), at("ring_sum.cu", pick(MARKS))
        return pick(
            [
                f"tile focus {tile} --thread {self.random.randrange(THREADS)}",
                f"tile focus {pick(['next', 'prev', 'back', str(tile)])}",
                f"tile watch --tile {pick([tile, 'all'])} gid, sum, s[t]",
                f"tile {pick(VIEWS)}",
                f"tile run-to --tile {tile} --timeout 0.2 {at('ring_sum.cu', pick(MARKS[2:]))}",
                f"tile {pick(['next', 'step', 'barrier'])} --timeout 0.2",
                f"tile {pick(['next', 'step', 'barrier'])} --tile {tile} --timeout 0.2",
                pick(["next", "step", "bt", "p gid"]),
                pick([f"tile freeze {tile}", f"tile freeze {tile} --thread 32"]),
                pick([f"tile thaw {tile}", "tile thaw all"]),
                pick([f"tile break {place} --tile {tile}", f"b {place}", "delete", "delete"]),
                pick(["continue", f"tile flag {tile}", "tile apply --thread 0-2 bt"]),
            ]
        )

    def ask(self, command):
        """The command's report, or None if it failed."""
        found = re.search(r"(?m)^\{.*", self.debugger(command))
        return found and json.loads(found[0])

    def perform(self, command):
        if command == "delete":
            return self.debugger.delete_breakpoints()
        if self.random.random() > INTERRUPTED:
            return self.debugger(command)
        shown = self.debugger.interrupted(command, self.random.random() ** 3 / 20)
        assert self.debugger.borrowed_settings() == self.settings, command
        return shown

    def frozen_now(self):
        report = self.ask("tile watch --json --tile all --thread frozen $pc, t, gid, sum")
        rows = report["rows"] if report else []
        return {(row["tile"][0], row["thread"][0]): row["values"] for row in rows}

    def step(self):
        if not self.is_running:
            self.debugger.delete_breakpoints()
            self.debugger.break_at(at("ring_sum.cu", "START"))
            self.debugger.run(f"{TILES} {THREADS}")
            self.debugger.delete_breakpoints()
            self.is_running = True
        command = self.command()
        shown = self.perform(command)
        if "RESULT" not in shown and not self.ask("tile list --json"):
            self.debugger.delete_breakpoints()
            shown = self.debugger.resume()
            assert "RESULT" in shown
        if "RESULT" in shown:
            assert "RESULT no error bad=0" in shown
            assert not self.frozen, "the program ended past frozen threads"
            self.is_running = False
            self.results += 1
            return
        now = self.frozen_now()
        if "thaw" not in command:
            assert {key: now.get(key) for key in self.frozen} == self.frozen, command
        self.frozen = now


def resident_kilobytes(debugger):
    status = Path(f"/proc/{debugger.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1])


def test_random_commands_keep_every_promise(load):
    debugger = load("ring_sum.cu")
    walk = Walk(debugger)
    sizes = []
    for _ in range(STEPS):
        walk.step()
        sizes.append(resident_kilobytes(debugger))
    if walk.is_running:
        debugger.delete_breakpoints()
        debugger("tile thaw all")
        assert "bad=0" in debugger.resume()
    print(f"{walk.results} runs; memory at each fifth: {sizes[STEPS // 5 - 1 :: STEPS // 5]} KB")
    # Each run of the program makes the debugger itself read its libraries again.
    assert sizes[-1] < sizes[STEPS // 2] + 30_000 + 1000 * walk.results

"""Seeded random commands on ring_sum.cu or walked.cu, with Ctrl-C at random moments."""

import json
import os
import random
import re
from pathlib import Path

from harness import at

SEED = int(os.environ.get("TILESCOPE_STEPS_SEED", 1))
INTERRUPTED = float(os.environ.get("TILESCOPE_STEPS_INTERRUPTED", 0.1))
MARKS = ["START", "AFTERBAR", "LOOP", "ODD", "EVEN", "HELPER", "STORE"]
VIEWS = ["threads", "stacks", "source", "triage", "list", "autos", "array s", "disassemble"]


def step_count(default):
    return int(os.environ.get("TILESCOPE_STEPS", default))


class Walk:
    def __init__(self, debugger, tiles, threads, source="ring_sum.cu"):
        self.debugger, self.tiles, self.threads, self.source = debugger, tiles, threads, source
        self.random = random.Random(SEED)
        self.settings = debugger.borrowed_settings()
        self.was_interrupted = False

    def command(self):
        pick = self.random.choice
        tile, place = self.random.randrange(self.tiles), at(self.source, pick(MARKS))
        return pick(
            [
                f"tile focus {tile} --thread {self.random.randrange(self.threads)}",
                f"tile focus {pick(['next', 'prev', 'back', str(tile)])}",
                f"tile watch --tile {pick([tile, 'all'])} gid, sum, s[t]",
                f"tile {pick(VIEWS)}",
                f"tile run-to --tile {tile} --timeout 0.2 {at(self.source, pick(MARKS[2:]))}",
                f"tile {pick(['next', 'step', 'barrier'])} --timeout 0.2",
                f"tile {pick(['next', 'step', 'barrier'])} --tile {tile} --timeout 0.2",
                pick(["next", "step", "bt", "p gid"]),
                pick([f"tile freeze {tile}", f"tile freeze {tile} --thread 32"]),
                pick([f"tile thaw {tile}", "tile thaw all"]),
                pick([f"tile break {place} --tile {tile}", f"b {place}", "delete", "delete"]),
                pick(["continue", f"tile flag {tile}", "tile apply --thread 0-2 bt"]),
            ]
        )

    def perform(self, command):
        self.was_interrupted = self.random.random() < INTERRUPTED
        if not self.was_interrupted:
            return self.debugger(command)
        shown = self.debugger.interrupted(command, self.random.random() ** 3 / 20)
        assert self.debugger.borrowed_settings() == self.settings, command
        return shown

    def ask(self, command, unless):
        """The command's report, or None if it was refused in words that match `unless`."""
        shown = self.debugger(command)
        found = re.search(r"(?m)^\{.*", shown)
        assert found or re.search(unless, shown), f"{command} failed: {shown}"
        return found and json.loads(found[0])

    def resident_kilobytes(self):
        status = Path(f"/proc/{self.debugger.process.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s+(\d+)", status)[1])

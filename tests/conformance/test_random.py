"""Random commands on a running program: frozen threads stay, and the program's result is right."""

import os
import random
import re
import time
from collections import Counter

from random_walk import MARKS, SEED, Walk, step_count

from harness import at

SOURCE, LAUNCHES, TILES, THREADS = "walked.cu", 3, 5, 96
SECONDS = float(os.environ.get("TILESCOPE_STEPS_SECONDS", "inf"))
EVENTS = {
    "breakpoint stops": r"Tile breakpoint \d+ matched",
    "write stops": r"is about to write",
    "NaN stops": r"has (made|used) a NaN",
    "traced lines": r": gid=\d+",
    "interrupts": r"SIGINT|SIGSTOP|Quit|[Ii]nterrupted",
}


def gated_command(chance):
    """It can be given before `run` too. Few threads pass a trace, so that a GPU keeps up."""
    pick = chance.choice
    tile, thread = chance.randrange(TILES), chance.randrange(THREADS)
    gid, place = tile * THREADS + thread, at(SOURCE, pick([m for m in MARKS if m != "HELPER"]))
    launch = pick(["", f"--launch {chance.randrange(LAUNCHES)}", "--launch 1-2"])
    condition = pick([f"t == {thread}", f"gid % 40 == 1 && launch != {chance.randrange(LAUNCHES)}"])
    message = '"gid=%d", gid'
    return pick(
        [
            f'tile break {place} {launch} --tile {tile} --where "{condition}"',
            f'tile break {place} {launch} --where "gid == {gid}"',
            f"tile trace {launch} --tile {tile} --thread {thread % 32}-95:32 {place} {message}",
            f'tile trace {launch} --tile {tile} --where "{condition}" {place} {message}',
            f"tile catch write {launch} totals[{gid}]",
            f'tile catch write {launch} --tile {tile} --where "$value > {tile * 300}" totals',
            f"tile catch nan {launch} {pick(['', f'--tile {tile}'])}",
        ]
    )


class RunningWalk(Walk):
    def __init__(self, debugger, has_gates):
        super().__init__(debugger, TILES, THREADS, SOURCE)
        # Where runs end depends on timing, so they draw from a sequence of their own.
        self.before_run = random.Random(SEED)
        self.has_gates, self.lines = has_gates, {}
        self.frozen = {}
        self.is_running = False
        self.results = self.comparisons = 0
        self.events = Counter()

    def start(self):
        """A GPU tests in its gates only the conditions that were set before the code loaded."""
        self.debugger.delete_breakpoints()
        for _ in range(3):
            shown = self.debugger(gated_command(self.before_run))
            assert re.search(r"(?i)(breakpoint|trace|catch) \d+", shown), shown
            self.check_events(shown)
        self.debugger(f"tbreak {at(SOURCE, 'START')}")
        self.check_events(self.debugger.run())
        self.is_running = True
        self.lines.clear()

    def command(self):
        """The extra thaws and continues keep the program moving, so that the gates are met."""
        weights = {
            super().command(): 12,
            gated_command(self.random): 3,
            f"tile catch write s[{self.random.randrange(THREADS)}]": 0.5,
            "continue": 4,
            "tile thaw all": 0.5,
        }
        return self.random.choices(list(weights), weights.values())[0]

    def check_events(self, shown):
        self.events.update({name: len(re.findall(text, shown)) for name, text in EVENTS.items()})
        for tile, thread, gid in re.findall(r"tile (\d+),? thread (\d+): gid=(\d+)\n", shown):
            assert int(gid) == int(tile) * THREADS + int(thread), shown
        assert set(re.findall(r"Thread (\d+) has made a NaN", shown)) <= {"33"}, shown
        # GDB itself says "Python Exception" when Ctrl-C comes as it asks any pretty-printer.
        trouble = r"SIGTRAP|SIGSEGV|Traceback|Internal error|(?m:^Python Exception)"
        assert not re.search(trouble, shown), shown

    def frozen_now(self):
        """Threads that a GPU has stopped at the kernel's entry have no variables yet."""
        command = "tile watch --json --tile all --thread frozen $pc"
        report = self.ask(f"{command}, t, gid, sum", unless="No live thread|No symbol")
        report = report or self.ask(command, unless="No live thread")
        return {
            (row["tile"][0], row["thread"][0], column): value if column else self.place_of(value)
            for row in (report["rows"] if report else [])
            for column, value in enumerate(row["values"])
        }

    def place_of(self, pc):
        """A parked warp may be left asleep anywhere in its line's gate."""
        if not self.has_gates:
            return pc
        if pc not in self.lines:
            self.lines[pc] = self.debugger.python(f"result = gdb.find_pc_line({pc}).line")
        return self.lines[pc]

    def check_table(self):
        command = "watch --tile all --thread 0-95:19 blockIdx.x, threadIdx.x"
        rows = self.debugger.json(command)["rows"]
        assert rows and all(row["values"] == [row["tile"][0], row["thread"][0]] for row in rows)

    def step(self):
        if not self.is_running:
            self.start()
        command = self.command()
        shown = self.debugger.delete_breakpoints() if command == "delete" else self.perform(command)
        self.check_events(shown)
        if "RESULT" not in shown and not self.ask(
            "tile list --json", unless="No kernel is running"
        ):
            self.debugger.delete_breakpoints()
            shown = self.debugger.resume()
            assert "RESULT" in shown
        if "RESULT" in shown:
            assert "RESULT no error bad=0" in shown
            assert not self.frozen, "the program ended past frozen threads"
            self.is_running = False
            self.results += 1
            return
        if command.startswith("tile watch") and not self.was_interrupted:
            assert re.search(r"\d threads? in |has exited|No live thread|No symbol", shown), shown
        now = self.frozen_now()
        if not now:
            self.check_table()
        if "thaw" not in command:
            assert {key: now.get(key) for key in self.frozen} == self.frozen, command
            self.comparisons += bool(self.frozen)
        self.frozen = now


def test_random_commands_keep_every_promise(host, load):
    # A step costs several times as much on a GPU.
    steps = step_count(60 if host == "gpu" else 150)
    debugger = load(SOURCE)
    if host == "gpu":
        debugger("tile set gates on")
    else:
        debugger.timeout *= 4  # A catch may test hundreds of writes at stops, and LLDB's are slow.
    walk = RunningWalk(debugger, has_gates=host == "gpu")
    sizes, deadline = [], time.monotonic() + SECONDS
    while len(sizes) < steps and time.monotonic() < deadline:
        walk.step()
        sizes.append(walk.resident_kilobytes())
    if walk.is_running:
        debugger.delete_breakpoints()
        debugger("tile thaw all")
        assert "bad=0" in debugger.resume()
    steps = len(sizes)
    print(f"{steps} commands in {walk.results} runs: {dict(walk.events)}")
    print(f"Memory at each fifth: {sizes[steps // 5 - 1 :: steps // 5]} KB")
    print(f"Frozen threads were compared after {walk.comparisons} commands.")
    assert walk.comparisons, "no frozen thread was ever checked"
    # Each run of the program makes the debugger itself read its libraries again.
    assert sizes[-1] < sizes[steps // 2] + 30_000 + 1000 * walk.results

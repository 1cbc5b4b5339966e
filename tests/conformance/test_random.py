"""Random commands on a running program: frozen threads stay, and the program's result is right."""

import re

from random_walk import Walk, step_count

from harness import at

TILES, THREADS = 5, 96


class RunningWalk(Walk):
    def __init__(self, debugger):
        super().__init__(debugger, TILES, THREADS)
        self.frozen = {}
        self.is_running = False
        self.results = self.comparisons = 0

    def start(self):
        self.debugger.delete_breakpoints()
        self.debugger.break_at(at("ring_sum.cu", "START"))
        self.debugger.run(f"{TILES} {THREADS}")
        self.debugger.delete_breakpoints()
        self.is_running = True

    def frozen_now(self):
        command = "tile watch --json --tile all --thread frozen $pc, t, gid, sum"
        report = self.ask(command, unless="No live thread")
        rows = report["rows"] if report else []
        return {(row["tile"][0], row["thread"][0]): row["values"] for row in rows}

    def check_table(self):
        command = "watch --tile all --thread 0-95:19 blockIdx.x, threadIdx.x"
        rows = self.debugger.json(command)["rows"]
        assert rows and all(row["values"] == [row["tile"][0], row["thread"][0]] for row in rows)

    def step(self):
        if not self.is_running:
            self.start()
        command = self.command()
        shown = self.debugger.delete_breakpoints() if command == "delete" else self.perform(command)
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
            assert re.search(r"\d threads? in |has exited|No live thread", shown), shown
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
    debugger = load("ring_sum.cu")
    walk = RunningWalk(debugger)
    sizes = []
    for _ in range(steps):
        walk.step()
        sizes.append(walk.resident_kilobytes())
    if walk.is_running:
        debugger.delete_breakpoints()
        debugger("tile thaw all")
        assert "bad=0" in debugger.resume()
    print(f"{walk.results} runs; memory at each fifth: {sizes[steps // 5 - 1 :: steps // 5]} KB")
    print(f"Frozen threads were compared after {walk.comparisons} commands.")
    assert walk.comparisons, "no frozen thread was ever checked"
    # Each run of the program makes the debugger itself read its libraries again.
    assert sizes[-1] < sizes[steps // 2] + 30_000 + 1000 * walk.results

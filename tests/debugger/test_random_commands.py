"""Random commands on a dump: nothing that they do, and no Ctrl-C, changes a later answer."""

import json
import re

from random_walk import Walk, step_count

TILES, THREADS = 8, 128
QUESTIONS = ["watch --tile all --thread 0-127:9 $pc, gid, s[t]", "threads", "stacks", "triage"]
RUNNING = r"tile (run-to|next|step|barrier|freeze|thaw)"


def answer(debugger, question):
    """The report, less the marks of the flags and the focus, which the walk changes."""
    return re.sub(r'"(flagged|focused)": \w+', "", json.dumps(debugger.json(question)))


def test_random_commands_change_no_answer(dump):
    fresh, debugger = dump("ring_sum_divergent"), dump("ring_sum_divergent")
    expected = {question: answer(fresh, question) for question in QUESTIONS}
    assert [row["values"][1] for row in fresh.json(QUESTIONS[0])["rows"]] == [
        tile * THREADS + thread for tile in range(TILES) for thread in range(0, THREADS, 9)
    ]
    walk = Walk(debugger, TILES, THREADS)
    for _ in range(step_count(150)):
        command = walk.command()
        shown = walk.perform(command)
        if not walk.was_interrupted:
            assert not re.match(RUNNING, command) or "A core dump cannot run" in shown, command
            assert not command.startswith("tile watch") or " threads in " in shown, command
        for question in QUESTIONS if walk.was_interrupted else [walk.random.choice(QUESTIONS)]:
            assert answer(debugger, question) == expected[question], (command, question)
        focus = debugger.json("focus")
        stock = debugger.value(f"blockIdx.x * {THREADS} + threadIdx.x")
        assert stock == str(focus["tile"][0] * THREADS + focus["thread"][0]), command

"""Whole sessions with gates, beside the same program under the debugger with none."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple, Optional

from gpu.gated import EXITED, Session, position, program
from gpu.programs import WITH_HOST_VARIABLES
from harness import ROOT, at, compiled, line_of

STOCK_SECONDS = 2
OPTIMISED = ("lineinfo", WITH_HOST_VARIABLES)


class Times(NamedTuple):
    session: float
    loop: Optional[float]  # As the program prints it, if it does.


def timed(command, script, cache=None):
    """From the debugger's start until the program has ended. `script` gives the last output."""
    caches = {"XDG_CACHE_HOME": cache, "CUDA_CACHE_PATH": f"{cache}/driver"} if cache else {}
    began = time.perf_counter()
    with Session(*command, timeout=60, environment=caches) as session:
        shown = script(session)
        taken = time.perf_counter() - began
    assert EXITED in shown, shown
    loop = re.search(r" (\d+\.\d+) s$", shown, re.M)
    return Times(taken, loop and float(loop[1]))


def running(*settings):
    def script(session):
        for setting in settings:
            session(setting)
        shown = session("run")
        assert "cannot see" not in shown, shown
        return shown

    return script


def stopping(setting, wanted, line):
    """`wanted` is the launch, the tile and perhaps the thread."""

    def script(session):
        session(setting)
        stop = next(session.stops("run"))
        assert (
            position(stop)[: len(wanted)] == wanted and (stop.get("catch") or stop)["line"] == line
        ), stop
        session("delete")
        return session("continue")

    return script


def plain(figures, command):
    return figures.baseline(timed, command, running("tile set gates off"))


def add(figures, work, command, script, baseline):
    with tempfile.TemporaryDirectory() as cache:
        for state in ("cold", "warm"):
            ours = timed(command, script, cache)
            figures.add(
                f"{work}, {state}", ours.session, ("no gates", baseline and baseline.session)
            )
            if ours.loop:
                figures.add(
                    f"{work}, {state}, its loop",
                    ours.loop,
                    ("no gates", baseline and baseline.loop),
                )


def add_stock(figures, work, command, setting):
    """It knows the line, which the catches do not. Its time begins at the first kernel."""
    if not figures.wants_baselines:
        return
    location = setting.split()[1]
    with Session(*command, load=False) as session:
        session(f"tbreak {location}")
        session("run")
        session(setting)
        session.timeout, began = STOCK_SECONDS, time.perf_counter()
        try:
            shown = session("continue")
        except AssertionError:
            figures.remark(f"{work}: `{setting}` had not finished after {STOCK_SECONDS} s")
            session.process.kill()
            return
        outcome = "could not test its condition" if "Error" in shown else "came back"
        figures.remark(f"{work}: `{setting}` {outcome} after {time.perf_counter() - began:.1f} s")


def train(figures, name, build):
    command = [compiled("train.cu", *build)]
    store, stray = at("train.cu", "STORE"), at("train.cu", "STRAY")
    baseline = plain(figures, command)
    rows = {
        "nothing asked": running(),
        "tile": stopping(
            f"tile break {store} --launch 150 --tile 70001",
            (150, 70001),
            line_of("train.cu", "STORE"),
        ),
        "write": stopping(
            f"tile catch write counts[100000] --at {at('train.cu', 'READY')}",
            (120, 54321, 7),
            line_of("train.cu", "STRAY"),
        ),
        "NaN": stopping("tile catch nan", (150, 70001), line_of("train.cu", "FIRST_NAN")),
    }
    for row, script in rows.items():
        add(figures, f"train {name}: {row}", command, script, baseline)
    # Optimised code has no variables for a condition, so it can ask only for the first launch.
    stock = [f"break {store} if blockIdx.x == 70001"]
    if build != OPTIMISED:
        stock = [
            f"{stock[0]} && step == 150",
            f"break {stray} if slot == 100000",
            f"break {store} if y != y",
        ]
    for setting in stock:
        add_stock(figures, f"train {name}", command, setting)


def gates_train_debug(figures):
    train(figures, "-G", ("debug",))


def gates_train_optimised(figures):
    train(figures, "-O3", OPTIMISED)


def gates_softmax(figures):
    script = ROOT / "tests/kernels/frameworks/softmax_graph.py"
    line = next(
        n for n, text in enumerate(script.read_text().splitlines(), 1) if "FIRST_NAN" in text
    )
    command = [sys.executable, script]
    # This reads PyTorch from the disk and fills Triton's cache, for all three sessions alike.
    subprocess.run(command, check=True, capture_output=True)
    stop = stopping("tile catch nan", (251, 43210), line)
    add(figures, "softmax: NaN", command, stop, plain(figures, command))


def continue_past_frozen(command, name, first, then, check):
    with Session(*command, timeout=60) as session:
        session(f"tile break {at(name, first)} --launch 0")
        session("run")
        session("delete")
        session("tile focus 3")
        assert session.json(f"run-to {at(name, then)}")["outcome"] == "reached"
        session("tile freeze")
        # It is another tile's run that comes last.
        session("tile focus 4")
        session(f"tile run-to {at(name, 'STORE')}")
        began = time.perf_counter()
        shown = session("continue")
        taken = time.perf_counter() - began
        assert "Only frozen work" in shown and session.value(check) == "true"
    return taken


def gates_freeze(figures):
    rows = [
        ("ring_sum.cu", compiled, "START", "LOOP", "done[0] == 1999"),
        ("late_tile.cu", program, "DOUBLED", "STORE", "out[65535 * 1024] == 65535 * 2048"),
    ]
    for name, build, *marks in rows:
        command = [build(name)]
        baseline = plain(figures, command)
        figures.add(
            f"continue past a frozen tile: {name}",
            continue_past_frozen(command, name, *marks),
            ("the whole plain session", baseline and baseline.session),
        )


def gates_ctrl_c(figures):
    with Session(program("late_tile.cu")) as session:
        session(f"break {at('late_tile.cu', 'DOUBLED')}")
        session("run")
        session("delete")
        session(f'tile break {at("late_tile.cu", "STORE")} --where "(long)&out[i] == 4"')
        pressed = time.perf_counter() + 1
        assert EXITED not in session.interrupted("continue", 1)
        figures.add("Ctrl-C in a late condition", time.perf_counter() - pressed)
        assert session.json("threads")["rows"]


def gates_start_up(figures):
    command = [compiled("sorting.cu")]
    add(figures, "Thrust's sort -G: nothing asked", command, running(), plain(figures, command))


def gates_gemm(figures):
    command = [compiled("gemm.cu", *OPTIMISED)]
    baseline = plain(figures, command)
    write = f"tile catch write c[4096*4096] --at {at('gemm.cu', 'READY')}"
    for row, setting in [("write catch", write), ("NaN catch", "tile catch nan")]:
        add(figures, f"gemm: {row}", command, running(setting), baseline)


def gates_trace(figures):
    command, threads = [program("counted.cu")], 4003 * 256
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trace.csv"
        trace = f'tile trace --csv {path} --launch 3 {at("counted.cu", "STORE")} "%d %g", gid, side'
        add(
            figures,
            f"trace of {threads:,} threads",
            command,
            running(trace),
            plain(figures, command),
        )
        assert path.read_bytes().count(b"\n") == 1 + threads


ALL = [
    gates_train_debug,
    gates_train_optimised,
    gates_freeze,
    gates_ctrl_c,
    gates_gemm,
    gates_trace,
    gates_softmax,
    gates_start_up,
]

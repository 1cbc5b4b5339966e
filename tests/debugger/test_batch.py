"""`tile assert`, `tile apply`, `$tile()` and `import tilescope`, on dumps."""

import json
import re
import signal
import struct
import subprocess
import time

import pytest

from harness import CUDA_GDB, Debugger, emulated, init_line, open_dump, unpacked

RING = "ring_sum_divergent"  # 8 tiles of 128 threads. The odd ones are inside helper().


@pytest.fixture(scope="module")
def shared():
    with open_dump(RING) as debugger:
        yield debugger


@pytest.fixture
def ring(shared):
    shared("tile focus 4 --thread 1")
    return shared


def batch(*commands):
    commands = [init_line(), f"target cudacore {unpacked(RING)}", *commands]
    options = [word for command in commands for word in ("-ex", command)]
    return subprocess.run([CUDA_GDB, "-nx", "-batch", *options], capture_output=True, text=True)


def standpoint(debugger):
    return debugger("cuda block thread"), debugger("frame"), debugger("show values")


def test_a_false_assertion_fails_the_batch_and_names_the_threads():
    result = batch("tile assert --tile 2-5 gid % 128 < 100")
    assert result.returncode == 1
    assert "false in 112 of 512 threads: threads 100-127 of tiles 2-5." in result.stderr
    assert re.search(r"gid % 128 +assertion\n +2 +100 +100 +false\n", result.stdout)


def test_json_is_printed_and_still_fails():
    result = batch("tile assert --json !(s[t] == a) || t > 1")
    report = json.loads(result.stdout.splitlines()[-1])
    assert result.returncode == 1
    assert (report["passed"], report["checked"], report["failed"]) == (False, 128, 2)
    assert report["failed_sets"] == [{"tiles": "4", "threads": "0-1"}]
    assert report["expressions"] == ["s[t]", "a", "t"]
    assert [each["values"] for each in report["examples"]] == [[256, 256, 0], [256.5, 256.5, 1]]


def test_failures_are_counted_for_a_list_of_commands():
    asserts = ["tile assert t < 5", "tile assert nothing", "tile assert t >= 0"]
    assert batch(*asserts, 'print $tile("assert 0")', "quit $tile_failures").returncode == 2


def test_a_true_assertion(ring):
    assert ring("tile assert --tile all s[t] == a") == "s[t] == a holds in 1024 threads.\n"
    assert "nothing was checked" in ring("tile assert --where t<0 0")


def test_what_is_optimized_out_does_not_pass(dump):
    assert "optimized out" in dump("values").error("tile assert --thread 0 result == result")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("w > 0", "not in scope"),
        ("--frame helper 1", "not in helper"),
        ("--where w>0 t % 2", "the condition of --where is unavailable"),
    ],
)
def test_what_cannot_be_evaluated_does_not_pass(ring, arguments, reason):
    message = ring.error(f"tile assert {arguments}")
    assert f"cannot be decided in 64 of 128 threads ({reason}): even threads of tile 4" in message
    assert ring.json(f"assert {arguments}")["undecided"] == 64


def test_an_unknown_condition_does_not_matter_where_the_claim_holds(ring):
    assert ring.json("assert --where w>0 t >= 0")["passed"]


def test_exited_threads_are_counted(dump):
    debugger = dump("values")
    table, report = debugger.json("watch --tile all t"), debugger.json("assert --tile all t >= 0")
    assert (report["checked"], report["exited"]) == (len(table["rows"]), table["exited"])
    assert report["exited"] and "exited" in debugger("tile assert --tile all t >= 0")


def test_bad_assertions(ring):
    for arguments, words in {
        "": "nothing to assert",
        "t < 0, 1": "Join them with &&",
        "t = 1": "would change the program",
        "s": "no truth value",
        "nothing": 'No symbol "nothing"',
        '$tile("focus", "line")': "cannot run inside",
    }.items():
        assert words in ring.error(f"tile assert {arguments}")


def test_apply_merges_equal_outputs(ring):
    assert ring("tile apply --tile 1-2 --frame work print t / 100") == (
        "threads 0-99 of tiles 1-2 (200): 0\nthreads 100-127 of tiles 1-2 (56): 1\n"
    )
    groups = ring.json("apply --thread 0-3 -- print -pretty -- threadIdx.x / 2")["groups"]
    assert [(each["output"], each["sets"][0]["threads"]) for each in groups] == [
        ("0", "0-1"),
        ("1", "2-3"),
    ]


def test_apply_fits_the_screen(ring):
    text = ring("with tile columns 80 -- with tile rows 12 -- tile apply bt")
    assert sum(1 + len(line) // 80 for line in text.splitlines()) <= 13
    assert text.endswith(" more outputs (--all shows them)\n")
    assert "more outputs" not in ring("tile apply --all bt")


def test_apply_reports_errors_and_goes_on(ring):
    assert "division by zero" in ring.error("tile apply --thread 0 python 1 / 0")
    report = ring.json("apply --thread 0-3 print v")
    assert [each["output"] for each in report["groups"]] == [None, "2066", "2074"]
    assert "failed in 2 of 4 threads. In threads 0 2 of" in ring.error(
        "tile apply --thread 0-3 print v"
    )


@pytest.mark.parametrize("command", ["bt", "print gid", "up", "cuda block 1", "nonsense"])
def test_apply_leaves_focus_frame_and_history(ring, command):
    ring("up")
    before = standpoint(ring)
    assert "of tile 4" in ring(f"tile apply --thread 0-5 {command}")
    assert standpoint(ring) == before


def test_apply_survives_tile_commands_inside(ring):
    ring("define peek\ntile watch --thread 0 gid\ntile focus 7\nend")
    before = standpoint(ring)
    assert ring.json("apply --tile 0-1 --thread 0-1 peek")["failed"] == 0
    assert standpoint(ring) == before


def test_apply_refuses_what_moves(ring):
    ring("alias onward = next")
    for command in ("c", "cont", "next", "n 2", "fin", "run", "kill", "onward", "quit", "si"):
        assert "would move" in ring.error(f"tile apply {command}")
    assert "choose threads themselves" in ring.error("tile apply tile next")
    assert "no command to apply" in ring.error("tile apply")


def test_ctrl_c_ends_apply(ring, tmp_path):
    # Python code, such as a pretty-printer, is where GDB would swallow it.
    ring("up")
    before, log = standpoint(ring), tmp_path / "visits"
    ring.send(f"tile apply --tile all python import time; open('{log}', 'w'); time.sleep(0.1)")
    deadline = time.monotonic() + 20
    while not log.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    ring.process.send_signal(signal.SIGINT)
    assert "of tile" not in ring.read()  # All 1,024 threads would outlast the harness's patience.
    assert standpoint(ring) == before


def test_the_function_picks_from_a_report(ring):
    assert ring.value('$tile("focus", "line") + 1') == "6"
    assert ring.value('$_streq($tile("focus", "function"), "helper") + 0') == "1"
    assert ring.value('$tile("watch --summary a", "summary[0].max")') == "319.5"
    assert ring.value('$tile("watch --where t<9 t", "rows.length")') == "9"
    assert ring.value('$tile("assert t < 128") && !$tile("assert t < 127")') == "true"
    for arguments, words in {
        '"focus"': "Choose one of: schema",
        '"focus", "tile[3]"': "an index below 3",
        '"watch --thread 0-1 w", "rows[0].values[0]"': "unavailable: not in scope",
        '"watch nothing", "rows"': "No symbol",
        "3": "one or two strings",
    }.items():
        assert words in ring.error(f"print $tile({arguments})")


def test_python_gets_the_same_data_and_prints_nothing(ring):
    call = "tilescope.run('watch gid, s[t]', tile=[1, (2, 0)], where='t < \"\\\\3\"[0]', all=False)"
    expected = ring.json("watch --tile 1-2 --thread 0-2 gid, s[t]")
    assert ring.python(f"import tilescope\nresult = {call}") == expected
    assert ring("python _ = tilescope.run('tile focus 2')") == ""
    assert ring.json("focus")["tile"] == [2, 0, 0]


def test_python_gets_exceptions(ring):
    caught = """
import tilescope
result = []
for command in ("assert t < 3", "watch nothing", "wtch t", ""):
    try:
        tilescope.run(command)
    except tilescope.Error as error:
        result.append([type(error).__name__, getattr(error, "report", {}).get("failed")])
"""
    assert ring.python(caught) == [["Failure", 125], *[["Error", None]] * 3]


@pytest.mark.parametrize("scale", ["0.37f", "-1e-7f", "12345.678f", "1.0f / 4096"])
def test_floats_in_json_have_the_digits_of_print(ring, scale):
    line = ring(f"tile watch --json --tile all a * ({scale})")
    texts = re.findall(r'"values": \[(.*?)\]', line)
    factor = float(ring.value(f"(double)({scale})"))
    floats = [struct.unpack("f", struct.pack("f", gid / 2 * factor))[0] for gid in range(1024)]
    assert texts == [f"{each:.9g}" for each in floats]


def test_traced_commands_do_not_reach_the_views(dump):
    debugger = dump(RING)
    debugger("set trace-commands on")
    assert debugger.json("focus")["kernel"] == 0
    assert "is on" in debugger("show trace-commands")


@pytest.mark.parametrize("is_live", [False, True])
def test_nothing_prompts_pages_or_colours_without_a_terminal(tmp_path, monkeypatch, is_live):
    monkeypatch.chdir(tmp_path)
    for name, value in {"TERM": "xterm-256color", "LINES": "5", "COLUMNS": "40"}.items():
        monkeypatch.setenv(name, value)
    with (
        Debugger(emulated("ring_sum.cu"), executable="gdb") if is_live else open_dump(RING)
    ) as debugger:
        if is_live:
            debugger("tbreak ring_sum.cu:11")
            debugger("run 8 64")
        debugger("set confirm on")
        names = re.findall(r"(?m)^tile (\S+) --", debugger("help tile"))
        helps = "".join(debugger(f"help tile {name}") + "\n" for name in names)
        examples = re.findall(r"(?m)^  (tile .*)", helps)
        assert len(examples) > len(names) > 30
        for example in examples:
            output = debugger(example)
            assert not re.search(r"\x1b|<RET>|\(y or |\[y\]", output), example
        debugger("set confirm off")

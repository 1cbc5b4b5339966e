from harness import CUDA_GDB, Debugger, at, compiled, stripped_copy


def test_host_and_device_focus(start):
    debugger = start("ring_sum.cu", at("ring_sum.cu", "LOOP"), "4 64")
    debugger("tile focus 2 --thread 9")
    assert debugger.json("focus host")["tile"] is None
    assert "main" in debugger("bt")
    debugger("frame function main")
    assert debugger.column("--tile 1 --thread 3 gid") == [67]
    assert debugger.value("blocks") == "4"
    assert "on the host" in debugger.error("tile watch gid")
    assert debugger.json("focus back")["thread"] == [9, 0, 0]
    assert debugger.value("gid") == "137"


def test_a_display_marks_what_changed(start):
    debugger = start("ring_sum.cu", at("ring_sum.cu", "START"), "1 32")
    debugger(f"tile run-to {at('ring_sum.cu', 'LOOP')}")
    assert "*" not in debugger("tile display t, sum")
    assert debugger("next").splitlines()[-1].split("  ")[-1] == "*0.5..15.5 (+0.5)"
    debugger("set var sum = 7")
    assert debugger.column("--thread 0 sum") == [7]


def test_before_any_kernel():
    with Debugger(compiled("ring_sum.cu")) as debugger:
        debugger("break main")
        debugger("break ring_sum.cu:34")
        debugger("run 2 32")
        assert "not using a GPU yet" in debugger.error("tile focus 0")
        debugger("continue")
        assert "No kernel is running" in debugger.error("tile focus 0")
        assert "bad=0" in debugger("continue")


def test_the_views_of_a_live_hang(start):
    debugger = start("hangs.cu", "missing_warps", "missing_warps")
    assert debugger.json("run-to --tile 1 --timeout 0.5 hangs.cu:22")["outcome"] == "no-progress"
    spin, wait = debugger.json("triage --tile 1")["findings"]
    assert (spin["kind"], spin["line"]) == ("polling-loop", 19)
    assert wait["barrier"] == {"id": 0, "expected": 192, "arrived": 160}
    assert debugger.json("stacks --tile 1")["roots"][0]["count"] == 192
    assert "BAR.SYNC" in debugger("tile disassemble")
    assert debugger.json("registers --thread 0 R1 P0 UR4")["by_debugger"] == [0, 0, 0]


def test_flags_and_autos_across_stops(start):
    debugger = start("ring_sum.cu", at("ring_sum.cu", "START"), "4 64")
    debugger('tile flag --where "gid == 70"')
    debugger(f"tile run-to --tile 1 {at('ring_sum.cu', 'LOOP')}")
    assert debugger.json("triage")["findings"] == []
    before = debugger.json("autos --flagged")
    assert before["expressions"] == [
        "i",
        "iters",
        "sum",
        "s[(t + i) % blockDim.x]",
        "t",
        "blockDim.x",
    ]
    debugger("tile next")
    after = debugger.json("autos --flagged")
    assert after["rows"][0]["changed"][after["expressions"].index("sum")]
    assert debugger.json("freeze --flagged")["sets"][0]["threads"] == "0-31"


def test_a_live_fault():
    with Debugger(compiled("faults.cu")) as debugger:
        # In the gated code, the load overwrites its own address.
        debugger("tile set gates off")
        debugger("run misaligned")
        fault = debugger.json("triage")["findings"][0]
        assert fault["line"] == 30 and [each["thread"] for each in fault["guilty"]] == [[5, 0, 0]]


def test_a_report_of_a_live_gpu_moves_nothing(start, tmp_path):
    debugger = start("ring_sum.cu", at("ring_sum.cu", "LOOP"), "4 64")
    debugger("tile freeze 2")
    before = debugger.json("watch --tile all $pc")["rows"]
    report = debugger.json("report --tile all gid")
    assert [row["values"] for row in report["tables"][0]["rows"]] == [[g] for g in range(256)]
    assert report["roots"] == debugger.json("stacks")["roots"]
    debugger(f"tile report --html {tmp_path}/live.html")
    assert "sum += s[" in (tmp_path / "live.html").read_text()
    assert debugger.json("watch --tile all $pc")["rows"] == before
    debugger("tile thaw all")
    assert "bad=0" in debugger("continue")


def test_commands_work_in_a_stripped_cuda_gdb(tmp_path):
    with Debugger(
        compiled("ring_sum.cu"), executable=stripped_copy(CUDA_GDB, tmp_path)
    ) as debugger:
        debugger(f"break {at('ring_sum.cu', 'LOOP')}")
        debugger("run 3 40")
        assert debugger.column("--tile all blockIdx.x * 40 + threadIdx.x") == list(range(120))
        assert debugger.json("stacks")["roots"][0]["count"] == 120
        assert debugger.json("watch gid")["by_debugger"] == [0]
        debugger("delete")
        assert debugger.json("next")["outcome"] == "reached"

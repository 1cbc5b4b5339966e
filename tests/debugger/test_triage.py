import functools
import json
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, line_of, load_unrecognised

hangs = functools.partial(line_of, "hangs.cu")
faults = functools.partial(line_of, "faults.cu")


def findings(debugger, kind):
    found = debugger.json("triage")["findings"]
    for each in found:
        assert each["next"] in debugger("tile triage --all")
        debugger.json(each["next"][len("tile ") :])
    return [each for each in found if each["kind"] == kind]


def waits(debugger):
    return [
        (each["line"], *each["barrier"].values()) for each in findings(debugger, "barrier-wait")
    ]


def test_a_healthy_kernel(dump):
    debugger = dump("ring_sum_divergent")
    report = debugger.json("triage")
    assert (report["findings"], report["checked"]) == ([], ["faults", "barriers", "loops"])
    assert report["summary"].split() == debugger("tile triage").split()
    assert "the chosen tiles" in debugger.json("triage --tile 0")["summary"]


def assert_fails_every_script(debugger, stored):
    assert "incomplete" in debugger.error("tile triage")
    assert int(debugger.value('$tile("triage", "findings.length")')) > 0
    assert "Not checked" in debugger(f"tile report --output {stored}")
    report = json.loads(stored.read_text())
    assert report["findings"][0]["kind"] == "not-checked" and report["summary"] is None
    for others in ([], [ROOT / "tests/reports/format-1.json"]):
        command = [BUILD / "tilescope", "report", stored, *others]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (1, "")
        assert "Not checked" in done.stdout and "found no" not in done.stdout
    return report["checked"]


def test_faults_that_cannot_be_examined_are_no_all_clear(dump, tmp_path):
    debugger = load_unrecognised(dump("misaligned", load=False))
    assert assert_fails_every_script(debugger, tmp_path / "stop.json") == ["barriers", "loops"]


def test_a_hang_whose_code_is_missing_is_no_all_clear(dump, tmp_path):
    debugger = dump("split_sync")
    # cuda-gdb reads what it needs of the files now, and Tilescope only at its first command.
    debugger("bt")
    debugger("info cuda threads")
    cubins = debugger.python("result = [each.filename for each in gdb.objfiles()]")
    for cubin in cubins:
        if f"/cuda-dbg/{debugger.process.pid}/" in cubin:
            Path(cubin).unlink()
    assert assert_fails_every_script(debugger, tmp_path / "stop.json") == ["faults"]


def test_a_fault_outside_the_chosen_tiles_is_no_all_clear(dump):
    (fault,) = dump("deep_inline").json("triage --tile 0")["findings"]
    assert fault["kind"] == "fault" and "outside the chosen" in fault["message"]


def test_a_report_that_names_no_checks_gets_no_all_clear(tmp_path):
    report = json.loads((ROOT / "tests/reports/format-1.json").read_text())
    (tmp_path / "old.json").write_text(json.dumps({**report, "findings": []}))
    text = subprocess.check_output([BUILD / "tilescope", "report", tmp_path / "old.json"])
    assert b"does not record what was checked" in text and b"found no" not in text


def test_two_sync_sites(dump):
    debugger = dump("split_sync")
    assert waits(debugger) == [(hangs("SYNC_FIRST"), 1, 256, 1), (hangs("SYNC_REST"), 0, 256, 255)]
    (split,) = findings(debugger, "divergent-sync")
    assert "1 at hangs.cu:6, 255 at hangs.cu:9" in split["message"]


@pytest.mark.parametrize("build", ["", "_lineinfo", "_bare"])
def test_missing_warps(dump, build):
    debugger = dump(f"missing_warps{build}")
    assert waits(debugger) == [(None if build == "_bare" else hangs("EARLY_WARPS"), 0, 192, 160)]
    (wait,), (spin,) = findings(debugger, "barrier-wait"), findings(debugger, "polling-loop")
    assert (wait["certainty"], spin["certainty"], wait["tiles"]) == ("known", "suspected", "0-1")
    assert "32 threads (160-191) spin" in wait["message"]
    assert "64 threads (192-255) have exited" in wait["message"]
    assert debugger.json("triage --thread 0")["findings"] == [spin, wait]


@pytest.mark.parametrize("build", ["", "_lineinfo"])
def test_named_barriers_that_disagree(dump, build):
    expected = [(hangs("PRODUCER"), 2, 128, 32), (hangs("CONSUMER"), 3, 128, 64)]
    assert waits(dump(f"named_barrier{build}")) == expected


def test_a_grid_barrier_with_too_few_resident_tiles(dump):
    (finding,) = findings(dump("grid_barrier"), "grid-barrier")
    assert "Only 132 of the 500 tiles" in finding["message"]
    assert (finding["line"], finding["certainty"]) == (hangs("GRID_SPIN"), "suspected")


def test_spins_in_a_grid_that_fits_are_no_grid_barrier(dump):
    found = dump("two_spins_lineinfo").json("triage")["findings"]
    assert sorted((each["kind"], each["line"]) for each in found) == [
        ("polling-loop", hangs("SPIN_INPUT")),
        ("polling-loop", hangs("SPIN_ROOM")),
    ]


def test_an_mbarrier_short_of_an_arrival(dump):
    (finding,) = findings(dump("short_mbarrier"), "mbarrier-wait")
    assert "`arrivals`, which has 64 of 65 arrivals" in finding["message"]


def test_each_kernel_has_its_own_findings(dump):
    assert [each["kernel"] for each in findings(dump("two_kernels"), "polling-loop")] == [0, 0, 1]


@pytest.mark.parametrize("build", ["", "_lineinfo", "_no_memory"])
def test_a_fault_deep_in_inlined_templates(dump, build):
    debugger = dump(f"deep_inline{build}")
    (fault,) = findings(debugger, "fault")
    assert (fault["tile"], fault["kernel_name"]) == ([2, 0, 0], "deep_inline")
    marks = ["STORE", "CALL_STORE", "CALL_SCATTER", "CALL_EPILOGUE"]
    assert [frame["line"] for frame in fault["frames"]] == [faults(mark) for mark in marks]
    assert fault["frames"][2]["function"] == "epilogue<float, 16>"
    assert "TensorView<float, Layout<…> >::store" in debugger("tile triage")
    # The warp has overwritten the address since, so there is no one to blame.
    assert "guilty" not in fault


@pytest.mark.parametrize(("name", "thread"), [("misaligned", 5), ("past_shared", 9)])
def test_the_guilty_thread(dump, name, thread):
    debugger = dump(name)
    (fault,) = findings(debugger, "fault")
    assert fault["line"] == faults(name.upper()) and fault["guilt_known"]
    assert [each["thread"] for each in fault["guilty"]] == [[thread, 0, 0]]
    if name == "misaligned":
        assert int(fault["guilty"][0]["address"], 16) == int(debugger.value("(long)(bytes + 21)"))
    assert fault["space"] == {"misaligned": "global", "past_shared": "shared"}[name]
    assert ("The tile's shared memory ends at" in fault["message"]) == (name == "past_shared")
    (marked,) = [row for row in debugger.json("disassemble")["rows"] if row["fault"]]
    assert marked["address"] == fault["pc"]


@pytest.mark.parametrize(
    ("name", "line", "thread", "access", "offset"),
    [
        ("pipeline5", 48, 77, "4-byte load", 1024 + 4 * (2 * 1024 + 77 + 60000)),
        ("pipeline7", 62, 0, "4-byte store", 1024 + 4 * 4096 + 8 * 8),
    ],
)
def test_the_guilty_thread_in_a_cluster(dump, name, line, thread, access, offset):
    (fault,) = findings(dump(name), "fault")
    assert (fault["tiles"], fault["line"], fault["thread"]) == ("5", line, [thread, 0, 0])
    assert (fault["access"], fault["space"], fault["address"]) == (access, "shared", hex(offset))
    assert ("of tile 4, which is not resident" in fault["message"]) == (name == "pipeline7")


@pytest.mark.parametrize("name", ["causes_asserts", "causes_asserts_debug"])
def test_a_failed_assert(dump, name):
    (fault,) = dump(name).json("triage")["findings"]
    assert fault["assertion"]["text"] == 'row < rows && "too few rows"'
    assert (fault["line"], fault["thread"]) == (line_of("causes.cu", "ASSERT"), [63, 0, 0])


def test_a_bad_row_in_every_tile_is_one_finding(dump):
    (fault,) = dump("causes_gather").json("triage")["findings"]
    assert (fault["tiles"], fault["warps"]) == ("0-131", 132)
    assert fault["line"] == line_of("causes.cu", "GATHER") and fault["address"]


def test_an_atomic_of_one_thread(dump):
    (fault,) = dump("causes_counts").json("triage")["findings"]
    assert (fault["line"], fault["thread"]) == (line_of("causes.cu", "COUNT"), [3, 0, 0])

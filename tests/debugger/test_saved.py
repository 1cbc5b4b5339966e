"""`tile save`, and reading its files back. Every later release must read those in tests/saved."""

import random

import pytest

from harness import ROOT, Debugger, emulated, unpacked

RING = "ring_sum_divergent"
FORMAT_1 = ROOT / "tests/saved/format_1.tile"


def flagged(debugger):
    return debugger.column("--tile all --flagged gid")


def saved(debugger, path):
    assert "Saved" in debugger(f"tile save {path}")
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize(("newline", "locale"), [(b"\n", "C"), (b"\r\n", "C.UTF-8")])
def test_format_1_reads_back_whole(dump, tmp_path, monkeypatch, newline, locale):
    monkeypatch.setenv("LC_ALL", locale)
    copy = tmp_path / "my bug é.tile"
    copy.write_bytes(FORMAT_1.read_bytes().replace(b"\n", newline))
    debugger = dump(RING)
    debugger(f"source {copy}")
    assert flagged(debugger) == [
        128 * tile + t for tile in (1, 2, 3) for t in range(8) if (tile, t) not in [(2, 4), (2, 6)]
    ]
    assert 'echo déjà "vu"\\n\n' in debugger("info breakpoints")
    assert "3 threads in" in debugger("tile display")
    lines = FORMAT_1.read_text(encoding="utf-8").splitlines()
    again = saved(debugger, tmp_path / "again").splitlines()
    assert again[:3] + again[4:] == lines[:3] + lines[4:]  # Sets may be spelt differently.


def test_reading_twice_adds_nothing(dump):
    debugger = dump(RING)
    debugger(f"source {FORMAT_1}")
    before = debugger("info breakpoints"), debugger.json("display"), flagged(debugger)
    assert debugger(f"source {FORMAT_1}") == ""
    assert (debugger("info breakpoints"), debugger.json("display"), flagged(debugger)) == before


def test_any_history_of_flags_survives(dump, tmp_path):
    debugger, chance = dump(RING), random.Random(6)
    choices = [
        "3",
        "1-7:2 --thread 5-70",
        "all --thread 1-127:2",
        "--tile 0 --tile 5-6 --thread 9",
        '--where "gid * gid % 7 < 2"',
        '--where "gid % 300 == 1"',
        "2-4 --where t*t%5==1",
    ]
    for _ in range(8):
        debugger("tile unflag")
        debugger("tile flag 0 --thread 0")
        for _ in range(3):
            verb, others = (
                chance.choice(["flag", "flag", "unflag"]),
                chance.choice(["", "--others"]),
            )
            assert "flagged" in debugger(f"tile {verb} {others} {chance.choice(choices)}")
        debugger("tile flag 7 --thread 0")
        expected = flagged(debugger)
        saved(debugger, tmp_path / "flags")
        debugger("tile unflag")
        assert debugger(f"source {tmp_path}/flags") == ""
        assert flagged(debugger) == expected


def test_flags_wait_for_their_own_kernel(dump, tmp_path):
    debugger = dump("split_sync")
    assert "wait for a launch of work" in debugger("tile flag --in-kernel work 1 --thread 2")
    assert not any(row["flagged"] for row in debugger.json("threads")["rows"])
    assert "--in-kernel work --tile" not in saved(debugger, tmp_path / "waiting")
    debugger("tile unflag")
    debugger(f"source {tmp_path}/waiting")
    debugger(f"target cudacore {unpacked(RING)}")
    assert flagged(debugger) == [130]
    assert "by index alone" in debugger.error("tile flag --in-kernel work 1 --where t")


def test_a_display_about_another_place_does_not_stop_the_file(dump, tmp_path):
    (tmp_path / "file").write_text("tile display --saved 1 elsewhere\ntile display --saved 1 t\n")
    debugger = dump(RING)
    debugger(f"source {tmp_path}/file")
    assert len(debugger.json("display")["displays"]) == 2


def test_failures_keep_the_earlier_file(dump, tmp_path):
    debugger, path = dump(RING), tmp_path / "bug.tile"
    path.write_text("earlier")
    assert "nothing was written" in debugger.error(f"tile save {path}")
    debugger("tile display t")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]
    assert "as a program" in debugger.error(f"tile save {tmp_path}/bug.py")
    assert "file is missing" in debugger.error("tile save")
    assert "formats up to 2" in debugger.error("tile display --saved 3 --from-the-future t")


def test_it_waits_for_the_program():
    with Debugger(emulated("ring_sum.cu"), executable="gdb") as debugger:
        assert "will be shown" in debugger(f"source {FORMAT_1}")
        stop = debugger("run 4 64")
        assert 'déjà "vu"\n$1 = 64\n' in stop and "1: 3 threads in tile 2" in stop
        assert debugger.column("--flagged t") == [0, 1, 2, 3, 5, 7]
        debugger("delete 2")
        ending = debugger("continue")
        assert 'tile 1 thread 5: sum -- "581"' in stop + ending and "bad=0" in ending


def test_flags_of_a_finished_kernel_are_saved(tmp_path):
    with Debugger(emulated("ring_sum.cu"), executable="gdb") as debugger:
        debugger("tile break ring_sum.cu:11 --tile 1 --thread 0")
        debugger("break ring_sum.cu:36")
        debugger("run 4 64")
        debugger("tile flag --thread 3")
        assert "--in-kernel work --tile 1 --thread 3\n" in saved(debugger, tmp_path / "during")
        assert "main" in debugger("continue")
        assert "--in-kernel work --tile 1 --thread 3\n" in saved(debugger, tmp_path / "after")


def test_breakpoints_keep_their_text_and_place(tmp_path):
    program, path, lines = emulated("ring_sum.cu"), tmp_path / "a b.tile", tmp_path / "it's.csv"
    listing = "result = [(b.enabled, b.commands) for b in gdb.breakpoints() if b.visible]"
    commands = "silent\npython\nif True:\n    print('`\\\\` --json')\n\nend\n"
    with Debugger(program, executable="gdb") as debugger:
        debugger("tile break 16 --json --thread 1")
        debugger.python(f"result = gdb.breakpoints()[-1].commands = {commands!r}")
        debugger("tile break 16 --thread 1")
        trace = f'trace --csv "{lines}" ring_sum.cu:23 "a\nb %d", t'
        debugger.python(f"import tilescope\nresult = tilescope.run({trace!r})")
        debugger("disable 3")
        before = debugger.python(listing)
        debugger(f'tile save "{path}"')
    assert path.read_text().count("ring_sum.cu':16\n") == 2 and r'"a\nb %d"' in path.read_text()
    earlier = "file,line,tile,thread,t\nring_sum.cu,23,0,0,0\n"
    lines.write_text(earlier)
    with Debugger(program, executable="gdb") as debugger:
        debugger(f"source {path}")
        after = debugger.python(listing)
        assert after == before and saved(debugger, tmp_path / "again") == path.read_text()
    assert lines.read_text() == earlier
